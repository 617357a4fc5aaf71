/* The argument checks that every public library makes. Each returns false after setting a message
 * that names the argument. */
#ifndef STRIA_BASE_ARGUMENTS_H
#define STRIA_BASE_ARGUMENTS_H

#include "base/view.h"
#include "stria/context.h"

/* Sets the message and is false. */
#define reject(context, ...) (stria_fail(context, STRIA_BAD_ARGUMENT, __VA_ARGS__), false)

/* `a` is a well-formed view of a floating type. */
bool check_matrix(stria_context *context, const char *name, view a);

/* `sized` points to a struct whose first field, its size, has been set. */
bool check_sized(stria_context *context, const char *name, const void *sized);

/* Copies as much of one such struct as the other has space for, leaving its size as it is. */
void store_sized(void *to, const void *from);

/* Both, for a struct that the caller has filled. A field beyond those of `to` must be zero. */
bool take_sized(stria_context *context, const char *name, void *to, const void *from);

#endif
