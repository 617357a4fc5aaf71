/* From values to the programs of a pass. Each value is worked out once: by the host if all cells
 * share it, and else by the first program that needs it, outside any iteration that it can be. */
#include "dynamics/cells/plan/builder.h"

#include <limits.h>
#include <stdlib.h>

/* The programs that need a node, counting from 1; 0 if none does. */
typedef struct need {
    int first, last;
} need;

typedef struct output_list {
    output *items;
    int count;
} output_list;

typedef struct assembly {
    plan_builder *b;
    cell_pass *pass;
    int nodes;            /* that the graph had at first */
    need *needs;          /* by node */
    node_id *known;       /* by node: the input that stands for it */
    output_list *outputs; /* by program, and then those of the uniform values */
} assembly;

static void add_output(assembly *a, int to, output next)
{
    output_list *list = &a->outputs[to];
    output *items = grow_list(a->b, list->items, list->count, sizeof next);

    if (items) {
        list->items = items;
        items[list->count++] = next;
    }
}

static void note_need(need *n, int by)
{
    n->first = n->first && n->first < by ? n->first : by;
    n->last = n->last > by ? n->last : by;
}

static void add_root(assembly *a, int to, output next)
{
    add_output(a, to, next);
    note_need(&a->needs[next.value], to + 1);
}

static void add_system_roots(assembly *a, int number, const open_system *s)
{
    const int n = s->size;
    const int first = a->pass->local_count;

    a->pass->systems[number] = (cell_system){.size = n, .first = first, .is_linear = s->is_linear};
    a->pass->local_count += n;
    for (int i = 0; i < n; i++) {
        add_root(a, 2 * number, (output){s->guesses[i], OUTPUT_LOCAL, first + i, 0});
        add_root(a, 2 * number + 1, (output){s->guesses[n + i], OUTPUT_VECTOR, i, 0});
        for (int j = 0; j < n; j++)
            add_root(a, 2 * number + 1, (output){s->guesses[(2 + i) * n + j], OUTPUT_MATRIX, i, j});
    }
}

static void spread_needs(assembly *a)
{
    for (node_id id = a->nodes - 1; id >= 0; id--) {
        const node *n = &a->b->graph.nodes[id];
        need *own = &a->needs[id];

        if (!own->first || is_uniform(a->b, id))
            continue;
        if (own->first % 2 == 0 && !a->pass->systems[own->first / 2 - 1].is_linear &&
            !(n->reads & KIND(UNKNOWN)))
            own->first--;
        for (int i = 0; i < operation_of(n->op)->operands; i++)
            note_need(&a->needs[n->operands[i]], own->first);
    }
}

/* The number of a field in the pass, to which it is added unless it is there from `from` on. */
static int field_number(plan_builder *b, cell_pass *p, input field, int from)
{
    field.offset = (offset){0};
    for (int i = from; i < p->field_count; i++)
        if (same_input(p->fields[i], field))
            return i;

    input *fields = grow_list(b, p->fields, p->field_count, sizeof field);
    if (!fields)
        return 0;
    p->fields = fields;
    fields[p->field_count] = field;
    return p->field_count++;
}

/* The input by which a program reads an input of the builder's. */
static input bind_input(assembly *a, input source)
{
    plan_builder *b = a->b;
    cell_pass *p = a->pass;

    for (int axis = 0; axis < AXES; axis++)
        if (abs(source.offset.along[axis]) > b->plan->reach[axis])
            b->plan->reach[axis] = abs(source.offset.along[axis]);
    if ((kind_set)1 << source.kind & FIELD_KINDS)
        return (input){INPUT_FIELD, field_number(b, p, source, 0), source.offset};
    if (source.kind == INPUT_SENT || source.kind == INPUT_RECEIVED)
        source.index = field_number(b, p, b->graph.nodes[source.index].source, p->sent_count);

    /* The open systems' unknowns are numbered in the order of their locals, though with gaps. */
    for (int i = p->system_count; i-- > 0;)
        if ((source.kind == INPUT_UNKNOWN || source.kind == INPUT_SOLVED) &&
            source.index >= b->systems[i].first)
            return (input){.kind = INPUT_LOCAL,
                           .index = p->systems[i].first + source.index - b->systems[i].first};
    return source;
}

/* Binds either what is sent, or all else. */
static void bind_inputs(assembly *a, bool is_sent)
{
    graph *g = &a->b->graph;
    cell_pass *p = a->pass;

    for (node_id id = 0; id < a->nodes; id++) {
        const node n = g->nodes[id];

        if (!a->needs[id].first || !n.reads ||
            (n.op == OP_INPUT && n.reads == KIND(SENT)) != is_sent)
            continue;
        if (is_uniform(a->b, id)) {
            add_output(a, program_count(p), (output){id, OUTPUT_VECTOR, p->uniform_count, 0});
            a->known[id] = own_input(g, INPUT_UNIFORM, p->uniform_count++);
        } else if (n.op == OP_INPUT) {
            a->known[id] = input_node(g, bind_input(a, n.source));
        }
    }
}

static void build(assembly *a, const node_id *known, output_list list, program *built)
{
    graph before = a->b->graph;

    before.count = a->nodes;
    if (is_valid(a->b) && !build_program_from(&before, known, list.items, list.count, built))
        a->b->graph.fault = GRAPH_NO_MEMORY;
}

/* What later programs need of this one's values becomes locals. */
static void build_numbered(assembly *a, int number)
{
    cell_pass *p = a->pass;
    const int roots = a->outputs[number].count;
    const int first = p->local_count;

    for (node_id id = 0; id < a->nodes; id++)
        if (a->needs[id].first == number + 1 && a->needs[id].last > number + 1 &&
            a->known[id] == ZERO && kinds_in(a->b, id))
            add_output(a, number, (output){id, OUTPUT_LOCAL, p->local_count++, 0});

    const output_list list = a->outputs[number];
    build(a, a->known, list, (program *)program_of(p, number));
    for (int i = 0; list.count > roots && i < list.count; i++)
        if (list.items[i].kind == OUTPUT_LOCAL && list.items[i].row >= first)
            a->known[list.items[i].value] = own_input(&a->b->graph, INPUT_LOCAL, list.items[i].row);
}

static void assemble(assembly *a, const field_store *stores, const node_id *values)
{
    plan_builder *b = a->b;
    cell_pass *p = a->pass;

    for (int i = 0; i < p->system_count; i++)
        add_system_roots(a, i, &b->systems[i]);
    for (int i = 0; i < p->result_count; i++)
        add_root(a, program_count(p) - 1, (output){values[i], OUTPUT_VECTOR, i, 0});
    spread_needs(a);
    bind_inputs(a, true);
    p->sent_count = p->field_count;
    bind_inputs(a, false);
    if (p->is_checked && mask_of(b) != ONE)
        p->mask = field_number(b, p, mask_input(b), 0);
    for (int i = 0; i < p->result_count; i++) {
        field_number(b, p, stores[i].field, INT_MAX);
        p->labels[i] = stores[i].label;
    }
    build(a, NULL, a->outputs[program_count(p)], &p->uniforms);
    for (int i = 0; i < program_count(p); i++)
        build_numbered(a, i);
}

/* NULL after a fault. */
static cell_pass *new_pass(plan_builder *b, cell_pass outline)
{
    cell_pass *passes = grow_list(b, b->plan->passes, b->plan->count, sizeof outline);

    if (!passes)
        return NULL;
    b->plan->passes = passes;
    outline.mask = NO_FIELD;
    passes[b->plan->count] = outline;
    return &passes[b->plan->count++];
}

void add_pass(plan_builder *b, cell_pass outline, const field_store *stores, int count)
{
    const int systems = outline.is_checked && !outline.guard ? b->system_count : 0;
    node_id *values = lasting_zeros(b, (size_t)count, sizeof *values);

    for (int i = 0; values && i < count; i++)
        values[i] = outline.is_checked || outline.kind == PASS_STATISTICS
                        ? combine(b, OP_SELECT, mask_of(b), stores[i].value, stores[i].outside)
                        : stores[i].value;

    const size_t nodes = (size_t)b->graph.count;
    assembly a = {.b = b,
                  .pass = new_pass(b, outline),
                  .nodes = b->graph.count,
                  .needs = new_zeros(b, nodes, sizeof(need)),
                  .known = new_zeros(b, nodes, sizeof(node_id)),
                  .outputs = new_zeros(b, 2 * (size_t)systems + 2, sizeof(output_list))};
    if (a.pass) {
        a.pass->systems = new_zeros(b, (size_t)systems, sizeof(cell_system));
        a.pass->labels = new_zeros(b, (size_t)count, sizeof(result_label));
    }
    if (values && a.pass && a.pass->systems && a.pass->labels && a.needs && a.known && a.outputs) {
        a.pass->system_count = systems;
        a.pass->result_count = count;
        assemble(&a, stores, values);
    }
    for (int i = 0; a.outputs && i < 2 * systems + 2; i++)
        free(a.outputs[i].items);
    free(a.outputs);
    free(a.known);
    free(a.needs);
    b->system_count -= systems;
}

void add_line_pass(plan_builder *b, int axis, bool shared, const field_store bands[3],
                   input right_side)
{
    cell_pass *p = new_pass(
        b, (cell_pass){.kind = PASS_LINES, .result_count = 1, .axis = axis, .shared = shared});

    for (int i = 0; p && i < 4; i++)
        field_number(b, p, i < 3 ? bands[i].field : right_side, INT_MAX);
}

typedef struct lifetime {
    int last_pass;
    int slot; /* counting from 1, or 0 before the field's first pass */
} lifetime;

void share_work_fields(plan_builder *b)
{
    plan *made = b->plan;
    lifetime *fields = lasting_zeros(b, (size_t)made->work_fields, sizeof *fields);
    int *free_from = lasting_zeros(b, (size_t)made->work_fields, sizeof *free_from); /* by slot */

    if (!fields || !free_from)
        return;
    for (int i = 0; i < made->count; i++)
        for (int k = 0; k < made->passes[i].field_count; k++)
            if (made->passes[i].fields[k].kind == INPUT_WORK)
                fields[made->passes[i].fields[k].index].last_pass = i;
    made->work_fields = 0;
    for (int i = 0; i < made->count; i++)
        for (int k = 0; k < made->passes[i].field_count; k++) {
            input *field = &made->passes[i].fields[k];

            if (field->kind != INPUT_WORK)
                continue;

            lifetime *t = &fields[field->index];
            for (int slot = 1; !t->slot; slot++)
                t->slot = free_from[slot - 1] <= i ? slot : 0;
            free_from[t->slot - 1] = t->last_pass + 1;
            field->index = t->slot - 1;
            made->work_fields = t->slot > made->work_fields ? t->slot : made->work_fields;
        }
}

int largest_system(const cell_pass *p)
{
    int size = 0;

    for (int i = 0; i < p->system_count; i++)
        size = p->systems[i].size > size ? p->systems[i].size : size;
    return size;
}

int instruction_count(const cell_pass *p)
{
    int count = 0;

    for (int i = 0; i < program_count(p); i++)
        count += program_of(p, i)->count;
    return count;
}

void plan_free(plan *p)
{
    for (int i = 0; i < p->count; i++) {
        cell_pass *each = &p->passes[i];

        for (int k = 0; k < program_count(each); k++)
            program_free((program *)program_of(each, k));
        program_free(&each->uniforms);
        free(each->systems);
        free(each->fields);
        free(each->labels);
    }
    program_free(&p->is_abrupt);
    free(p->passes);
    *p = (plan){0};
}
