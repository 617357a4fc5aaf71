#include "stepper/kernel_source.h"

#include "core/arguments.h"
#include "model/emit.h"
#include "stepper/shared/tableau.h"
#include "stepper/tuning.h"

#include <stdlib.h>

enum { WARP = 32, BANKS = 32 };

/* Elements of shared memory for one group, as gpu/jit/stepper/group_lu.cuh lays them out: four
 * vectors and perhaps the matrix. Padding starts each group on the bank where the last one's
 * threads end, or else they would all meet in the same banks. */
static int room_elements(int n, int matrix, int group)
{
    return (int)pieces(4 * n + matrix - group, BANKS) * BANKS + group;
}

kernel_shape choose_shape(const stria_model *model, const method *how, stria_type type,
                          int shared_limit)
{
    const int n = state_count(model);
    const int size = (int)stria_type_size(type);
    kernel_shape shape = {.group = 1, .threads = BLOCK_THREADS};

    /* Without a matrix, a thread's spills cost less than threads that idle while one evaluates. */
    if (how->tableau->family == FAMILY_EXPLICIT || n <= THREAD_STATES)
        return shape;
    while (shape.group < WARP &&
           shape.group * (n <= FEW_STATES ? FEW_STATES_ROWS : SHARED_ROWS) < n)
        shape.group *= 2;
    shape.threads = WARP;

    const int groups = shape.threads / shape.group;
    const int matrix = n * (n | 1);
    shape.shared_bytes = groups * room_elements(n, matrix, shape.group) * size;
    if (shape.shared_bytes > shared_limit) {
        shape.shared_bytes = groups * room_elements(n, 0, shape.group) * size;
        shape.spare_bytes = matrix * size;
    }
    return shape;
}

static void emit_traits(FILE *to, const stria_model *model)
{
    (void)fprintf(to,
                  "constexpr int STATES = %d, PARAMETERS = %d;\n"
                  "constexpr bool HAS_ALGEBRAIC = %d, HAS_STOP = %d, AUTONOMOUS = %d;\n"
                  "static __device__ constexpr bool ALGEBRAIC[] = {",
                  state_count(model), parameter_count(model), model->has_algebraic, model->has_stop,
                  model->autonomous);
    for (int i = 0; i < state_count(model); i++)
        (void)fprintf(to, "%d, ", model->symbols[STRIA_SYMBOL_STATE][i].algebraic);
    (void)fputs("};\n\n", to);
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
                  "typedef %s real;\n"
                  "#define METHOD %s\n"
                  "#define GROUP %d\n"
                  "constexpr int THREADS = %d, SHARED_BYTES = %d;\n"
                  "constexpr bool ADAPTIVE = %d, HAS_MATRIX = %d, MATRIX_IS_SHARED = %d;\n",
                  type_name(type), how->name, shape.group, shape.threads, shape.shared_bytes,
                  adaptive, has_matrix, !shape.spare_bytes);
    emit_traits(to, model);
    emit_function(to, "model_rates", &model->programs[PROGRAM_RATES]);
    emit_function(to, "model_jacobian",
                  has_matrix ? &model->programs[PROGRAM_JACOBIAN] : &(program){0});
    emit_function(to, "model_stop", &model->programs[PROGRAM_STOP]);
    (void)fputs("#include \"jit/stepper/kernel.cuh\"\n", to);
    return finish_text(to, &text);
}
