/* PROGRAM_FORCING: the longest step that resolves what the rates do as functions of t.
 *
 * Error control sees a term g(t) at a few points of a step, and a narrow bump may lie between them.
 * Over a range of times, let g have bounds that are R apart, and a slope of at most S. It then
 * takes about R / S to rise through its range, and no step of a few times that can hide the rise.
 * Where g is monotonic there is no limit, as the two ends of a step show all that happens. */
#include "dynamics/model/bounds.h"
#include "dynamics/model/system.h"

#include <math.h>
#include <stdlib.h>

/* That is three standard deviations of a Gaussian bump, or two and a half periods of a wave. */
#define RISES_PER_STEP 8

/* A term whose range is this small a part of its size is constant but for rounding. */
#define FLAT 1e-13

enum role { UNUSED, PART_OF_SUM, TERM };

/* The states stay as they are at the start of the step, and the switches are held. */
static node_bounds over_times(graph *g, node_id id, const void *unused)
{
    (void)unused;
    if (reads(g, id, INPUT_TIME))
        return (node_bounds){id, own_input(g, INPUT_TIME, 1)};
    return exactly(reads(g, id, INPUT_CONTROL) ? ONE : id);
}

/* A small bump would be lost beside a large term, so sums are taken apart. They are also watched
 * whole, as two fronts make a pulse. A factor that holds states may be zero now and not later, so
 * it is left out. Returns whether the node itself is to be watched. */
static bool take_apart(const graph *g, node_id id, const node_id *derivatives, char *roles)
{
    const node *n = &g->nodes[id];
    const node_id x = n->operands[0];
    const node_id y = n->operands[1];
    const bool is_sum = n->op == OP_ADD || n->op == OP_SUBTRACT || n->op == OP_NEGATE;
    const bool both_vary = derivatives[x] != ZERO && derivatives[y] != ZERO;
    const bool is_scaled =
        (n->op == OP_MULTIPLY || (n->op == OP_DIVIDE && derivatives[y] == ZERO)) && !both_vary &&
        reads(g, id, INPUT_STATE);
    const bool is_watched = roles[id] == TERM && is_sum && both_vary;

    if (!is_sum && !is_scaled)
        return true;
    for (int i = 0; i < 2; i++) {
        const node_id part = n->operands[i];
        const opcode op = g->nodes[part].op;
        const bool continues = is_sum && (both_vary || roles[id] == PART_OF_SUM) &&
                               (op == OP_ADD || op == OP_SUBTRACT);

        if (roles[part] != TERM)
            roles[part] = continues ? PART_OF_SUM : TERM;
    }
    return is_watched;
}

/* It is NaN where the bounds are not finite. */
static node_id longest_step(graph *g, node_bounds value, node_bounds slope)
{
    const node_id range = binary(g, OP_SUBTRACT, value.upper, value.lower);
    const node_id steepest = binary(g, OP_MAX, unary(g, OP_NEGATE, slope.lower), slope.upper);
    const node_id rise = binary(g, OP_DIVIDE, range, steepest);
    const node_id rounding =
        binary(g, OP_MULTIPLY, constant_node(g, FLAT), unary(g, OP_ABS, value.upper));
    const node_id turns =
        both(g, binary(g, OP_LESS, slope.lower, ZERO), binary(g, OP_LESS, ZERO, slope.upper));
    const node_id is_steady =
        binary(g, OP_LESS, range, binary(g, OP_UPPER, rounding, constant_node(g, 1e-300)));
    const node_id unlimited = constant_node(g, INFINITY);
    const node_id limit = binary(g, OP_MULTIPLY, constant_node(g, RISES_PER_STEP), rise);

    return ternary(g, OP_SELECT, is_steady, unlimited,
                   ternary(g, OP_SELECT, turns, limit, unlimited));
}

/* Lists each term and then its derivative, and returns the length of the list. */
static int list_terms(system_builder *b, const node_id *derivatives, int count, char *roles,
                      node_bounds *list)
{
    int length = 0;

    for (int i = 0; i < state_count(b->model); i++)
        roles[rate_of(b, i)] = TERM;
    for (node_id id = count - 1; id > ONE; id--)
        if (roles[id] != UNUSED && reads(b->graph, derivatives[id], INPUT_TIME) &&
            take_apart(b->graph, id, derivatives, roles)) {
            list[length++] = exactly(id);
            list[length++] = exactly(derivatives[id]);
        }
    return length;
}

bool build_forcing(system_builder *b, const node_id *derivatives, int count)
{
    graph *g = b->graph;
    node_bounds *list = calloc((size_t)count, 2 * sizeof *list + sizeof(char));
    node_id longest = ZERO;

    if (!list)
        return no_memory(b->parser->source);

    const int length = list_terms(b, derivatives, count, (char *)(list + 2 * (size_t)count), list);
    bound_nodes(g, list, length, over_times, NULL);
    for (int i = 0; i < length; i += 2) {
        if (list[i + 1].lower == list[i + 1].upper)
            continue; /* it is linear in t between switches */

        const node_id limit = longest_step(g, list[i], list[i + 1]);
        longest = longest == ZERO ? limit : binary(g, OP_MIN, longest, limit);
    }
    free(list);
    return longest == ZERO || (add_output(b, (output){longest, OUTPUT_VECTOR, 0, 0}) &&
                               finish_program(b, PROGRAM_FORCING));
}
