#include "dynamics/ode/kernel_shape.h"

#include "core/arguments.h"
#include "dynamics/ode/pieces.h"
#include "dynamics/ode/shared/tableau.h"
#include "dynamics/ode/tuning.h"

enum {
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
        .group = group_size(n), .threads = WARP, .unrolled_rows = n, .unrolled_lasting_rows = n};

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

    if ((int)id >= SPLIT_PROGRAMS)
        return (split_program){.own = model->programs[id]};
    if (id == PROGRAM_JACOBIAN && !has_matrix(spec))
        return (split_program){0};
    if (id == PROGRAM_JACOBIAN && shape.is_sparse && model->host.hub_count)
        return (split_program){model->host.bordered[0], model->host.bordered[1]};
    return (split_program){model->programs[id], model->wide_parts[id]};
}

bool is_assembled(const kernel_spec *spec, kernel_shape shape, program_id id)
{
    return shape.is_out_of_line &&
           ((int)id < SPLIT_PROGRAMS || spec->model->programs[id].count > PIECE_LENGTH);
}

int wide_values_of(const stria_model *model)
{
    return (int)greatest(most_wide_values(model), model->host.wide_counts[PROGRAM_JACOBIAN]);
}

/* The elements that the pieces of the programs from `begin` to `end` need, at most. */
static int far_elements(const kernel_spec *spec, kernel_shape shape, int begin, int end)
{
    const int per_double = (int)(sizeof(double) / stria_type_size(spec->type));
    int most = 0;

    for (int id = begin; id < end; id++) {
        const program p = kernel_program(spec, shape, id).own;
        const int kept = most_far_places(&p);

        if (is_assembled(spec, shape, id))
            most = (int)greatest(most, id < SPLIT_PROGRAMS ? kept
                                                           : per_double * (kept + count_ports(&p)));
    }
    return most;
}

static void lay_out_workspace(const kernel_spec *spec, kernel_shape *shape)
{
    const int n = shape->unknowns;
    workspace_layout *at = &shape->layout;

    at->out = n;
    at->parameters = 2 * n;
    at->wide = at->parameters + (shape->is_out_of_line ? parameter_count(spec->model) : 0);
    at->kept = at->wide + (shape->is_out_of_line ? wide_values_of(spec->model) : 0);
    at->questions = at->kept + far_elements(spec, *shape, 0, SPLIT_PROGRAMS);
    at->entries = at->questions + far_elements(spec, *shape, SPLIT_PROGRAMS, KERNEL_PROGRAMS);
    at->dense = at->entries + shape->entries;

    const int end = shape->is_sparse ? at->dense + n * (n + 1) : at->entries;
    if (shape->is_sparse || shape->is_out_of_line)
        shape->spare_bytes = end * (int)stria_type_size(spec->type);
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

/* Of L and the diagonal. */
static int lower_entries(const stria_model *model)
{
    const lu_pattern *p = &model->host.pattern;
    int count = 0;

    for (const sparse_row *row = p->rows; row < p->rows + p->n; row++)
        count += row->diagonal - row->begin + 1;
    return count;
}

/* Of a thread, if NEAR_BLOCKS warps are to fit on a multiprocessor. */
static int near_bytes(int shared_limit)
{
    return (int)greatest(allowance(shared_limit, NEAR_BLOCKS), 0) / WARP;
}

/* Where the registers cannot hold a Rosenbrock step, the compiler would spill to memory that the
 * caches are too small for. So the vectors that last go to shared memory, and then what fits of the
 * factors. Each thread has an odd number of quads, so that they use different banks. */
static void use_shared_memory(const kernel_spec *spec, int shared_limit, kernel_shape *shape)
{
    const tableau *m = spec->method->tableau;
    const int n = state_count(spec->model);
    const int size = (int)stria_type_size(spec->type);
    const int length = (int)pieces((int64_t)size * n, QUAD);
    const int room = near_bytes(shared_limit) / QUAD - 1;
    const int lasting = m->stages + 2; /* the stages but the last, y, its tolerance and its rates */
    const int vectors = (int)least(room / length, lasting);
    const int excess = shape->entries * size + (lasting + 1) * length * QUAD - SPILLING_BYTES;

    if (m->family != FAMILY_ROSENBROCK || vectors < m->stages || excess <= 0)
        return;

    const int quads = (int)least(room - vectors * length, lower_entries(spec->model) * size / QUAD);
    shape->near_vectors = vectors;
    shape->near_entries = quads * QUAD / size;
    shape->unrolled_lasting_rows = vectors == lasting ? ROWS_AT_ONCE : n;
    shape->threads = WARP;
    shape->shared_bytes =
        WARP * ((vectors * length + shape->near_entries * size / QUAD) | 1) * QUAD;
}

/* Shared memory is for what the pieces of the rates pass on, as those run at every stage. */
static void move_out_of_line(const kernel_spec *spec, int shared_limit, kernel_shape *shape)
{
    const int size = (int)stria_type_size(spec->type);
    const int values = spec->model->programs[PROGRAM_RATES].slots;

    shape->is_out_of_line = true;
    shape->threads = WARP;
    shape->least_blocks = 1;
    shape->near_values = (int)least(values, near_bytes(shared_limit) / size);
    shape->shared_bytes = WARP * shape->near_values * size;
    shape->unrolled_rows = shape->unrolled_lasting_rows =
        state_count(spec->model) > UNROLLED_STATES ? ROWS_AT_ONCE : 1;
}

static kernel_shape thread_shape(const kernel_spec *spec, bool is_sparse, int shared_limit)
{
    const lu_pattern *p = &spec->model->host.pattern;
    const int n = state_count(spec->model);
    const bool is_long = has_long_rates(spec->model);
    kernel_shape shape = {.group = 1,
                          .threads = BLOCK_THREADS,
                          .least_blocks = least_blocks(n, spec->method->tableau),
                          .unknowns = is_sparse ? p->n : n,
                          .entries = is_sparse ? p->count : has_matrix(spec) * n * n,
                          .unrolled_rows = n,
                          .unrolled_lasting_rows = n,
                          .is_sparse = is_sparse};

    if (is_sparse ? is_long || n > UNROLLED_STATES || !is_short(p) : is_long && !has_matrix(spec))
        move_out_of_line(spec, shared_limit, &shape);
    else if (is_sparse)
        use_shared_memory(spec, shared_limit, &shape);
    lay_out_workspace(spec, &shape);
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
    int64_t count =
        copies * shape.entries + (shape.is_sparse ? spec->model->host.pattern.term_count : 0);

    for (int id = 0; id < KERNEL_PROGRAMS; id++)
        count += (id == PROGRAM_RATES ? copies : 1) * kernel_program(spec, shape, id).own.count;
    return shape.is_out_of_line ? count / ASSEMBLY_SPEEDUP : count;
}
