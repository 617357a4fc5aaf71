/* The flags of `stria ode`, as they were typed. Most can be read only once the model is known. */
#ifndef STRIA_CLI_STEPPER_WORDS_H
#define STRIA_CLI_STEPPER_WORDS_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_REPEATS = 256 };

/* The values of a flag that may be given many times. */
typedef struct repeated {
    const char *values[MOST_REPEATS];
    int count;
} repeated;

typedef struct ode_words {
    const char *from, *to, *method, *step, *max_step, *times;
    const char *trajectory, *outcomes, *plot, *show;
    repeated set, sweep, rtol, atol;
    int64_t max_steps, every;
    bool single, log_time, log_states;
} ode_words;

#endif
