/* Systems of any size: matrices that are read or generated a block at a time, and saved factors.
 *
 * The calls here, like stria_solve(), keep the factors where there is room: in the memory of the
 * device that computes, else in host memory, else on disk. The options `memory`, `gpu_memory`,
 * `scratch` and `direct_io` control that. A job that fits nowhere is refused before it starts. */
#ifndef STRIA_SOURCE_H
#define STRIA_SOURCE_H

#include "stria/solve.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fills `block`, a column-major view of host memory, with the part of the matrix whose first
 * element is (row, col), counted from zero. It runs on the calling thread, and is asked for each
 * block several times: the values must be the same each time. Any status but STRIA_OK ends the call
 * with that status, and with the message if the callback set one with stria_fail(). */
typedef stria_status (*stria_fill_fn)(void *data, int64_t row, int64_t col, stria_matrix block);

/* An n x n matrix. Start from `{.size = sizeof(stria_source)}`, and set `type`, `n` and one of
 * `matrix`, `fill` and `path`. A source is only ever read. */
typedef struct stria_source {
    size_t size;
    stria_type type;
    int64_t n;
    const char *name; /* for messages; NULL is the path, or "a" */

    stria_matrix matrix; /* in host or GPU memory */

    stria_fill_fn fill;
    void *fill_data;

    /* A file with the elements in this machine's form, with no gaps, from byte `offset` on, which
     * is a multiple of an element's size. stria_reader_source() in <stria/io.h> makes one of any
     * format. */
    const char *path;
    int64_t offset;
    int row_major;

    /* NULL, or a file that the elements come from by other means. Factors are never saved over it,
     * nor over `path`. stria_reader_source() sets it. */
    const char *origin;
} stria_source;

/* What a call will do. Start from `{.size = sizeof(stria_plan)}`. */
typedef struct stria_plan {
    size_t size;
    stria_device device;
    stria_tier tier;
    int matrix_streamed; /* nonzero if A is not kept beside the factors, but read for each pass */
    int64_t slab_width;  /* columns that are worked on at once; n in core */
    int64_t panel_width; /* columns that are moved at once */
    int64_t cached_columns; /* of the factors, in host memory */

    /* Bytes that it needs, beyond the caller's own arrays. */
    int64_t memory, gpu_memory, disk;
    /* The least budgets with which the job runs at all on this device. */
    int64_t least_memory, least_gpu_memory;
    /* The bytes moved to scan and factor a well-scaled A, without solves and estimates. */
    stria_traffic traffic;

    /* Only stria_plan_whole_job() sets these. */
    int loads_matrix;      /* nonzero if the caller should read A whole into host memory */
    int64_t staged;        /* the part of `disk` that is the copy of A */
    int64_t solver_memory; /* the `memory` option to run with, beside what the caller holds */
} stria_plan;

/* Plans stria_solve_source() for that many right-hand sides or, if `factor_path` is not NULL,
 * stria_factorize_source() into that file. It reads and writes nothing, so of a source that is not
 * yet at hand `type` and `n` are enough. If the job does not fit, the plan has the least budgets,
 * and the call returns what the job would: STRIA_OUT_OF_MEMORY or, for the disk, STRIA_IO_ERROR. */
STRIA_API stria_status stria_plan_job(stria_context *context, const stria_source *a,
                                      int64_t right_hand_sides, const char *factor_path,
                                      stria_plan *plan);

/* A job whose data are yet to be read. Start from `{.size = sizeof(stria_job)}`. */
typedef struct stria_job {
    size_t size;
    stria_type type; /* that A is factored in */
    int64_t n;
    int64_t right_hand_sides;
    stria_type rhs_type; /* 0 is `type` */

    /* NULL for stria_solve_source(), or the file of stria_factorize_source(). With `has_factors` it
     * is that of stria_solve_saved(), and `lacks_matrix` says that A will not be given. */
    const char *factor_path;
    int has_factors, lacks_matrix;

    int64_t held; /* bytes of host memory that the caller will allocate and keep, as for B and X */
    int may_load; /* nonzero if it could hold A too */
    /* What stria_reader_plan_source() gives for an A that is not loaded. */
    int64_t staging_memory, staged;
} stria_job;

/* As stria_plan_job(), but the `memory` option and the plan's figures cover the caller's arrays and
 * the staging too. A is loaded only for a solve, and if that does not push its factors out to disk.
 * The traffic of a solve from saved factors is that of its fewest passes. */
STRIA_API stria_status stria_plan_whole_job(stria_context *context, const stria_job *job,
                                            stria_plan *plan);

/* As stria_solve(), for the system that `operation` names. A source that is not in memory is not
 * converted, so it must have the type that stria_promote() gives for the matrix. */
STRIA_API stria_status stria_solve_source(stria_context *context, stria_operation operation,
                                          const stria_source *a, stria_matrix b, stria_matrix x,
                                          stria_report *report);

/* Flags of stria_factorize_source(). */
enum { STRIA_RESUME = 1 };

/* As stria_factorize(), but A is not copied: what the source names must last, unchanged, as long as
 * the handle. `factors` may be NULL if only the file is wanted.
 *
 * With a `factor_path`, the factors are saved there. The work goes into that path plus ".partial",
 * which takes the name once it is whole, and which stays after a crash, a full disk or a cancel.
 * STRIA_RESUME continues it from its last finished slab, and refuses if A has changed. The file is
 * bitwise that of an uninterrupted run on that device, unless less memory forces narrower slabs, as
 * the report's `fallback` then says. Without the flag the file is continued if it suits the job,
 * and is otherwise replaced. A singular matrix leaves no file. A file that A comes from, under any
 * of its names, is STRIA_BAD_ARGUMENT, and so is any other that is neither empty nor factors. */
STRIA_API stria_status stria_factorize_source(stria_context *context, const stria_source *a,
                                              const char *factor_path, int flags,
                                              stria_factors **factors, stria_report *report);

/* A handle on saved factors, which are read and checked block by block in each solve. The report
 * has the values that were saved. `*factors` is set for STRIA_OK and STRIA_ILL_CONDITIONED.
 *
 * `a` is the matrix that was factored, in any order or form; another one is refused. If it is NULL,
 * solves are neither refined nor checked: their reports have no `residual_checked`, and NaN errors.
 */
STRIA_API stria_status stria_factors_open(stria_context *context, const char *factor_path,
                                          const stria_source *a, stria_factors **factors,
                                          stria_report *report);

/* stria_factors_open() and stria_factors_solve() in one call, which can share out a small memory
 * budget between the factors and B. */
STRIA_API stria_status stria_solve_saved(stria_context *context, stria_operation operation,
                                         const char *factor_path, const stria_source *a,
                                         stria_matrix b, stria_matrix x, stria_report *report);

/* The element type of a handle's matrix, or 0 if it has none. */
STRIA_API stria_type stria_factors_type(const stria_factors *factors);

/* Nonzero if the file begins as a factor file does, whole or not. */
STRIA_API int stria_is_factor_file(const char *path);

/* Makes an empty file in the first of the context's scratch folders, and sets `*descriptor`. The
 * file has no name, so it is gone when that is closed or the process ends. */
STRIA_API stria_status stria_open_scratch(stria_context *context, int *descriptor);

#ifdef __cplusplus
}
#endif

#endif
