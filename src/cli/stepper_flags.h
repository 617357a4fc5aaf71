/* The flags of `stria ode` and `stria cells`, as they were typed. Most can be read only once the
 * model is known. */
#ifndef STRIA_CLI_STEPPER_FLAGS_H
#define STRIA_CLI_STEPPER_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_REPEATS = 256 };

/* The values of a flag that may be given many times. */
typedef struct repeated {
    const char *values[MOST_REPEATS];
    int count;
} repeated;

/* 256x128 */
typedef struct lengths {
    int64_t along[3];
    int count;
} lengths;

typedef struct stepper_flags {
    const char *from, *to, *method, *step, *trajectory, *times, *plot, *show, *keep;
    repeated set;
    int64_t every;
    bool single;

    /* Of stria ode. */
    const char *max_step, *outcomes;
    repeated sweep, table, rtol, atol;
    int64_t max_steps;
    bool log_time, log_states;

    /* Of stria cells. */
    const char *weights, *seed, *cells_rtol, *cells_atol, *save, *load, *slice, *places;
    lengths cells;
    int64_t steps, save_every;
    bool new_weights, unchecked;
} stepper_flags;

#endif
