/* Modes that grow too fast for an implicit step. Such a step damps them, and may settle on an
 * unstable root. Two half steps settle there too, so comparing the two shows nothing.
 *
 * Let J be the Jacobian of the local terms, with the algebraic states eliminated. If a diagonal
 * block of I - h J has a determinant or a trace that is not positive, J has an eigenvalue with a
 * real part of 1/h or more. For blocks of one or two states the converse holds too. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/model/growth.h"

/* A larger block is judged by its trace alone. */
enum { LARGEST_DETERMINANT = 16 };

/* Row-major, with a row and a column for each state. */
typedef struct step_matrix {
    int n;
    node_id *entries;
    bool *needs; /* [i * n + j]: state i depends on j, however indirectly */
} step_matrix;

static bool share_a_block(const step_matrix *m, int i, int j)
{
    return i == j || (m->needs[i * m->n + j] && m->needs[j * m->n + i]);
}

static void fill_matrix(plan_builder *b, const step_matrix *m, double fraction,
                        const state_vector *y)
{
    const state_vector z = inputs_of(b, INPUT_UNKNOWN);
    method_stage at = stage_at(b, fraction, &z);
    node_id residuals[MOST_CELL_STATES];

    for (int i = 0; i < m->n; i++) {
        residuals[i] =
            is_algebraic_state(b, i)
                ? lower_rate(b, &at, b->equation_of[i], PART_WHOLE)
                : minus(b, z.of[i], times(b, step_times(b, 1), lower_rate(b, &at, i, PART_LOCAL)));
        find_inputs(b, &b->graph, residuals[i], INPUT_UNKNOWN, m->needs + (ptrdiff_t)i * m->n,
                    m->n);
    }
    close_transitively(m->needs, m->n);
    for (int i = 0; i < m->n; i++)
        for (int j = 0; j < m->n; j++)
            if (share_a_block(m, i, j))
                m->entries[i * m->n + j] =
                    with_values(b, slope_of(b, residuals[i], j, i == j ? ONE : ZERO), y->of);
}

/* A step of Gaussian elimination, which clears row k and column k. Returns the pivot. */
static node_id eliminate(plan_builder *b, const step_matrix *m, int k)
{
    node_id *pivot_row = m->entries + (ptrdiff_t)k * m->n;
    const node_id pivot = pivot_row[k];

    pivot_row[k] = ZERO;
    for (int i = 0; i < m->n; i++) {
        node_id *row = m->entries + (ptrdiff_t)i * m->n;
        const node_id factor = row[k] == ZERO ? ZERO : binary(&b->graph, OP_DIVIDE, row[k], pivot);

        for (int j = 0; j < m->n; j++)
            row[j] = j == k ? ZERO : minus(b, row[j], times(b, factor, pivot_row[j]));
    }
    for (int j = 0; j < m->n; j++)
        pivot_row[j] = ZERO;
    return pivot;
}

/* For the block whose first state with a rate is `first`. */
static node_id has_fast_mode(plan_builder *b, const step_matrix *m, int first, bool *is_done)
{
    graph *g = &b->graph;
    int members[MOST_CELL_STATES];
    int size = 0;
    node_id trace = ZERO;
    node_id sign = ONE;

    for (int i = first; i < m->n; i++)
        if (!is_done[i] && share_a_block(m, first, i)) {
            trace = plus(b, trace, m->entries[i * m->n + i]);
            members[size++] = i;
            is_done[i] = true;
        }
    for (int k = 0; size > 1 && size <= LARGEST_DETERMINANT && k < size; k++)
        sign = binary(g, OP_MULTIPLY, sign, unary(g, OP_SIGN, eliminate(b, m, members[k])));
    return ternary(g, OP_SELECT, binary(g, OP_LESS, sign, ZERO), ONE,
                   binary(g, OP_AT_MOST, trace, ZERO));
}

state_vector find_fast_growth(plan_builder *b, double fraction, const state_vector *y)
{
    const int n = b->states;
    const step_matrix m = {n, lasting_zeros(b, (size_t)n * n, sizeof(node_id)),
                           lasting_zeros(b, (size_t)n * n, sizeof(bool))};
    bool is_done[MOST_CELL_STATES] = {false};
    state_vector is_fast = {0};

    if (!m.entries || !m.needs)
        return is_fast;
    fill_matrix(b, &m, fraction, y);
    for (int i = 0; i < n; i++) {
        is_done[i] = is_algebraic_state(b, i);
        if (is_done[i])
            eliminate(b, &m, i);
    }
    for (int first = 0; first < n; first++) {
        const node_id verdict = is_done[first] ? ZERO : has_fast_mode(b, &m, first, is_done);

        for (int i = first; verdict != ZERO && i < n; i++)
            if (share_a_block(&m, first, i))
                is_fast.of[i] = verdict;
    }
    return is_fast;
}
