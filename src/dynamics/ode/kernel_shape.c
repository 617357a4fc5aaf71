#include "dynamics/ode/kernel_shape.h"

#include "core/arguments.h"
#include "dynamics/ode/shared/tableau.h"
#include "dynamics/ode/tuning.h"

#include <limits.h>

enum {
    WARP = 32,
    BANKS = 32,
    QUAD = 16,             /* bytes that a thread can load at once */
    BLOCK_OVERHEAD = 1024, /* bytes of shared memory that CUDA keeps for itself */
    CHUNK = 8              /* far columns come in multiples of this */
};

/* Elements of shared memory for one group, as gpu/jit/ode/group_lu.cuh lays them out: four
 * vectors and its part of the matrix. Padding starts each group on the bank where the last one's
 * threads end, or else they would all meet in the same banks. */
static int workspace_elements(int n, int matrix, int group)
{
    return (int)round_up(4 * n + matrix - group, BANKS) + group;
}

static int group_size(int n)
{
    int group = 1;

    while (group < WARP && group * (n <= FEW_STATES ? FEW_STATES_ROWS : SHARED_ROWS) < n)
        group *= 2;
    return n >= WARP_STATES ? WARP : group;
}

static int shared_bytes_of(kernel_shape shape, int n, int size)
{
    const int near = (n - shape.far_columns) * (n | 1);

    return shape.threads / shape.group * workspace_elements(n, near, shape.group) * size;
}

/* The shared memory of each block, if so many are to fit on a multiprocessor. */
static int allowance(int shared_limit, int blocks)
{
    return (shared_limit + BLOCK_OVERHEAD) / blocks - BLOCK_OVERHEAD;
}

static kernel_shape group_shape(int n, int size, int shared_limit)
{
    kernel_shape shape = {
        .group = group_size(n), .threads = WARP, .piece_length = INT_MAX, .unrolls_rows = true};

    if (shared_bytes_of(shape, n, size) > allowance(shared_limit, FEWEST_WHOLE_BLOCKS))
        while (shape.far_columns + CHUNK < n &&
               shared_bytes_of(shape, n, size) > allowance(shared_limit, SPLIT_BLOCKS))
            shape.far_columns += CHUNK;
    shape.shared_bytes = shared_bytes_of(shape, n, size);
    shape.spare_bytes = shape.far_columns * (n | 1) * size;
    return shape;
}

static bool has_matrix(const kernel_spec *spec)
{
    return spec->method->tableau->family != FAMILY_EXPLICIT;
}

static bool has_long_rates(const stria_model *model)
{
    return model->programs[PROGRAM_RATES].count > INLINED_OPERATIONS;
}

static bool is_short(const lu_pattern *p)
{
    return p->count + p->term_count <= UNROLLED_LU_STEPS;
}

/* If the elimination is short, or takes at most half of the n^3 / 3 terms of a dense one. */
static bool suits_sparse_lu(const stria_model *model)
{
    const lu_pattern *p = &model->host.pattern;

    return p->n > 0 && (state_count(model) > DENSE_STATES || has_long_rates(model)) &&
           (is_short(p) || 6 * p->term_count <= p->n * p->n * p->n);
}

split_program kernel_program(const kernel_spec *spec, kernel_shape shape, program_id id)
{
    const stria_model *model = spec->model;

    if (id == PROGRAM_JACOBIAN && !has_matrix(spec))
        return (split_program){0};
    if (id == PROGRAM_JACOBIAN && shape.is_sparse && model->host.hub_count)
        return (split_program){model->host.bordered[0], model->host.bordered[1]};
    return (split_program){model->programs[id], model->wide_parts[id]};
}

static void cut_into_pieces(const kernel_spec *spec, kernel_shape *shape)
{
    shape->piece_length = PIECE_LENGTH;
    for (int id = 0; id < SPLIT_PROGRAMS; id++) {
        const program p = kernel_program(spec, *shape, id).own;

        if (p.count > shape->piece_length && p.slots > shape->kept_values)
            shape->kept_values = p.slots;
    }
}

/* As gpu/jit/ode/thread_workspace.cuh lays them out. */
static int spare_elements(kernel_shape shape)
{
    const int matrix = shape.entries + shape.unknowns * (shape.unknowns + 1);

    if (!shape.is_sparse && !shape.is_out_of_line)
        return 0;
    return 2 * shape.unknowns + shape.kept_values + (shape.is_sparse ? matrix : 0);
}

/* The smallest systems gain more from threads than from registers. */
static int least_blocks(int n, const tableau *m)
{
    if (n > 4)
        return 1;
    if (n < 4 && m->family == FAMILY_EXPLICIT && m->stages <= 1) /* Euler's step needs the fewest */
        return 768 / BLOCK_THREADS;
    return (n < 4 ? 512 : 384) / BLOCK_THREADS;
}

/* Where the registers cannot hold a Rosenbrock step, the compiler would spill to memory that the
 * caches are too small for. So the vectors that last go to shared memory, and leave the registers
 * to the matrix. Each thread has an odd number of quads, so that they use different banks. */
static void use_shared_memory(const kernel_spec *spec, int shared_limit, kernel_shape *shape)
{
    const tableau *m = spec->method->tableau;
    const int size = (int)stria_type_size(spec->type);
    const int length = (int)pieces((int64_t)size * state_count(spec->model), QUAD);
    const int room = allowance(shared_limit, NEAR_BLOCKS) / WARP / QUAD - 1;
    const int lasting = m->stages + 3;
    const int vectors = (int)least(room / length, lasting);

    if (m->family != FAMILY_ROSENBROCK || vectors < m->stages + 1 ||
        shape->entries * size + lasting * length * QUAD <= SPILLING_BYTES)
        return;
    shape->near_vectors = vectors;
    shape->threads = WARP;
    shape->shared_bytes = WARP * (vectors * length | 1) * QUAD;
}

static kernel_shape thread_shape(const kernel_spec *spec, bool is_sparse, int shared_limit)
{
    const lu_pattern *p = &spec->model->host.pattern;
    const int n = state_count(spec->model);
    kernel_shape shape = {.group = 1,
                          .threads = BLOCK_THREADS,
                          .unknowns = n,
                          .entries = has_matrix(spec) ? n * n : 0,
                          .piece_length = INT_MAX,
                          .is_sparse = is_sparse,
                          .is_out_of_line = has_long_rates(spec->model) && !has_matrix(spec),
                          .unrolls_rows = true};

    if (is_sparse) {
        shape.threads = is_short(p) ? BLOCK_THREADS : WARP;
        shape.unknowns = p->n;
        shape.entries = p->count;
        shape.unrolls_rows = n <= UNROLLED_STATES;
        shape.unrolls_lu = is_short(p);
        shape.is_out_of_line = has_long_rates(spec->model) || !shape.unrolls_rows || !is_short(p);
    }
    if (shape.is_out_of_line)
        cut_into_pieces(spec, &shape);
    else if (is_sparse)
        use_shared_memory(spec, shared_limit, &shape);
    shape.least_blocks = shape.is_out_of_line ? 1 : least_blocks(n, spec->method->tableau);
    shape.spare_bytes = spare_elements(shape) * (int)stria_type_size(spec->type);
    return shape;
}

/* Without a dense matrix, a thread's spills cost less than threads that idle while one evaluates.
 */
kernel_shape choose_shape(const kernel_spec *spec, int shared_limit)
{
    const int n = state_count(spec->model);
    const bool is_sparse = has_matrix(spec) && suits_sparse_lu(spec->model);

    if (is_sparse || !has_matrix(spec) || n <= THREAD_STATES)
        return thread_shape(spec, is_sparse, shared_limit);
    return group_shape(n, (int)stria_type_size(spec->type), shared_limit);
}

int64_t compiled_operations(const kernel_spec *spec)
{
    const kernel_shape shape = choose_shape(spec, 0);
    const bool is_inlined = shape.group == 1 && !shape.is_out_of_line;
    const int64_t copies = is_inlined ? 1 + spec->method->tableau->stages : 1;

    return copies * (kernel_program(spec, shape, PROGRAM_RATES).own.count + shape.entries) +
           kernel_program(spec, shape, PROGRAM_JACOBIAN).own.count +
           spec->model->programs[PROGRAM_SEARCH].count;
}
