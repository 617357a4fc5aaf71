/* A program as source text for the GPU. It is made of numbers alone: no name of the model's. */
#ifndef STRIA_DYNAMICS_MODEL_EMIT_H
#define STRIA_DYNAMICS_MODEL_EMIT_H

#include "dynamics/model/program.h"

#include <stdio.h>

/* Writes the function `name`(in, out), a template in both. It reads in.time(0), in.state(i) and
 * their like, with any offset as a second argument. It calls out.vector(i, x), out.matrix(i, j, x)
 * and out.local(i, x), and works in the type `real`. */
void emit_function(FILE *to, const char *name, const program *p);

/* The same in double. */
void emit_wide_function(FILE *to, const char *name, const program *p);

/* Such a function up to its brace, and the expression for one of its inputs. */
void emit_head(FILE *to, const char *name);
void emit_input(FILE *to, input source);

/* One operation as an expression, in variables that are named v and the `operands`. */
void emit_operation(FILE *to, opcode op, const int *operands);

/* Closes a stream from open_memstream(), and returns its text, or NULL if any is missing. */
char *finish_text(FILE *to, char *const *text);

#endif
