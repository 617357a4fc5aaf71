#include "cli/paths.h"

#include "base/file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0 || strncmp(path, "-:", 2) == 0 || strcmp(path, "/dev/stdin") == 0;
}

/* The regular file behind "FILE", "FILE:NAME" or "-". */
static bool find_file(const char *path, int standard_descriptor, struct stat *file)
{
    char name[PATH_MAX];

    (void)snprintf(name, sizeof name, "%s", path);
    cut_input_variable(name);
    return (strcmp(name, "-") == 0 ? fstat(standard_descriptor, file) : stat(name, file)) == 0 &&
           S_ISREG(file->st_mode);
}

bool names_regular_file(const char *path)
{
    struct stat file;

    return find_file(path, -1, &file);
}

static void check_apart(run *self, const char *output, const char *input)
{
    struct stat files[2];

    if (input != output && find_file(output, STDOUT_FILENO, &files[0]) &&
        find_file(input, STDIN_FILENO, &files[1]) && is_same_inode(&files[0], &files[1]))
        bad_usage(self, "the output %s would overwrite the input %s: choose another name", output,
                  input);
}

/* Whatever else the command line names may be an input, so no flag has to be listed here. */
void check_not_an_input(run *self, const char *path)
{
    const arguments *given = &self->given;

    for (int i = 0; i < given->operand_count; i++)
        check_apart(self, path, given->operands[i]);
    for (int i = 0; i < given->value_count; i++) {
        const char *text = given->values[i];
        const char *equals = strchr(text, '='); /* NAME=FILE */

        if (path == given->stepper.save && text == given->stepper.load)
            continue;
        check_apart(self, path, text);
        if (equals)
            check_apart(self, path, equals + 1);
    }
}

void give_up_standard_output(run *self)
{
    self->summary = self->summary ? stderr : NULL;
}

void check_matrix_output(run *self, const char *path)
{
    if (self->given.json && is_standard_output(path))
        bad_usage(self, "--json and the matrix cannot both go to standard output");
    if (is_standard_output(path))
        give_up_standard_output(self);
    check_not_an_input(self, path);
    require(self, stria_check_output(self->context, path, NULL));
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

/* One spelling for a file that need not exist yet, without the ":NAME" of a variable in it. */
static void spell_out(const char *path, char whole[2 * PATH_MAX])
{
    char file[PATH_MAX];
    char folder[PATH_MAX];

    (void)snprintf(file, sizeof file, "%s", path);
    cut_output_variable(file);

    const char *slash = strrchr(file, '/');
    const char *name = slash ? slash + 1 : file;
    if (is_standard_output(file)) {
        memcpy(whole, "-", 2);
    } else if (!realpath(file, whole)) {
        (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - file), file);
        if (!realpath(folder, whole))
            whole[0] = '\0';
        (void)snprintf(whole + strlen(whole), PATH_MAX + 1, "/%s", name);
    }
}

static bool is_same_output(const char *first, const char *second)
{
    char whole[2][2 * PATH_MAX];

    spell_out(first, whole[0]);
    spell_out(second, whole[1]);
    return strcmp(whole[0], whole[1]) == 0;
}

void check_outputs(run *self)
{
    const flag_value *outputs = self->given.outputs;

    for (const flag_value *each = outputs; each < outputs + self->given.output_count; each++) {
        for (const flag_value *other = outputs; other < each; other++)
            if (is_same_output(other->text, each->text))
                bad_usage(self, "--%s and --%s each need a file of their own", other->flag->name,
                          each->flag->name);
        if (each->flag->kind == MATRIX_OUTPUT)
            check_matrix_output(self, each->text);
        else
            check_not_an_input(self, each->text);
    }
}

void check_not_linked(run *self, const char *path, const stria_reader *reader)
{
    const char *linked = NULL;

    for (int64_t i = 0; (linked = stria_reader_linked_file(reader, i)); i++)
        check_apart(self, path, linked);
}

void check_no_output_is_linked(run *self, const stria_reader *reader)
{
    for (int i = 0; i < self->given.output_count; i++)
        check_not_linked(self, self->given.outputs[i].text, reader);
}
