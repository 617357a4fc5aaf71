/* Building the programs of a single system from the expressions of its text. */
#ifndef STRIA_DYNAMICS_MODEL_SYSTEM_H
#define STRIA_DYNAMICS_MODEL_SYSTEM_H

#include "dynamics/model/model.h"
#include "dynamics/model/parser.h"

typedef struct switch_nodes {
    node_id origin; /* in the text's graph */
    node_id value;  /* what it is at a point, whatever its mode */
    bool is_guard;  /* a stop or an event depends on it */
} switch_nodes;

typedef struct system_builder {
    parser *parser;
    stria_model *model;
    const graph *text;
    graph *graph; /* a new one, in which the switches can be held */

    /* By node of the text. */
    node_id *translated;
    bool *varies; /* continuously: it reads t or a state, other than through switches */

    switch_nodes *switches; /* model->switch_count of them */
    output *outputs;        /* of the program being built */
    int output_count;
} system_builder;

/* Each returns false after an error. */

/* system.c */
bool build_system(parser *p, stria_model *model);
bool add_output(system_builder *b, output next);

/* Adds the derivatives of the rates by a state or by t, given those of all nodes. */
bool add_derivatives(system_builder *b, input variable, const node_id *derivatives);

/* Makes a program of the outputs. */
bool finish_program(system_builder *b, program_id id);

/* The same, for a program with a wide part. It reports nothing: false if memory ran out. */
bool build_in_two_parts(system_builder *b, program *built, program *wide_part, int *wide_count);

static inline node_id rate_of(const system_builder *b, int state)
{
    return b->translated[b->model->equations.states[state].equation];
}

/* switches.c: fills `translated`, `varies` and `switches`. */
bool translate_text(system_builder *b);

/* events.c: PROGRAM_SWITCHES, PROGRAM_SEARCH and PROGRAM_RESETS; and PROGRAM_BUMPS. */
bool build_switch_programs(system_builder *b);
bool build_bump_program(system_builder *b);

/* forcing.c: PROGRAM_FORCING, given each node's derivative by t. */
bool build_forcing(system_builder *b, const node_id *derivatives, int count);

/* border.c: sets host.hub_count. If there are hubs among the first `count` nodes, it adds the
 * bordered Jacobian and df/dt to the outputs. */
bool add_bordered_jacobian(system_builder *b, int count);

/* host_code.c: fills `host` from the programs. The rates are made of the first `nodes`. */
bool build_host_code(system_builder *b, int nodes);

/* signs.c: sets `sign` and `is_relative` of the states. */
bool find_kept_signs(system_builder *b);

#endif
