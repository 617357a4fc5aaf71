/* A system's factors in a file of their own: writing it, resuming it and opening it.
 *
 * The file is the first of the factors' store. Each step makes the call fail if it must. */
#ifndef STRIA_SOLVE_SAVING_H
#define STRIA_SOLVE_SAVING_H

#include "base/path.h"
#include "out_of_core/factor_file.h"

typedef struct saving {
    const char *path; /* only during the call that writes the file */
    bool must_resume;
    bool owns_partial;      /* this call has locked the unfinished file, and may remove it */
    uint64_t source_change; /* of the matrix's file, before it was first read */
    factor_header header;
} saving;

struct linear_system;

/* Fails the call if `path` has data other than factors, which saving there would destroy. */
void check_replaces_only_factors(queue q, const char *path);

/* Before planning: opens and locks the unfinished file. A resumed job takes its widths from it. */
void claim_partial_file(struct linear_system *s, const char *path, const char *origin,
                        bool must_resume);

/* Once the matrix is measured: takes up the finished columns, or else starts the file afresh. */
void start_or_resume(struct linear_system *s);

/* Whether the unfinished file has part of an LU of the measured matrix, which is then kept to. */
bool has_unfinished_lu(const struct linear_system *s);

/* The finished columns are those of a method that has been given up. */
void forget_columns(struct linear_system *s);

/* Makes the first `count` columns last a crash. */
void commit_columns(struct linear_system *s, int64_t count);

/* Gives the file its name or, after a failure, keeps it if there is something to resume. */
void finish_saving(struct linear_system *s);

/* Opens a finished file and reads its header. This needs no more of the system than its queue. */
void open_saved(struct linear_system *s, const char *path);

/* Takes the pivots, the scaling and the diagnostics from the open file. */
void load_saved(struct linear_system *s);

#endif
