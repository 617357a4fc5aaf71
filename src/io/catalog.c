#include "io/catalog.h"

#include <string.h>

static void describe(variable candidate, char *text, size_t size)
{
    text[0] = '\0';
    for (int i = 0; i < candidate.dimensions; i++)
        append_text(text, size, "%" PRId64 " %s",
                    candidate.shape[candidate.is_reversed ? candidate.dimensions - 1 - i : i],
                    i + 1 < candidate.dimensions ? "x " : "");
    append_text(text, size, "%s", candidate.type);
}

bool offer_variable(catalog *self, variable candidate)
{
    stria_reader *reader = self->reader;
    const char *wanted = reader->file.variable;
    char description[sizeof self->description];

    describe(candidate, description, sizeof description);
    append_text(self->list, sizeof self->list, "%s%s (%s)", self->list[0] ? ", " : "",
                candidate.name, description);
    if (reader->options.visit)
        reader->options.visit(reader->options.visit_data, candidate.name, description);

    /* HDF5's names may be given from the root: /group/A. */
    const bool matches = wanted ? strcmp(wanted + (*wanted == '/'), candidate.name) == 0
                                : candidate.is_numeric && !candidate.is_field;
    if (candidate.is_numeric && !self->example[0])
        append_text(self->example, sizeof self->example, "%s", candidate.name);
    if (!matches || self->matches++ > 0)
        return false;
    self->is_numeric = candidate.is_numeric;
    memcpy(self->description, description, sizeof description);
    append_text(reader->array.variable, sizeof reader->array.variable, "%s", candidate.name);
    return true;
}

bool choose_variable(const catalog *self)
{
    file_call *call = &self->reader->call;
    const char *wanted = self->reader->file.variable;
    const char *list = self->list[0] ? self->list : "nothing";

    if (self->matches == 0 && wanted)
        return malformed(call, "there is no variable \"%s\"; the file holds %s", wanted, list);
    if (self->matches == 0 && !self->example[0])
        return malformed(call, "there is no numeric matrix that Stria can read; the file holds %s",
                         list);
    if (self->matches != 1 && !wanted)
        return fail(call, STRIA_BAD_ARGUMENT, "choose a variable, as in %s:%s; the file holds %s",
                    self->reader->file.path ? self->reader->file.path : "-", self->example, list);
    if (!self->is_numeric)
        return malformed(call, "the variable (%s) is not a numeric matrix that Stria can read",
                         self->description);
    return call->status == STRIA_OK;
}
