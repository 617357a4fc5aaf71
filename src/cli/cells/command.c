/* stria cells: steps a grid or a network. */
#include "cli/cells/simulation.h"
#include "cli/progress.h"

#include <stdlib.h>

static const char *find_fault(const stepper_flags *given)
{
    if (!given->to == !given->steps)
        return "give the end of the run as either --to T or --steps COUNT";
    if (given->from && given->load)
        return "--from does not go with --load: a saved state has its own time";
    if (given->new_weights && !(given->load && given->weights))
        return "--new-weights needs --load and --weights";
    if (given->times && (given->every || given->steps))
        return "--times does not go with --every or --steps";
    if (!given->trajectory != !(given->every || given->times))
        return "--trajectory FILE and either --times or --every K need each other";
    if (given->save_every && !given->save)
        return "--save-every needs --save FILE.npz";
    if (!given->plot && (given->show || given->slice || given->places))
        return "--show, --slice and --places need --plot FILE";
    return NULL;
}

static stria_status check_flags(run *self)
{
    const stepper_flags *given = &self->given.stepper;
    const char *fault = find_fault(given);

    if (fault)
        return bad_usage(self, "%s", fault);
    return given->save ? stria_check_save_cells(self->context, given->save) : STRIA_OK;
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
static stria_status save_at_end(simulation *s, stria_status outcome)
{
    const char *path = s->flags->save;

    if (path && outcome == STRIA_UNFINISHED && s->report.steps == 0 && names_regular_file(path)) {
        note(s->run, "%s is left as it was, since no step was taken", path);
        path = NULL;
    }

    const stria_status status = path ? save(s) : STRIA_OK;
    s->saved = status == STRIA_OK ? path : NULL;
    add_text(s->run->fields, "saved", s->saved);
    return status;
}

/* Adds one call's figures to those of the calls before it. */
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

    set_progress_span("stepping", begun, share_before(s, (double)done + (double)steps, to) - begun);

    const stria_status status =
        stria_cells_advance_by(s->stepper, steps, to, s->flags->every ? &r->output : NULL, &report);
    add_report(&s->report, report);
    *is_due = !ends_first && report.steps == to_save && report.time < s->to;
    return *is_due && report.outcome == STRIA_OUTCOME_STEP_TOO_LONG ? STRIA_OK : status;
}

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
                                 share_before(s, (double)s->report.steps, s->report.time));
            status = save(s);
        }
        goes_on = has_sample || must_save;
    }
    return status;
}

static stria_status write_results(const simulation *s, recorder *r)
{
    const char *output = s->run->given.output;
    stria_status status = s->flags->plot ? write_field_plot(s) : STRIA_OK;

    if (status == STRIA_OK && output)
        status = write_final_states(s);
    if (status == STRIA_OK && s->flags->trajectory)
        status = commit_recorder(s, r);
    if (status == STRIA_OK)
        add_text(s->run->fields, "output", output);
    return status;
}

/* The last good state is kept whatever ended the steps, and their message is kept for the end. */
static stria_status simulate(simulation *s, recorder *r)
{
    run *self = s->run;
    stria_status outcome = step(s, r);
    char message[1024];

    if (!has_results(outcome) && outcome != STRIA_CANCELLED && s->report.steps == 0)
        return outcome;
    outcome = r->file.status == STRIA_OK ? outcome : recorder_status(s, r);
    (void)snprintf(message, sizeof message, "%s", stria_message(self->context));
    set_overall_progress(NULL, 0);
    self->report.device = s->report.device;
    add_simulation_fields(s, r);
    if (s->report.fallback[0])
        note(self, "%s", s->report.fallback);

    stria_status status = save_at_end(s, outcome);
    if (status == STRIA_OK && has_results(outcome))
        status = write_results(s, r);
    if (status == STRIA_OK && has_results(outcome) && wants_summary(self))
        status = print_simulation(s);
    return status == STRIA_OK ? stria_fail(self->context, outcome, "%s", message) : status;
}

static stria_status perform(run *self)
{
    simulation s = {.run = self, .flags = &self->given.stepper};
    recorder r = {0};
    stria_status status = check_flags(self);

    if (status == STRIA_OK)
        status = prepare_stepper(&s);
    if (status == STRIA_OK && s.flags->plot)
        status = check_field_plot(&s);
    if (status == STRIA_OK && self->given.output)
        status = plan_final_states(&s);
    if (status == STRIA_OK && s.flags->trajectory)
        status = open_recorder(&s, &r);
    if (status == STRIA_OK)
        status = simulate(&s, &r);
    close_recorder(&r);
    stria_cells_destroy(s.stepper);
    stria_model_destroy(s.model);
    free(s.kept.indices);
    free(s.times.values);
    return status;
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
