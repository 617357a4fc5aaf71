/* Reading a saved state. All of it is read and checked before the stepper gets any. */
#include "io/cells/saved.h"
#include "io/common/slice.h"
#include "io/npz/archive.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_TEXT = 8 << 20 };

typedef struct loader {
    file_call call;
    input_file file;
    npz archive;
    saved_run run;
    const stria_model *model; /* that it must have, or NULL */
} loader;

static npz_member *open_array(loader *self, const char *name)
{
    return open_member(&self->archive, &self->call, DATA, name, "saved state");
}

/* Reading to the end of a member checks its CRC. */
static bool read_rest(npz_member *from, const char *name, void *to, int64_t size)
{
    return (from->bytes.size - from->header.start == size &&
            stream_read(&from->bytes, to, size) == size && stream_drain(&from->bytes)) ||
           malformed(from->bytes.call, "the saved state is damaged: \"%s\" has the wrong length",
                     name);
}

static void reverse_bytes(unsigned char *elements, int64_t count, int size)
{
    for (unsigned char *each = elements; each < elements + count * size; each += size) {
        for (int low = 0, high = size - 1; low < high; low++, high--) {
            const unsigned char held = each[low];

            each[low] = each[high];
            each[high] = held;
        }
    }
}

/* The member must be as `wanted` describes it. */
static bool read_array(loader *self, const npz_array *wanted)
{
    npz_member *from = open_array(self, wanted->name);

    if (!from)
        return false;

    const npy_header *found = &from->header;
    const int64_t count = column_of(wanted, NULL).rows;
    bool fits = found->is_numeric && found->stored.kind == wanted->stored.kind &&
                found->stored.size == wanted->stored.size && found->dimensions == wanted->axes &&
                !found->fortran_order;
    for (int i = 0; fits && i < wanted->axes; i++)
        fits = found->shape[i] == wanted->lengths[i];
    if (!fits)
        return malformed(&self->call,
                         "the saved state is damaged: \"%s\" has the wrong type or shape",
                         wanted->name);
    if (!read_rest(from, wanted->name, wanted->elements, count * found->stored.size))
        return false;
    if (found->stored.swapped)
        reverse_bytes(wanted->elements, count, found->stored.size);
    return true;
}

/* Whether the member is a text that passes `check`. */
static bool check_text(loader *self, const char *name, bool (*check)(loader *, const char *))
{
    npz_member *from = open_array(self, name);
    const int64_t size =
        from ? least(greatest(from->bytes.size - from->header.start, 0), LONGEST_TEXT) : 0;
    char *text = allocate(&self->call, size + 1);
    const bool is_sound = from && text && read_rest(from, name, text, size) && check(self, text);

    free(text);
    return is_sound;
}

static bool find_method(loader *self, const char *name)
{
    stria_cells_method *method = &self->run.options.method;

    for (*method = STRIA_CELLS_RULES; stria_cells_method_name(*method); ++*method)
        if (strcmp(name, stria_cells_method_name(*method)) == 0)
            return true;
    return fail(&self->call, STRIA_UNSUPPORTED,
                "the saved state has the method \"%s\", which this release does not know",
                excerpt_of(slice_of(name)).text);
}

static bool is_same_model(loader *self, const char *text)
{
    return compare_models(&self->call, text, stria_model_text(self->model));
}

static bool has_sound_anchor(const saved_run *run)
{
    return run->options.step == 0 && run->anchor_step >= 0 &&
           isfinite(run->anchor_step - run->anchor_time) &&
           (run->anchor_time == run->time || (run->anchor_time < run->time && run->steps > 0));
}

static bool take_scalars(loader *self)
{
    saved_run *run = &self->run;
    stria_cells_options *options = &run->options;
    const bool is_sound =
        (run->precision == 32 || run->precision == 64) && run->steps >= 0 && isfinite(run->time) &&
        options->shape[0] > 0 &&
        (run->version == ADAPTIVE_VERSION ? has_sound_anchor(run) : options->step > 0);

    options->size = sizeof *options;
    options->type = run->precision == 32 ? STRIA_FLOAT : STRIA_DOUBLE;
    return is_sound ||
           malformed(&self->call, "the saved state is damaged: a figure is out of range");
}

static bool open_saved(loader *self, const char *path)
{
    npz_array scalars[MOST_SCALARS];
    char magic[2] = "";

    if (!open_input(&self->call, path, &self->file))
        return false;
    if (pread(self->file.descriptor, magic, 2, 0) != 2 || memcmp(magic, "PK", 2) != 0 ||
        self->file.variable)
        return malformed(&self->call, "it is not a saved state, which is a whole .npz file");
    if (!open_archive(&self->archive, &self->call, self->file.descriptor))
        return false;
    list_scalars(&self->run, scalars);
    for (int i = 0; i < count_scalars(&self->run); i++) {
        if (!read_array(self, &scalars[i]))
            return false;
        if (self->run.version != FIXED_STEP_VERSION && self->run.version != ADAPTIVE_VERSION)
            return fail(&self->call, STRIA_UNSUPPORTED,
                        "the saved state has version %" PRId64 ", and this release knows 1 to %d",
                        self->run.version, ADAPTIVE_VERSION);
    }
    return take_scalars(self) && check_text(self, "method", find_method) &&
           (!self->model || check_text(self, "model", is_same_model));
}

static bool check_shape(loader *self, const stria_cells_options *own)
{
    const int64_t *saved = self->run.options.shape;
    char texts[2][80] = {"", ""};

    append_lengths(texts[0], sizeof texts[0], saved, count_axes(saved));
    append_lengths(texts[1], sizeof texts[1], own->shape, count_axes(own->shape));
    return memcmp(own->shape, saved, sizeof own->shape) == 0 ||
           malformed(&self->call, "it has %s cells, and this run has %s", texts[0], texts[1]);
}

/* A checksum of 0 is unknown. */
static bool check_edges(loader *self, const stria_cells *cells)
{
    const npz_array member = edges_member(&self->run);
    const uint64_t own = stria_cells_checksum_edges(cells);

    if (own != 0 && !read_array(self, &member))
        return false;
    return self->run.edges == 0 || self->run.edges == own ||
           fail(&self->call, STRIA_BAD_ARGUMENT,
                "it was saved with other weights than this run has");
}

static bool read_symbol(loader *self, saved_symbol symbol, stria_matrix *values)
{
    npz_array member = symbol_member(&self->run, self->model, symbol, true);
    const npz_member *found = open_array(self, member.name);

    if (found && symbol.kind == STRIA_SYMBOL_PARAMETER && found->header.dimensions == 0)
        member = symbol_member(&self->run, self->model, symbol, false);
    member.elements = allocate_large(&self->call, bytes_in(column_of(&member, NULL)));
    *values = column_of(&member, member.elements);
    return found && member.elements && read_array(self, &member);
}

/* Setting anything else drops the anchor, so that comes last. A given step has no use for it. */
static stria_status restore(const saved_run *run, stria_cells *cells, const stria_matrix *values,
                            bool is_adaptive)
{
    const stria_model *model = stria_cells_model(cells);
    const int64_t count = count_symbols(run, model);
    stria_status status = STRIA_OK;
    int64_t k = 0;

    for (; status == STRIA_OK && k < count && !symbol_at(model, k).of_anchor; k++)
        status =
            stria_cells_set(cells, symbol_at(model, k).kind, symbol_at(model, k).index, values[k]);
    if (status == STRIA_OK)
        status = stria_cells_set_clock(cells, run->time, run->steps);
    if (status != STRIA_OK || run->version != ADAPTIVE_VERSION || !is_adaptive)
        return status;
    status =
        stria_cells_set_anchor(cells, run->anchor_time, run->anchor_step, 0, (stria_matrix){0});
    for (; status == STRIA_OK && k < count; k++)
        status = stria_cells_set_anchor(cells, run->anchor_time, run->anchor_step,
                                        symbol_at(model, k).index, values[k]);
    return status;
}

static bool load_symbols(loader *self, stria_cells *cells)
{
    const int64_t count = count_symbols(&self->run, self->model);
    stria_matrix *values = allocate(&self->call, count * (int64_t)sizeof *values);
    stria_cells_options own = {.size = sizeof own};
    bool done = values && succeeded(&self->call, stria_cells_get_options(cells, &own)) &&
                check_shape(self, &own) && check_edges(self, cells);

    for (int64_t k = 0; done && k < count; k++)
        done = read_symbol(self, symbol_at(self->model, k), &values[k]);
    done = done && succeeded(&self->call, restore(&self->run, cells, values, own.step == 0));
    for (int64_t k = 0; values && k < count; k++)
        free(values[k].data);
    free(values);
    return done;
}

/* Gives the stepper its state or, without one, the caller the options. */
static stria_status load(stria_context *context, const char *path, const stria_model *model,
                         stria_cells *cells, stria_cells_options *options)
{
    loader self = {.call = {.context = context, .name = path, .stage = "loading"},
                   .file.descriptor = -1,
                   .model = model};

    if (!context || !path)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "path is NULL");
    if (open_saved(&self, path))
        (void)(cells ? load_symbols(&self, cells)
                     : copy_sized(&self.call, "options", options, &self.run.options));
    close_npz(&self.archive);
    close_input(&self.file);
    return self.call.status;
}

stria_status stria_load_cells(stria_context *context, stria_cells *cells, const char *path)
{
    return cells ? load(context, path, stria_cells_model(cells), cells, NULL)
                 : stria_fail(context, STRIA_BAD_ARGUMENT, "cells is NULL");
}

stria_status stria_read_cells_options(stria_context *context, const char *path,
                                      const stria_model *model, stria_cells_options *options)
{
    if (model && !stria_model_text(model))
        return stria_fail(context, STRIA_BAD_ARGUMENT, "a model of functions has no cells");
    return load(context, path, model, NULL, options);
}
