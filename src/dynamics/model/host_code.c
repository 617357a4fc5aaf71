/* A single system's programs in the form in which the CPU steps them. */
#include "base/view.h"
#include "dynamics/model/growth.h"
#include "dynamics/model/system.h"

enum { MOST_TESTED_CALLBACK_STATES = 6 };

static void map_registers(stria_model *model)
{
    host_code *host = &model->host;
    const int n = state_count(model);
    const int wide = (int)greatest(most_wide_values(model), host->wide_counts[PROGRAM_JACOBIAN]);
    const int vectors = has_callbacks(model) && model->programs[PROGRAM_GROWTH].count ? n + 1
                        : model->programs[PROGRAM_BUMPS].count                        ? 3
                                                                                      : 2;
    const int sizes[] = {[INPUT_TIME] = 2,
                         [INPUT_STATE] = vectors * n,
                         [INPUT_PARAMETER] = parameter_count(model),
                         [INPUT_MODE] = mode_count(model),
                         [INPUT_CONTROL] = CONTROL_COUNT,
                         [INPUT_WIDE] = wide};

    host->map.vector = 0;
    for (int kind = 0; kind <= INPUT_WIDE; kind++) {
        host->map.inputs[kind] = host->map.vector;
        host->map.vector += sizes[kind];
    }
    host->map.matrix =
        host->map.vector + (int)greatest(greatest(n, wide), RESULT_MODES + mode_count(model));
}

static bool assemble_all(stria_model *model)
{
    host_code *host = &model->host;
    const program *bordered = host->bordered;
    bool good = true;

    map_registers(model);
    for (int id = 0; good && id < SPLIT_PROGRAMS; id++) {
        const bool is_bordered = id == PROGRAM_JACOBIAN && host->hub_count;

        good = assemble_bytecode(is_bordered ? &bordered[0] : &model->programs[id], &host->map,
                                 &host->programs[id]) &&
               assemble_bytecode(is_bordered ? &bordered[1] : &model->wide_parts[id], &host->map,
                                 &host->wide_parts[id]);
    }
    for (int id = SPLIT_PROGRAMS; good && id < PROGRAM_COUNT; id++)
        good = assemble_bytecode(&model->programs[id], &host->map, &host->programs[id]);
    return good;
}

bool build_host_code(system_builder *b, int nodes)
{
    stria_model *model = b->model;
    host_code *host = &model->host;
    const bytecode *jacobian = &host->programs[PROGRAM_JACOBIAN];
    program *bordered = host->bordered;

    /* An algebraic equation need not hold the state whose row it has, and so gives no pivot. */
    const bool is_ordered = !model->has_algebraic && state_count(model) <= MOST_ORDERED_STATES;

    for (int id = 0; id < SPLIT_PROGRAMS; id++)
        host->wide_counts[id] = model->wide_counts[id];
    if (is_ordered && !add_bordered_jacobian(b, nodes))
        return false;

    const bool good =
        (!host->hub_count ||
         build_in_two_parts(b, &bordered[0], &bordered[1], &host->wide_counts[PROGRAM_JACOBIAN])) &&
        check_graph(b->parser, b->parser->source->text) && assemble_all(model) &&
        (!is_ordered || order_elimination(state_count(model) + host->hub_count, jacobian->entries,
                                          jacobian->entry_count, &host->pattern));
    return good || no_memory(b->parser->source);
}

/* The Jacobian may come from differences. */
static node_id growth_of_callbacks(graph *g, const stria_model *model)
{
    enum { MOST = MOST_TESTED_CALLBACK_STATES };
    const int n = state_count(model);
    bool algebraic[MOST];
    node_id inputs[MOST + MOST * MOST];

    if (n > MOST)
        return ZERO;
    for (int i = 0; i < n; i++)
        algebraic[i] = model->symbols[STRIA_SYMBOL_STATE][i].algebraic;
    for (int i = 0; i < n + n * n; i++)
        inputs[i] = own_input(g, INPUT_STATE, i);
    return find_growth_within(g, &(linearization){n, algebraic, inputs, inputs + n, true});
}

bool build_callback_code(stria_model *model)
{
    graph g;
    output growth = {graph_start(&g) ? growth_of_callbacks(&g, model) : ZERO, OUTPUT_VECTOR, 0, 0};
    const bool good = !g.fault && build_program(&g, &growth, growth.value != ZERO,
                                                &model->programs[PROGRAM_GROWTH]);

    graph_free(&g);
    return good && assemble_all(model);
}

void host_code_free(host_code *host)
{
    for (int id = 0; id < PROGRAM_COUNT; id++)
        bytecode_free(&host->programs[id]);
    for (int id = 0; id < SPLIT_PROGRAMS; id++)
        bytecode_free(&host->wide_parts[id]);
    program_free(&host->bordered[0]);
    program_free(&host->bordered[1]);
    lu_pattern_free(&host->pattern);
}
