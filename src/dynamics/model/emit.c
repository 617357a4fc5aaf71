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

static void emit_input(FILE *to, input source)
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

static void emit_value(FILE *to, const instruction *next)
{
    if (next->op == OP_CONSTANT) {
        emit_constant(to, next->value);
    } else if (next->op == OP_INPUT) {
        emit_input(to, next->source);
    } else {
        for (const char *c = operation_of(next->op)->source; *c; c++)
            if (*c == '$')
                (void)fprintf(to, "v%d", next->operands[*++c - '0']);
            else
                (void)fputc(*c, to);
    }
}

static void emit_output(FILE *to, output target, int slot)
{
    if (target.kind == OUTPUT_MATRIX)
        (void)fprintf(to, "out.matrix(%d, %d, v%d)", target.row, target.col, slot);
    else
        (void)fprintf(to, "out.%s(%d, v%d)", target.kind == OUTPUT_LOCAL ? "local" : "vector",
                      target.row, slot);
}

static void emit_head(FILE *to, const char *name)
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

/* What is known of an instruction, and of the value that is named after it. */
typedef struct piece_value {
    int operands[MOST_OPERANDS]; /* the instructions that it reads */
    bool is_kept;                /* a later piece reads it */
    int piece;                   /* the last that has had it */
} piece_value;

static bool is_leaf(const instruction *next)
{
    return next->op == OP_CONSTANT || next->op == OP_INPUT;
}

/* `writers` has room for each slot's last instruction. */
static void trace_values(const program *p, int length, piece_value *values, int *writers)
{
    for (int i = 0; i < p->count; i++) {
        const instruction *next = &p->instructions[i];

        for (int j = 0; j < operation_of(next->op)->operands; j++) {
            const int writer = writers[next->operands[j]];

            values[i].operands[j] = writer;
            values[writer].is_kept |= writer / length < i / length;
        }
        values[i].piece = i / length;
        if (next->op != OP_OUTPUT)
            writers[next->slot] = i;
    }
}

/* Brings a value of an earlier piece into this one. */
static void emit_recall(FILE *to, const instruction *writer, int name)
{
    (void)fprintf(to, "    const real v%d = ", name);
    if (is_leaf(writer))
        emit_value(to, writer);
    else
        (void)fprintf(to, "out.kept(%d)", writer->slot);
    (void)fputs(";\n", to);
}

static void emit_in_piece(FILE *to, const program *p, int i, piece_value *values)
{
    instruction next = p->instructions[i];

    for (int j = 0; j < operation_of(next.op)->operands; j++) {
        const int writer = next.operands[j] = values[i].operands[j];

        if (values[writer].piece != values[i].piece)
            emit_recall(to, &p->instructions[writer], writer);
        values[writer].piece = values[i].piece;
    }
    (void)fputs("    ", to);
    if (next.op == OP_OUTPUT) {
        emit_output(to, next.target, next.operands[0]);
    } else {
        (void)fprintf(to, "const real v%d = ", i);
        emit_value(to, &next);
    }
    if (values[i].is_kept && !is_leaf(&next))
        (void)fprintf(to, "; out.keep(%d, v%d)", next.slot, i);
    (void)fputs(";\n", to);
}

bool emit_pieces(FILE *to, const char *name, const program *p, int length)
{
    const int pieces = p->count > length ? (p->count - 1) / length + 1 : 1;
    piece_value *values = calloc((size_t)p->count + 1, sizeof *values);
    int *writers = calloc((size_t)p->slots + 1, sizeof *writers);
    const bool good = values && writers;

    if (good)
        trace_values(p, length, values, writers);
    (void)fprintf(to, "constexpr int %s_pieces = %d;\n", name, pieces);
    for (int k = 0, i = 0; good && k < pieces; k++) {
        (void)fprintf(to,
                      "template <class Inputs, class Outputs>\n"
                      "__device__ __forceinline__ void %s(piece<%d>, const Inputs &in, const "
                      "Outputs &out)\n{\n",
                      name, k);
        for (; i < p->count && i / length == k; i++)
            emit_in_piece(to, p, i, values);
        (void)fputs("}\n\n", to);
    }
    free(values);
    free(writers);
    return good;
}

char *finish_text(FILE *to, char *const *text)
{
    const bool is_whole = !ferror(to);

    if (fclose(to) == 0 && is_whole)
        return *text;
    free(*text);
    return NULL;
}
