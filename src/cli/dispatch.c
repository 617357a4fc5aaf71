/* Finds the subcommand, and runs it. */
#include "cli/paths.h"
#include "cli/plot/figure.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <string.h>

static const char status_help[] =
    "Exit status: 0 good; 1 numerical trouble; 2 bad usage or input; 3 out of memory,\n"
    "disk or device.\n";

static const subcommand *find_command(const executable *p, const char *name)
{
    for (size_t i = 0; name && p->commands[i]; i++)
        if (strcmp(name, p->commands[i]->name) == 0)
            return p->commands[i];
    return NULL;
}

static void print_help(FILE *to, const executable *p, const subcommand *chosen)
{
    if (chosen) {
        (void)fprintf(to, "usage: %s %s %s [OPTION...]\n       %s\n\n%s\noptions:\n", p->name,
                      chosen->name, chosen->usage, chosen->summary, chosen->details);
        print_flags(to, chosen->flag_groups | FLAGS_COMMON);
    } else {
        (void)fprintf(to, "usage: %s COMMAND FILE... [OPTION...]\n\n", p->name);
        for (size_t i = 0; p->commands[i]; i++)
            (void)fprintf(to, "  %-8s%-14s%s\n", p->commands[i]->name, p->commands[i]->usage,
                          p->commands[i]->summary);
        (void)fprintf(
            to,
            "\n%s COMMAND --help lists a command's options, such as --json and --device.\n"
            "%s --version prints the version.\n",
            p->name, p->name);
    }
    (void)fprintf(to, "\n%s\n%s", p->files_help, status_help);
}

static void perform(run *self, const executable *p, const subcommand *chosen, char **words)
{
    arguments *given = &self->given;

    if (parse_flags(self->context, words, chosen->flag_groups | FLAGS_COMMON, given) != STRIA_OK)
        bad_usage(self, "%s; see %s %s --help", stria_message(self->context), p->name,
                  chosen->name);
    if (given->operand_count < chosen->least_operands)
        bad_usage(self, "a file is missing; usage: %s %s %s", p->name, chosen->name, chosen->usage);
    if (given->operand_count > chosen->most_operands)
        bad_usage(self, "%s is one file too many; usage: %s %s %s",
                  given->operands[chosen->most_operands], p->name, chosen->name, chosen->usage);
    watch_progress(&given->options, given->quiet);
    require(self, stria_set_options(self->context, &given->options));
    self->summary = given->json || given->quiet ? NULL : stdout;
    check_outputs(self);
    if (given->dry_run && !given->json) /* the plan is all that it prints */
        self->summary = stdout;
    if (given->stepper.plot)
        check_figure(self);
    chosen->perform(self);
}

/* With --json, standard output is the object's alone. */
static void dispatch(run *self, const executable *p, char **words, const subcommand **chosen)
{
    const arguments *given = &self->given;

    if (!self->context)
        end_run(self, STRIA_OUT_OF_MEMORY);
    if (given->json && !has_json)
        fail_run(self, STRIA_UNSUPPORTED,
                 "--json needs the library Jansson, and this build of Stria has none");
    while (*words && strcmp(*words, "--json") == 0)
        words++;

    const bool is_help = *words && strcmp(*words, "help") == 0;
    const subcommand *named = find_command(p, words[is_help]);
    if (given->help || is_help) {
        print_help(given->json ? stderr : stdout, p, named);
    } else if (given->version) {
        add_text(self->fields, "version", stria_version());
        if (!given->json)
            printf("%s %s\n", p->name, stria_version());
    } else if (named) {
        *chosen = named;
        perform(self, p, named, words);
    } else if (*words) {
        bad_usage(self, "\"%s\" is not a command; see %s --help", *words, p->name);
    } else {
        print_help(stderr, p, NULL);
        bad_usage(self, "no command was given");
    }
}

/* What a run changes must lie outside the frame that calls setjmp(). */
static void try_dispatch(run *self, const executable *p, char **words, const subcommand **chosen)
{
    if (setjmp(self->end) == 0)
        dispatch(self, p, words, chosen);
}

int run_executable(const executable *p, char **words)
{
    run self = {.context = stria_create()};
    const subcommand *chosen = NULL;

    self.given.options.size = sizeof self.given.options;
    self.given.reading.size = sizeof self.given.reading;
    clear_reports(&self);
    find_overriding_flags(words, &self.given);
    begin_json(&self);
    try_dispatch(&self, p, words, &chosen);
    release_all(&self);

    const int exit_status = conclude(&self, chosen);
    stria_destroy(self.context);
    return exit_status;
}
