#include "dynamics/model/boundaries.h"

enum { ANY = -1 };

/* The walls that a statement names. */
typedef struct boundary_choice {
    int kind, axis, side;
} boundary_choice;

/* An axis may be called grid or mask, and is then what that word means alone in the brackets. */
static int kind_named(const parser *p, const token *name)
{
    if (name[1].kind != TOKEN_COMMA && axis_named(p, name) >= 0)
        return ANY;
    if (token_is(name, "grid"))
        return BOUNDARY_FACE;
    return token_is(name, "mask") ? BOUNDARY_EDGE : ANY;
}

/* `t` follows the opening bracket. */
static bool read_choice(parser *p, const token *t, boundary_choice *choice)
{
    const int kind = kind_named(p, t);

    choice->kind = kind == ANY ? BOUNDARY_FACE : kind;
    if (kind != ANY && t[1].kind == TOKEN_CLOSE_SQUARE)
        return true;
    if (kind == ANY && t[1].kind == TOKEN_COMMA)
        return report_error(p->source, t->text,
                            "expected grid or mask: a condition names one axis");
    t += t[1].kind == TOKEN_COMMA ? 2 : 0;
    choice->axis = axis_or_error(p, t);
    choice->side = t[1].kind == TOKEN_CLOSE_SQUARE ? ANY : t[1].kind == TOKEN_PLUS;
    return choice->axis >= 0;
}

static bool takes(int chosen, int which)
{
    return chosen == ANY || chosen == which;
}

/* Why the model has none of the chosen walls, or NULL. */
static const char *lack_of_boundary(const parser *p, const stria_model *model,
                                    boundary_choice choice)
{
    if (takes(choice.kind, BOUNDARY_EDGE) && p->counts[STATEMENT_MASK])
        return NULL;
    if (choice.kind == BOUNDARY_EDGE)
        return "the model has no mask";
    for (int axis = AXES - axis_count(model); axis < AXES; axis++)
        if (takes(choice.axis, axis) && !model->equations.axes[axis].periodic)
            return NULL;
    return choice.axis == ANY ? "every axis is periodic, so there is no wall at the grid's ends"
                              : "this axis is periodic, and has no wall at its ends";
}

bool add_boundary_condition(parser *p, stria_model *model, const statement *s)
{
    const statement *state = state_named(p, s->head);
    boundary_choice choice = {ANY, ANY, ANY};

    if (!state || (s->head[1].kind == TOKEN_OPEN_SQUARE && !read_choice(p, s->head + 2, &choice)))
        return false;
    if (p->graph.nodes[s->value].reads & (COUPLING_KINDS | KIND(RANDOM)))
        return report_error(p->source, s->begin->text,
                            "the value at a wall cannot hold neighbours or random()");

    const char *lack = lack_of_boundary(p, model, choice);
    if (lack)
        return report_error(p->source, s->head[choice.kind == ANY ? 0 : 2].text, "%s", lack);

    const boundary_condition given = {
        s->value, 1 + (choice.kind != ANY) + (choice.axis != ANY) + (choice.side != ANY),
        s->kind == STATEMENT_GHOST};
    for (int i = 0; i < BOUNDARY_KINDS * AXES * 2; i++) {
        const boundary_choice one = {i / (2 * AXES), i / 2 % AXES, i % 2};
        boundary_condition *w =
            &model->equations.states[state->index].boundaries[one.kind][one.axis][one.side];

        if (!takes(choice.kind, one.kind) || !takes(choice.axis, one.axis) ||
            !takes(choice.side, one.side))
            continue;
        if (w->narrowness == given.narrowness)
            return about(p->source, s->head, "", " already has a condition on this wall");
        *w = given.narrowness > w->narrowness ? given : *w;
    }
    return true;
}
