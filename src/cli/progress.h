/* The progress bar, which the library's progress callback draws. */
#ifndef STRIA_CLI_PROGRESS_H
#define STRIA_CLI_PROGRESS_H

#include "base/clock.h"
#include "cli/signals.h"
#include "stria/context.h"
#include "stria/matrix.h"

/* Catches the signals that ask to stop, and sets the callback in `options`. */
void watch_progress(stria_options *options, bool is_quiet);

/* From now on the bar shows `stage`, of which the library's work is `span` from `first` on. */
void set_overall_progress(const char *stage, double first, double span);

/* The size and type of the matrix, from which the bar works out a rate. */
void set_progress_scale(int64_t n, stria_type type);

/* No bar from now on, if standard output is about to print on the same terminal. */
void yield_terminal(void);

/* Call it before printing anything. */
void clear_progress_bar(void);

#endif
