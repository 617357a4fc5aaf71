#include "dynamics/model/program.h"

#include <stdlib.h>

typedef struct builder {
    const graph *graph;
    const node_id *known; /* or NULL */
    program *program;
    int *uses;  /* by node: the instructions that have yet to read it */
    int *slots; /* by node */
    int *spare; /* a stack of slots that are free again */
    int spare_count;
} builder;

static int by_value(const void *a, const void *b)
{
    return ((const output *)a)->value - ((const output *)b)->value;
}

static const node *node_at(const builder *b, node_id id)
{
    return &b->graph->nodes[b->known && b->known[id] != ZERO ? b->known[id] : id];
}

/* Returns how many nodes the outputs need. */
static int count_uses(builder *b, const output *outputs, int count)
{
    int needed = 0;

    for (int i = 0; i < count; i++)
        b->uses[outputs[i].value]++;
    for (node_id id = b->graph->count - 1; id >= 0; id--) {
        const node *n = node_at(b, id);

        needed += b->uses[id] > 0;
        for (int i = 0; b->uses[id] && i < operation_of(n->op)->operands; i++)
            b->uses[n->operands[i]]++;
    }
    return needed;
}

static int read_slot(builder *b, node_id id)
{
    if (--b->uses[id] == 0)
        b->spare[b->spare_count++] = b->slots[id];
    return b->slots[id];
}

static void add_node(builder *b, node_id id)
{
    const node *n = node_at(b, id);
    instruction next = {.op = n->op, .value = n->value};

    if (n->op == OP_INPUT)
        next.source = n->source;
    next.slot = b->spare_count ? b->spare[--b->spare_count] : b->program->slots++;
    b->slots[id] = next.slot;
    for (int i = 0; i < operation_of(n->op)->operands; i++)
        next.operands[i] = read_slot(b, n->operands[i]);
    b->program->instructions[b->program->count++] = next;
}

/* Each output follows its node at once, so that the slot is soon free. */
static void add_instructions(builder *b, const output *outputs, int count)
{
    int done = 0;

    for (node_id id = 0; done < count; id++) {
        if (b->uses[id])
            add_node(b, id);
        for (; done < count && outputs[done].value == id; done++)
            b->program->instructions[b->program->count++] = (instruction){
                .op = OP_OUTPUT, .operands = {read_slot(b, id)}, .target = outputs[done]};
    }
}

bool build_program(const graph *g, output *outputs, int count, program *built)
{
    return build_program_from(g, NULL, outputs, count, built);
}

bool build_program_from(const graph *g, const node_id *known, output *outputs, int count,
                        program *built)
{
    const size_t nodes = (size_t)g->count;

    *built = (program){0};
    if (count == 0)
        return true;

    int *tables = calloc(3 * nodes, sizeof *tables);
    if (!tables)
        return false;

    builder b = {g, known, built, tables, tables + nodes, tables + 2 * nodes, 0};
    const int length = count_uses(&b, outputs, count) + count;
    qsort(outputs, (size_t)count, sizeof *outputs, by_value);
    built->instructions = malloc((size_t)length * sizeof *built->instructions);
    if (built->instructions)
        add_instructions(&b, outputs, count);
    free(tables);
    return built->instructions != NULL;
}

void program_free(program *p)
{
    free(p->instructions);
    *p = (program){0};
}
