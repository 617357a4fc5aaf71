/* How a model's GPU kernel lays its systems over threads and memory.
 *
 * A small model is inlined and lives in registers. With about 20 stiff states the registers hold
 * only the matrix, and the stages are in shared memory. A large model is cut into short functions
 * that pass their values through memory, so that compiling takes time in proportion to the rates.
 */
#ifndef STRIA_DYNAMICS_ODE_KERNEL_SHAPE_H
#define STRIA_DYNAMICS_ODE_KERNEL_SHAPE_H

#include "dynamics/model/model.h"
#include "dynamics/ode/methods.h"

/* All that a kernel is compiled for. */
typedef struct kernel_spec {
    const stria_model *model;
    const struct method *method;
    stria_type type;
    bool adaptive;
    bool has_given_atol; /* for every state */
} kernel_spec;

typedef struct kernel_shape {
    int group;        /* threads that share a system */
    int threads;      /* of a block */
    int least_blocks; /* on a multiprocessor, which limits the registers; or 0 */
    int shared_bytes; /* of a block */
    int far_columns;  /* of a group's matrix, which are in global memory */
    int spare_bytes;  /* of global memory, for each system that is being stepped */

    /* Of a thread that has a system to itself. */
    int unknowns, entries;         /* of its matrix */
    int piece_length, kept_values; /* see emit_pieces() */
    int near_vectors;              /* in shared memory */
    bool is_sparse;
    bool is_out_of_line; /* the model's functions are called, and not inlined */
    bool unrolls_rows, unrolls_lu;
} kernel_shape;

kernel_shape choose_shape(const kernel_spec *spec, int shared_limit);

typedef struct split_program {
    program own, wide;
} split_program;

/* One of the SPLIT_PROGRAMS, as a kernel of this shape runs it. */
split_program kernel_program(const kernel_spec *spec, kernel_shape shape, program_id id);

/* Of the model and its matrix, which the time to compile follows. */
int64_t compiled_operations(const kernel_spec *spec);

#endif
