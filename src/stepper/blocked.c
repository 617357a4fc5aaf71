#include "stepper/blocked.h"

#include "lu/substitute.h"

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
        transposed(packed(reserve(cpu, &m->host_room, type, n * n, 1, purpose).data, type, n, n));
    m->lu = (lu_work){.a = m->host,
                      .pivots = rows(integers, between(0, n)),
                      .zero_pivot = rows(integers, between(n, n + 1)),
                      .pivoting = true};
    if (is_remote(m)) {
        m->lu.a = reserve_like(q.backend, &m->factors, m->host, type, purpose);
        m->right_side = reserve(q.backend, &m->right_side_room, type, n, 1, purpose);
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

void solve_blocked(blocked_matrix *m, void *b)
{
    const view host = packed(b, m->host.type, m->host.rows, 1);

    if (is_remote(m))
        upload(m->q, host, m->right_side);
    lu_substitute(m->q, STRIA_PLAIN, m->lu.a, m->lu.pivots, is_remote(m) ? m->right_side : host);
    if (is_remote(m))
        download(m->q, m->right_side, host);
    sync_queue(m->q);
}

void release_blocked(blocked_matrix *m)
{
    release(&m->host_room);
    release(&m->factors);
    release(&m->pivots);
    release(&m->right_side_room);
}
