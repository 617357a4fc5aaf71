/* The stria command: finds the subcommand, and runs it. */
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <string.h>

static const command *const commands[] = {
    &solve_command, &factor_command,  &inverse_command,
    &ode_command,   &convert_command, &info_command,
    NULL,
};

static const char files_help[] =
    "Stria reads Matrix Market, .npy, .npz, MATLAB, HDF5, delimited text and raw binary.\n"
    "FILE:NAME picks a variable, and - is standard input or output.\n"
    "\n"
    "Exit status: 0 good; 1 numerical trouble; 2 bad usage or input; 3 out of memory,\n"
    "disk or device.\n";

static const command *find_command(const char *name)
{
    for (size_t i = 0; name && commands[i]; i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

static void print_help(FILE *to, const command *chosen)
{
    if (chosen) {
        (void)fprintf(to, "usage: stria %s %s [OPTION...]\n       %s\n\n%s\noptions:\n",
                      chosen->name, chosen->usage, chosen->summary, chosen->details);
        print_flags(to, chosen->flag_groups | FLAGS_COMMON);
    } else {
        (void)fputs("usage: stria COMMAND FILE... [OPTION...]\n\n", to);
        for (size_t i = 0; commands[i]; i++)
            (void)fprintf(to, "  %-8s%-14s%s\n", commands[i]->name, commands[i]->usage,
                          commands[i]->summary);
        (void)fputs(
            "\nstria COMMAND --help lists a command's options, such as --json and --device.\n"
            "stria --version prints the version.\n",
            to);
    }
    (void)fprintf(to, "\n%s", files_help);
}

static stria_status check_operand_count(run *self, const command *chosen)
{
    const arguments *given = &self->given;

    if (given->operand_count < chosen->least_operands)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "a file is missing; usage: stria %s %s", chosen->name, chosen->usage);
    if (given->operand_count > chosen->most_operands)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "%s is one file too many; usage: stria %s %s",
                          given->operands[chosen->most_operands], chosen->name, chosen->usage);
    return STRIA_OK;
}

static stria_status perform(run *self, const command *chosen, char **words)
{
    arguments *given = &self->given;

    if (parse_flags(self->context, words, chosen->flag_groups | FLAGS_COMMON, given) != STRIA_OK)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "%s; see stria %s --help",
                          stria_message(self->context), chosen->name);
    watch_progress(&given->options, given->quiet);

    stria_status status = check_operand_count(self, chosen);
    if (status == STRIA_OK)
        status = stria_set_options(self->context, &given->options);
    return status == STRIA_OK ? chosen->perform(self) : status;
}

/* With --json, standard output is the object's alone. */
static stria_status dispatch(run *self, char **words, const command **chosen)
{
    const arguments *given = &self->given;

    while (*words && strcmp(*words, "--json") == 0)
        words++;

    const bool is_help = *words && strcmp(*words, "help") == 0;
    const command *named = find_command(words[is_help]);
    if (given->help || is_help) {
        print_help(given->json ? stderr : stdout, named);
        return STRIA_OK;
    }
    if (given->version) {
        json_string(&self->fields, "version", stria_version());
        if (!given->json)
            printf("stria %s\n", stria_version());
        return STRIA_OK;
    }
    *chosen = named;
    if (named)
        return perform(self, named, words + 1);
    if (*words)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "\"%s\" is not a command; see stria --help", *words);
    print_help(stderr, NULL);
    return stria_fail(self->context, STRIA_BAD_ARGUMENT, "no command was given");
}

int main(int count, char **words)
{
    run self = {.context = stria_create(), .report = empty_report()};
    const command *chosen = NULL;

    words += count > 0;
    self.given.options.size = sizeof self.given.options;
    self.given.reading.size = sizeof self.given.reading;
    find_overriding_flags(words, &self.given);

    const stria_status status =
        self.context ? dispatch(&self, words, &chosen) : STRIA_OUT_OF_MEMORY;
    const int exit_status = conclude(&self, chosen, status);
    stria_destroy(self.context);
    return exit_status;
}
