/* stria cells: steps a grid or a network. */
#include "cli/cells/simulation.h"
#include "cli/progress.h"

static void check_flags(run *self)
{
    const stepper_flags *given = &self->given.stepper;

    if (!given->to == !given->steps)
        bad_usage(self, "give the end of the run as either --to T or --steps COUNT");
    if (given->from && given->load)
        bad_usage(self, "--from does not go with --load: a saved state has its own time");
    if (given->new_weights && !(given->load && given->weights))
        bad_usage(self, "--new-weights needs --load and --weights");
    if (given->times && (given->every || given->steps))
        bad_usage(self, "--times does not go with --every or --steps");
    if (!given->trajectory != !(given->every || given->times))
        bad_usage(self, "--trajectory FILE and either --times or --every K need each other");
    if (given->save_every && !given->save)
        bad_usage(self, "--save-every needs --save FILE.npz");
    if (!given->plot && (given->show || given->slice || given->places))
        bad_usage(self, "--show, --slice and --places need --plot FILE");
    if (given->save)
        require(self, stria_check_save_cells(self->context, given->save));
}

static stria_status save(const simulation *s)
{
    run *self = s->run;

    hold_stop(true);

    const stria_status status = stria_save_cells(self->context, s->stepper, s->flags->save);
    hold_stop(false);
    if (status == STRIA_OK)
        (void)snprintf(self->interruption, sizeof self->interruption,
                       "the state at t = %.10g is in %s, from which --load goes on", s->report.time,
                       s->flags->save);
    return status;
}

/* A run that fails at once, as from a NaN in --set, has nothing better than an older state. */
static void save_at_end(simulation *s)
{
    const char *path = s->flags->save;

    if (path && s->run->status == STRIA_UNFINISHED && s->report.steps == 0 &&
        names_regular_file(path)) {
        note(s->run, "%s is left as it was, since no step was taken", path);
        path = NULL;
    }

    const stria_status status = path ? save(s) : STRIA_OK;
    s->saved = status == STRIA_OK ? path : NULL;
    add_text(s->run->fields, "saved", s->saved);
    require(s->run, status);
}

/* Adds one call's report to those of the calls before it. */
static void add_report(stria_cells_report *all, stria_cells_report last)
{
    const double seconds = all->seconds + last.seconds;

    if (last.steps == 0) {
        last.cells_per_second = all->cells_per_second;
        last.bytes_per_second = all->bytes_per_second;
    } else if (seconds > 0) {
        last.cells_per_second =
            (all->cells_per_second * all->seconds + last.cells_per_second * last.seconds) / seconds;
        last.bytes_per_second =
            (all->bytes_per_second * all->seconds + last.bytes_per_second * last.seconds) / seconds;
    }
    last.seconds = seconds;
    last.steps += all->steps;
    last.rejected += all->rejected;
    *all = last;
}

/* The share of the run that lies before the earlier of a count of its steps and a time. */
static double share_before(const simulation *s, double steps, double time)
{
    if (s->steps < INT64_MAX)
        return fmin(steps / fmax((double)s->steps, 1), 1);
    return time < s->to ? (time - s->from) / (s->to - s->from) : 1;
}

/* Steps up to the next save of --save-every, or the time `to`. A step that is too long stops no run
 * that can go on, and the last leg has the last word on it. */
static stria_status step_leg(simulation *s, recorder *r, double to, bool *is_due)
{
    const int64_t every = s->flags->save_every;
    const int64_t done = s->report.steps;
    const int64_t to_save = every ? every - (s->first_step + done) % every : INT64_MAX;
    const bool ends_first = s->steps < INT64_MAX && s->steps - done <= to_save;
    const int64_t to_end = s->flags->to ? INT64_MAX : s->steps - done;
    const int64_t steps = ends_first ? to_end : to_save;
    const double begun = share_before(s, (double)done, s->report.time);
    stria_cells_report report = {.size = sizeof report};

    set_overall_progress("stepping", begun,
                         share_before(s, (double)done + (double)steps, to) - begun);

    const stria_status status =
        stria_cells_advance_by(s->stepper, steps, to, s->flags->every ? &r->output : NULL, &report);
    add_report(&s->report, report);
    *is_due = !ends_first && report.steps == to_save && report.time < s->to;
    return *is_due && report.outcome == STRIA_OUTCOME_STEP_TOO_LONG ? STRIA_OK : status;
}

/* A failure is returned, so that the last good state can still be saved. */
static stria_status step(simulation *s, recorder *r)
{
    stria_status status = STRIA_OK;

    s->report.time = s->from;
    for (bool goes_on = true; goes_on && status == STRIA_OK;) {
        const bool has_sample = r->taken < s->times.count;
        const double to = has_sample ? s->times.values[r->taken] : s->to;
        bool must_save = false;

        status = step_leg(s, r, to, &must_save);
        if (status == STRIA_OK && has_sample && s->report.time >= to)
            status = record_present(s, r);
        if (status == STRIA_OK && must_save) {
            set_overall_progress("stepping",
                                 share_before(s, (double)s->report.steps, s->report.time), 0);
            status = save(s);
        }
        goes_on = has_sample || must_save;
    }
    return status;
}

static void write_results(const simulation *s, recorder *r)
{
    const char *output = s->run->given.output;

    if (s->flags->plot)
        write_field_plot(s);
    if (output)
        write_final_states(s);
    if (s->flags->trajectory)
        commit_trajectory(s->run, r->file);
    add_text(s->run->fields, "output", output);
    if (s->run->summary) /* which fetches every state */
        say_simulation(s);
}

static void simulate(simulation *s, recorder *r)
{
    run *self = s->run;
    const stria_status outcome = step(s, r);

    if (!has_results(outcome) && outcome != STRIA_CANCELLED && s->report.steps == 0)
        end_run(self, outcome);

    const stria_status recording = r->file ? trajectory_status(self, r->file) : STRIA_OK;
    set_outcome(self, recording == STRIA_OK ? outcome : recording);
    set_overall_progress(NULL, 0, 0);
    self->report.device = s->report.device;
    add_simulation_fields(s, r);
    if (s->report.fallback[0])
        note(self, "%s", s->report.fallback);
    save_at_end(s);
    if (has_results(self->status))
        write_results(s, r);
}

static void perform(run *self)
{
    simulation s = {.run = self, .flags = &self->given.stepper};
    recorder r = {0};

    check_flags(self);
    prepare_stepper(&s);
    if (s.flags->plot)
        check_field_plot(&s);
    if (self->given.output)
        plan_final_states(&s);
    if (s.flags->trajectory)
        open_recorder(&s, &r);
    simulate(&s, &r);
}

const subcommand cells_command = {
    .name = "cells",
    .usage = "MODEL --to T",
    .summary = "step coupled cells: a grid, a network or all pairs",
    .details =
        "--cells is needed too, unless a saved state or a file gives it. Steps are adaptive\n"
        "unless --step is given, which a model with noise or next() needs. A given step that\n"
        "is unstable or leaves no right digit ends in exit status 1.\n"
        "-o writes the final states: the cells along the grid's axes, and then the states.\n"
        "VALUES is a number, or one for each cell: a file of the grid's shape, a list 1,2,5\n"
        "or a range FROM:TO:COUNT.\n"
        "Methods: euler, heun and rk4 are explicit; imex1 and imex2 take local terms\n"
        "implicitly, and adi1 and adi2 diffusion too; verlet is symplectic. The default,\n"
        "imex-adi, is imex2, but adi2 in adaptive steps too long for explicit diffusion.\n"
        "A model with next() follows its own rules.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_CELLS | FLAGS_MEMORY | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .perform = perform,
};
