/* What passes leave for the host to read: the record of a failure, and statistics. */
#include "dynamics/cells/stepper.h"

#include "core/context.h"

cell_failure take_failure(stria_cells *cells, queue q, plan_id id)
{
    const plan *ran = &cells->plans[id].plan;
    const view record = packed(cells->failure.data, STRIA_INT64, FAILURE_WORDS, 1);
    integer words[FAILURE_WORDS] = {0};

    download(q, record, packed(words, STRIA_INT64, FAILURE_WORDS, 1));
    if (!words[FAILURE_TICKET])
        return (cell_failure){0};
    set_zero(q, record);

    const int64_t passes = FIRST_TICKET - words[FAILURE_TICKET];
    const cell_pass *p = &ran->passes[passes % ran->count];
    const integer word = words[FAILURE_CELL];
    const stria_outcome outcome = p->guard ? p->guard : (stria_outcome)OUTCOME_OF_FAILURE(word);
    return (cell_failure){
        outcome,
        outcome == STRIA_OUTCOME_NON_FINITE ? p->labels[RESULT_OF_FAILURE(word)].state : -1,
        CELL_OF_FAILURE(word), passes};
}

static int64_t doubles_in_partials(const cell_pass *p, int64_t count)
{
    return count * p->result_count * (int64_t)(sizeof(cell_statistics) / sizeof(double));
}

view reserve_partials(stria_cells *cells, const cell_pass *p, int64_t count)
{
    cells->partial_count = count;
    return reserve(cells->engine, &cells->partials, STRIA_DOUBLE, doubles_in_partials(p, count), 1,
                   "statistics");
}

void gather_measures(stria_cells *cells, queue q, plan_id id, moment when)
{
    const plan *made = &cells->plans[id].plan;

    prepare_plan(cells, q, id);
    run_plan(cells, q, id, when);
    if (!made->count || failed(q))
        return;

    const cell_pass *p = &made->passes[made->count - 1];
    const int64_t count = doubles_in_partials(p, cells->partial_count);
    const view host = reserve_on_host(q, cells->context->cpu, &cells->host_partials, STRIA_DOUBLE,
                                      count, 1, "statistics");
    const cell_statistics *partials = host.data;

    download(q, packed(cells->partials.data, STRIA_DOUBLE, count, 1), host);
    for (int i = 0; i < p->result_count && !failed(q); i++) {
        cell_statistics all = {0};

        for (int64_t part = 0; part < cells->partial_count; part++)
            merge_statistics(&all, partials[part * p->result_count + i]);
        cells->measures[p->labels[i].state][p->labels[i].measure] = all;
    }
}
