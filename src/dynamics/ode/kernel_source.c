#include "dynamics/ode/kernel_source.h"

#include "backend/runtime_kernels.h"
#include "core/arguments.h"
#include "dynamics/model/emit.h"
#include "dynamics/ode/assembly.h"
#include "dynamics/ode/lu_source.h"
#include "dynamics/ode/tuning.h"

#include <stdlib.h>

static void emit_shape(FILE *to, kernel_shape shape)
{
    const workspace_layout at = shape.layout;

    (void)fprintf(to,
                  "#define GROUP %d\n"
                  "#define SPARSE %d\n"
                  "#define NEAR_VECTORS %d\n"
                  "#define OUT_OF_LINE %d\n",
                  shape.group, shape.is_sparse, shape.near_vectors, shape.is_out_of_line);
    (void)fprintf(to,
                  "constexpr int WARP = %d, THREADS = %d, LEAST_BLOCKS = %d, SHARED_BYTES = %d,\n"
                  "    FAR_COLUMNS = %d, SPARE_BYTES = %d, UNKNOWNS = %d, ENTRIES = %d,\n"
                  "    NEAR_ENTRIES = %d, UNROLLED_ROWS = %d, UNROLLED_LASTING_ROWS = %d;\n",
                  WARP, shape.threads, shape.least_blocks, shape.shared_bytes, shape.far_columns,
                  shape.spare_bytes, shape.unknowns, shape.entries, shape.near_entries,
                  shape.unrolled_rows, shape.unrolled_lasting_rows);
    (void)fprintf(to,
                  "constexpr int OUT_AT = %d, PARAMETERS_AT = %d, WIDE_AT = %d, ENTRIES_AT = %d,\n"
                  "    QUESTIONS_AT = %d, DENSE_AT = %d;\n",
                  at.out, at.parameters, at.wide, at.entries, at.questions, at.dense);
}

static void emit_traits(FILE *to, const stria_model *model, bool adaptive)
{
    const symbol *states = model->symbols[STRIA_SYMBOL_STATE];

    (void)fprintf(
        to,
        "constexpr int STATES = %d, PARAMETERS = %d, MODES = %d, EVENTS = %d, WIDE_VALUES = %d;\n",
        state_count(model), parameter_count(model), mode_count(model), model->event_count,
        wide_values_of(model));
    (void)fprintf(to,
                  "constexpr bool HAS_ALGEBRAIC = %d, AUTONOMOUS = %d, SEEKS_SWITCHES = %d,\n"
                  "    HAS_FORCING = %d, HAS_DOMAIN = %d, HAS_SIGN_RULES = %d;\n",
                  model->has_algebraic, model->autonomous, needs_search(model, adaptive),
                  model->programs[PROGRAM_FORCING].count > 0, model->has_domain,
                  any_sign_rule(model));
    (void)fprintf(to, "constexpr bool HAS_BUMPS = %d, KNOWS_GROWTH = %d;\n",
                  model->programs[PROGRAM_BUMPS].count > 0,
                  model->programs[PROGRAM_GROWTH].count > 0);
    (void)fputs("TABLE bool ALGEBRAIC[] = {", to);
    for (int i = 0; i < state_count(model); i++)
        (void)fprintf(to, "%d, ", states[i].algebraic);
    (void)fputs("};\nTABLE char SIGN_RULES[] = {", to);
    for (int i = 0; i < state_count(model); i++)
        (void)fprintf(to, "%d, ", (int)states[i].sign);
    (void)fputs("};\n\n", to);
}

/* False if memory ran out. */
static bool emit_programs(FILE *to, const kernel_spec *spec, kernel_shape shape)
{
    static const char *const names[KERNEL_PROGRAMS][2] = {
        [PROGRAM_RATES] = {"model_rates", "wide_rates"},
        [PROGRAM_JACOBIAN] = {"model_jacobian", "wide_jacobian"},
        [PROGRAM_RESETS] = {"model_resets", "wide_resets"},
        [PROGRAM_SWITCHES] = {"model_switches"},
        [PROGRAM_SEARCH] = {"model_search"},
        [PROGRAM_FORCING] = {"model_forcing"},
        [PROGRAM_BUMPS] = {"model_bumps"},
        [PROGRAM_GROWTH] = {"model_growth"}};
    bool good = true;

    if (shape.is_out_of_line)
        (void)fputs("#include \"jit/ode/callees.cuh\"\n", to);
    (void)fputs("namespace generated\n{\n", to);
    emit_callees(to, spec, shape);
    for (int id = 0; id < KERNEL_PROGRAMS; id++) {
        const split_program parts = kernel_program(spec, shape, id);

        if (is_assembled(spec, shape, id))
            good &= emit_assembly(to, spec, shape, id, names[id][0]);
        else
            (id < SPLIT_PROGRAMS ? emit_function : emit_wide_function)(to, names[id][0],
                                                                       &parts.own);
        if (id < SPLIT_PROGRAMS)
            emit_wide_function(to, names[id][1], &parts.wide);
    }
    (void)fputs("}\n", to);
    return good;
}

char *kernel_source(const kernel_spec *spec, kernel_shape shape)
{
    char *text = NULL;
    size_t length = 0;
    FILE *to = open_memstream(&text, &length);
    bool good = true;

    if (!to)
        return NULL;
    if (shape.is_out_of_line)
        (void)fputs(QUICK_COMPILATION, to);
    (void)fprintf(to,
                  "#include \"dynamics/common/shared/portable.h\"\n"
                  "#include \"dynamics/model/shared/system.h\"\n"
                  "typedef %s real;\n"
                  "#define METHOD %s\n"
                  "constexpr bool ADAPTIVE = %d, HAS_GIVEN_ATOL = %d;\n",
                  type_name(spec->type), spec->method->name, spec->adaptive, spec->has_given_atol);
    emit_shape(to, shape);
    emit_traits(to, spec->model, spec->adaptive);
    if (shape.is_sparse)
        good = emit_sparse_lu(to, spec, shape);
    else
        (void)fputs("TABLE short PLACES[1] = {};\n", to);
    good &= emit_programs(to, spec, shape);
    (void)fputs("#include \"jit/ode/kernel.cuh\"\n", to);

    char *whole = finish_text(to, &text);
    if (good)
        return whole;
    free(whole);
    return NULL;
}
