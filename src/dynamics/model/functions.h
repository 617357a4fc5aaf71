/* The functions that a model defines. A call is the function's expression, parsed once more with
 * the arguments' values, so nothing after the parser knows of functions. */
#ifndef STRIA_DYNAMICS_MODEL_FUNCTIONS_H
#define STRIA_DYNAMICS_MODEL_FUNCTIONS_H

#include "dynamics/model/parser.h"

enum { MOST_ARGUMENTS = 32 };

/* The operation that the language has by this name, or OP_COUNT. */
opcode builtin_named(const token *name);

/* Of a STATEMENT_FUNCTION, whose tokens are: name ( argument , argument ) = */
static inline int argument_count(const statement *function)
{
    return (int)(function->begin - function->head - 3) / 2;
}

/* Which of its arguments a name stands for. -1 if none, or if `s` is no function. */
int argument_named(const statement *s, const token *name);

/* Each of these returns false after an error. */

/* Its name and those of its arguments are free for that use. */
bool check_signature(parser *p, const statement *function);

/* An argument may have the name of a state, say, and then hides it. A `value` that the function
 * uses by `name` must not depend on that state, as it would seem to follow the argument. */
bool check_not_hidden(parser *p, const statement *function, const token *name, node_id value);

/* Counts a call with so many arguments against the limit on the expanded text. */
bool check_call(parser *p, const statement *function, const token *name, int arguments);

#endif
