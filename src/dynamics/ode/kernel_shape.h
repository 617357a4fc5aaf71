/* How a model's GPU kernel lays its systems over threads and memory.
 *
 * A small model is inlined and lives in registers. With about 20 stiff states the registers hold
 * most of the matrix, and the stages are in shared memory. A large model is written as PTX, in
 * short functions that pass their values through memory, so that compiling takes time in proportion
 * to the rates.
 */
#ifndef STRIA_DYNAMICS_ODE_KERNEL_SHAPE_H
#define STRIA_DYNAMICS_ODE_KERNEL_SHAPE_H

#include "dynamics/model/model.h"
#include "dynamics/ode/methods.h"

enum { WARP = 32, KERNEL_PROGRAMS = PROGRAM_INITIAL /* which runs on the host */ };

/* All that a kernel is compiled for. */
typedef struct kernel_spec {
    const stria_model *model;
    const struct method *method;
    stria_type type;
    bool adaptive;
    bool has_given_atol; /* for every state */
} kernel_spec;

/* Where the arrays of a thread's workspace begin; see gpu/jit/ode/thread_workspace.cuh. */
typedef struct workspace_layout {
    int out, parameters, wide, kept, questions, entries, dense;
} workspace_layout;

typedef struct kernel_shape {
    int group;        /* threads that share a system */
    int threads;      /* of a block */
    int least_blocks; /* on a multiprocessor, which limits the registers; or 0 */
    int shared_bytes; /* of a block */
    int far_columns;  /* of a group's matrix, which are in global memory */
    int spare_bytes;  /* of global memory, for each system that is being stepped */

    /* In a loop over a thread's rows, and in one that uses only the vectors that last. */
    int unrolled_rows, unrolled_lasting_rows;

    /* Of a thread that has a system to itself. */
    int unknowns, entries; /* of its matrix */
    workspace_layout layout;
    int near_vectors, near_entries, near_values; /* in shared memory; the last are of pieces.h */
    bool is_sparse;
    bool is_out_of_line; /* the model's functions are called, and not inlined */
} kernel_shape;

kernel_shape choose_shape(const kernel_spec *spec, int shared_limit);

/* Whether it is written as PTX; see assembly.h. */
bool is_assembled(const kernel_spec *spec, kernel_shape shape, program_id id);

/* The most that one program has. */
int wide_values_of(const stria_model *model);

typedef struct split_program {
    program own, wide;
} split_program;

/* A program as a kernel of this shape runs it. */
split_program kernel_program(const kernel_spec *spec, kernel_shape shape, program_id id);

/* Of the model and its matrix, in the measure that the time to compile follows. */
int64_t compiled_operations(const kernel_spec *spec);

#endif
