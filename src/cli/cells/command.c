/* stria cells: steps a grid or a network. */
#include "cli/cells/simulation.h"
#include "cli/picture/figure.h"
#include "cli/progress.h"

#include <stdlib.h>

static const char *find_fault(const stepper_words *given)
{
    if (!given->to == !given->steps)
        return "give the end of the run as either --to T or --steps COUNT";
    if (!given->step && !given->load)
        return "--step is missing: coupled cells take a fixed step";
    if (given->from && given->load)
        return "--from does not go with --load: a saved state has its own time";
    if (given->new_weights && !(given->load && given->weights))
        return "--new-weights needs --load and --weights";
    if (!given->trajectory != !given->every)
        return "--trajectory FILE and --every K need each other";
    if (given->save_every && !given->save)
        return "--save-every needs --save FILE.npz";
    if (!given->plot && (given->show || given->slice || given->places))
        return "--show, --slice and --places need --plot FILE.png";
    return NULL;
}

static stria_status check_flags(run *self)
{
    const stepper_words *given = &self->given.stepper;
    const char *fault = find_fault(given);

    if (fault)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "%s", fault);

    stria_status status = check_stepper_outputs(self);
    if (status == STRIA_OK && given->plot)
        status = check_figure(self, given->plot);
    if (status == STRIA_OK && given->save)
        status = check_not_an_input(self, given->save);
    if (status == STRIA_OK && given->save)
        status = stria_check_save_cells(self->context, given->save);
    return status;
}

static stria_status save(const simulation *s)
{
    run *self = s->run;

    hold_stop(true);

    const stria_status status = stria_save_cells(self->context, s->stepper, s->words->save);
    hold_stop(false);
    if (status == STRIA_OK)
        (void)snprintf(self->interruption, sizeof self->interruption,
                       "the state at t = %.10g is in %s, from which --load goes on", s->report.time,
                       s->words->save);
    return status;
}

/* A run that fails at once, as from a NaN in --set, has nothing better than an older state. */
static stria_status save_at_end(simulation *s, stria_status outcome)
{
    const char *path = s->words->save;

    if (path && outcome == STRIA_UNFINISHED && s->report.steps == 0 && names_regular_file(path)) {
        note(s->run, "%s is left as it was, since no step was taken", path);
        path = NULL;
    }

    const stria_status status = path ? save(s) : STRIA_OK;
    s->saved = status == STRIA_OK ? path : NULL;
    json_string(&s->run->fields, "saved", s->saved);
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
    *all = last;
}

/* Steps to the end, in legs between the saves of --save-every. */
static stria_status step(simulation *s, recorder *r)
{
    const int64_t leg = s->words->save_every ? s->words->save_every : INT64_MAX;
    const double total = (double)(s->last_step - s->first_step) + (s->last_step == s->first_step);

    for (int64_t at = s->first_step;;) {
        const int64_t ahead = leg - at % leg;
        const int64_t next = ahead < s->last_step - at ? at + ahead : s->last_step;
        stria_cells_report report = {.size = sizeof report};

        set_progress_span("stepping", (double)(at - s->first_step) / total,
                          (double)(next - at) / total);

        stria_status status =
            stria_cells_advance(s->stepper, next == s->last_step ? s->to : time_at(s, next),
                                s->words->trajectory ? &r->output : NULL, &report);
        add_report(&s->report, report);
        if (status != STRIA_OK || next == s->last_step)
            return status;
        at = next;
        set_overall_progress("stepping", (double)(at - s->first_step) / total);
        status = save(s);
        if (status != STRIA_OK)
            return status;
    }
}

static stria_status write_results(const simulation *s, recorder *r)
{
    const char *output = s->run->given.output;
    stria_status status = s->words->plot ? write_field_plot(s) : STRIA_OK;

    if (status == STRIA_OK && output)
        status = write_final_states(s);
    if (status == STRIA_OK && s->words->trajectory)
        status = commit_trajectory(s->run, &r->file);
    if (status == STRIA_OK)
        json_string(&s->run->fields, "output", output);
    return status;
}

/* The last good state is kept whatever ended the steps, and their message is kept for the end. */
static stria_status simulate(simulation *s, recorder *r)
{
    run *self = s->run;
    stria_status outcome = step(s, r);
    char message[1024];

    if (!has_results(outcome) && outcome != STRIA_CANCELLED)
        return outcome;
    outcome = r->file.status == STRIA_OK ? outcome : trajectory_status(self, &r->file);
    (void)snprintf(message, sizeof message, "%s", stria_message(self->context));
    set_overall_progress(NULL, 0);
    self->report.device = s->report.device;
    add_simulation_fields(s, r);
    if (s->report.fallback[0])
        note(self, "%s", s->report.fallback);

    stria_status status = save_at_end(s, outcome);
    if (status == STRIA_OK && has_results(outcome))
        status = write_results(s, r);
    if (status == STRIA_OK && has_results(outcome) && !self->given.json && !self->given.quiet)
        status = print_simulation(s);
    return status == STRIA_OK ? stria_fail(self->context, outcome, "%s", message) : status;
}

static stria_status perform(run *self)
{
    simulation s = {.run = self, .words = &self->given.stepper};
    recorder r = {0};
    stria_status status = check_flags(self);

    if (status == STRIA_OK)
        status = prepare_stepper(&s);
    if (status == STRIA_OK && s.words->plot)
        status = check_field_plot(&s);
    if (status == STRIA_OK && self->given.output)
        status = plan_final_states(&s);
    if (status == STRIA_OK && s.words->trajectory)
        status = open_recorder(&s, &r);
    if (status == STRIA_OK)
        status = simulate(&s, &r);
    close_trajectory(&r.file);
    stria_cells_destroy(s.stepper);
    stria_model_destroy(s.model);
    free(s.kept.indices);
    return status;
}

const command cells_command = {
    .name = "cells",
    .usage = "MODEL --to T",
    .summary = "step coupled cells: a grid, a network or all pairs",
    .details =
        "--step and --cells are needed too, unless a saved state or a file gives them.\n"
        "-o writes the final states: the cells along the grid's axes, and then the states.\n"
        "VALUES is a number, or one for each cell: a file of the grid's shape, a list 1,2,5\n"
        "or a range FROM:TO:COUNT.\n"
        "Methods: euler, heun and rk4 are explicit; imex1 and imex2 (the default) take local\n"
        "terms implicitly, and adi1 and adi2 diffusion too; verlet is symplectic. With noise\n"
        "the default is imex1, and a model with next() follows its own rules.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_CELLS | FLAGS_MEMORY | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .perform = perform,
};
