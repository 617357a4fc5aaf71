#include "cli/flags.h"

#include "cli/command.h"
#include "cli/flag_values.h"

#include <string.h>

#define FIELD(name) offsetof(arguments, name)

static const flag flags[] = {
    {"--output", "FILE", set_text, FIELD(output), FLAGS_OUTPUT,
     ".npy, .mtx, .csv, .tsv, .txt, .mat, .h5 or .bin"},
    {"--output", "FILE", set_text, FIELD(output), FLAGS_FACTOR, "where the factors go"},
    {"--resume", NULL, set_switch, FIELD(resume), FLAGS_FACTOR,
     "continue a stopped run from its last finished slab"},
    {"--matrix", "A", set_text, FIELD(matrix), FLAGS_SAVED,
     "with saved factors: refine and check X against A"},
    {"--augmented", NULL, set_switch, FIELD(augmented), FLAGS_SYSTEM, "one file holds [A | B]"},
    {"--transpose", NULL, set_switch, FIELD(transpose), FLAGS_SYSTEM | FLAGS_CLUSTER,
     "solve A^T X = B"},
    {"--to", "T", set_text, FIELD(stepper.to), FLAGS_STEPPERS, "the end time"},
    {"--steps", "COUNT", set_count, FIELD(stepper.steps), FLAGS_CELLS,
     "how many steps to take, instead of --to"},
    {"--from", "T", set_text, FIELD(stepper.from), FLAGS_STEPPERS, "the start time; 0 by default"},
    {"--set", "NAME=NUMBERS", add_text, FIELD(stepper.set), FLAGS_ODE,
     "a parameter or initial state: one value, or one a system"},
    {"--sweep", "NAME=NUMBERS", add_text, FIELD(stepper.sweep), FLAGS_ODE,
     "the same, in every combination with the others"},
    {"--rtol", "[STATE=]R", add_text, FIELD(stepper.rtol), FLAGS_ODE,
     "relative tolerance; 1e-6 by default"},
    {"--atol", "[STATE=]A", add_text, FIELD(stepper.atol), FLAGS_ODE,
     "absolute tolerance; 1e-10 by default"},
    {"--method", "NAME", set_text, FIELD(stepper.method), FLAGS_STEPPERS,
     "one of the methods above"},
    {"--step", "H", set_text, FIELD(stepper.step), FLAGS_STEPPERS,
     "a fixed step, such as 0.01 or 1/1024"},
    {"--max-step", "H", set_text, FIELD(stepper.max_step), FLAGS_ODE, "the longest adaptive step"},
    {"--max-steps", "COUNT", set_count, FIELD(stepper.max_steps), FLAGS_ODE,
     "most tries for a system; 100000 if adaptive"},
    {"--single", NULL, set_switch, FIELD(stepper.single), FLAGS_ODE,
     "work in float; tolerances are then 1e-4 and 1e-7"},
    {"--trajectory", "FILE", set_text, FIELD(stepper.trajectory), FLAGS_ODE,
     "write samples: the time, then the states"},
    {"--times", "NUMBERS", set_text, FIELD(stepper.times), FLAGS_ODE, "sample at these times"},
    {"--every", "K", set_count, FIELD(stepper.every), FLAGS_ODE,
     "or at the start and after every K steps"},
    {"--outcomes", "FILE", set_text, FIELD(stepper.outcomes), FLAGS_ODE,
     "each system's outcome, time, counters and parameters"},
    {"--plot", "FILE.svg", set_text, FIELD(stepper.plot), FLAGS_ODE,
     "draw the states against time"},
    {"--show", "STATE,...", set_text, FIELD(stepper.show), FLAGS_ODE, "the states to draw"},
    {"--log-time", NULL, set_switch, FIELD(stepper.log_time), FLAGS_ODE, "a logarithmic time axis"},
    {"--log-states", NULL, set_switch, FIELD(stepper.log_states), FLAGS_ODE,
     "a logarithmic axis for the states"},
    {"--cells", "N[xM[xL]]", set_lengths, FIELD(stepper.cells), FLAGS_CELLS,
     "the nodes, or the cells along each axis"},
    {"--set", "NAME=VALUES", add_text, FIELD(stepper.set), FLAGS_CELLS,
     "a parameter or initial state"},
    {"--weights", "FILE", set_text, FIELD(stepper.weights), FLAGS_CELLS,
     "a matrix whose entry (i, j) leads from node j to node i"},
    {"--seed", "NUMBER", set_text, FIELD(stepper.seed), FLAGS_CELLS,
     "of the noise and of random(); 0 by default"},
    {"--single", NULL, set_switch, FIELD(stepper.single), FLAGS_CELLS, "work in float"},
    {"--rtol", "R", set_text, FIELD(stepper.newton_rtol), FLAGS_CELLS,
     "Newton's relative tolerance; 1e-6, or 1e-4 in float"},
    {"--atol", "A", set_text, FIELD(stepper.newton_atol), FLAGS_CELLS,
     "its absolute tolerance; 1e-10, or 1e-7 in float"},
    {"--trajectory", "FILE", set_text, FIELD(stepper.trajectory), FLAGS_CELLS,
     "write snapshots: for each cell the time, then the states"},
    {"--every", "K", set_count, FIELD(stepper.every), FLAGS_CELLS,
     "at the start and after every K steps"},
    {"--keep", "STATE,...", set_text, FIELD(stepper.keep), FLAGS_CELLS,
     "the states for -o and --trajectory; all by default"},
    {"--save", "FILE.npz", set_text, FIELD(stepper.save), FLAGS_CELLS,
     "save the state at the end, on a failure and on Ctrl-C"},
    {"--save-every", "K", set_count, FIELD(stepper.save_every), FLAGS_CELLS,
     "and after every K steps"},
    {"--load", "FILE.npz", set_text, FIELD(stepper.load), FLAGS_CELLS,
     "go on from a saved state, with its options"},
    {"--new-weights", NULL, set_switch, FIELD(stepper.new_weights), FLAGS_CELLS,
     "and with other --weights than it had"},
    {"--plot", "FILE.png", set_text, FIELD(stepper.plot), FLAGS_CELLS, "draw the final states"},
    {"--show", "STATE,...", set_text, FIELD(stepper.show), FLAGS_CELLS,
     "the states to draw; the first by default"},
    {"--slice", "AXIS=AT", set_text, FIELD(stepper.slice), FLAGS_CELLS,
     "the plane to draw of three axes, such as z=0.5"},
    {"--places", "X,Y", set_text, FIELD(stepper.places), FLAGS_CELLS,
     "the states or parameters that place a network's nodes"},
    {"--device", "auto|cpu|gpu", set_choice, FIELD(options.device), FLAGS_SOLVER | FLAGS_STEPPERS,
     "auto takes the GPU for large systems"},
    {"--device", "auto|cpu", set_choice, FIELD(options.device), FLAGS_CLUSTER,
     "ScaLAPACK runs on CPUs only"},
    {"--precision", "auto|full|mixed", set_choice, FIELD(options.precision), FLAGS_SOLVER,
     "mixed factors in single precision and refines"},
    {"--pivoting", "partial|none", set_choice, FIELD(options.pivoting), FLAGS_SOLVER,
     "none suits diagonally dominant matrices"},
    {"--skip-condition", NULL, set_int_switch, FIELD(options.skip_condition),
     FLAGS_SOLVER | FLAGS_CLUSTER, "skip the condition estimate and the error bound"},
    {"--stripe-width", "COLUMNS", set_count, FIELD(options.stripe_width),
     FLAGS_SOLVER | FLAGS_CLUSTER, "columns eliminated per step"},
    {"--memory", "SIZE", set_size, FIELD(options.memory), FLAGS_MEMORY,
     "most host memory to use, such as 256M or 1.5G"},
    {"--gpu-memory", "SIZE", set_size, FIELD(options.gpu_memory), FLAGS_SOLVER | FLAGS_STEPPERS,
     "most GPU memory to use, such as 8G"},
    {"--scratch", "DIR", add_folder, FIELD(scratch), FLAGS_PLAN,
     "an existing folder for temporary files; up to 16"},
    {"--direct-io", NULL, set_int_switch, FIELD(options.direct_io), FLAGS_PLAN,
     "bypass the page cache"},
    {"--dry-run", NULL, set_switch, FIELD(dry_run), FLAGS_PLAN,
     "only tell the plan, and the memory and disk it needs"},
    {"--decimal", "auto|point|comma", set_choice, FIELD(reading.decimal), FLAGS_INPUT | FLAGS_ODE,
     "the decimal mark of delimited text"},
    {"--shape", "ROWSxCOLS", set_shape, FIELD(reading), FLAGS_INPUT, "the shape of raw binary"},
    {"--type", "TYPE", set_text, FIELD(reading.raw_type), FLAGS_INPUT,
     "its type: double (default), float, complex-double, ..."},
    {"--order", "row|column", set_order, FIELD(reading.raw_order), FLAGS_INPUT,
     "its order: row for C, column for Fortran"},
    {"--json", NULL, set_switch, FIELD(json), FLAGS_COMMON, "print the outcome as one JSON object"},
    {"--quiet", NULL, set_switch, FIELD(quiet), FLAGS_COMMON, "no summary, notes or progress bar"},
    {"--help", NULL, set_switch, FIELD(help), FLAGS_COMMON, "show this text"},
};

static const char *const short_forms[][2] = {
    {"-o", "--output"}, {"-q", "--quiet"}, {"-h", "--help"}};

/* Sets `attached` to the value in --name=value or -ovalue, or to NULL. Of two flags with one name,
 * it finds the one in `groups`. */
static const flag *find_flag(const char *word, unsigned groups, const char **attached)
{
    const flag *found = NULL;
    size_t length = strcspn(word, "=");

    *attached = word[length] ? word + length + 1 : NULL;
    for (size_t i = 0; i < COUNT_OF(short_forms); i++) {
        if (word[1] == short_forms[i][0][1]) {
            *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
            word = short_forms[i][1];
            length = strlen(word);
        }
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (strlen(flags[i].name) == length && strncmp(word, flags[i].name, length) == 0 &&
            (!found || flags[i].group & groups))
            found = &flags[i];
    return found;
}

void find_overriding_flags(char **words, arguments *given)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        given->json |= strcmp(*words, "--json") == 0;
        given->help |= strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0;
        given->version |= strcmp(*words, "--version") == 0;
    }
}

/* Moves `*words` to the flag's value, if that is a word of its own. */
static stria_status take_flag(stria_context *context, char ***words, unsigned groups,
                              arguments *given)
{
    const char *word = **words;
    const char *value = NULL;
    const flag *found = find_flag(word, groups, &value);

    if (!found || !(found->group & groups))
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s is not an option%s", word,
                          found ? " of this command" : "");
    if (found->value && !value) {
        value = *++*words;
        if (!value || strncmp(value, "--", 2) == 0)
            return stria_fail(context, STRIA_BAD_ARGUMENT, "%s needs a value: %s", word,
                              found->value);
    }
    if (found->set(found, value, (char *)given + found->offset))
        return STRIA_OK;
    if (!found->value)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s takes no value", found->name);
    return stria_fail(context, STRIA_BAD_ARGUMENT, "%s cannot be \"%s\": it takes %s (%s)",
                      found->name, value, found->value, found->help);
}

stria_status parse_flags(stria_context *context, char **words, unsigned groups, arguments *given)
{
    bool takes_flags = true;

    for (; *words; words++) {
        const char *word = *words;
        const bool is_flag = takes_flags && word[0] == '-' && word[1] && word[1] != ':';

        if (is_flag && strcmp(word, "--") == 0)
            takes_flags = false;
        else if (is_flag && take_flag(context, &words, groups, given) != STRIA_OK)
            return STRIA_BAD_ARGUMENT;
        else if (!is_flag && given->operand_count <= MOST_OPERANDS)
            given->operands[given->operand_count++] = word;
    }
    if (given->reading.raw_type && given->reading.raw_axes == 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "--type converts nothing: it describes raw binary input, with --shape");
    given->options.scratch = given->scratch[0] ? given->scratch : NULL;
    return STRIA_OK;
}

void print_flags(FILE *to, unsigned groups)
{
    for (const flag *each = flags; each < flags + COUNT_OF(flags); each++) {
        const char *letter = "";
        char usage[64];

        for (size_t i = 0; i < COUNT_OF(short_forms); i++)
            if (strcmp(each->name, short_forms[i][1]) == 0)
                letter = short_forms[i][0];
        (void)snprintf(usage, sizeof usage, "%s%s%s %s", letter, *letter ? ", " : "", each->name,
                       each->value ? each->value : "");
        if (each->group & groups)
            (void)fprintf(to, "  %-29s%s\n", usage, each->help);
    }
}
