#include "dynamics/ode/assembly.h"

#include "core/arguments.h"
#include "dynamics/model/emit.h"
#include "dynamics/ode/pieces.h"
#include "dynamics/ode/tuning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct writer {
    FILE *to;
    const kernel_spec *spec;
    kernel_shape shape;
    program_id id;
    stria_type type;
    const program *program;
    const piece_plan *plan;
    int *registers; /* by instruction: the one that has its value in this piece, from 1; or 0 */
    int register_count;
} writer;

/* $0 to $2 are the operands, $r is the result and $t the type. Any other operation is a call. */
static const char *const templates[OP_COUNT] = {
    [OP_ADD] = "add.$t $r,$0,$1;",
    [OP_SUBTRACT] = "sub.$t $r,$0,$1;",
    [OP_MULTIPLY] = "mul.$t $r,$0,$1;",
    [OP_NEGATE] = "neg.$t $r,$0;",
    [OP_ABS] = "abs.$t $r,$0;",
    [OP_LOWER] = "min.$t $r,$0,$1;",
    [OP_UPPER] = "max.$t $r,$0,$1;",
    [OP_LESS] = "setp.lt.$t p,$0,$1; selp.$t $r,1.0,0.0,p;",
    [OP_AT_MOST] = "setp.le.$t p,$0,$1; selp.$t $r,1.0,0.0,p;",
    [OP_EQUAL] = "setp.eq.$t p,$0,$1; selp.$t $r,1.0,0.0,p;",
    [OP_SELECT] = "setp.neu.$t p,$0,0.0; selp.$t $r,$1,$2,p;",
    [OP_IF_FINITE] = "testp.finite.$t p,$0; selp.$t $r,$0,0.0,p;"};

const char *assembly_type(stria_type type)
{
    return type == STRIA_FLOAT ? "f32" : "f64";
}

/* Whether it is one of the SPLIT_PROGRAMS. The others answer a question of the stepper's, in double
 * and in a workspace of their own. */
static bool is_split(program_id id)
{
    return (int)id < SPLIT_PROGRAMS;
}

static stria_type type_of(const kernel_spec *spec, program_id id)
{
    return is_split(id) ? spec->type : STRIA_DOUBLE;
}

static bool reads_tables(opcode op)
{
    return op == OP_PIECE || op == OP_ENTRY;
}

static void emit_callee(FILE *to, opcode op, stria_type type)
{
    static const int operands[MOST_OPERANDS] = {0, 1, 2};
    const char *real = type_name(type);

    (void)fprintf(to, "CALLEE %s operation_%d_%s(%s v0", real, (int)op, assembly_type(type), real);
    for (int j = 1; j < operation_of(op)->operands; j++)
        (void)fprintf(to, ", %s v%d", real, j);
    (void)fputs(reads_tables(op) ? ", const double *tables)\n{\n"
                                   "    const struct { const double *tables; } in = {tables};\n"
                                 : ")\n{\n",
                to);
    (void)fprintf(to, "    using real = %s;\n    return ", real);
    emit_operation(to, op, operands);
    (void)fputs(";\n}\n\n", to);
}

void emit_callees(FILE *to, const kernel_spec *spec, kernel_shape shape)
{
    bool is_written[2][OP_COUNT] = {{false}};

    for (int id = 0; id < KERNEL_PROGRAMS; id++) {
        const program p = kernel_program(spec, shape, id).own;
        const stria_type type = type_of(spec, id);

        for (int i = 0; is_assembled(spec, shape, id) && i < p.count; i++) {
            const opcode op = p.instructions[i].op;

            if (operation_of(op)->source && !templates[op] && op != OP_EXP &&
                !is_written[type == STRIA_FLOAT][op])
                emit_callee(to, op, type);
            is_written[type == STRIA_FLOAT][op] = true;
        }
    }
}

/* As its bits. */
static void emit_constant(const writer *w, double value)
{
    const float single = (float)value;
    uint32_t single_bits = 0;
    uint64_t bits = 0;

    memcpy(&single_bits, &single, sizeof single);
    memcpy(&bits, &value, sizeof value);
    if (w->type == STRIA_FLOAT)
        (void)fprintf(w->to, "0f%08" PRIX32, single_bits);
    else
        (void)fprintf(w->to, "0d%016" PRIX64, bits);
}

static void emit_value(const writer *w, int i)
{
    if (w->program->instructions[i].op == OP_CONSTANT)
        emit_constant(w, w->program->instructions[i].value);
    else
        (void)fprintf(w->to, "v%d", w->registers[i]);
}

static void emit_template(const writer *w, const char *text, int i)
{
    for (const char *c = text; *c; c++)
        if (*c != '$')
            (void)fputc(*c, w->to);
        else if (*++c == 't')
            (void)fputs(assembly_type(w->type), w->to);
        else
            emit_value(w, *c == 'r' ? i : w->plan->values[i].operands[*c - '0']);
}

/* An element of the workspace or of shared memory. Those of a warp's threads are interleaved. */
typedef struct address {
    bool is_near;
    int index;
} address;

static int offset_of(const writer *w, address a)
{
    return a.index * WARP * (int)stria_type_size(w->type);
}

static void emit_load(writer *w, int i, address from)
{
    w->registers[i] = ++w->register_count;
    (void)fprintf(w->to, "ld.%s.%s v%d,[%s+%d];", from.is_near ? "shared" : "global",
                  assembly_type(w->type), w->registers[i], from.is_near ? "near" : "far",
                  offset_of(w, from));
}

static void emit_store(const writer *w, int i, address to)
{
    (void)fprintf(w->to, "st.%s.%s [%s+%d],", to.is_near ? "shared" : "global",
                  assembly_type(w->type), to.is_near ? "near" : "far", offset_of(w, to));
    emit_value(w, i);
    (void)fputc(';', w->to);
}

/* Of an input, or of a value that is kept. */
static address home_of(const writer *w, int i)
{
    const workspace_layout at = w->shape.layout;
    const instruction *next = &w->program->instructions[i];
    const piece_value *value = &w->plan->values[i];

    if (!is_split(w->id))
        return (address){false, value->place + (is_port(next) ? 0 : w->plan->ports)};
    if (next->op != OP_INPUT)
        return (address){value->is_near, value->place + (value->is_near ? 0 : at.kept)};
    if (next->source.kind == INPUT_STATE)
        return (address){false, next->source.index};
    return (address){false, next->source.index +
                                (next->source.kind == INPUT_WIDE ? at.wide : at.parameters)};
}

/* Loads the operands of instruction i that are in near or in far memory, and in no register. */
static void emit_recalls(writer *w, int i, bool is_near, int piece)
{
    for (int j = 0; j < operation_of(w->program->instructions[i].op)->operands; j++) {
        const int operand = w->plan->values[i].operands[j];
        const opcode op = w->program->instructions[operand].op;
        const bool is_in_memory = op == OP_INPUT || w->plan->values[operand].piece < piece;

        if (op != OP_CONSTANT && is_in_memory && !w->registers[operand] &&
            home_of(w, operand).is_near == is_near)
            emit_load(w, operand, home_of(w, operand));
    }
}

/* The workspace has -J, in the entries of the sparse LU. */
static void emit_output(writer *w, int i)
{
    const lu_pattern *p = &w->spec->model->host.pattern;
    const output target = w->program->instructions[i].target;

    if (target.kind == OUTPUT_VECTOR) {
        emit_store(w, w->plan->values[i].operands[0],
                   is_split(w->id) ? (address){false, w->shape.layout.out + target.row}
                                   : home_of(w, i));
        return;
    }

    int e = p->rows[target.row].begin;
    while (p->columns[e] != target.col)
        e++;
    emit_template(w, templates[OP_NEGATE], i);
    emit_store(w, i, (address){false, w->shape.layout.entries + e});
}

static void emit_call(const writer *w, int i)
{
    static const char *const arguments[] = {"", "$0", "$0,$1", "$0,$1,$2"};
    const opcode op = w->program->instructions[i].op;

    (void)fprintf(w->to, "call.uni (v%d),operation_%d_%s,(", w->registers[i], (int)op,
                  assembly_type(w->type));
    emit_template(w, arguments[operation_of(op)->operands], i);
    (void)fputs(reads_tables(op) ? ",tables);" : ");", w->to);
}

static void emit_instruction(writer *w, int i)
{
    const opcode op = w->program->instructions[i].op;

    w->registers[i] = ++w->register_count;
    if (op == OP_OUTPUT)
        emit_output(w, i);
    else if (templates[op])
        emit_template(w, templates[op], i);
    else
        emit_call(w, i);
}

static void emit_exponentials(writer *w, const int *instructions, int count)
{
    const int size = (int)stria_type_size(w->type);

    (void)fprintf(w->to, "{.param .align %d .b8 results[%d]; call.uni (results),exponentials_%s,(",
                  EXPONENTIALS * size, EXPONENTIALS * size, assembly_type(w->type));
    for (int k = 0; k < EXPONENTIALS; k++)
        emit_template(w, k ? ",$0" : "$0", instructions[k < count ? k : 0]);
    (void)fputs(");", w->to);
    for (int k = 0; k < count; k++) {
        w->registers[instructions[k]] = ++w->register_count;
        (void)fprintf(w->to, "ld.param.%s v%d,[results+%d];", assembly_type(w->type),
                      w->register_count, k * size);
    }
    (void)fputc('}', w->to);
}

static void emit_piece(writer *w, const char *name, int piece)
{
    const int *order = w->plan->order;
    const int begin = piece * PIECE_LENGTH;
    const int end = (int)least(begin + PIECE_LENGTH, w->plan->count);

    memset(w->registers, 0, (size_t)w->program->count * sizeof *w->registers);
    w->register_count = 0;
    (void)fprintf(
        w->to,
        "__device__ __noinline__ void %s_%d(void *far, unsigned near, const double *tables)\n"
        "{\n    asm volatile(R\"({\n"
        ".reg .pred p; .reg .u64 far, tables; .reg .u32 near; .reg .%s v<%d>;\n"
        "mov.u64 far,%%0; mov.u32 near,%%1; mov.u64 tables,%%2;\n",
        name, piece, assembly_type(w->type), (MOST_OPERANDS + 1) * PIECE_LENGTH + 1);
    for (int k = begin, count = 0, recalled = begin; k < end; k += count) {
        count = (int)least(1 + w->plan->values[order[k]].companions, end - k);

        /* A call waits for every load, so those from far away are asked for together. */
        if (recalled < k + count)
            while (recalled < least(k + RECALL_AHEAD, end))
                emit_recalls(w, order[recalled++], false, piece);
        for (int j = k; j < k + count; j++)
            emit_recalls(w, order[j], true, piece);
        if (w->program->instructions[order[k]].op == OP_EXP)
            emit_exponentials(w, order + k, count);
        else
            emit_instruction(w, order[k]);
        for (int j = k; j < k + count; j++)
            if (w->plan->values[order[j]].recalls)
                emit_store(w, order[j], home_of(w, order[j]));
        (void)fputc('\n', w->to);
    }
    (void)fputs("})\" :: \"l\"(far), \"r\"(near), \"l\"(tables) : \"memory\");\n}\n\n", w->to);
}

static void emit_calls_of_pieces(const writer *w, const char *name, const char *arguments)
{
    for (int piece = 0; piece < pieces(w->plan->count, PIECE_LENGTH); piece++)
        (void)fprintf(w->to, "    %s_%d(%s);\n", name, piece, arguments);
}

/* It passes the inputs and the outputs through in.far. */
static void emit_question(const writer *w, const char *name)
{
    const instruction *all = w->program->instructions;

    emit_head(w->to, name);
    for (int i = 0; i < w->program->count; i++)
        if (all[i].op == OP_INPUT) {
            (void)fprintf(w->to, "    in.far[%d] = ", home_of(w, i).index * WARP);
            emit_input(w->to, all[i].source);
            (void)fputs(";\n", w->to);
        }
    emit_calls_of_pieces(w, name, "in.far, 0, in.tables");
    for (int i = 0; i < w->program->count; i++)
        if (all[i].op == OP_OUTPUT)
            (void)fprintf(w->to, "    out.vector(%d, in.far[%d]);\n", all[i].target.row,
                          home_of(w, i).index * WARP);
}

static void emit_whole(writer *w, const char *name)
{
    for (int piece = 0; piece < pieces(w->plan->count, PIECE_LENGTH); piece++)
        emit_piece(w, name, piece);
    if (is_split(w->id)) {
        (void)fprintf(w->to, "SHARED void %s(real *far, unsigned near, const double *tables)\n{\n",
                      name);
        emit_calls_of_pieces(w, name, "far, near, tables");
    } else {
        emit_question(w, name);
    }
    (void)fputs("}\n\n", w->to);
}

bool emit_assembly(FILE *to, const kernel_spec *spec, kernel_shape shape, program_id id,
                   const char *name)
{
    const program p = kernel_program(spec, shape, id).own;
    piece_plan plan = {0};
    writer w = {.to = to,
                .spec = spec,
                .shape = shape,
                .id = id,
                .type = type_of(spec, id),
                .program = &p,
                .plan = &plan,
                .registers = calloc((size_t)p.count + 1, sizeof(int))};
    const bool good = w.registers && plan_pieces(&p, is_split(id) ? shape.near_values : 0, &plan);

    if (good)
        emit_whole(&w, name);
    free(w.registers);
    piece_plan_free(&plan);
    return good;
}
