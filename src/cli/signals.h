/* Stopping on a signal. The library hears of it through its progress callback. */
#ifndef STRIA_CLI_SIGNALS_H
#define STRIA_CLI_SIGNALS_H

#include <stdbool.h>

void catch_signals(void);
bool was_asked_to_stop(void);

/* The library is at work on `stage`, and so is not stuck. */
void heard_progress(const char *stage);

/* While it holds, the library is not told to stop: for saving what a stop would lose. */
void hold_stop(bool holds);

/* If a signal asked to stop, dies by it, so that a shell's loop stops too. */
void pass_on_signal(void);

#endif
