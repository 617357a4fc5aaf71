/* The cell_engine of one real type and SIMD level. */
#include "dynamics/cells/cpu/statistics.h"
#include "dynamics/cells/cpu/strips.h"
#include "dynamics/cells/cpu/sums.h"

typedef struct cell_solver {
    worker *worker;
    int number; /* of the system */
    real rtol, atol;
} solver;

/* The program knows where the residual is. */
static inline void find_residual(solver *s, lanes *residual)
{
    (void)residual;
    run_program(&s->worker->machine, 2 * s->number + 1, 1);
}

static inline bool solve_jacobian(solver *s, lanes *b)
{
    factor_lanes(&s->worker->lu);
    solve_lanes(&s->worker->lu, b);
    return true;
}

static inline real tolerance_of(const solver *s, int unknown, int lane, real z)
{
    (void)unknown, (void)lane;
    return s->atol + s->rtol * absolute(z);
}

/* A cell has its system to itself. */
static inline void sum_over_solvers(const solver *s, const real *x)
{
    (void)s, (void)x;
}

#define OVER_SOLVER static
#include "dynamics/common/shared/newton.h"

static const real *mask_from(const worker *w, int64_t cell)
{
    const int mask = w->work->pass->mask;

    return mask == NO_FIELD ? NULL : (const real *)w->work->fields[mask] + cell;
}

/* Solves a system in the tile that starts at `cell`, and returns the word FAILURE_CELL. */
static integer solve_system(worker *w, int number, int64_t cell, int count)
{
    const cpu_pass *work = w->work;
    const cell_system *system = &work->pass->systems[number];
    const real *mask = mask_from(w, cell);
    lanes pending;
    solver s = {w, number, (real)work->arguments->rtol, (real)work->arguments->atol};
    const iteration newton = {.n = system->size,
                              .z = w->tiles + system->first,
                              .delta = w->tiles + work->code->residual,
                              .taken = w->taken,
                              .pending = pending,
                              .least_damping = (real)LEAST_CELL_DAMPING};

    EACH_LANE (l)
        pending[l] = l < count ? 1 : 0;
    if (mask)
        EACH_LANE (l)
            pending[l] = mask[l] != 0 ? pending[l] : 0;
    if (!any_lane(pending))
        return 0;
    w->lu.n = system->size;
    w->lu.a = w->tiles + work->code->jacobian;
    run_program(&w->machine, 2 * number, 1);
    (system->is_linear ? solve_linear : solve_nonlinear)(&s, &newton);
    for (int l = any_lane(pending) ? 0 : LANES; l < LANES; l++)
        if (pending[l] != 0)
            return FAILURE_OF(cell + l, STRIA_OUTCOME_NO_CONVERGENCE, 0);
    return 0;
}

/* The poison may be that of lanes past the end or outside the mask, or a sum's overflow. */
static integer find_non_finite(worker *w, span cells)
{
    const real *mask = mask_from(w, 0);
    real poison = 0;

    for (size_t l = 0; l < sizeof(simd) / sizeof(real); l++)
        poison += w->machine.poison[l];
    w->machine.poison = (simd){0};
    for (int64_t cell = cells.begin; poison != 0 && cell < cells.end; cell++)
        for (int i = 0; (!mask || mask[cell] != 0) && i < w->work->pass->result_count; i++)
            if (!isfinite(result_field(w, i)[cell]))
                return FAILURE_OF(cell, STRIA_OUTCOME_NON_FINITE, i);
    return 0;
}

static integer run_strip(worker *w, span cells)
{
    const cell_pass *p = w->work->pass;
    integer failure = 0;

    bind_strip(w, cells);
    if (!p->system_count)
        run_results(w, length(cells));
    for (int64_t cell = cells.begin; p->system_count && cell < cells.end; cell += LANES) {
        for (int number = 0; number < p->system_count; number++)
            failure = greatest(failure,
                               solve_system(w, number, cell, (int)least(cells.end - cell, LANES)));
        run_program(&w->machine, program_count(p) - 1, 1);
        move_on(w->machine.table, w->work->code->moving, LANES);
    }
    return greatest(failure, find_non_finite(w, cells));
}

static int64_t workspace_bytes(const cpu_pass *work)
{
    worker w = {.work = work};
    arena measured = {0};

    lay_out(&w, &measured);
    return measured.used;
}

__attribute__((nonnull(1, 3))) static integer run(const cpu_pass *work, span range, void *workspace,
                                                  cell_statistics *partials)
{
    worker w = {.work = work};
    integer failure = 0;

    lay_out(&w, &(arena){workspace, 0});
    bind_fixed_entries(&w);
    if (work->code->use == LANES_EDGES) {
        sum_over_edges(&w, range);
        return 0;
    }
    for (int64_t first = range.begin; first < range.end && !failure; first += STRIP) {
        const span cells = between(first, least(first + STRIP, range.end));

        if (work->pass->kind == PASS_STATISTICS)
            gather_strip(&w, cells, partials);
        else if (work->code->use == LANES_CELLS)
            failure = run_strip(&w, cells);
        else
            sum_strip_of_pairs(&w, cells);
    }
    return failure;
}

const cell_engine KERNEL(cell_engine) = {workspace_bytes, run};
