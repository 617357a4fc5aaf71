#include "cli/paths.h"

#include "base/file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0 || strncmp(path, "-:", 2) == 0 || strcmp(path, "/dev/stdin") == 0;
}

/* What tells one file from another, under any of its names. */
typedef struct file_identity {
    struct stat inode;   /* of the file or, if that does not exist yet, of its folder */
    char name[PATH_MAX]; /* in that folder, or else "" */
} file_identity;

static file_identity identify(const char *path, const char *(*cut_variable)(char *), int standard)
{
    file_identity found = {0};
    char file[PATH_MAX];

    (void)snprintf(file, sizeof file, "%s", path);
    if (cut_variable)
        cut_variable(file);
    if ((strcmp(file, "-") == 0 ? fstat(standard, &found.inode) : stat(file, &found.inode)) != 0) {
        append_text(found.name, sizeof found.name, "%s", basename(file));
        (void)stat(dirname(file), &found.inode);
    }
    return found;
}

static file_identity identify_output(output_path output)
{
    return identify(output.path, output.is_matrix ? cut_output_variable : NULL, STDOUT_FILENO);
}

static bool is_same_file(output_path output, const file_identity *other)
{
    const file_identity own = identify_output(output);

    return is_same_inode(&own.inode, &other->inode) && strcmp(own.name, other->name) == 0;
}

bool names_regular_file(const char *path)
{
    const file_identity file = identify(path, cut_input_variable, -1);

    return !file.name[0] && S_ISREG(file.inode.st_mode);
}

static void check_apart(run *self, output_path output, const char *input)
{
    const file_identity file = identify(input, cut_input_variable, STDIN_FILENO);

    if (input != output.path && !file.name[0] && S_ISREG(file.inode.st_mode) &&
        is_same_file(output, &file))
        bad_usage(self, "the output %s would overwrite the input %s: choose another name",
                  output.path, input);
}

/* Whatever else the command line names may be an input, so no flag has to be listed here. */
static void check_not_an_input(run *self, output_path output)
{
    const arguments *given = &self->given;

    for (int i = 0; i < given->operand_count; i++)
        check_apart(self, output, given->operands[i]);
    for (int i = 0; i < given->value_count; i++) {
        const char *text = given->values[i];
        const char *equals = strchr(text, '='); /* NAME=FILE */

        if (output.path == given->stepper.save && text == given->stepper.load)
            continue;
        check_apart(self, output, text);
        if (equals)
            check_apart(self, output, equals + 1);
    }
}

void give_up_standard_output(run *self)
{
    self->summary = self->summary ? stderr : NULL;
}

static void check_output(run *self, const output_path *each)
{
    const file_identity file = identify_output(*each);
    const bool is_printed = each->is_matrix && is_standard_output(each->path);

    for (const output_path *other = self->given.outputs; other < each; other++)
        if (is_same_file(*other, &file))
            bad_usage(self, "--%s and --%s each need a file of their own", other->flag, each->flag);
    if (is_printed && self->given.json)
        bad_usage(self, "--json and the matrix cannot both go to standard output");
    if (is_printed)
        give_up_standard_output(self);
    check_not_an_input(self, *each);
    if (each->is_matrix)
        require(self, stria_check_output(self->context, each->path, NULL));
}

void check_outputs(run *self)
{
    for (int i = 0; i < self->given.output_count; i++)
        check_output(self, &self->given.outputs[i]);
}

void add_output(run *self, output_path output)
{
    self->given.outputs[self->given.output_count] = output;
    check_output(self, &self->given.outputs[self->given.output_count++]);
}

void check_regular_output(run *self, const char *path)
{
    char folder[PATH_MAX];
    char inside[PATH_MAX + 2];
    struct stat older;

    if (is_standard_output(path) || (stat(path, &older) == 0 && !S_ISREG(older.st_mode)))
        bad_usage(self, "%s: this output must be a regular file", path);
    (void)snprintf(folder, sizeof folder, "%s", path);
    (void)snprintf(inside, sizeof inside, "%s/.", dirname(folder));
    if (access(inside, W_OK) != 0)
        bad_usage(self, "%s: cannot create: %s", path, strerror(errno));
}

void check_no_output_is_linked(run *self, const stria_reader *reader)
{
    for (int64_t k = 0; stria_reader_linked_file(reader, k); k++)
        for (int i = 0; i < self->given.output_count; i++)
            check_apart(self, self->given.outputs[i], stria_reader_linked_file(reader, k));
}
