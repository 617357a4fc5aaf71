/* A large model's programs as PTX, the GPU's assembly language. Written in C++, they would take
 * twice as long to compile, and the optimizer would find nothing in them. */
#ifndef STRIA_DYNAMICS_ODE_ASSEMBLY_H
#define STRIA_DYNAMICS_ODE_ASSEMBLY_H

#include "dynamics/ode/kernel_shape.h"

#include <stdio.h>

/* The functions that the programs call. They come first. */
void emit_callees(FILE *to, const kernel_spec *spec, kernel_shape shape);

/* Writes one of the SPLIT_PROGRAMS as `name`(far, near, tables). `far` is the thread's workspace,
 * which has the inputs and outputs, and `near` its shared memory. Any other is called as that of
 * emit_wide_function() is. False if memory ran out. */
bool emit_assembly(FILE *to, const kernel_spec *spec, kernel_shape shape, program_id id,
                   const char *name);

/* As PTX names it. */
const char *assembly_type(stria_type type);

#endif
