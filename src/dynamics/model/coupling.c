#include "dynamics/model/coupling.h"

#include "dynamics/model/boundaries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A mark beside the kinds: a sum or a [j] within the node has what it cannot take. */
enum { MISPLACED = 1 };

/* For each node, its senders and weights that no sum encloses. NULL if memory ran out. */
static kind_set *find_loose_ends(const graph *g)
{
    kind_set *loose = calloc((size_t)g->count, sizeof *loose);

    for (node_id id = 0; loose && id < g->count; id++) {
        const node *n = &g->nodes[id];
        const kind_set inner = loose[n->operands[0]];
        const kind_set applied = n->op == OP_APPLY ? g->nodes[n->operands[1]].reads : 0;

        if (n->op == OP_INPUT)
            loose[id] = n->reads & (KIND(SENDER) | KIND(WEIGHT));
        else if (applied & (KIND(EDGES) | KIND(PAIRS)))
            loose[id] = inner & MISPLACED;
        else
            loose[id] = inner | loose[n->operands[1]] | loose[n->operands[2]];
        if ((applied == KIND(SENDER) && inner) || (applied == KIND(PAIRS) && inner & KIND(WEIGHT)))
            loose[id] |= MISPLACED;
    }
    return loose;
}

static bool add_axis(parser *p, stria_model *model, const statement *s)
{
    axis_nodes *axis = &model->equations.axes[axis_named(p, s->head)];
    symbol *added = &model->symbols[STRIA_SYMBOL_AXIS][s->index];

    if (p->graph.nodes[s->value].reads & ~KIND(PARAMETER))
        return about(p->source, s->head, "the ends of ", " may depend on parameters alone");
    axis->ends[s->kind == STATEMENT_AXIS_END] = s->value;
    if (s->kind == STATEMENT_AXIS_END)
        return true;
    *added = (symbol){.name = strndup(s->head->text, (size_t)s->head->length), .value = NAN};
    return added->name || no_memory(p->source);
}

static bool add_mask(parser *p, stria_model *model, const statement *s)
{
    if (s->index)
        return report_error(p->source, s->head->text,
                            "a model has one mask: join conditions with &&");
    if (p->graph.nodes[s->value].reads & ~FIXED_KINDS)
        return report_error(p->source, s->begin->text,
                            "a mask may depend on parameters and coordinates alone");
    model->equations.mask = s->value;
    model->features |= STRIA_MODEL_MASK;
    return true;
}

static bool add_noise(parser *p, stria_model *model, const statement *s)
{
    const statement *state = state_named(p, s->head);

    if (!state)
        return false;
    if (p->counts[STATEMENT_RULE] || model->symbols[STRIA_SYMBOL_STATE][state->index].algebraic)
        return about(p->source, s->head, "noise needs a rate equation, and ", " has none");
    if (model->equations.states[state->index].noise != ZERO)
        return about(p->source, s->head, "", " already has its noise");
    model->equations.states[state->index].noise = s->value;
    model->features |= STRIA_MODEL_NOISE;
    return true;
}

/* What is wrong with a statement in the company of the others, or NULL. */
static const char *objection(const parser *p, const statement *s, kind_set loose)
{
    const kind_set held = p->graph.nodes[s->value].reads;
    const bool needs_grid =
        s->kind == STATEMENT_MASK || s->kind == STATEMENT_BOUNDARY || s->kind == STATEMENT_GHOST;

    if (loose & MISPLACED)
        return "a sender's value cannot hold another [j] or a weight, and sum_all() has no weights";
    if (loose)
        return "[j] and weight have a meaning only inside sum() or sum_all()";
    if (needs_grid && !p->counts[STATEMENT_AXIS])
        return "this statement needs a grid: declare one as in grid x = [0, 1]";
    if (s->kind == STATEMENT_NETWORK && p->counts[STATEMENT_AXIS])
        return "a model is a grid or a network, not both";
    if (s->kind == STATEMENT_RATE && p->counts[STATEMENT_RULE])
        return "a model has rates or update rules, not both";
    if (s->kind == STATEMENT_STOP && has_cells(p))
        return "coupled cells have no stop condition";
    if ((s->kind == STATEMENT_EVENT || s->kind == STATEMENT_TABLE ||
         s->kind == STATEMENT_NONNEGATIVE) &&
        has_cells(p))
        return "coupled cells have no events, tables or nonnegative states";
    if (s->kind == STATEMENT_ALGEBRAIC && held & COUPLING_KINDS)
        return "an algebraic equation sees its own cell alone; a named expression may see others";
    return s->kind != STATEMENT_RULE && held & KIND(NEXT) ? "only an update rule may read next()"
                                                          : NULL;
}

static bool add_statement(parser *p, stria_model *model, const statement *s)
{
    switch (s->kind) {
    case STATEMENT_AXIS:
    case STATEMENT_AXIS_END:
        return add_axis(p, model, s);
    case STATEMENT_MASK:
        return add_mask(p, model, s);
    case STATEMENT_BOUNDARY:
    case STATEMENT_GHOST:
        return add_boundary_condition(p, model, s);
    case STATEMENT_NOISE:
        return add_noise(p, model, s);
    default:
        return true;
    }
}

static bool add_periodic(parser *p, stria_model *model, const statement *s)
{
    const int axis = axis_or_error(p, s->head);

    if (axis >= 0)
        model->equations.axes[axis].periodic = true;
    return axis >= 0;
}

bool add_coupling(parser *p, stria_model *model)
{
    kind_set *loose = find_loose_ends(&p->graph);
    kind_set held = 0;
    bool good = loose || no_memory(p->source);

    for (int i = 0; good && i < p->count; i++)
        if (p->statements[i].kind == STATEMENT_PERIODIC)
            good = add_periodic(p, model, &p->statements[i]);
    for (int i = 0; loose && good && i < p->count; i++) {
        const statement *s = &p->statements[i];

        if (s->kind == STATEMENT_NAMED || s->kind == STATEMENT_FUNCTION)
            continue;

        const char *fault = objection(p, s, loose[s->value]);
        good = fault ? report_error(p->source, s->head->text, "%s", fault)
                     : add_statement(p, model, s);
        held |= p->graph.nodes[s->value].reads;
    }
    free(loose);
    model->features |= (p->counts[STATEMENT_AXIS] ? STRIA_MODEL_GRID : 0) |
                       (p->counts[STATEMENT_NETWORK] ? STRIA_MODEL_NETWORK : 0) |
                       (p->counts[STATEMENT_RULE] ? STRIA_MODEL_RULES : 0) |
                       (held & KIND(EDGES) ? STRIA_MODEL_EDGES : 0) |
                       (held & KIND(PAIRS) ? STRIA_MODEL_PAIRS : 0);
    return good;
}
