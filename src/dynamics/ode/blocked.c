#include "dynamics/ode/blocked.h"

#include "dynamics/model/model.h"
#include "factor/lu/substitute.h"

static bool is_remote(const blocked_matrix *m)
{
    return m->q.backend->device == STRIA_DEVICE_GPU;
}

void prepare_blocked(blocked_matrix *m, backend *cpu, queue q, const stria_options *options,
                     stria_type type, int64_t n)
{
    const char *purpose = "the Jacobian";
    const view integers = reserve(q.backend, &m->pivots, STRIA_INT64, n + 1, 1, purpose);

    m->q = q;
    m->options = *options;
    m->options.progress = NULL;
    m->host =
        transposed(packed(reserve(cpu, &m->host_buffer, type, n * n, 1, purpose).data, type, n, n));
    m->lu = (lu_work){.a = m->host,
                      .pivots = rows(integers, between(0, n)),
                      .zero_pivot = rows(integers, between(n, n + 1)),
                      .pivoting = true,
                      .policy.stripe_width = options->stripe_width};
    if (is_remote(m)) {
        m->lu.a = reserve_like(q.backend, &m->factors, m->host, type, purpose);
        m->rhs = reserve(q.backend, &m->rhs_buffer, type, n, 1, purpose);
        m->host_diagonal = reserve(cpu, &m->diagonal_buffer, type, n, 1, purpose);
        m->host_pivots = reserve(cpu, &m->pivots_buffer, STRIA_INT64, n, 1, purpose);
    }
}

void factor_blocked(blocked_matrix *m, double shift)
{
    if (is_remote(m))
        upload(m->q, m->host, m->lu.a);
    lu_factor(m->q, &m->lu, &m->options);
    sync_queue(m->q);
    m->shift = failed(m->q) ? 0 : shift;
}

bool has_negative_determinant(blocked_matrix *m)
{
    const view pivots = is_remote(m) ? m->host_pivots : m->lu.pivots;
    const view entries = is_remote(m) ? m->host_diagonal : diagonal(m->lu.a);
    bool is_negative = false;

    if (is_remote(m)) {
        copy(m->q, diagonal(m->lu.a), m->rhs);
        download(m->q, m->rhs, entries);
        download(m->q, m->lu.pivots, pivots);
        sync_queue(m->q);
    }
    for (int64_t k = 0; k < entries.rows && !failed(m->q); k++)
        is_negative ^= (real_at(entries, k, 0) < 0) != (((const int64_t *)pivots.data)[k] != k + 1);
    return is_negative;
}

void solve_blocked(blocked_matrix *m, void *b)
{
    const view host = packed(b, m->host.type, m->host.rows, 1);

    if (is_remote(m))
        upload(m->q, host, m->rhs);
    lu_substitute(m->q, STRIA_PLAIN, m->lu.a, m->lu.pivots, is_remote(m) ? m->rhs : host);
    if (is_remote(m))
        download(m->q, m->rhs, host);
    sync_queue(m->q);
}

void release_blocked(blocked_matrix *m)
{
    release(&m->host_buffer);
    release(&m->factors);
    release(&m->pivots);
    release(&m->rhs_buffer);
    release(&m->diagonal_buffer);
    release(&m->pivots_buffer);
}
