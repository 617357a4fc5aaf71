/* A pass as code for the CPU's interpreter, which is an accumulator machine.
 *
 * The accumulator is a tile: eight SIMD registers, with a cell in each lane. An instruction thus
 * costs one jump for dozens of cells, and most results never reach memory. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_CODE_H
#define STRIA_DYNAMICS_CELLS_CPU_CODE_H

#include "dynamics/cells/plan.h"

/* x is the accumulator, a, b and c are tiles, and u is one number. */
typedef enum instruction_kind {
    DO_LOAD,                  /* a */
    DO_LOAD_NUMBER,           /* u */
    DO_ADD,                   /* x + a */
    DO_SUBTRACT,              /* x - a */
    DO_SUBTRACT_FROM,         /* a - x */
    DO_MULTIPLY,              /* x a */
    DO_DIVIDE,                /* x / a */
    DO_DIVIDE_INTO,           /* a / x */
    DO_SQUARE,                /* x x */
    DO_CUBE,                  /* x x x */
    DO_INVERSE_ROOT,          /* 1 / sqrt x */
    DO_ADD_NUMBER,            /* x + u */
    DO_FROM_NUMBER,           /* u - x */
    DO_SCALE,                 /* x u */
    DO_SUM,                   /* a + b */
    DO_DIFFERENCE,            /* a - b */
    DO_PRODUCT,               /* a b */
    DO_SCALED,                /* u b */
    DO_NUMBER_LESS,           /* u - b */
    DO_NUMBER_PLUS,           /* u + b */
    DO_PLUS_PRODUCT,          /* c + a b */
    DO_LESS_PRODUCT,          /* c - a b */
    DO_ADD_PRODUCT,           /* x + a b */
    DO_SUBTRACT_PRODUCT,      /* x - a b */
    DO_ADD_SCALED,            /* x + u b */
    DO_MULTIPLY_ADD,          /* x a + b */
    DO_SCALE_ADD,             /* x u + b */
    DO_SCALE_SUBTRACT,        /* x u - b */
    DO_SCALED_SUM,            /* u (a + b) */
    DO_SCALED_DIFFERENCE,     /* u (a - b) */
    DO_ADD_SCALED_DIFFERENCE, /* x + u (a - b) */
    DO_UPDATE,                /* c + u (a - b) */
    DO_SCALED_REST,           /* u (a - x) */
    DO_SCALED_REST_ADD,       /* u (a - x) + b */
    DO_ADD_SQUARED_GAP,       /* x + (u - b)^2 */
    DO_ADD_UNBIASED,          /* a + x, rounded by the dither u */
    DO_SELECT,                /* x ? a : b */
    DO_KEEP_IF,               /* a ? x : b */
    DO_KEEP_UNLESS,           /* a ? b : x */
    DO_GROWTH_STEP,           /* x a, and then DO_EULER_STEP */
    DO_FUNCTION,              /* function(x, a) */

    /* These leave x as it is. */
    DO_STORE,              /* a <- x */
    DO_STORE_CHECKED,      /* the same, noting any NaN or Inf */
    DO_STREAM_CHECKED,     /* that again, past the caches */
    DO_STORE_AND_STREAM,   /* b <- x, and then that */
    DO_ACCUMULATE,         /* a <- a + x */
    DO_ACCUMULATE_PRODUCT, /* a <- a + x b */
    DO_ACCUMULATE_GAP,     /* a <- a + x (u - b) */
    DO_ACCUMULATE_IF,      /* a <- a + (b ? x : 0) */
    DO_EULER_STEP,         /* c <- a + x b, compensated in float by the third entry */
    DO_PREFETCH,           /* what lies a strip beyond a */
    DO_STOP
} instruction_kind;

/* Its operands are entries of a table: a is the first, b the second and c the fourth. u is the
 * first, or else the third. A function's opcode is the third. */
typedef struct tile_instruction {
    instruction_kind kind;
    int first, second, third, fourth;
} tile_instruction;

/* The kind of a constant's source. */
#define NO_SOURCE INPUT_KINDS

/* No tile has more cells. */
enum { WIDEST_TILE = 128 };

typedef enum entry_kind {
    ENTRY_READ,   /* an input that differs from lane to lane */
    ENTRY_RESULT, /* `source` is its field */
    ENTRY_TILE,   /* in the workspace */
    ENTRY_NUMBER, /* `value` times `source`, or alone if that is NO_SOURCE */
    ENTRY_SPREAD  /* such a number in every lane of a tile */
} entry_kind;

typedef struct table_entry {
    entry_kind kind;
    input source;
    int tile;
    double value;
    bool is_guarded; /* a read whose value is not used where it lies past the last axis's end */
} table_entry;

typedef struct cpu_code {
    lane_use use;
    tile_instruction *instructions;
    int *starts; /* by program: its first instruction */
    table_entry *entries;
    int instruction_count, entry_count;
    int moving; /* the entries before this are reads and results, which hold many tiles */

    /* The tiles are the pass's locals, a residual, a Jacobian, and then the interpreter's own. */
    int residual, jacobian, tiles;
} cpu_code;

/* If the fields outgrow the caches, the code `streams`: it prefetches what it reads, and stores
 * past them. False if memory ran out; the code must be freed even so. */
bool translate(const cell_pass *p, lane_use use, bool streams, cpu_code *code);

/* Whether the machine gives the rates of an independent system quickly, and with the same bits as
 * the steppers' bytecode does. */
bool suits_euler_step(const program *rates);

/* An Euler step of such systems. Beside the inputs of the rates it reads the step as INPUT_STEP,
 * writes the states as INPUT_NEW, and keeps what their rounding loses as INPUT_WORK. */
bool translate_euler_step(const program *rates, cpu_code *code);

void cpu_code_free(cpu_code *code);

#endif
