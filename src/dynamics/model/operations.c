#include "dynamics/model/operations.h"

#include "dynamics/model/shared/system.h"

#include <math.h>
#include <stddef.h>

/* Unlike fmin and fmax, these let a NaN through: it must not pass for a number. */
static double smaller(double a, double b)
{
    return a < b || isnan(a) ? a : b;
}

static double larger(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

static double sign(double a)
{
    return a < 0 || a > 0 ? copysign(1, a) : a;
}

static double modulo(double a, double b)
{
    return a - b * floor(a / b);
}

static double inverse_root(double a)
{
    return 1 / sqrt(a);
}

const operation *operation_of(opcode op)
{
    static const operation table[OP_COUNT] = {
        [OP_OUTPUT] = {.operands = 1},
        [OP_APPLY] = {.operands = 2},
        [OP_ADD] = {.operands = 2, .source = "$0 + $1"},
        [OP_SUBTRACT] = {.operands = 2, .source = "$0 - $1"},
        [OP_MULTIPLY] = {.operands = 2, .source = "$0 * $1"},
        [OP_DIVIDE] = {.operands = 2, .source = "$0 / $1"},
        [OP_NEGATE] = {.operands = 1, .source = "-$0"},
        [OP_LESS] = {.operands = 2, .source = "$0 < $1"},
        [OP_AT_MOST] = {.operands = 2, .source = "$0 <= $1"},
        [OP_EQUAL] = {.operands = 2, .source = "$0 == $1"},
        [OP_SELECT] = {.operands = 3, .source = "$0 != 0 ? $1 : $2"},
        [OP_IF_FINITE] = {.operands = 1, .source = "isfinite($0) ? $0 : 0"},
        [OP_POW] = {"pow", 2, "pow($0, $1)", NULL, pow},
        [OP_ABS] = {"abs", 1, "fabs($0)", fabs, NULL},
        [OP_MIN] = {"min", 2, "$0 < $1 || isnan($0) ? $0 : $1", NULL, smaller},
        [OP_MAX] = {"max", 2, "$0 > $1 || isnan($0) ? $0 : $1", NULL, larger},
        [OP_SIGN] = {"sign", 1, "$0 < 0 || $0 > 0 ? copysign(real(1), $0) : $0", sign, NULL},
        [OP_FLOOR] = {"floor", 1, "floor($0)", floor, NULL},
        [OP_CEIL] = {"ceil", 1, "ceil($0)", ceil, NULL},
        [OP_MOD] = {"mod", 2, "$0 - $1 * floor($0 / $1)", NULL, modulo},
        [OP_SQRT] = {"sqrt", 1, "sqrt($0)", sqrt, NULL},
        [OP_INVERSE_ROOT] = {NULL, 1, "inverse_root($0)", inverse_root, NULL},
        [OP_CBRT] = {"cbrt", 1, "cbrt($0)", cbrt, NULL},
        [OP_HYPOT] = {"hypot", 2, "hypot($0, $1)", NULL, hypot},
        [OP_EXP] = {"exp", 1, "exp($0)", exp, NULL},
        [OP_EXPM1] = {"expm1", 1, "expm1($0)", expm1, NULL},
        [OP_EXPREL] = {"exprel", 1, "exprel($0)", exprel, NULL},
        [OP_EXPREL_DERIVATIVE] = {NULL, 1, "exprel_derivative($0)", exprel_derivative, NULL},
        [OP_LOG] = {"log", 1, "log($0)", log, NULL},
        [OP_LOG1P] = {"log1p", 1, "log1p($0)", log1p, NULL},
        [OP_LOG2] = {"log2", 1, "log2($0)", log2, NULL},
        [OP_LOG10] = {"log10", 1, "log10($0)", log10, NULL},
        [OP_SIN] = {"sin", 1, "sin($0)", sin, NULL},
        [OP_COS] = {"cos", 1, "cos($0)", cos, NULL},
        [OP_TAN] = {"tan", 1, "tan($0)", tan, NULL},
        [OP_ASIN] = {"asin", 1, "asin($0)", asin, NULL},
        [OP_ACOS] = {"acos", 1, "acos($0)", acos, NULL},
        [OP_ATAN] = {"atan", 1, "atan($0)", atan, NULL},
        [OP_ATAN2] = {"atan2", 2, "atan2($0, $1)", NULL, atan2},
        [OP_SINH] = {"sinh", 1, "sinh($0)", sinh, NULL},
        [OP_COSH] = {"cosh", 1, "cosh($0)", cosh, NULL},
        [OP_TANH] = {"tanh", 1, "tanh($0)", tanh, NULL},
        [OP_ASINH] = {"asinh", 1, "asinh($0)", asinh, NULL},
        [OP_ACOSH] = {"acosh", 1, "acosh($0)", acosh, NULL},
        [OP_ATANH] = {"atanh", 1, "atanh($0)", atanh, NULL},
        [OP_ERF] = {"erf", 1, "erf($0)", erf, NULL},
        [OP_ERFC] = {"erfc", 1, "erfc($0)", erfc, NULL},
        [OP_LOWER] = {NULL, 2, "fmin($0, $1)", NULL, fmin},
        [OP_UPPER] = {NULL, 2, "fmax($0, $1)", NULL, fmax},
        [OP_PICK] = {.operands = 3, .source = "isnan($1) || ($0 != 0 && !isnan($2)) ? $1 : $2"},
        [OP_PIECE] = {.operands = 2, .source = "table_piece(in.tables, int($0), $1)"},
        [OP_ENTRY] = {.operands = 2, .source = "in.tables[int($0) + int($1)]"},
        [OP_ADD_UNBIASED] = {.operands = 3, .source = "add_unbiased($0, $1, $2)"},
    };
    return &table[op];
}

double apply_operation(opcode op, double a, double b, double c)
{
    const operation *function = operation_of(op);

    switch (op) {
    case OP_ADD:
    case OP_ADD_UNBIASED:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return a / b;
    case OP_NEGATE:
        return -a;
    case OP_LESS:
        return a < b;
    case OP_AT_MOST:
        return a <= b;
    case OP_EQUAL:
        return a == b;
    case OP_SELECT:
        return a != 0 ? b : c;
    case OP_PICK:
        return isnan(b) || (a != 0 && !isnan(c)) ? b : c;
    case OP_IF_FINITE:
        return isfinite(a) ? a : 0;
    default:
        if (function->unary)
            return function->unary(a);
        return function->binary ? function->binary(a, b) : NAN;
    }
}

double apply_with_tables(const double *tables, opcode op, double a, double b, double c)
{
    if (op == OP_PIECE)
        return table_piece(tables, (long)a, b);
    return op == OP_ENTRY ? tables[(long)a + (long)b] : apply_operation(op, a, b, c);
}
