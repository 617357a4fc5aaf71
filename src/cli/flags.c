#include "cli/flags.h"

#include "cli/command.h"

#include <getopt.h>
#include <string.h>

#define FIELD(name) offsetof(arguments, name)

static const flag flags[] = {
    {"output", "FILE", MATRIX_OUTPUT, FIELD(output), FLAGS_OUTPUT,
     ".npy, .mtx, .csv, .tsv, .txt, .mat, .h5 or .bin"},
    {"output", "FILE", OTHER_OUTPUT, FIELD(output), FLAGS_FACTOR, "where the factors go"},
    {"resume", NULL, SWITCH, FIELD(resume), FLAGS_FACTOR,
     "continue a stopped run from its last finished slab"},
    {"matrix", "A", TEXT, FIELD(matrix), FLAGS_SAVED,
     "with saved factors: refine and check X against A"},
    {"augmented", NULL, SWITCH, FIELD(augmented), FLAGS_SYSTEM, "one file holds [A | B]"},
    {"transpose", NULL, SWITCH, FIELD(transpose), FLAGS_SYSTEM | FLAGS_CLUSTER, "solve A^T X = B"},
    {"rank-tolerance", "R", TEXT, FIELD(rank_tolerance), FLAGS_LSTSQ,
     "singular values below R times the largest count as zero"},
    {"method", "auto|qr", CHOICE, FIELD(lstsq_method), FLAGS_LSTSQ,
     "auto tries a faster method first, and checks it"},
    {"to", "T", TEXT, FIELD(stepper.to), FLAGS_STEPPERS, "the end time"},
    {"steps", "COUNT", COUNT, FIELD(stepper.steps), FLAGS_CELLS,
     "how many steps to take, instead of --to"},
    {"from", "T", TEXT, FIELD(stepper.from), FLAGS_STEPPERS, "the start time; 0 by default"},
    {"set", "NAME=NUMBERS", TEXTS, FIELD(stepper.set), FLAGS_ODE,
     "a parameter or initial state: one value, or one a system"},
    {"sweep", "NAME=NUMBERS", TEXTS, FIELD(stepper.sweep), FLAGS_ODE,
     "the same, in every combination with the others"},
    {"table", "NAME=FILE", TEXTS, FIELD(stepper.table), FLAGS_ODE,
     "a table's knots: a column of arguments, and one of values"},
    {"keep", "NAME,...", TEXT, FIELD(stepper.keep), FLAGS_ODE,
     "states and named expressions to write; by default all states"},
    {"rtol", "[STATE=]R", TEXTS, FIELD(stepper.rtol), FLAGS_ODE,
     "relative tolerance; 1e-6 by default"},
    {"atol", "[STATE=]A", TEXTS, FIELD(stepper.atol), FLAGS_ODE,
     "absolute tolerance; 1e-10, or less for small states"},
    {"method", "NAME", TEXT, FIELD(stepper.method), FLAGS_STEPPERS, "one of the methods above"},
    {"step", "H", TEXT, FIELD(stepper.step), FLAGS_STEPPERS,
     "a fixed step, such as 0.01 or 1/1024"},
    {"max-step", "H", TEXT, FIELD(stepper.max_step), FLAGS_ODE, "the longest adaptive step"},
    {"max-steps", "COUNT", COUNT, FIELD(stepper.max_steps), FLAGS_ODE,
     "most tries for a system; 100000 if adaptive"},
    {"single", NULL, SWITCH, FIELD(stepper.single), FLAGS_ODE,
     "work in float; tolerances are then 1e-4 and 1e-7"},
    {"trajectory", "FILE", MATRIX_OUTPUT, FIELD(stepper.trajectory), FLAGS_ODE,
     "write samples: the time, then the states"},
    {"times", "NUMBERS", TEXT, FIELD(stepper.times), FLAGS_ODE, "sample at these times"},
    {"every", "K", COUNT, FIELD(stepper.every), FLAGS_ODE,
     "or at the start and after every K steps"},
    {"outcomes", "FILE", MATRIX_OUTPUT, FIELD(stepper.outcomes), FLAGS_ODE,
     "each system's outcome, time, counters and parameters"},
    {"plot", "FILE", OTHER_OUTPUT, FIELD(stepper.plot), FLAGS_ODE,
     "draw the states against time, as .png or .svg"},
    {"show", "NAME,...", TEXT, FIELD(stepper.show), FLAGS_ODE,
     "the states and named expressions to draw"},
    {"log-time", NULL, SWITCH, FIELD(stepper.log_time), FLAGS_ODE, "a logarithmic time axis"},
    {"log-states", NULL, SWITCH, FIELD(stepper.log_states), FLAGS_ODE,
     "a logarithmic axis for the states"},
    {"cells", "N[xM[xL]]", LENGTHS, FIELD(stepper.cells), FLAGS_CELLS,
     "the nodes, or the cells along each axis"},
    {"set", "NAME=VALUES", TEXTS, FIELD(stepper.set), FLAGS_CELLS, "a parameter or initial state"},
    {"weights", "FILE", TEXT, FIELD(stepper.weights), FLAGS_CELLS,
     "a matrix whose entry (i, j) leads from node j to node i"},
    {"seed", "NUMBER", TEXT, FIELD(stepper.seed), FLAGS_CELLS,
     "of the noise and of random(); 0 by default"},
    {"single", NULL, SWITCH, FIELD(stepper.single), FLAGS_CELLS, "work in float"},
    {"rtol", "R", TEXT, FIELD(stepper.cells_rtol), FLAGS_CELLS,
     "relative tolerance; 1e-6, or 1e-4 in float"},
    {"atol", "A", TEXT, FIELD(stepper.cells_atol), FLAGS_CELLS,
     "absolute tolerance; 1e-10, or 1e-7 in float"},
    {"unchecked", NULL, SWITCH, FIELD(stepper.unchecked), FLAGS_CELLS,
     "do not watch the error of a given step"},
    {"trajectory", "FILE", MATRIX_OUTPUT, FIELD(stepper.trajectory), FLAGS_CELLS,
     "write snapshots: for each cell the time, then the states"},
    {"times", "NUMBERS", TEXT, FIELD(stepper.times), FLAGS_CELLS,
     "at these times, if the steps are adaptive"},
    {"every", "K", COUNT, FIELD(stepper.every), FLAGS_CELLS,
     "or at the start and after every K steps"},
    {"keep", "STATE,...", TEXT, FIELD(stepper.keep), FLAGS_CELLS,
     "the states for -o and --trajectory; all by default"},
    {"save", "FILE.npz", OTHER_OUTPUT, FIELD(stepper.save), FLAGS_CELLS,
     "save the state at the end, on a failure and on Ctrl-C"},
    {"save-every", "K", COUNT, FIELD(stepper.save_every), FLAGS_CELLS, "and after every K steps"},
    {"load", "FILE.npz", TEXT, FIELD(stepper.load), FLAGS_CELLS,
     "go on from a saved state, with its options"},
    {"new-weights", NULL, SWITCH, FIELD(stepper.new_weights), FLAGS_CELLS,
     "and with other --weights than it had"},
    {"plot", "FILE", OTHER_OUTPUT, FIELD(stepper.plot), FLAGS_CELLS,
     "draw the final states, as .png or .svg"},
    {"show", "STATE,...", TEXT, FIELD(stepper.show), FLAGS_CELLS,
     "the states to draw; the first by default"},
    {"slice", "AXIS=AT", TEXT, FIELD(stepper.slice), FLAGS_CELLS,
     "the plane to draw of three axes, such as z=0.5"},
    {"places", "X,Y", TEXT, FIELD(stepper.places), FLAGS_CELLS,
     "the states or parameters that place a network's nodes"},
    {"device", "auto|cpu|gpu", CHOICE, FIELD(options.device), FLAGS_SOLVER | FLAGS_STEPPERS,
     "auto takes the GPU for large systems"},
    {"device", "auto|cpu", CHOICE, FIELD(options.device), FLAGS_CLUSTER,
     "ScaLAPACK runs on CPUs only"},
    {"precision", "auto|full|mixed", CHOICE, FIELD(options.precision), FLAGS_SQUARE,
     "mixed factors in single precision and refines"},
    {"products", "auto|native|int8", CHOICE, FIELD(options.products), FLAGS_SOLVER,
     "how a GPU multiplies large matrices"},
    {"structure", "auto|general|definite|upper|lower", CHOICE, FIELD(options.structure),
     FLAGS_SQUARE | FLAGS_CLUSTER, "the last three read one triangle; definite the lower"},
    {"pivoting", "partial|none", CHOICE, FIELD(options.pivoting), FLAGS_SQUARE,
     "none suits diagonally dominant matrices"},
    {"skip-condition", NULL, INT_SWITCH, FIELD(options.skip_condition),
     FLAGS_SQUARE | FLAGS_CLUSTER, "skip the condition estimate and the error bound"},
    {"stripe-width", "COLUMNS", COUNT, FIELD(options.stripe_width), FLAGS_SOLVER | FLAGS_CLUSTER,
     "columns eliminated per step"},
    {"memory", "SIZE", BYTES, FIELD(options.memory), FLAGS_MEMORY,
     "most host memory to use, such as 256M or 1.5G"},
    {"gpu-memory", "SIZE", BYTES, FIELD(options.gpu_memory), FLAGS_SOLVER | FLAGS_STEPPERS,
     "most GPU memory to use, such as 8G"},
    {"threads", "COUNT", COUNT, FIELD(options.threads), FLAGS_SOLVER | FLAGS_STEPPERS,
     "threads on the CPU; by default, the cores it may use"},
    {"scratch", "DIR", FOLDERS, FIELD(scratch), FLAGS_PLAN,
     "an existing folder for temporary files; up to 16"},
    {"direct-io", NULL, INT_SWITCH, FIELD(options.direct_io), FLAGS_SQUARE,
     "bypass the page cache"},
    {"dry-run", NULL, SWITCH, FIELD(dry_run), FLAGS_PLAN,
     "only tell the plan, and the memory and disk it needs"},
    {"decimal", "auto|point|comma", CHOICE, FIELD(reading.decimal), FLAGS_INPUT | FLAGS_ODE,
     "the decimal mark of delimited text"},
    {"thousands", "auto|none|comma|point|space", CHOICE, FIELD(reading.thousands),
     FLAGS_INPUT | FLAGS_ODE, "its thousands separator"},
    {"header", "auto|yes|no", CHOICE, FIELD(reading.header), FLAGS_INPUT | FLAGS_ODE,
     "whether its first row of numbers is a header"},
    {"labels", "auto|yes|no", CHOICE, FIELD(reading.labels), FLAGS_INPUT | FLAGS_ODE,
     "whether its first column of numbers is labels"},
    {"shape", "ROWSxCOLS", SHAPE, FIELD(reading), FLAGS_INPUT, "the shape of raw binary"},
    {"type", "TYPE", TEXT, FIELD(reading.raw_type), FLAGS_INPUT,
     "its type: double (default), float, complex-double, ..."},
    {"order", "row|column", ORDER, FIELD(reading.raw_order), FLAGS_INPUT,
     "its order: row for C, column for Fortran"},
    {"json", NULL, SWITCH, FIELD(json), FLAGS_COMMON, "print the outcome as one JSON object"},
    {"quiet", NULL, SWITCH, FIELD(quiet), FLAGS_COMMON, "no summary, notes or progress bar"},
    {"help", NULL, SWITCH, FIELD(help), FLAGS_COMMON, "show this text"},
};

/* These have their first letter as a short form too. */
static bool has_short_form(const flag *f)
{
    return !strcmp(f->name, "output") || !strcmp(f->name, "quiet") || !strcmp(f->name, "help");
}

/* getopt_long() gives these for an operand, and for flags[0] and those after it. */
enum { OPERAND = 1, FIRST_FLAG = 256 };

/* Of two flags with one name, getopt_long() takes the first, so those in `groups` lead. */
static void list_options(unsigned groups, struct option *next)
{
    for (int is_foreign = 0; is_foreign < 2; is_foreign++)
        for (const flag *f = flags; f < flags + COUNT_OF(flags); f++)
            if (((f->group & groups) == 0) == is_foreign)
                *next++ = (struct option){f->name, f->value ? required_argument : optional_argument,
                                          NULL, FIRST_FLAG + (int)(f - flags)};
}

/* An abbreviation is no flag, since a new flag could change its meaning. */
static const flag *find_flag(const struct option *options, int code, const char *word)
{
    for (; options->name; options++) {
        const flag *f = &flags[options->val - FIRST_FLAG];

        if (code == options->val ? strcspn(word + 2, "=") == strlen(f->name)
                                 : code == f->name[0] && has_short_form(f))
            return f;
    }
    return NULL;
}

void find_overriding_flags(char **words, arguments *given)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        given->json |= strcmp(*words, "--json") == 0;
        given->help |= strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0;
        given->version |= strcmp(*words, "--version") == 0;
    }
}

static void add_operand(arguments *given, const char *word)
{
    if (given->operand_count <= MOST_OPERANDS)
        given->operands[given->operand_count++] = word;
}

static bool is_output(const flag *f)
{
    return f->kind == MATRIX_OUTPUT || f->kind == OTHER_OUTPUT;
}

static void list_outputs(unsigned groups, arguments *given)
{
    for (const flag *f = flags; f < flags + COUNT_OF(flags); f++) {
        const char *const *path = (const void *)((const char *)given + f->offset);

        if (is_output(f) && f->group & groups && *path)
            given->outputs[given->output_count++] =
                (output_path){f->name, *path, f->kind == MATRIX_OUTPUT};
    }
}

/* `word` is the flag as it was typed, and `value` is NULL if it has none. */
static stria_status take_flag(stria_context *context, const flag *f, const char *word,
                              const char *value, arguments *given)
{
    if (value == word + 2 && *value == '=') /* -o=FILE */
        value++;
    if (f->value && (!value || (strncmp(value, "--", 2) == 0 && !strchr(word, '='))))
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s needs a value: %s", word, f->value);
    if (!f->value && value)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "--%s takes no value", f->name);
    if (given->value_count == MOST_VALUES)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "there are over %d options", MOST_VALUES);
    if (value && !is_output(f))
        given->values[given->value_count++] = value;
    if (!set_flag(f, value, (char *)given + f->offset))
        return stria_fail(context, STRIA_BAD_ARGUMENT, "--%s cannot be \"%s\": it takes %s (%s)",
                          f->name, value, f->value, f->help);
    return STRIA_OK;
}

stria_status parse_flags(stria_context *context, char **words, unsigned groups, arguments *given)
{
    struct option options[COUNT_OF(flags) + 1] = {0};
    int count = 0;

    while (words[count])
        count++;
    list_options(groups, options);
    for (optind = 1; optind < count;) {
        const char *word = words[optind];

        if (strncmp(word, "-:", 2) == 0) { /* a variable of standard input */
            add_operand(given, words[optind++]);
            continue;
        }

        const int code = getopt_long(count, words, "-:o:qh::", options, NULL);
        const flag *f = find_flag(options, code == ':' ? optopt : code, word);
        if (code == -1)
            break;
        if (code == OPERAND)
            add_operand(given, word);
        else if (!f || !(f->group & groups))
            return stria_fail(context, STRIA_BAD_ARGUMENT, "%s is not an option%s", word,
                              f ? " of this command" : "");
        else if (take_flag(context, f, word, optarg, given) != STRIA_OK)
            return STRIA_BAD_ARGUMENT;
    }
    while (optind < count)
        add_operand(given, words[optind++]);
    if (given->reading.raw_type && given->reading.raw_axes == 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "--type converts nothing: it describes raw binary input, with --shape");
    list_outputs(groups, given);
    given->options.scratch = given->scratch.count > 0 ? given->scratch.values : NULL;
    return STRIA_OK;
}

void print_flags(FILE *to, unsigned groups)
{
    for (const flag *f = flags; f < flags + COUNT_OF(flags); f++) {
        char usage[64];
        const int used = has_short_form(f) ? snprintf(usage, sizeof usage, "-%c, ", *f->name) : 0;

        (void)snprintf(usage + used, sizeof usage - (size_t)used, "--%s %s", f->name,
                       f->value ? f->value : "");
        if (f->group & groups)
            (void)fprintf(to, "  %-28s %s\n", usage, f->help);
    }
}
