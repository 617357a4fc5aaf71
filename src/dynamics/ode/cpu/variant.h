/* Defines the cpu_engine that ENGINE names, for LANES lanes. */
#include "backend/cpu/scalar.h"
#include "dynamics/common/cpu/arena.h"
#include "dynamics/ode/cpu/engine.h"
#include "dynamics/ode/cpu/euler_steps.h"
#include "dynamics/ode/cpu/matrix.h"

/* The Jacobian has by far the most registers, and an explicit method never runs it. */
static void lay_out_registers(stepper *w, arena *from)
{
    const host_code *code = code_of(w);
    int64_t own = code->map.matrix;
    int64_t wide = code->map.matrix;

    for (int id = 0; id < PROGRAM_COUNT; id++) {
        if (id == PROGRAM_JACOBIAN && w->own.run->method->family == FAMILY_EXPLICIT)
            continue;
        if (id < SPLIT_PROGRAMS)
            own = greatest(own, code->programs[id].registers);
        wide =
            greatest(wide, (id < SPLIT_PROGRAMS ? code->wide_parts : code->programs)[id].registers);
    }
    w->own.file = (register_file){.registers = carve(from, own, sizeof(lanes)),
                                  .tables = w->own.run->model->tables.data};
    w->own.wide = carve(from, wide, sizeof(wide_lanes));
}

static void lay_out_euler_steps(stepper *w, arena *from)
{
    const int entries = ONLY_EULER ? w->own.run->euler_step->entry_count : 0;

    w->own.step_sizes = carve(from, 1, sizeof(lanes));
    w->own.tiles = carve(from, entries, sizeof(lanes));
    for (int bank = 0; bank < 2; bank++)
        w->own.tile_tables[bank] = carve(from, entries, sizeof(real *));
}

static void lay_out_matrix(stepper *w, arena *from)
{
    const cpu_launch *run = w->own.run;
    const lu_pattern *pattern = &code_of(w)->pattern;
    const bool is_used = run->method->family != FAMILY_EXPLICIT && !run->blocked;
    const int unknowns = states_of(w) + code_of(w)->hub_count;
    const int64_t order = is_used ? unknowns : 0;

    w->own.sparse = (sparse_lu){.pattern = pattern,
                                .values = carve(from, is_used ? pattern->count : 0, sizeof(lanes)),
                                .row = carve(from, order, sizeof(lanes))};
    w->own.pivoted_solution = carve(from, order, sizeof(lanes));
    w->own.lu = (lanes_lu){.n = unknowns,
                           .a = carve(from, order * order, sizeof(lanes)),
                           .pivots = carve(from, order, sizeof(lanes)),
                           .steps = carve(from, order, sizeof(elimination)),
                           .indices = carve(from, order * order, sizeof(int))};
    if (run->blocked)
        w->own.lu.a = run->blocked->host.data;
}

static void lay_out_krylov_space(stepper *w, arena *from)
{
    const int64_t vectors = computes_growth(w) ? krylov_dimension(states_of(w)) + 1 : 0;

    w->own.krylov = (krylov_space){.units = carve(from, states_of(w), sizeof(lanes)),
                                   .basis = carve(from, vectors * states_of(w), sizeof(lanes)),
                                   .projection.a = carve(from, vectors, sizeof(hessenberg_row))};
}

static void lay_out(stepper *w, arena *from)
{
    lanes **vectors[] = {&w->y,     &w->next, &w->lost,  &w->next_lost, &w->atol,
                         &w->rates, &w->dfdt, &w->point, &w->spare};
    const cpu_launch *run = w->own.run;
    const int64_t n = state_count(run->model);
    const int64_t parameters = parameter_count(run->model);

    w->own.states = (int)n;
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = carve(from, n, sizeof(lanes));
    for (int s = 0; s < MOST_STAGES; s++)
        w->k[s] = carve(from, n, sizeof(lanes));
    lay_out_registers(w, from);
    lay_out_matrix(w, from);
    lay_out_krylov_space(w, from);
    lay_out_euler_steps(w, from);
    if (has_callbacks(run->model))
        w->own.arguments = (callback_arrays){
            .y = carve(from, n, sizeof(double)),
            .p = carve(from, parameters, sizeof(double)),
            .result = carve(from, needs_wide_jacobian(run) ? n * n : n, sizeof(double))};
}

static int64_t workspace_bytes(const cpu_launch *run)
{
    stepper w = {.own.run = run};
    arena measured = {0};

    lay_out(&w, &measured);
    return measured.used;
}

static void advance(const cpu_launch *run, span range, void *workspace, integer *tally)
{
    stepper w = {.launch = run->launch, .settings = run->settings, .own.run = run};

    lay_out(&w, &(arena){workspace, 0});
    w.modes = wide_input(&w, INPUT_MODE);
    w.results = w.own.wide + code_of(&w)->map.vector;
    memset(w.modes, 0, (size_t)modes_of(&w) * sizeof(wide_lanes));
    memset(wide_input(&w, INPUT_CONTROL), 0, CONTROL_COUNT * sizeof(wide_lanes));
    if (ONLY_EULER)
        bind_tiles(&w);
    for (w.first = range.begin; w.first < range.end; w.first += LANES) {
        if (run->blocked && run->launch->systems > 1)
            run->blocked->shift = 0;
        advance_systems(&w, tally);
    }
}

static void run_in_double(const bytecode *code, void *registers, const double *tables,
                          const bool *needed)
{
    run_bytecode(code,
                 &(register_file){.registers = registers, .tables = tables, .needed = needed});
}

const cpu_engine KERNEL(ENGINE) = {LANES, workspace_bytes, advance,
                                   IS_SINGLE ? NULL : run_in_double};
