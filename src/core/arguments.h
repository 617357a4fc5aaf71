/* Argument checks. Each returns false after setting a message that names the argument. */
#ifndef STRIA_CORE_ARGUMENTS_H
#define STRIA_CORE_ARGUMENTS_H

#include "backend/view.h"
#include "stria/context.h"

/* Sets the message and is false. */
#define reject(context, ...) (stria_fail(context, STRIA_BAD_ARGUMENT, __VA_ARGS__), false)

/* "double", "complex float", ... */
const char *type_name(stria_type type);

/* `a` is a well-formed view of a floating type. */
bool check_matrix(stria_context *context, const char *name, view a);

/* So is `a`, and it is square. */
bool check_square(stria_context *context, const char *name, view a);

/* So is `b`, and it has the type and the rows of the matrix `a`. */
bool check_right_side(stria_context *context, const char *name, view b, view a);

bool check_operation(stria_context *context, stria_operation operation);

/* The checked views `a` and `b` share no element. */
bool check_apart(stria_context *context, const char *a_name, view a, const char *b_name, view b);

/* `sized` points to a struct whose first field, its size, has been set. */
bool check_sized(stria_context *context, const char *name, const void *sized);

/* Copies as much of one such struct as the other has room for, leaving its size as it is. */
void store_sized(void *to, const void *from);

/* Both, for a struct that the caller has filled. A field beyond those of `to` must be zero. */
bool take_sized(stria_context *context, const char *name, void *to, const void *from);

#endif
