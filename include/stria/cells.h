/* Time stepping for coupled cells: the points of a grid, or the nodes of a network.
 *
 * The model's text has the equations, the domain, its boundaries and its mask (docs/models.md). A
 * stepper adds the number of cells, and keeps their states on its device from call to call.
 *
 * Cells are numbered from 0, like the elements of a C array: cell (i, j, k) of `grid x, y, z` is
 * (i * shape[1] + j) * shape[2] + k. GPU work is ordered on the context's stream, and has finished
 * when a call returns. After STRIA_BAD_ARGUMENT nothing has changed. */
#ifndef STRIA_CELLS_H
#define STRIA_CELLS_H

#include "stria/model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stria_cells stria_cells;

/* Every method evaluates the coupling at each of its stages. All but Verlet's take algebraic
 * equations. The orders are those of a fixed step; adaptive steps gain one. */
typedef enum stria_cells_method {
    STRIA_CELLS_DEFAULT = 0, /* the model's rules if it has them; else IMEX_ADI */
    STRIA_CELLS_RULES = 1,   /* the model's own next(u) = ..., for which no other method will do */

    /* Every term is explicit. */
    STRIA_CELLS_EULER = 2, /* order 1; with noise, Euler-Maruyama */
    STRIA_CELLS_HEUN = 3,  /* order 2 */
    STRIA_CELLS_RK4 = 4,   /* order 4 */

    /* Local terms are implicit, by a small solve in each cell, and coupled terms are explicit. */
    STRIA_CELLS_IMEX1 = 5, /* order 1; with noise, drift-implicit Euler-Maruyama */
    STRIA_CELLS_IMEX2 = 6, /* order 2: ARS(2,2,2), whose implicit part is L-stable */

    /* The same, and D*laplacian(u) in the rate of u is implicit too, by alternating directions. */
    STRIA_CELLS_ADI1 = 7, /* order 1: Douglas */
    STRIA_CELLS_ADI2 = 8, /* order 2: Hundsdorfer-Verwer */

    /* Symplectic, order 2, with one evaluation of the forces a step. The states must fall into
     * positions and momenta, the rates of each kind depending on the other kind alone. */
    STRIA_CELLS_VERLET = 9,

    /* IMEX2, but ADI2 in the adaptive steps that are too long for explicit diffusion. With a fixed
     * step, or with no D*laplacian(u), a stepper reports it as IMEX2. */
    STRIA_CELLS_IMEX_ADI = 10
} stria_cells_method;

/* Start from `{.size = sizeof(stria_cells_options)}`. `shape` is required. */
typedef struct stria_cells_options {
    size_t size;
    int64_t shape[3]; /* cells along each axis of the grid, or else the number of nodes; then 0 */

    /* 0 has each step chosen to meet the tolerances. A model with noise, rules or dt needs one. */
    double step;
    stria_cells_method method;
    stria_type type; /* float or double; 0 is double */
    double start;    /* the time at first */
    uint64_t seed;   /* of the noise and of random() */

    /* Newton's iteration ends with a correction within atol + rtol |y|. An adaptive step's error in
     * any cell is within atol + rtol max |y|, where the maximum is over the state's cells.
     *
     * 0 is 1e-6 and 1e-10 in double, 1e-4 and 1e-7 in float. For adaptive steps that atol is scaled
     * down by the size of the smallest state, if it is below 1 but not 0. So it stays 0 until the
     * steps have shown a size. docs/cells.md tells when an atol is lowered further. */
    double rtol, atol;

    /* Nonzero: the error of a fixed step is not monitored, as when Euler's method stands for a map.
     */
    int64_t unchecked;
} stria_cells_options;

/* A sparse weight matrix, in host memory. Start from `{.size = sizeof(stria_edges)}`.
 *
 * Edge e leads from the cell senders[e] to the cell receivers[e]: it is the entry in row
 * receivers[e] and column senders[e]. Edges may come in any order, and a repeated one counts each
 * time. A weight of 0 is no edge.
 *
 * Compressed rows have `starts` instead of `receivers`: one more than there are cells, rising from
 * 0 to `count`. The edges into cell i are those from starts[i] up to starts[i + 1]. */
typedef struct stria_edges {
    size_t size;
    int64_t count;
    const int64_t *receivers, *senders;
    const double *weights; /* NULL: every weight is 1 */
    const int64_t *starts;
} stria_edges;

/* Takes the states after `steps` steps in all. `values` is in host memory, has the stepper's type,
 * a row for each cell and a column for each chosen state, is column-major with no gaps, and is
 * valid until this returns. It is called on the caller's thread while later steps are being taken,
 * and must not use the context. Returning nonzero ends the call with STRIA_CANCELLED. */
typedef int (*stria_snapshot_fn)(void *data, int64_t steps, double time, stria_matrix values);

/* Start from `{.size = sizeof(stria_cells_output)}`. Snapshots change no step. */
typedef struct stria_cells_output {
    size_t size;
    /* A snapshot is taken whenever the count of steps is a multiple of this, 0 included. A later
     * call does not repeat one that has been handed over, unless the clock has been set since. */
    int64_t every;
    const int64_t *states; /* `count` indices, or NULL for every state */
    int64_t count;
    stria_snapshot_fn receive;
    void *data;
} stria_cells_output;

/* What one call did. Start from `{.size = sizeof(stria_cells_report)}`. */
typedef struct stria_cells_report {
    size_t size;
    stria_status status;
    stria_device device; /* CPU or GPU */
    int64_t cells;
    int64_t steps, snapshots; /* of this call */
    double time;              /* of the states, as they now are */

    /* REACHED or INTERRUPTED; or what happened to the first cell that failed, in the step after
     * `time`: NON_FINITE, NO_CONVERGENCE, INCONSISTENT or OUT_OF_RANGE. Or, with the cell whose
     * error is largest: STEP_TOO_LONG for a fixed step, STEP_TOO_SMALL or TOO_MANY_STEPS for
     * adaptive ones. */
    stria_outcome outcome;
    int64_t failed_cell;       /* or -1 */
    int64_t failed_index[3];   /* its place along each axis, counting from 0 */
    double failed_position[3]; /* its coordinates on a grid */

    /* Of the steps alone, with the device synchronized. The effective bytes of a step are those of
     * reading and writing each state once, and reading the mask, the weights and each parameter
     * that varies once. */
    double seconds, cells_per_second, bytes_per_second;
    int64_t memory; /* bytes that the stepper holds on its device */

    int passes;                 /* over the cells in a step: kernels, on a GPU */
    int largest_solve;          /* the most unknowns that a cell solves for together */
    int registers, local_bytes; /* the most of any GPU kernel's thread; local bytes are spills */

    char method[128];   /* for people to read: "imex2 in double" */
    char fallback[256]; /* why work that suits the GPU ran on the CPU, or "" */

    int64_t rejected;      /* adaptive steps that were tried again, shorter */
    int64_t failed_state;  /* of the failed cell, or -1 if no one state is to blame */
    double suggested_step; /* if the step was found too long; else 0 */
} stria_cells_report;

/* A stepper for a text model. It is on the context's device; `auto` takes the GPU for many cells.
 * Destroy it before its model and its context. After a failure `*cells` is NULL. */
STRIA_API stria_status stria_cells_create(stria_context *context, const stria_model *model,
                                          const stria_cells_options *options, stria_cells **cells);

/* The model that the stepper was made from. */
STRIA_API const stria_model *stria_cells_model(const stria_cells *cells);

/* Fills `options`, whose `size` the caller has set, with the stepper's, defaults included. */
STRIA_API stria_status stria_cells_get_options(const stria_cells *cells,
                                               stria_cells_options *options);

/* Sets the states or the parameters from number `first` on, one for each column of `values`. That
 * has a row for each cell, or one row for all. It is float or double, in either order, in host
 * memory or, for a stepper on the GPU, in GPU memory.
 *
 * A parameter that is not set has its default. A state that is not set before the first step has
 * the initial value that the text gives it, at the parameters that then hold. */
STRIA_API stria_status stria_cells_set(stria_cells *cells, stria_symbol_kind kind, int64_t first,
                                       stria_matrix values);

/* Copies states or parameters out, to a matrix with a row for each cell. One row will do for
 * parameters that are the same in all cells. */
STRIA_API stria_status stria_cells_get(stria_cells *cells, stria_symbol_kind kind, int64_t first,
                                       stria_matrix values);

/* Whether a parameter was last set with a row for each cell. */
STRIA_API int stria_cells_varies(const stria_cells *cells, int64_t parameter);

/* Fills a column with 1 for each cell that is inside the model's mask, and 0 for the others. */
STRIA_API stria_status stria_cells_get_mask(stria_cells *cells, stria_matrix values);

/* The ends of an axis of the grid. Cell i is centred on lower + (i + 1/2) (upper - lower) / n. */
STRIA_API stria_status stria_cells_get_interval(stria_cells *cells, int64_t axis, double *lower,
                                                double *upper);

/* Gives the edges that the model's sum() runs over, replacing any earlier ones. They are copied. */
STRIA_API stria_status stria_cells_connect(stria_cells *cells, const stria_edges *edges);

/* As stria_cells_connect(), from a matrix whose entry (i, j) is the weight from cell j to i. */
STRIA_API stria_status stria_cells_connect_dense(stria_cells *cells, stria_matrix weights);

/* Tells one set of edges from another, whatever their order and whether they came sparse or dense.
 * Weights count to a float's precision. It is 0 with no edges given, or ones from GPU memory. */
STRIA_API uint64_t stria_cells_checksum_edges(const stria_cells *cells);

/* Steps to the time `to`; the last step is shorter if it must be. `output` and `report` may be
 * NULL. Algebraic states are first made to satisfy their equations, and the first call compiles the
 * GPU's kernels unless the cache on disk has them. A call to the present time does only that.
 *
 * If a cell fails, the result is STRIA_UNFINISHED and the message has its place and time. After
 * that, and after STRIA_CANCELLED, the stepper holds the last good step, and can go on from it.
 *
 * The result is STRIA_UNFINISHED too, with the outcome STEP_TOO_LONG, if a fixed step is unstable
 * or leaves a state with no right digit. That changes no step, and the call still reaches `to`
 * unless the states blow up. Later calls may say the same until the states or the clock are set. */
STRIA_API stria_status stria_cells_advance(stria_cells *cells, double to,
                                           const stria_cells_output *output,
                                           stria_cells_report *report);

/* The same, but it also ends, with STRIA_OK, after `steps` steps. `to` may then be infinite. */
STRIA_API stria_status stria_cells_advance_by(stria_cells *cells, int64_t steps, double to,
                                              const stria_cells_output *output,
                                              stria_cells_report *report);

/* The time, and the count of steps, which with the seed fixes the noise. A run of whole steps
 * continues bit for bit in a new stepper that is given its options, parameters, edges, states
 * and clock, and for adaptive steps its anchor. Either pointer may be NULL. */
STRIA_API stria_status stria_cells_get_clock(const stria_cells *cells, double *time,
                                             int64_t *steps);

/* Restores the time and the count of steps that stria_cells_get_clock() gave. */
STRIA_API stria_status stria_cells_set_clock(stria_cells *cells, double time, int64_t steps);

/* Adaptive steps do not depend on where calls end. A call reaches its end by an extra step, and the
 * next continues from the point before that, the anchor. Setting anything else drops the anchor,
 * and the run goes on from its present states.
 *
 * This copies out the anchor's time, the step to try from there, and its states from number `first`
 * on, a column for each and a row for each cell. With no extra step, its time and states are the
 * present ones, and `states` may have no columns. */
STRIA_API stria_status stria_cells_get_anchor(stria_cells *cells, double *time, double *step,
                                              int64_t first, stria_matrix states);

/* Restores what stria_cells_get_anchor() gave. Call it after the states and the clock are set. */
STRIA_API stria_status stria_cells_set_anchor(stria_cells *cells, double time, double step,
                                              int64_t first, stria_matrix states);

/* Frees a stepper. NULL is allowed. */
STRIA_API void stria_cells_destroy(stria_cells *cells);

/* A stable lower-case name ("imex2"), or NULL for a value that has none, such as the default. The
 * methods are numbered from 1 without gaps. */
STRIA_API const char *stria_cells_method_name(stria_cells_method method);

#ifdef __cplusplus
}
#endif

#endif
