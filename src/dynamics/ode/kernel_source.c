#include "dynamics/ode/kernel_source.h"

#include "core/arguments.h"
#include "dynamics/model/emit.h"
#include "dynamics/ode/shared/tableau.h"
#include "dynamics/ode/tuning.h"

#include <stdlib.h>

enum {
    WARP = 32,
    BANKS = 32,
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

kernel_shape choose_shape(const stria_model *model, const method *how, stria_type type,
                          int shared_limit)
{
    const int n = state_count(model);
    const int size = (int)stria_type_size(type);

    /* Without a matrix, a thread's spills cost less than threads that idle while one evaluates. */
    if (how->tableau->family == FAMILY_EXPLICIT || n <= THREAD_STATES)
        return (kernel_shape){.group = 1, .threads = BLOCK_THREADS};

    kernel_shape shape = {.group = group_size(n), .threads = WARP};
    if (shared_bytes_of(shape, n, size) > allowance(shared_limit, FEWEST_WHOLE_BLOCKS))
        while (shape.far_columns + CHUNK < n &&
               shared_bytes_of(shape, n, size) > allowance(shared_limit, SPLIT_BLOCKS))
            shape.far_columns += CHUNK;
    shape.shared_bytes = shared_bytes_of(shape, n, size);
    shape.spare_bytes = shape.far_columns * (n | 1) * size;
    return shape;
}

static void emit_traits(FILE *to, const stria_model *model, bool adaptive)
{
    const symbol *states = model->symbols[STRIA_SYMBOL_STATE];

    (void)fprintf(
        to,
        "constexpr int STATES = %d, PARAMETERS = %d, MODES = %d, EVENTS = %d, WIDE_VALUES = %d;\n",
        state_count(model), parameter_count(model), mode_count(model), model->event_count,
        most_wide_values(model));
    (void)fprintf(to,
                  "constexpr bool HAS_ALGEBRAIC = %d, AUTONOMOUS = %d, SEEKS_SWITCHES = %d,\n"
                  "    HAS_FORCING = %d, HAS_DOMAIN = %d, HAS_SIGN_RULES = %d;\n",
                  model->has_algebraic, model->autonomous, needs_search(model, adaptive),
                  model->programs[PROGRAM_FORCING].count > 0, model->has_domain,
                  any_sign_rule(model));
    (void)fprintf(to, "constexpr bool HAS_BUMPS = %d;\n", model->programs[PROGRAM_BUMPS].count > 0);
    (void)fputs("TABLE bool ALGEBRAIC[] = {", to);
    for (int i = 0; i < state_count(model); i++)
        (void)fprintf(to, "%d, ", states[i].algebraic);
    (void)fputs("};\nTABLE char SIGN_RULES[] = {", to);
    for (int i = 0; i < state_count(model); i++)
        (void)fprintf(to, "%d, ", (int)states[i].sign);
    (void)fputs("};\n\n", to);
}

static void emit_programs(FILE *to, const stria_model *model, bool has_matrix)
{
    static const char *const names[][2] = {[PROGRAM_RATES] = {"model_rates", "wide_rates"},
                                           [PROGRAM_JACOBIAN] = {"model_jacobian", "wide_jacobian"},
                                           [PROGRAM_RESETS] = {"model_resets", "wide_resets"}};
    const program none = {0};

    for (int id = 0; id < SPLIT_PROGRAMS; id++) {
        const bool is_used = has_matrix || id != PROGRAM_JACOBIAN;

        emit_function(to, names[id][0], is_used ? &model->programs[id] : &none);
        emit_wide_function(to, names[id][1], is_used ? &model->wide_parts[id] : &none);
    }
    emit_wide_function(to, "model_switches", &model->programs[PROGRAM_SWITCHES]);
    emit_wide_function(to, "model_search", &model->programs[PROGRAM_SEARCH]);
    emit_wide_function(to, "model_forcing", &model->programs[PROGRAM_FORCING]);
    emit_wide_function(to, "model_bumps", &model->programs[PROGRAM_BUMPS]);
}

char *kernel_source(const stria_model *model, const method *how, bool adaptive, stria_type type,
                    kernel_shape shape)
{
    const bool has_matrix = how->tableau->family != FAMILY_EXPLICIT;
    char *text = NULL;
    size_t length = 0;
    FILE *to = open_memstream(&text, &length);

    if (!to)
        return NULL;
    (void)fprintf(to,
                  "#include \"dynamics/common/shared/portable.h\"\n"
                  "#include \"dynamics/model/shared/system.h\"\n"
                  "typedef %s real;\n"
                  "#define METHOD %s\n"
                  "#define GROUP %d\n"
                  "constexpr int THREADS = %d, SHARED_BYTES = %d, FAR_COLUMNS = %d;\n"
                  "constexpr bool ADAPTIVE = %d, HAS_MATRIX = %d;\n",
                  type_name(type), how->name, shape.group, shape.threads, shape.shared_bytes,
                  shape.far_columns, adaptive, has_matrix);
    emit_traits(to, model, adaptive);
    emit_programs(to, model, has_matrix);
    (void)fputs("#include \"jit/ode/kernel.cuh\"\n", to);
    return finish_text(to, &text);
}
