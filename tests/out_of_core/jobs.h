/* Sources, files and budgets for jobs that do not fit in memory. */
#ifndef STRIA_TESTS_JOBS_H
#define STRIA_TESTS_JOBS_H

#include "solve/solving.h"
#include "stria/source.h"

typedef enum source_kind {
    FROM_HOST,
    FROM_HOST_BY_ROWS,
    FROM_DEVICE,
    FROM_CALLBACK,
    FROM_FILE,
    FROM_FILE_BY_ROWS,
    SOURCE_KINDS
} source_kind;

/* As run_suite(), in a new folder that is removed afterwards. Scratch files go into it too. */
int run_suite_in_folder(int argc, char **argv, const struct CMUnitTest *tests, int count);

typedef struct bytes {
    unsigned char *data;
    int64_t count;
} bytes;

/* A whole file, until the next case; the count is -1 if there is none. */
bytes read_file(const char *path);
void write_file(const char *path, bytes contents);
bool exists(const char *path);
void remove_factors(void);
bool expect_file_holds(const char *path, bytes wanted);

#define FACTORS "f.lu"
#define PARTIAL "f.lu.partial"

/* A well-conditioned matrix with its rows scaled by up to 2^spread, and its columns by less. */
view scaled_matrix(stria_type type, int64_t n, int spread);

/* `a` as a source. There is one file for each order, which the next such source replaces. */
stria_source make_source(source_kind kind, view a);

/* Expects a source that is a file or a matrix in host memory to hold `a` still. */
void expect_source_intact(const stria_source *source, view a);

/* The rig's options with that panel width and that many scratch folders, up to three. */
stria_options streaming_options(int64_t panel_width, int folders);

/* Sets `options` with budgets that lie a `share` of the way from the least that will do to what the
 * job would take if it could, and returns the plan. The context is left with no memory. */
typedef struct shares {
    double host, gpu;
} shares;
stria_plan use_budgets(stria_options *options, const stria_source *a, int64_t sides,
                       const char *factor_path, shares share);

/* stria_solve_source(), as solve() runs stria_solve(). */
outcome solve_source(const stria_source *a, stria_operation operation, view b);

/* stria_factorize_source() into FACTORS, with no handle. */
stria_status save_factors(const stria_source *a, int flags, stria_report *report);

/* Opens FACTORS, solves and closes them. `a` may be NULL. */
outcome solve_saved(const stria_source *a, stria_operation operation, view b);

/* Expects no file of the suite to be open, and none in a scratch folder. */
void expect_nothing_left(void);

/* A progress callback that cancels when the int64_t that it is given has counted down to zero. */
int cancel_at_zero(void *left, const char *stage, double fraction);

#endif
