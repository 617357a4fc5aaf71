#include "dynamics/model/growth.h"

#include "dynamics/model/terms.h"

#include <stdlib.h>

/* The most states of a block, and the most operations for all the polynomials. */
enum { LARGEST_BLOCK = 16, MOST_OPERATIONS = 3000 };

/* A coefficient is rounding noise if its terms cancel to this share, as under a conservation law.
 */
#define CANCELLED(is_rough) ((is_rough) ? 1e-5 : 1e-11)

/* By rising powers of s. */
typedef struct polynomial {
    node_id of[LARGEST_BLOCK + 1];
    node_id sizes[LARGEST_BLOCK + 1]; /* the sums of the absolute values of their terms */
    bool is_known;
} polynomial;

typedef struct block {
    graph *g;
    const linearization *f;
    node_id shift;
    int last_node; /* that the budget allows */
    int size, members[LARGEST_BLOCK];
    polynomial *minors; /* by the set of columns that they lack */
} block;

void close_transitively(bool *needs, int n)
{
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; needs[i * n + k] && j < n; j++)
                needs[i * n + j] |= needs[k * n + j];
}

/* p <- p +- (mass s - entry) q */
static void add_term(graph *g, polynomial *p, bool is_odd, node_id mass, node_id entry,
                     const polynomial *q)
{
    for (int k = 0; k <= LARGEST_BLOCK; k++) {
        const node_id raised = k ? product(g, mass, q->of[k - 1]) : ZERO;
        const node_id size = sum(g, k ? product(g, mass, q->sizes[k - 1]) : ZERO,
                                 product(g, unary(g, OP_ABS, entry), q->sizes[k]));

        p->of[k] = (is_odd ? difference : sum)(g, p->of[k],
                                               difference(g, raised, product(g, entry, q->of[k])));
        p->sizes[k] = sum(g, p->sizes[k], size);
    }
}

/* The determinant of (s + shift) M - J from `row` down, without the `used` columns. Laplace's
 * expansion needs no pivots, and does not depend on the units of the states. */
static const polynomial *minor_of(const block *b, int row, unsigned used)
{
    polynomial *p = &b->minors[used];
    bool is_odd = false;

    if (p->is_known || b->g->count > b->last_node)
        return p;
    p->is_known = true;
    p->of[0] = p->sizes[0] = row == b->size ? ONE : ZERO;
    for (int col = 0; col < b->size; col++) {
        if (used >> col & 1)
            continue;

        const int i = b->members[row];
        const node_id mass = col == row && !b->f->is_algebraic[i] ? ONE : ZERO;
        const node_id entry = difference(b->g, b->f->jacobian[i * b->f->n + b->members[col]],
                                         product(b->g, mass, b->shift));
        if (entry != ZERO)
            add_term(b->g, p, is_odd, mass, entry, minor_of(b, row + 1, used | 1U << col));
        is_odd = !is_odd;
    }
    return p;
}

/* Each change of sign down the first column of Routh's array is a growing mode. At the first, the
 * two rows begin like the factor s + b of one such mode, or s^2 + b s + c of two. Where that has a
 * pole, the two rows before have its size. This gives the square, and overwrites `a`. */
static node_id routh_test(graph *g, node_id *a, int degree)
{
    node_id changes = ZERO;
    node_id of_one = ZERO;
    node_id of_two = ZERO;
    node_id before = ZERO;

    for (int k = degree; k > 0; k--) {
        const node_id b = binary(g, OP_DIVIDE, a[k - 1], a[k]);
        const node_id c = k > 1 ? unary(g, OP_ABS, binary(g, OP_DIVIDE, a[k - 2], a[k])) : ZERO;
        const node_id own = sum(g, product(g, b, b), c);
        const node_id size = k == degree ? own : binary(g, OP_LOWER, own, before);

        of_one =
            ternary(g, OP_SELECT, changes, of_one, binary(g, OP_LOWER, product(g, b, b), size));
        of_two = k > 1 ? ternary(g, OP_SELECT, changes, of_two, size) : of_two;
        changes = sum(g, changes, binary(g, OP_LESS, b, ZERO));
        before = own;
        for (int j = k - 2; j > 0; j -= 2)
            a[j] = difference(g, a[j], binary(g, OP_DIVIDE, a[j - 1], b));
    }
    return ternary(g, OP_SELECT, binary(g, OP_LESS, ONE, changes), of_two,
                   both(g, changes, of_one));
}

/* A block that rests exactly on an unstable equilibrium is right to stay there. */
static node_id test_block(block *b)
{
    graph *g = b->g;
    node_id speed = ZERO;
    int degree = 0;

    for (int k = 0; k < b->size; k++)
        if (!b->f->is_algebraic[b->members[k]]) {
            speed = sum(g, speed, unary(g, OP_ABS, b->f->rates[b->members[k]]));
            degree++;
        }
    b->minors = calloc((size_t)1 << b->size, sizeof *b->minors);
    if (!b->minors) {
        g->fault = GRAPH_NO_MEMORY;
        return ZERO;
    }

    polynomial p = *minor_of(b, 0, 0);
    free(b->minors);
    for (int k = 0; k < degree - 1; k++) {
        const node_id noise = product(g, constant_node(g, CANCELLED(b->f->is_rough)), p.sizes[k]);

        p.of[k] = both(g, binary(g, OP_LESS, noise, unary(g, OP_ABS, p.of[k])), p.of[k]);
    }
    return both(g, speed, routh_test(g, p.of, degree));
}

/* Lists the block that begins with state `first`, if one does. False if it is too large. */
static bool list_block(block *b, const bool *needs, int first)
{
    const int n = b->f->n;

    b->size = 0;
    for (int j = 0; j < n; j++) {
        if (!needs[first * n + j] || !needs[j * n + first])
            continue;
        if (j < first || b->size == LARGEST_BLOCK)
            return j < first;
        b->members[b->size++] = j;
    }
    return true;
}

node_id find_growing_modes(graph *g, const linearization *f, node_id least_growth)
{
    const int n = f->n;
    bool *needs = calloc((size_t)n * n, sizeof *needs);
    block b = {.g = g, .f = f, .shift = least_growth, .last_node = g->count + MOST_OPERATIONS};
    node_id largest = ZERO;
    bool is_small = true;

    if (!needs) {
        g->fault = GRAPH_NO_MEMORY;
        return ZERO;
    }

    /* An algebraic equation need not be that of the state whose row it has. */
    for (int i = 0; i < n * n; i++)
        needs[i] = f->jacobian[i] != ZERO || (f->is_algebraic[i / n] && f->is_algebraic[i % n]);
    close_transitively(needs, n);
    for (int first = 0; is_small && first < n; first++) {
        is_small = list_block(&b, needs, first);
        if (is_small && b.size)
            largest = binary(g, OP_UPPER, largest, test_block(&b));
        is_small &= g->count <= b.last_node;
    }
    free(needs);
    return is_small ? unary(g, OP_SQRT, largest) : ZERO;
}

node_id find_growth_within(graph *g, const linearization *f)
{
    const node_id start = own_input(g, INPUT_TIME, 0);
    const node_id span = binary(g, OP_SUBTRACT, own_input(g, INPUT_TIME, 1), start);

    return find_growing_modes(g, f, binary(g, OP_DIVIDE, ONE, span));
}
