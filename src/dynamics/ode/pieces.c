#include "dynamics/ode/pieces.h"

#include "core/arguments.h"
#include "dynamics/ode/tuning.h"

#include <stdlib.h>

/* In instructions; see choose_order(). */
enum { LONGEST_WAIT = 200 };

static bool is_leaf(const instruction *next)
{
    return next->op == OP_CONSTANT || next->op == OP_INPUT;
}

/* `writers` has room for each slot's last instruction. */
static void trace_operands(const program *p, piece_plan *plan, int *writers)
{
    for (int i = 0; i < p->count; i++) {
        const instruction *next = &p->instructions[i];

        for (int j = 0; j < operation_of(next->op)->operands; j++)
            plan->values[i].operands[j] = writers[next->operands[j]];
        if (next->op != OP_OUTPUT)
            writers[next->slot] = i;
        if (is_port(next))
            plan->values[i].place = plan->ports++;
    }
}

static bool is_ready(const program *p, const piece_plan *plan, const int *is_done, int i)
{
    bool ready = !is_done[i];

    for (int j = 0; j < operation_of(p->instructions[i].op)->operands; j++)
        ready = ready && is_done[plan->values[i].operands[j]];
    return ready;
}

/* The program's own order, but an exponential and what needs it wait a little for others. */
static void choose_order(const program *p, piece_plan *plan, int *is_done)
{
    for (int i = 0; i < p->count; i++)
        is_done[i] = is_leaf(&p->instructions[i]);
    for (int first = 0; first < p->count;) {
        int waiting[EXPONENTIALS];
        int count = 0;

        for (int i = first; i < least(first + LONGEST_WAIT, p->count) && count < EXPONENTIALS;
             i++) {
            if (!is_ready(p, plan, is_done, i))
                continue;
            if (p->instructions[i].op == OP_EXP)
                waiting[count++] = i;
            else
                is_done[plan->order[plan->count++] = i] = true;
        }
        for (int k = 0; k < count; k++) {
            is_done[plan->order[plan->count++] = waiting[k]] = true;
            plan->values[waiting[k]].companions = count - 1 - k;
        }
        while (first < p->count && is_done[first])
            first++;
    }
}

/* Returns the most that one value has. */
static int count_recalls(const program *p, piece_plan *plan)
{
    int most = 0;

    for (int k = 0; k < plan->count; k++) {
        const int i = plan->order[k];
        piece_value *value = &plan->values[i];

        value->piece = value->last_piece = k / PIECE_LENGTH;
        for (int j = 0; j < operation_of(p->instructions[i].op)->operands; j++) {
            piece_value *operand = &plan->values[value->operands[j]];

            if (is_leaf(&p->instructions[value->operands[j]]) ||
                operand->last_piece == value->piece)
                continue;
            operand->last_piece = value->piece;
            most = (int)greatest(most, ++operand->recalls);
        }
    }
    return most;
}

/* `taken` counts the near places of each piece. */
static void try_near(piece_value *value, int near_places, int *taken)
{
    value->is_near = true;
    for (int piece = value->piece; piece <= value->last_piece; piece++)
        value->is_near &= taken[piece] < near_places;
    for (int piece = value->piece; piece <= value->last_piece; piece++)
        taken[piece] += value->is_near;
}

/* Gives each value of one kind the first free place. `busy` has zeros, and then for each place the
 * first piece in which it is free. */
static void assign_places(piece_plan *plan, bool is_near, int *busy)
{
    for (int k = 0, place = 0; k < plan->count; k++) {
        piece_value *value = &plan->values[plan->order[k]];

        place = k % PIECE_LENGTH ? place : 0;
        if (!value->recalls || value->is_near != is_near)
            continue;
        while (busy[place] > value->piece)
            place++;
        value->place = place;
        busy[place] = value->last_piece + 1;
    }
}

bool plan_pieces(const program *p, int near_places, piece_plan *plan)
{
    const size_t count = (size_t)p->count + 1;
    int *scratch = calloc(5 * count, sizeof *scratch); /* an array for each step */

    *plan =
        (piece_plan){calloc(count, sizeof *plan->values), calloc(count, sizeof *plan->order), 0, 0};

    const bool good = scratch && plan->values && plan->order;
    if (good) {
        trace_operands(p, plan, scratch);
        choose_order(p, plan, scratch + 4 * count);
        for (int recalls = count_recalls(p, plan); recalls > 0; recalls--)
            for (piece_value *value = plan->values; value < plan->values + p->count; value++)
                if (value->recalls == recalls)
                    try_near(value, near_places, scratch + count);
        assign_places(plan, true, scratch + 2 * count);
        assign_places(plan, false, scratch + 3 * count);
    }
    free(scratch);
    return good;
}

void piece_plan_free(piece_plan *plan)
{
    free(plan->values);
    free(plan->order);
}

/* For the values that are alive when a piece begins, in any order that choose_order() can give, and
 * for those that it makes. */
int most_far_places(const program *p)
{
    return p->count > PIECE_LENGTH ? p->slots + PIECE_LENGTH + 2 * LONGEST_WAIT : 0;
}

int count_ports(const program *p)
{
    int count = 0;

    for (int i = 0; i < p->count; i++)
        count += is_port(&p->instructions[i]);
    return count;
}
