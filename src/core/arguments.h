/* Argument checks. Each returns false after setting a message that names the argument. */
#ifndef STRIA_CORE_ARGUMENTS_H
#define STRIA_CORE_ARGUMENTS_H

#include "base/arguments.h"
#include "stria/cholesky.h"

/* "double", "complex float", ... */
const char *type_name(stria_type type);

/* `a` passes check_matrix(), and is square. */
bool check_square(stria_context *context, const char *name, view a);

/* `b` passes it, and has the type and the rows of the matrix `a`. */
bool check_right_side(stria_context *context, const char *name, view b, view a);

bool check_operation(stria_context *context, stria_operation operation);
bool check_half(stria_context *context, stria_triangle half);

/* The checked views `a` and `b` share no element. */
bool check_apart(stria_context *context, const char *a_name, view a, const char *b_name, view b);

#endif
