/* Writing a saved state. */
#include "io/cells/saved.h"
#include "io/writer.h"

#include <stdlib.h>
#include <string.h>

typedef struct saver {
    file_call call;
    stria_cells *cells;
    saved_run run;
} saver;

static bool fetch_symbol(const npz_array *member, void *to)
{
    saver *self = member->owner;
    const saved_symbol symbol = symbol_at(stria_cells_model(self->cells), member->index);
    const stria_matrix values = column_of(member, to);

    return succeeded(&self->call,
                     symbol.of_anchor
                         ? stria_cells_get_anchor(self->cells, NULL, NULL, symbol.index, values)
                         : stria_cells_get(self->cells, symbol.kind, symbol.index, values));
}

static bool describe_run(saver *self)
{
    saved_run *run = &self->run;

    run->options.size = sizeof run->options;
    if (!succeeded(&self->call, stria_cells_get_options(self->cells, &run->options)))
        return false;
    run->version = run->options.step > 0 ? FIXED_STEP_VERSION : ADAPTIVE_VERSION;
    run->precision = 8 * (int64_t)stria_type_size(run->options.type);
    run->edges = stria_cells_checksum_edges(self->cells);
    return succeeded(&self->call, stria_cells_get_clock(self->cells, &run->time, &run->steps)) &&
           (run->version != ADAPTIVE_VERSION ||
            succeeded(&self->call,
                      stria_cells_get_anchor(self->cells, &run->anchor_time, &run->anchor_step, 0,
                                             (stria_matrix){0})));
}

static npz_array text_member(const char *name, const char *text)
{
    npz_array member = {.stored = {BYTES, (int)strlen(text), false}, .elements = (char *)text};

    append_text(member.name, sizeof member.name, "%s", name);
    return member;
}

static bool write_members(saver *self, output_file *file)
{
    const stria_model *model = stria_cells_model(self->cells);
    const int64_t symbols = count_symbols(&self->run, model);
    const bool has_edges = stria_model_features(model) & STRIA_MODEL_EDGES;
    const int64_t count = count_scalars(&self->run) + 2 + symbols + has_edges;
    npz_array *members = allocate(&self->call, count * (int64_t)sizeof *members);

    if (!members)
        return false;
    list_scalars(&self->run, members);

    npz_array *next = members + count_scalars(&self->run);
    *next++ = text_member("method", stria_cells_method_name(self->run.options.method));
    *next++ = text_member("model", stria_model_text(model));
    for (int64_t k = 0; k < symbols; k++, next++) {
        const saved_symbol each = symbol_at(model, k);
        const bool is_state = each.kind == STRIA_SYMBOL_STATE;

        *next = symbol_member(&self->run, model, each,
                              is_state || stria_cells_varies(self->cells, each.index));
        next->fetch = fetch_symbol;
        next->index = k;
        next->owner = self;
    }
    if (has_edges)
        *next = edges_member(&self->run);

    const bool done = write_npz(file, members, count);
    free(members);
    return done;
}

/* Without a stepper it only tries the file. */
static stria_status save(stria_context *context, stria_cells *cells, const char *path)
{
    saver self = {.call = {.context = context, .name = path, .stage = "saving"}, .cells = cells};
    output_file file = {0};

    if (!context || !path)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "path is NULL");
    if (is_direct_output(path) || !has_suffix(path, ".npz"))
        record_failure(&self.call, STRIA_BAD_ARGUMENT, "a saved state is a file that ends in .npz");
    else if (check_replaceable(&self.call, path, "stria_cells_version", true) &&
             open_output(&file, &self.call, path) && cells && describe_run(&self) &&
             write_members(&self, &file))
        commit_output(&file);
    close_output(&file);
    return self.call.status;
}

stria_status stria_save_cells(stria_context *context, stria_cells *cells, const char *path)
{
    return cells ? save(context, cells, path)
                 : stria_fail(context, STRIA_BAD_ARGUMENT, "cells is NULL");
}

stria_status stria_check_save_cells(stria_context *context, const char *path)
{
    return save(context, NULL, path);
}
