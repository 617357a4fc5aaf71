/* A block of the Euler steps of shared/clear_steps.h. What each lane has of its own is in arrays,
 * so that a step is nothing but SIMD arithmetic. */
#ifndef STRIA_DYNAMICS_ODE_CPU_EULER_STEPS_H
#define STRIA_DYNAMICS_ODE_CPU_EULER_STEPS_H

#include "dynamics/ode/cpu/euler_tiles.h"
#include "dynamics/ode/cpu/platform.h"

_Static_assert(!ONLY_EULER || LANES == WIDEST_TILE, "the lanes are whole tiles");

/* Step i of a block begins at origin + (tries + i) size. */
typedef struct euler_block {
    wide_lanes origin, size, tries;
} euler_block;

/* Steps on tiles write these two sets of states in turn. */
static inline lanes *state_bank(const stepper *w, int bank)
{
    return bank ? w->point : w->next;
}

static inline real *array_for(const stepper *w, input source, int bank)
{
    switch (source.kind) {
    case INPUT_STATE:
        return state_bank(w, bank)[source.index];
    case INPUT_NEW:
        return state_bank(w, !bank)[source.index];
    case INPUT_WORK:
        return w->lost[source.index];
    case INPUT_STEP:
        return w->own.step_sizes;
    default:
        return w->own.file.registers[code_of(w)->map.inputs[source.kind] + source.index];
    }
}

/* Fills the table for a step from each bank. Any other entry has the tile of its own number. */
static inline void bind_tiles(stepper *w)
{
    const cpu_code *code = w->own.run->euler_step;

    for (int i = 0; i < code->entry_count; i++) {
        const table_entry *e = &code->entries[i];
        real *tile = w->own.tiles[i];

        EACH_LANE (l)
            tile[l] = (real)e->value;
        for (int bank = 0; bank < 2; bank++)
            w->own.tile_tables[bank][i] = i < code->moving ? array_for(w, e->source, bank) : tile;
    }
}

/* y <- y + h f. An infinite sum is left for the block's test to find. */
static inline __attribute__((always_inline)) void step_row(stepper *w, int i, sign_rule rule,
                                                           real *y)
{
    const real *h = w->own.step_sizes;
    const real *f = w->rates[i];
    real *lost = w->lost[i];

    EACH_LANE (l) {
        const real whole = IS_SINGLE ? h[l] * f[l] + lost[l] : h[l] * f[l];
        const real sum = y[l] + whole;
        const bool stops = has_crossed(rule, y[l], sum) && sum * 0 == 0;

        lost[l] = stops || !IS_SINGLE ? 0 : whole - (sum - y[l]);
        y[l] = stops ? 0 : sum;
    }
}

/* Moves at->y on by so many steps, all with the same at->time, and gives the bits of
 * explicit_stage(), set_next() and keep_signs(). */
#if ONLY_EULER
static inline void take_euler_steps(stepper *w, int count, position *at, const bool *running)
{
    const int bank = at->y != state_bank(w, 0);

    find_wide_values(w, PROGRAM_RATES, at->time, running);
    run_euler_tiles(w->own.run->euler_step, w->own.tile_tables[bank], w->own.tile_tables[!bank],
                    count);
    at->y = state_bank(w, (bank + count) % 2);
}
#else
static inline void take_euler_steps(stepper *w, int count, position *at, const bool *running)
{
    for (int step = 0; step < count; step++) {
        evaluate(w, at, w->rates, running);
        EACH_ROW (w, i) {
            if (sign_rule_in(w, i) == SIGN_DECLARED)
                step_row(w, i, SIGN_DECLARED, at->y[i]);
            else
                step_row(w, i, SIGN_FREE, at->y[i]);
        }
    }
}
#endif

static inline void set_times(const euler_block *block, int steps, position *at)
{
    EACH_LANE (l)
        at->time[l] = block->origin[l] + (block->tries[l] + steps) * block->size[l];
}

static inline void step_between(stepper *w, const euler_block *block, span steps, position *at,
                                const bool *running)
{
    const bool needs_time = calls_back(w) || code_of(w)->wide_counts[PROGRAM_RATES];
    const int stride = needs_time ? 1 : (int)length(steps);

    for (int i = (int)steps.begin; i < steps.end; i += stride) {
        take_euler_steps(w, stride, at, running);
        set_times(block, i + stride, at);
    }
}

SHARED void run_block(stepper *w, int count, position *at, const bool *running)
{
    euler_block block;
    int due[LANES]; /* the step of each lane's next sample */
    int first_due = count;

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        w->own.step_sizes[l] = (real)c->size;
        block.origin[l] = c->origin;
        block.size[l] = c->size;
        block.tries[l] = (double)c->tries;
        due[l] = steps_to_sample(w, l, c->due - c->steps);
        first_due = due[l] < first_due ? due[l] : first_due;
    }
    at->y = state_bank(w, 0);
    copy_vector(w, w->y, at->y);
    for (int done = 0; done < count;) {
        step_between(w, &block, between(done, first_due), at, running);
        done = first_due;
        first_due = count;
        for (int l = 0; w->launch->every && l < LANES; l++) {
            if (due[l] == done) {
                write_sample(w, l, at->time[l], at->y, true);
                due[l] += steps_to_sample(w, l, w->launch->every);
            }
            first_due = due[l] < first_due ? due[l] : first_due;
        }
    }
    copy_vector(w, at->y, w->y);
    at->y = w->y;
}

#endif
