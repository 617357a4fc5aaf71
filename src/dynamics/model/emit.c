#include "dynamics/model/emit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Exact, and without the decimal mark that printf would take from the locale. */
static void emit_constant(FILE *to, double value)
{
    const char *sign = signbit(value) ? "-" : "";
    int exponent = 0;

    if (!isfinite(value)) {
        (void)fprintf(to, "%s__int_as_float(%s)", sign, isnan(value) ? "0x7fc00000" : "0x7f800000");
        return;
    }

    const double digits = ldexp(frexp(fabs(value), &exponent), DBL_MANT_DIG);
    (void)fprintf(to, "real(%s0x%llxp%d)", sign, (unsigned long long)digits,
                  exponent - DBL_MANT_DIG);
}

void emit_input(FILE *to, input source)
{
    static const char *const names[INPUT_KINDS] = {
        [INPUT_TIME] = "time",       [INPUT_STATE] = "state",   [INPUT_PARAMETER] = "parameter",
        [INPUT_PLACE] = "place",     [INPUT_RANDOM] = "random", [INPUT_WEIGHT] = "weight",
        [INPUT_FIELD] = "field",     [INPUT_BEYOND] = "beyond", [INPUT_NOISE] = "noise",
        [INPUT_UNIFORM] = "uniform", [INPUT_LOCAL] = "local",   [INPUT_RECEIVED] = "received",
        [INPUT_SENT] = "sent",       [INPUT_MODE] = "mode",     [INPUT_CONTROL] = "control",
        [INPUT_WIDE] = "wide"};
    const short *along = source.offset.along;

    (void)fprintf(to, "in.%s(%d", names[source.kind], source.index);
    if (along[0] || along[1] || along[2])
        (void)fprintf(to, ", {%d, %d, %d}", along[0], along[1], along[2]);
    (void)fputc(')', to);
}

void emit_operation(FILE *to, opcode op, const int *operands)
{
    for (const char *c = operation_of(op)->source; *c; c++)
        if (*c == '$')
            (void)fprintf(to, "v%d", operands[*++c - '0']);
        else
            (void)fputc(*c, to);
}

static void emit_value(FILE *to, const instruction *next)
{
    if (next->op == OP_CONSTANT)
        emit_constant(to, next->value);
    else if (next->op == OP_INPUT)
        emit_input(to, next->source);
    else
        emit_operation(to, next->op, next->operands);
}

static void emit_output(FILE *to, output target, int slot)
{
    if (target.kind == OUTPUT_MATRIX)
        (void)fprintf(to, "out.matrix(%d, %d, v%d)", target.row, target.col, slot);
    else
        (void)fprintf(to, "out.%s(%d, v%d)", target.kind == OUTPUT_LOCAL ? "local" : "vector",
                      target.row, slot);
}

void emit_head(FILE *to, const char *name)
{
    (void)fprintf(to,
                  "template <class Inputs, class Outputs>\n"
                  "__device__ __forceinline__ void %s(const Inputs &in, const Outputs &out)\n{\n",
                  name);
}

static void emit_body(FILE *to, const program *p)
{
    for (int slot = 0; slot < p->slots; slot++)
        (void)fprintf(to, "    real v%d;\n", slot);
    for (int i = 0; i < p->count; i++) {
        const instruction *next = &p->instructions[i];

        (void)fputs("    ", to);
        if (next->op == OP_OUTPUT) {
            emit_output(to, next->target, next->operands[0]);
        } else {
            (void)fprintf(to, "v%d = ", next->slot);
            emit_value(to, next);
        }
        (void)fputs(";\n", to);
    }
    (void)fputs("}\n\n", to);
}

void emit_function(FILE *to, const char *name, const program *p)
{
    emit_head(to, name);
    emit_body(to, p);
}

void emit_wide_function(FILE *to, const char *name, const program *p)
{
    emit_head(to, name);
    (void)fputs("    using real = double;\n", to);
    emit_body(to, p);
}

char *finish_text(FILE *to, char *const *text)
{
    const bool is_whole = !ferror(to);

    if (fclose(to) == 0 && is_whole)
        return *text;
    free(*text);
    return NULL;
}
