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

static bool fetch(const npz_array *member, stria_symbol_kind kind, void *to)
{
    saver *self = member->owner;

    return succeeded(&self->call,
                     stria_cells_get(self->cells, kind, member->index, column_of(member, to)));
}

static bool fetch_state(const npz_array *member, void *to)
{
    return fetch(member, STRIA_SYMBOL_STATE, to);
}

static bool fetch_parameter(const npz_array *member, void *to)
{
    return fetch(member, STRIA_SYMBOL_PARAMETER, to);
}

static bool fetch_anchor(const npz_array *member, void *to)
{
    saver *self = member->owner;

    return succeeded(&self->call, stria_cells_get_anchor(self->cells, NULL, NULL, member->index,
                                                         column_of(member, to)));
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
    npz_array member = {.stored = {BYTES, (int)strlen(text), false}, .elements = text};

    append_text(member.name, sizeof member.name, "%s", name);
    return member;
}

static bool write_members(saver *self, output *file)
{
    const stria_model *model = stria_cells_model(self->cells);
    const int64_t symbols = count_symbols(&self->run, model);
    const bool has_edges = stria_model_features(model) & STRIA_MODEL_EDGES;
    const int64_t count = count_figures(&self->run) + 2 + symbols + has_edges;
    npz_array *members = allocate(&self->call, count * (int64_t)sizeof *members);

    if (!members)
        return false;
    list_figures(&self->run, members);

    npz_array *next = members + count_figures(&self->run);
    *next++ = text_member("method", stria_cells_method_name(self->run.options.method));
    *next++ = text_member("model", stria_model_text(model));
    for (int64_t k = 0; k < symbols; k++, next++) {
        const saved_symbol each = symbol_at(model, k);
        const bool is_state = each.kind == STRIA_SYMBOL_STATE;

        *next = symbol_member(&self->run, model, each,
                              is_state || stria_cells_varies(self->cells, each.index));
        next->fetch = is_state ? fetch_state : fetch_parameter;
        next->fetch = each.of_anchor ? fetch_anchor : next->fetch;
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
    output file = {0};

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
