/* Which expressions are nonlinear fluxes of states that have fixed boundary values. There are two
 * forms: a function of one cell's states, as in laplacian(u^2) and u[x+1]^2, and a difference times
 * a coefficient, as in (u[x+1] + u)*(u[x+1] - u). Functions of a difference, such as limiters, are
 * neither: they need the whole difference, which only the ghost value gives. */
#include "dynamics/cells/plan/builder.h"

#include <string.h>

typedef enum stencil_reach { NO_CELL, ONE_CELL, MANY_CELLS } stencil_reach;

/* Of an expression's dependence on those states. */
typedef struct stencil_traits {
    stencil_reach reach;
    offset cell;       /* if there is just one */
    int degree;        /* in differences between cells: 0, 1, or 2 for anything but linear */
    bool is_condition; /* or a choice between constants */
} stencil_traits;

static bool has_fixed_value(const state_nodes *state)
{
    for (int i = 0; i < BOUNDARY_KINDS * AXES * 2; i++) {
        const boundary_condition *c = &state->boundaries[i / (2 * AXES)][i / 2 % AXES][i % 2];

        if (c->narrowness && !c->is_ghost)
            return true;
    }
    return false;
}

static stencil_traits joined_traits(stencil_traits x, stencil_traits y)
{
    if (x.reach == NO_CELL || y.reach == NO_CELL)
        return x.reach == NO_CELL ? y : x;
    if (y.reach == MANY_CELLS || memcmp(&x.cell, &y.cell, sizeof x.cell) != 0)
        x.reach = MANY_CELLS;
    x.degree = x.degree > y.degree ? x.degree : y.degree;
    return x;
}

static stencil_traits applied_traits(input applied, stencil_traits x)
{
    if (x.reach == NO_CELL || applied.kind == INPUT_EXPLICIT || applied.kind == INPUT_NEXT)
        return x;
    if (applied.kind != INPUT_SHIFT)
        return (stencil_traits){.reach = MANY_CELLS, .degree = 2};
    for (int axis = 0; axis < AXES; axis++)
        x.cell.along[axis] = (short)(x.cell.along[axis] + applied.offset.along[axis]);
    return x;
}

static stencil_traits traits_of(const plan_builder *b, const node *n)
{
    const stencil_traits x = b->traits[n->operands[0]];
    const stencil_traits y = b->traits[n->operands[1]];
    stencil_traits all = joined_traits(joined_traits(x, y), b->traits[n->operands[2]]);

    switch (n->op) {
    case OP_INPUT:
        if (n->source.kind == INPUT_STATE && has_fixed_value(&b->text->states[n->source.index]))
            all.reach = ONE_CELL;
        return all;
    case OP_APPLY:
        return applied_traits(b->text->graph.nodes[n->operands[1]].source, x);
    case OP_ADD:
    case OP_NEGATE:
        return all;
    case OP_SUBTRACT:
        all.degree += !all.degree && all.reach == MANY_CELLS && x.reach && y.reach;
        return all;
    case OP_MULTIPLY:
    case OP_DIVIDE:
        all.degree = y.degree && (x.degree || n->op == OP_DIVIDE) ? 2 : all.degree;
        return all;
    default:
        all.degree = all.degree ? 2 : 0;
        return all;
    }
}

static bool is_condition(const plan_builder *b, const node *n)
{
    if (n->op == OP_SELECT)
        return b->traits[n->operands[1]].is_condition && b->traits[n->operands[2]].is_condition;
    return n->op == OP_CONSTANT || n->op == OP_LESS || n->op == OP_AT_MOST || n->op == OP_EQUAL;
}

void find_stencil_traits(plan_builder *b)
{
    const graph *g = &b->text->graph;

    b->traits = lasting_zeros(b, (size_t)g->count, sizeof *b->traits);
    for (node_id id = 0; b->traits && id < g->count; id++) {
        b->traits[id] = traits_of(b, &g->nodes[id]);
        b->traits[id].is_condition = is_condition(b, &g->nodes[id]);
    }
}

static bool reads_other_cells(stencil_traits x, bool is_shifted)
{
    const bool is_own = !x.cell.along[0] && !x.cell.along[1] && !x.cell.along[2];

    return x.reach == MANY_CELLS || (x.reach == ONE_CELL && (is_shifted || !is_own));
}

bool is_nonlinear_flux(const plan_builder *b, node_id expression, bool is_shifted)
{
    const node *n = &b->text->graph.nodes[expression];
    const stencil_traits all = b->traits[expression];
    const bool first = reads_other_cells(b->traits[n->operands[0]], is_shifted);
    const bool second = reads_other_cells(b->traits[n->operands[1]], is_shifted);

    switch (n->op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATE:
        return false;
    case OP_MULTIPLY:
    case OP_DIVIDE:
        return (first || n->op == OP_DIVIDE) && second &&
               (all.reach == ONE_CELL || all.degree == 1);
    default: /* a condition must stay 0 or 1 */
        return all.reach == ONE_CELL && !all.is_condition &&
               (first || (second && n->op != OP_SELECT));
    }
}
