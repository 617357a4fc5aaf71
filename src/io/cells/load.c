/* Reading a saved state. All of it is read and checked before the stepper gets any. */
#include "io/cells/saved.h"
#include "io/common/slice.h"
#include "io/npz/archive.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_TEXT = 8 << 20 };

typedef struct loader {
    file_call call;
    input_file file;
    zip_t *archive;
    saved_run run;
    stream *bytes; /* of the member that is open */
    npy_header header;
} loader;

static bool open_array(loader *self, const char *name)
{
    char path[512] = "";

    append_text(path, sizeof path, "%s.npy", name);

    const int64_t index = zip_name_locate(self->archive, path, ZIP_FL_ENC_RAW);
    if (index < 0)
        return malformed(&self->call, "it is not a whole saved state: \"%s\" is missing", name);
    stream_close(self->bytes);
    self->bytes = open_member(&self->call, self->archive, index, &self->header);
    return self->bytes != NULL;
}

/* Reading to the end of a member checks its CRC. */
static bool read_rest(loader *self, const char *name, void *to, int64_t size)
{
    return (self->bytes->size - self->header.start == size &&
            stream_read(self->bytes, to, size) == size && stream_drain(self->bytes)) ||
           malformed(&self->call, "the saved state is damaged: \"%s\" has the wrong length", name);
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

/* Reads the open member, which must be as `wanted` describes it. */
static bool read_array(loader *self, const npz_array *wanted, void *to)
{
    const npy_header *found = &self->header;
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
    if (!read_rest(self, wanted->name, to, count * found->stored.size))
        return false;
    if (found->stored.swapped)
        reverse_bytes(to, count, found->stored.size);
    return true;
}

/* For the caller to free, or NULL. */
static char *read_text(loader *self, const char *name)
{
    if (!open_array(self, name))
        return NULL;

    const int64_t size = least(greatest(self->bytes->size - self->header.start, 0), LONGEST_TEXT);
    char *text = allocate(&self->call, size + 1);
    if (text && read_rest(self, name, text, size))
        return text;
    free(text);
    return NULL;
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

static bool read_method(loader *self)
{
    char *name = read_text(self, "method");
    const bool is_known = name && find_method(self, name);

    free(name);
    return is_known;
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
    self->bytes = open_file_stream(&self->call, self->file.descriptor, 0, self->file.size);
    if (!self->bytes || stream_read(self->bytes, magic, 2) < 0 || memcmp(magic, "PK", 2) != 0 ||
        self->file.variable)
        return malformed(&self->call, "it is not a saved state, which is a whole .npz file");
    self->archive = open_archive(&self->call, self->file.descriptor);
    list_scalars(&self->run, scalars);
    for (int i = 0; self->archive && i < count_scalars(&self->run); i++) {
        if (!open_array(self, scalars[i].name) ||
            !read_array(self, &scalars[i], (void *)scalars[i].elements))
            return false;
        if (self->run.version != FIXED_STEP_VERSION && self->run.version != ADAPTIVE_VERSION)
            return fail(&self->call, STRIA_UNSUPPORTED,
                        "the saved state has version %" PRId64 ", and this release knows 1 to %d",
                        self->run.version, ADAPTIVE_VERSION);
    }
    return self->archive && take_scalars(self) && read_method(self);
}

static stria_status close_saved(loader *self)
{
    stream_close(self->bytes);
    if (self->archive)
        zip_discard(self->archive);
    close_input(&self->file);
    return self->call.status;
}

static bool check_model(loader *self, const stria_model *model)
{
    char *text = read_text(self, "model");
    const bool is_same = text && compare_models(&self->call, text, stria_model_text(model));

    free(text);
    return is_same;
}

static void describe_shape(const int64_t shape[3], char *text, size_t size)
{
    for (int i = 0; i < 3 && shape[i] != 0; i++)
        append_text(text, size, "%s%" PRId64, i ? " x " : "", shape[i]);
}

static bool check_shape(loader *self, stria_cells *cells)
{
    stria_cells_options own = {.size = sizeof own};
    char texts[2][80] = {"", ""};

    if (!succeeded(&self->call, stria_cells_get_options(cells, &own)))
        return false;
    describe_shape(self->run.options.shape, texts[0], sizeof texts[0]);
    describe_shape(own.shape, texts[1], sizeof texts[1]);
    return memcmp(own.shape, self->run.options.shape, sizeof own.shape) == 0 ||
           malformed(&self->call, "it has %s cells, and this run has %s", texts[0], texts[1]);
}

/* A checksum of 0 is unknown. */
static bool check_edges(loader *self, const stria_cells *cells)
{
    const npz_array member = edges_member(&self->run);
    const uint64_t own = stria_cells_checksum_edges(cells);

    if (own == 0)
        return true;
    if (!open_array(self, member.name) || !read_array(self, &member, &self->run.edges))
        return false;
    return self->run.edges == 0 || self->run.edges == own ||
           fail(&self->call, STRIA_BAD_ARGUMENT,
                "it was saved with other weights than this run has");
}

static bool read_symbol(loader *self, const stria_model *model, saved_symbol symbol,
                        stria_matrix *values)
{
    npz_array member = symbol_member(&self->run, model, symbol, true);

    if (!open_array(self, member.name))
        return false;
    if (symbol.kind == STRIA_SYMBOL_PARAMETER && self->header.dimensions == 0)
        member = symbol_member(&self->run, model, symbol, false);
    *values = column_of(&member, NULL);
    values->data = allocate_large(&self->call, values->rows * member.stored.size);
    return values->data && read_array(self, &member, values->data);
}

/* Setting anything else drops the anchor, so that comes last. A given step has no use for it. */
static stria_status restore(const saved_run *run, stria_cells *cells, const stria_matrix *values)
{
    const stria_model *model = stria_cells_model(cells);
    const int64_t count = count_symbols(run, model);
    stria_cells_options own = {.size = sizeof own};
    stria_status status = stria_cells_get_options(cells, &own);
    int64_t k = 0;

    for (; status == STRIA_OK && k < count && !symbol_at(model, k).of_anchor; k++)
        status =
            stria_cells_set(cells, symbol_at(model, k).kind, symbol_at(model, k).index, values[k]);
    if (status == STRIA_OK)
        status = stria_cells_set_clock(cells, run->time, run->steps);
    if (status != STRIA_OK || run->version != ADAPTIVE_VERSION || own.step > 0)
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
    const stria_model *model = stria_cells_model(cells);
    const int64_t count = count_symbols(&self->run, model);
    stria_matrix *values = allocate(&self->call, count * (int64_t)sizeof *values);
    bool done = values != NULL;

    for (int64_t k = 0; done && k < count; k++)
        done = read_symbol(self, model, symbol_at(model, k), &values[k]);
    done = done && succeeded(&self->call, restore(&self->run, cells, values));
    for (int64_t k = 0; values && k < count; k++)
        free(values[k].data);
    free(values);
    return done;
}

static loader new_loader(stria_context *context, const char *path)
{
    return (loader){.call = {.context = context, .name = path, .stage = "loading"},
                    .file.descriptor = -1};
}

stria_status stria_load_cells(stria_context *context, stria_cells *cells, const char *path)
{
    loader self = new_loader(context, path);

    if (!context || !cells || !path)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s is NULL", path ? "cells" : "path");
    if (open_saved(&self, path) && check_model(&self, stria_cells_model(cells)) &&
        check_shape(&self, cells) && check_edges(&self, cells))
        load_symbols(&self, cells);
    return close_saved(&self);
}

stria_status stria_read_cells_options(stria_context *context, const char *path,
                                      const stria_model *model, stria_cells_options *options)
{
    loader self = new_loader(context, path);

    if (!context || !path)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "path is NULL");
    if (model && !stria_model_text(model))
        return stria_fail(context, STRIA_BAD_ARGUMENT, "a model of functions has no cells");
    if (open_saved(&self, path) && (!model || check_model(&self, model)))
        copy_sized(&self.call, "options", options, &self.run.options);
    return close_saved(&self);
}
