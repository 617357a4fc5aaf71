#include "cli/paths.h"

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

bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* The regular file behind "FILE", "FILE:NAME" or "-". */
static bool find_file(const char *path, int standard_descriptor, struct stat *file)
{
    char name[PATH_MAX];

    (void)snprintf(name, sizeof name, "%s", path);
    while ((strcmp(name, "-") == 0 ? fstat(standard_descriptor, file) : stat(name, file)) != 0) {
        char *colon = strrchr(name, ':');

        if (!colon)
            return false;
        *colon = '\0';
    }
    return S_ISREG(file->st_mode);
}

bool names_regular_file(const char *path)
{
    struct stat file;

    return find_file(path, -1, &file);
}

static stria_status check_apart(run *self, const char *output, const char *input)
{
    struct stat files[2];

    if (input && input != output && find_file(output, STDOUT_FILENO, &files[0]) &&
        find_file(input, STDIN_FILENO, &files[1]) && files[0].st_dev == files[1].st_dev &&
        files[0].st_ino == files[1].st_ino)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "the output %s would overwrite the input %s: choose another name", output,
                          input);
    return STRIA_OK;
}

static stria_status check_apart_from_settings(run *self, const char *output, const repeated *all)
{
    for (int i = 0; i < all->count; i++) {
        const char *equals = strchr(all->values[i], '=');

        if (equals && check_apart(self, output, equals + 1) != STRIA_OK)
            return STRIA_BAD_ARGUMENT;
    }
    return STRIA_OK;
}

/* --save may replace the state that the run loads. */
stria_status check_not_an_input(run *self, const char *path)
{
    const arguments *given = &self->given;
    const stepper_words *stepper = &given->stepper;
    const char *const inputs[] = {given->operands[0], given->operands[1], given->matrix,
                                  stepper->weights, path == stepper->save ? NULL : stepper->load};

    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (check_apart(self, path, inputs[i]) != STRIA_OK)
            return STRIA_BAD_ARGUMENT;
    if (check_apart_from_settings(self, path, &stepper->set) != STRIA_OK)
        return STRIA_BAD_ARGUMENT;
    return check_apart_from_settings(self, path, &stepper->sweep);
}

stria_status check_output(run *self, const char *path)
{
    if (self->given.json && is_standard_output(path))
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "--json and the matrix cannot both go to standard output");

    const stria_status status = check_not_an_input(self, path);
    return status == STRIA_OK ? stria_check_output(self->context, path, NULL) : status;
}

/* One spelling for a file that need not exist yet. */
static void spell_out(const char *path, char whole[2 * PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    char copy[PATH_MAX];
    char folder[PATH_MAX];

    (void)snprintf(copy, sizeof copy, "%s", path);
    if (is_standard_output(path))
        memcpy(whole, "-", 2);
    else if (!realpath(path, whole))
        (void)snprintf(whole, 2 * (size_t)PATH_MAX, "%s/%s",
                       realpath(dirname(copy), folder) ? folder : "", slash ? slash + 1 : path);
}

static bool is_same_output(const char *first, const char *second)
{
    char whole[2][2 * PATH_MAX];

    spell_out(first, whole[0]);
    spell_out(second, whole[1]);
    return strcmp(whole[0], whole[1]) == 0;
}

stria_status check_stepper_outputs(run *self)
{
    static const char *const flags[] = {"-o", "--trajectory", "--outcomes"};
    const arguments *given = &self->given;
    const char *const paths[] = {given->output, given->stepper.trajectory, given->stepper.outcomes};

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const stria_status status = paths[i] ? check_output(self, paths[i]) : STRIA_OK;

        if (status != STRIA_OK)
            return status;
        for (size_t j = 0; paths[i] && j < i; j++)
            if (paths[j] && is_same_output(paths[j], paths[i]))
                return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                                  "%s and %s each need a file of their own", flags[j], flags[i]);
    }
    return STRIA_OK;
}

FILE *summary_stream(const run *self)
{
    const arguments *given = &self->given;
    const char *const paths[] = {given->output, given->stepper.trajectory, given->stepper.outcomes};

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && is_standard_output(paths[i]))
            return stderr;
    return stdout;
}
