#include "solve/least_squares/plan.h"

#include "core/arguments.h"
#include "core/context.h"
#include "core/tuning.h"

#include <inttypes.h>
#include <math.h>

enum {
    FEWEST_BLOCK_ROWS = 16,
    STREAMED_BLOCK_BYTES = 32 << 20,
    RESIDUAL_BLOCK_BYTES = 256 << 20,

    /* QR takes a stack of rows whose panel stays in a CPU's cache or in a GPU's shared memory. It
     * factors R again with each stack, which must therefore be several times as tall. */
    CPU_STACK_COLUMN_BYTES = 64 << 10,
    GPU_STACK_COLUMN_BYTES = 768 << 10,
    STACK_TRIANGLES = 8,

    /* What a GPU's kernels take for themselves. */
    GPU_SCRATCH_BYTES = 512 << 10,
    GPU_SCRATCH_COLUMNS = 256
};

bool set_sizes(lstsq_problem *ls, view a, int64_t nrhs)
{
    const int64_t most_elements = INT64_MAX / 1024;

    if (!check_matrix(ls->context, "a", shape_of(a.type, 0, 0)))
        return false;
    if (a.rows <= 0 || a.cols <= 0 || a.rows > most_elements / a.cols)
        return reject(ls->context, "a is %" PRId64 " x %" PRId64 ", which is %s", a.rows, a.cols,
                      is_empty(a) ? "empty" : "no possible size");
    ls->wide = a.rows < a.cols;
    ls->p = greatest(a.rows, a.cols);
    ls->n = least(a.rows, a.cols);
    ls->k = nrhs;
    ls->m.shape = shape_of(a.type, ls->p, ls->n);
    if (nrhs < 0 || nrhs > most_elements / ls->p)
        return reject(ls->context, "there cannot be %" PRId64 " right-hand sides", nrhs);
    return true;
}

/* Sizes are doubles, as those of a job that is to be refused may overflow an integer. */
static double fixed_bytes(const lstsq_problem *ls, stria_device device)
{
    const view shape = ls->m.shape;
    const bool on_gpu = device == STRIA_DEVICE_GPU;
    const double n = (double)padded_length(shape.type, ls->n);
    const double k = (double)ls->k;
    const double x_rows = (double)padded_length(shape.type, ls->wide ? ls->p : ls->n);
    const double triangles = (ls->wide ? 4 : 3) * n * n;
    const double answers = (x_rows + 2 * n) * (double)padded_length(shape.type, ls->k);
    const double small =
        n * (3 * GRAM_PROBES + 2 * POWER_VECTORS + (on_gpu ? GPU_SCRATCH_COLUMNS : 0));
    const double vectors = (2 * VECTOR_COUNT + 4 * ENTRY_COLUMNS + 3) * (n + k + GRAM_PROBES) +
                           8 * (double)least(ENTRY_ROWS, ls->p * ls->n);

    return (triangles + answers + small) * (double)element_size(shape) + vectors * sizeof(double) +
           (double)qr_workspace_bytes(shape, ls->context->options.stripe_width) +
           (on_gpu ? GPU_SCRATCH_BYTES : 0);
}

/* Of the block and the stack, each with its part of B or else with a basis, and of the probes'
 * images. */
static double bytes_per_row(const lstsq_problem *ls)
{
    return (double)(2 * ls->n + (ls->wide ? ls->n : 2 * ls->k) + GRAM_PROBES) *
           (double)element_size(ls->m.shape);
}

int64_t streamed_rows(const lstsq_problem *ls)
{
    return greatest(STREAMED_BLOCK_BYTES / (ls->n * element_size(ls->m.shape)), 2 * ls->n);
}

/* Blocks take half of what is left; the rest is for padding and the back end's own scratch. */
pass_plan plan_blocks(const lstsq_problem *ls, stria_device device, int64_t available)
{
    const int64_t size = element_size(ls->m.shape);
    const int64_t stack_bytes =
        device == STRIA_DEVICE_GPU ? GPU_STACK_COLUMN_BYTES : CPU_STACK_COLUMN_BYTES;
    const double row = 2 * bytes_per_row(ls);
    const double whole = (double)bytes_in(ls->m.shape);
    double bytes = fixed_bytes(ls, device);
    pass_plan plan = {.loads = !ls->m.resident &&
                               bytes + 2 * whole + FEWEST_BLOCK_ROWS * row <= (double)available};

    bytes += plan.loads ? whole : 0;

    const double fitting = fmin(((double)available - bytes) / row, (double)ls->p);
    int64_t height =
        least((int64_t)fmax(fitting, 0), RESIDUAL_BLOCK_BYTES / ((ls->k + GRAM_PROBES) * size));
    if (!ls->m.resident && !plan.loads)
        height = least(height, streamed_rows(ls));
    plan.block_rows = least(greatest(height, FEWEST_BLOCK_ROWS), ls->p);
    plan.stack_rows = least(plan.block_rows, greatest(stack_bytes / size, STACK_TRIANGLES * ls->n));
    plan.bytes = (int64_t)fmin(bytes + (double)plan.block_rows * row, 0x1p62);
    return plan;
}

workload lstsq_workload(const lstsq_problem *ls)
{
    return (workload){2 * elimination_flops(ls->m.shape),
                      plan_blocks(ls, STRIA_DEVICE_GPU, 0).bytes,
                      .in_double = !is_single(ls->m.shape.type)};
}

/* The host's part of a job on the GPU: the vectors, and the fewest rows on their way. */
static int64_t least_beside_gpu(const lstsq_problem *ls)
{
    return (VECTOR_COUNT + 2 * ENTRY_COLUMNS + 4 * FEWEST_BLOCK_ROWS) *
           (ls->n + ls->k + ENTRY_ROWS) * (int64_t)sizeof(double);
}

static stria_status plan_on_gpu(const lstsq_problem *ls, stria_plan *plan)
{
    const int64_t available = stria_available_memory(ls->context, STRIA_DEVICE_GPU);
    const pass_plan blocks = plan_blocks(ls, STRIA_DEVICE_GPU, available);

    plan->matrix_streamed = !blocks.loads;
    plan->gpu_memory = blocks.bytes;
    plan->least_gpu_memory = lstsq_workload(ls).gpu_bytes;
    if (blocks.bytes > available)
        return stria_fail(ls->context, STRIA_OUT_OF_MEMORY, TOO_LITTLE_MEMORY, "GPU", blocks.bytes,
                          available);
    return STRIA_OK;
}

/* The caller holds A if that leaves twice the least that the solver needs. */
static stria_status plan_on_host(lstsq_problem *ls, const stria_job *job, stria_plan *plan)
{
    const int64_t budget = ls->context->options.memory;
    const int64_t available = stria_available_memory(ls->context, STRIA_DEVICE_CPU);
    const int64_t usable =
        available == budget ? budget : available - available / FREE_MEMORY_MARGIN;
    const bool on_cpu = plan->device == STRIA_DEVICE_CPU;
    const int64_t needed =
        on_cpu ? plan_blocks(ls, STRIA_DEVICE_CPU, 0).bytes : least_beside_gpu(ls);
    const int64_t longest_line = job->staged ? ls->p * element_size(ls->m.shape) : 0;

    ls->m.resident = job->may_load && (usable - job->held - bytes_in(ls->m.shape)) / 2 >= needed;

    const int64_t held = job->held + (ls->m.resident ? bytes_in(ls->m.shape) : 0);
    const pass_plan blocks = plan_blocks(ls, STRIA_DEVICE_CPU, usable - held);
    plan->loads_matrix = ls->m.resident;
    plan->matrix_streamed |= on_cpu && !ls->m.resident && !blocks.loads;
    plan->memory = held + (on_cpu ? blocks.bytes : needed);
    plan->least_memory = job->held + greatest(needed, longest_line);
    plan->solver_memory = budget ? greatest(budget - held, 1) : 0;
    plan->disk = plan->staged = plan->traffic.written = ls->m.resident ? 0 : job->staged;
    if (plan->least_memory > available)
        return stria_fail(ls->context, STRIA_OUT_OF_MEMORY, TOO_LITTLE_MEMORY, "host",
                          plan->least_memory, available);
    return STRIA_OK;
}

stria_status stria_plan_lstsq(stria_context *context, const stria_job *job, int64_t rows,
                              stria_plan *plan)
{
    lstsq_problem ls = {.context = context};
    stria_job j = {.size = sizeof j};
    placement chosen;

    if (!context || !check_sized(context, "plan", plan) || !take_sized(context, "job", &j, job) ||
        !set_sizes(&ls, shape_of(j.type, rows, j.n), j.right_hand_sides))
        return STRIA_BAD_ARGUMENT;
    if (j.held < 0 || j.held > INT64_MAX / 4)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "job.held cannot be %" PRId64, j.held);

    stria_status status =
        place(context, context->options.device, lstsq_workload(&ls), NULL, 0, &chosen);
    if (status != STRIA_OK)
        return status;

    stria_plan made = {sizeof made, .device = chosen.engine->device};
    if (made.device == STRIA_DEVICE_GPU)
        status = plan_on_gpu(&ls, &made);
    if (plan_on_host(&ls, &j, &made) != STRIA_OK)
        status = STRIA_OUT_OF_MEMORY;
    store_sized(plan, &made);
    return status;
}
