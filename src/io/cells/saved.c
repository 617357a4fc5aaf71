#include "io/cells/saved.h"

#include <string.h>

void list_scalars(saved_run *run, npz_array scalars[MOST_SCALARS])
{
    static const int64_t three = 3;
    const dtype whole = {SIGNED, 8, false};
    const dtype real = {FLOATING, 8, false};
    stria_cells_options *options = &run->options;
    const npz_array all[MOST_SCALARS] = {{"stria_cells_version", whole, .elements = &run->version},
                                         {"shape", whole, 1, &three, .elements = options->shape},
                                         {"precision", whole, .elements = &run->precision},
                                         {"seed", {UNSIGNED, 8, false}, .elements = &options->seed},
                                         {"start", real, .elements = &options->start},
                                         {"step", real, .elements = &options->step},
                                         {"rtol", real, .elements = &options->rtol},
                                         {"atol", real, .elements = &options->atol},
                                         {"steps", whole, .elements = &run->steps},
                                         {"time", real, .elements = &run->time},
                                         {"anchor_time", real, .elements = &run->anchor_time},
                                         {"anchor_step", real, .elements = &run->anchor_step}};

    memcpy(scalars, all, sizeof all);
}

npz_array edges_member(saved_run *run)
{
    return (npz_array){"edges_checksum", {UNSIGNED, 8, false}, .elements = &run->edges};
}

int64_t count_symbols(const saved_run *run, const stria_model *model)
{
    const bool is_behind = run->version == ADAPTIVE_VERSION && run->anchor_time < run->time;

    return stria_model_count(model, STRIA_SYMBOL_PARAMETER) +
           stria_model_count(model, STRIA_SYMBOL_STATE) * (1 + is_behind);
}

saved_symbol symbol_at(const stria_model *model, int64_t place)
{
    const int64_t states = stria_model_count(model, STRIA_SYMBOL_STATE);
    const int64_t rest = place - stria_model_count(model, STRIA_SYMBOL_PARAMETER);

    return rest < 0 ? (saved_symbol){STRIA_SYMBOL_PARAMETER, place, false}
                    : (saved_symbol){STRIA_SYMBOL_STATE, rest % states, rest >= states};
}

npz_array symbol_member(const saved_run *run, const stria_model *model, saved_symbol symbol,
                        bool varies)
{
    const char *group = symbol.kind == STRIA_SYMBOL_STATE ? "state" : "param";
    npz_array member = {.stored = dtype_of(varies ? run->options.type : STRIA_DOUBLE),
                        .axes = varies ? count_axes(run->options.shape) : 0,
                        .lengths = run->options.shape};

    append_text(member.name, sizeof member.name, "%s/%s", symbol.of_anchor ? "anchor" : group,
                stria_model_name(model, symbol.kind, symbol.index));
    return member;
}

stria_matrix column_of(const npz_array *member, const void *elements)
{
    int64_t rows = 1;

    for (int i = 0; i < member->axes; i++)
        rows *= member->lengths[i];
    return stria_view(elements, type_for(member->stored), rows, 1, 1, rows);
}
