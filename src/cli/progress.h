/* The progress bar, and stopping on a signal: both go through the library's progress callback. */
#ifndef STRIA_CLI_PROGRESS_H
#define STRIA_CLI_PROGRESS_H

#include "base/clock.h"
#include "stria/context.h"
#include "stria/matrix.h"

#include <stdbool.h>

/* Catches the signals that ask to stop, and sets the callback in `options`. */
void watch_progress(stria_options *options, bool is_quiet);

/* From now on the bar shows this, and not the library's stages. */
void set_overall_progress(const char *stage, double fraction);

/* The same, with the library's progress covering `span` of the bar from `first` on. */
void set_progress_span(const char *stage, double first, double span);

bool was_asked_to_stop(void);

/* While it holds, the library is not told to stop: for saving what a stop would lose. */
void hold_stop(bool holds);

/* The size and type of the matrix, from which the bar works out a rate. */
void set_progress_scale(int64_t n, stria_type type);

/* No bar from now on, if standard output is about to print on the same terminal. */
void yield_terminal(void);

/* Call it before printing anything. */
void clear_progress_bar(void);

/* If a signal asked to stop, dies by it, so that a shell's loop stops too. */
void pass_on_signal(void);

#endif
