/* What one thread has for a pass, and the table that leads the machine to it. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_WORKSPACE_H
#define STRIA_DYNAMICS_CELLS_CPU_WORKSPACE_H

#include "dynamics/cells/cpu/machine.h"
#include "dynamics/common/cpu/lanes_lu.h"

#define UNROLLED _Pragma("GCC unroll 10")
#include "dynamics/cells/shared/cell.h"
#undef UNROLLED
#define UNROLLED

/* The cells of a strip that lie in one row along the last axis. */
typedef struct row_run {
    int place[AXES];  /* of its first cell */
    int first, count; /* within the strip */
} row_run;

typedef struct worker {
    machine machine;
    const cpu_pass *work;
    lanes *tiles;
    strip *strips; /* for each entry that moves */
    real *numbers; /* by entry */
    lanes_lu lu;
    lanes *taken;
    row_run *runs;
    int run_count;
} worker;

static inline void lay_out(worker *w, arena *from)
{
    const cpu_code *code = w->work->code;
    const int64_t n = largest_system(w->work->pass);

    w->machine.code = code;
    w->machine.table = carve(from, code->entry_count, sizeof(real *));
    w->numbers = carve(from, code->entry_count, sizeof(real));
    w->tiles = carve(from, code->tiles, sizeof(lanes));
    w->taken = carve(from, n, sizeof(lanes));
    w->lu.pivots = carve(from, n, sizeof(lanes));
    w->lu.steps = carve(from, n, sizeof(elimination));
    w->lu.indices = carve(from, n * n, sizeof(int));
    w->strips = carve(from, code->moving, sizeof(strip));
    w->runs = carve(from, STRIP, sizeof(row_run));
}

static inline real *field_of(const worker *w, input source)
{
    return w->work->fields[source.index];
}

/* Gives entry i, a number or a spread one, the value of its source. */
static inline void set_number(worker *w, int i, real source)
{
    const table_entry *e = &w->work->code->entries[i];
    const real x = (real)e->value * source;

    w->numbers[i] = x;
    if (e->kind == ENTRY_SPREAD)
        EACH_LANE (l)
            w->tiles[e->tile][l] = x;
}

/* Fills in the entries that do not move. */
static inline void bind_fixed_entries(worker *w)
{
    const cpu_code *code = w->work->code;
    const real *uniforms = w->work->uniforms;

    for (int i = code->moving; i < code->entry_count; i++) {
        const table_entry *e = &code->entries[i];

        w->machine.table[i] = e->kind == ENTRY_NUMBER ? &w->numbers[i] : w->tiles[e->tile];
        if (e->kind != ENTRY_TILE)
            set_number(w, i, e->source.kind == INPUT_UNIFORM ? uniforms[e->source.index] : 1);
    }
}

/* Runs the pass's last program on `count` lanes of the entries that move. */
static inline void run_results(worker *w, int64_t count)
{
    const int tiles = (int)pieces(count, LANES);

    run_program(&w->machine, program_count(w->work->pass) - 1, tiles);
    move_on(w->machine.table, w->work->code->moving, (ptrdiff_t)(1 - tiles) * LANES);
}

#endif
