/* What a node of the expression graph can be. One table has each operation's value and its text. */
#ifndef STRIA_DYNAMICS_MODEL_OPERATIONS_H
#define STRIA_DYNAMICS_MODEL_OPERATIONS_H

#include <stdbool.h>

/* A comparison is 1 or 0, and any value but 0 is true. */
typedef enum opcode {
    OP_CONSTANT,
    OP_INPUT,
    OP_OUTPUT, /* only in programs */
    OP_APPLY,  /* to its first operand, the operator of coupled cells that its second names */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_NEGATE,
    OP_LESS,
    OP_AT_MOST,
    OP_EQUAL,
    OP_SELECT,
    OP_IF_FINITE, /* its operand, or 0 for NaN and Inf */
    OP_POW,
    OP_ABS,
    OP_MIN,
    OP_MAX,
    OP_SIGN,
    OP_FLOOR,
    OP_CEIL,
    OP_MOD,
    OP_SQRT,
    OP_INVERSE_ROOT,
    OP_CBRT,
    OP_HYPOT,
    OP_EXP,
    OP_EXPM1,
    OP_EXPREL,
    OP_EXPREL_DERIVATIVE,
    OP_LOG,
    OP_LOG1P,
    OP_LOG2,
    OP_LOG10,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_ATAN2,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ASINH,
    OP_ACOSH,
    OP_ATANH,
    OP_ERF,
    OP_ERFC,
    OP_LOWER, /* min and max that pass over a NaN */
    OP_UPPER,
    OP_PICK,         /* OP_SELECT, but NaN if either branch is */
    OP_PIECE,        /* where in the tables' data the piece is, of table $0, that holds at $1 */
    OP_ENTRY,        /* the number $1 places after $0 in that data */
    OP_ADD_UNBIASED, /* of coupled cells: a sum in float that $2 rounds up or down at random */
    OP_COUNT
} opcode;

enum { MOST_OPERANDS = 3 };

/* Whether an operation's value changes only where it switches. */
static inline bool is_piecewise_constant(opcode op)
{
    return op == OP_LESS || op == OP_AT_MOST || op == OP_FLOOR || op == OP_CEIL || op == OP_PIECE ||
           op == OP_SIGN;
}

typedef struct operation {
    const char *name; /* of the function in the language, or NULL */
    int operands;
    const char *source; /* in C++, with $0, $1 and $2 for the operands */
    double (*unary)(double);
    double (*binary)(double, double);
} operation;

const operation *operation_of(opcode op);

/* The value of an operation that has operands. Those that it lacks are ignored. */
double apply_operation(opcode op, double a, double b, double c);

/* The same, or that of an operation on the data of a model's tables. */
double apply_with_tables(const double *tables, opcode op, double a, double b, double c);

#endif
