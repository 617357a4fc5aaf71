/* The inside of a model. */
#ifndef STRIA_DYNAMICS_MODEL_MODEL_H
#define STRIA_DYNAMICS_MODEL_MODEL_H

#include "dynamics/model/ordering.h"
#include "dynamics/model/shared/system.h"
#include "dynamics/model/source.h"
#include "stria/model.h"

enum { SYMBOL_KINDS = 5 };

typedef struct symbol {
    char *name;
    double value;
    node_id node; /* of a named expression */

    /* Of a state. */
    bool algebraic;
    bool is_relative;   /* its error matters relative to its size, however small that is */
    int seed;           /* for coupled cells: the state from which such a one arises, or itself */
    bool has_own_scale; /* for coupled cells: it rises from zero, free of others' rounding */
    sign_rule sign;
} symbol;

typedef enum program_id {
    /* These work in the states' type. Each has a wide part, which first works out in double what
     * depends on t or on the modes but on no state. They read its results as INPUT_WIDE. */
    PROGRAM_RATES,    /* the vector f */
    PROGRAM_JACOBIAN, /* the matrix df/dy and the vector df/dt, less their structural zeros */
    PROGRAM_RESETS,   /* the vector y after an event */
    SPLIT_PROGRAMS,

    /* These work in double. The upper end of a range is the input after all the lower ends. */
    PROGRAM_SWITCHES = SPLIT_PROGRAMS, /* see shared/system.h */
    PROGRAM_SEARCH,
    PROGRAM_FORCING, /* the longest step for a range of t, or no program if any will do */
    PROGRAM_BUMPS,   /* the stride of a step; see bumps.h */
    PROGRAM_GROWTH,  /* of the modes that grow by e within a range of t; see growth.h */
    PROGRAM_INITIAL, /* the vector y, from the parameters */
    PROGRAM_COUNT
} program_id;

/* An order of elimination takes n^3 operations to find. */
enum { MOST_ORDERED_STATES = 128 };

/* The programs as the CPU steps them. The Jacobian has a row and a column more for each hub; see
 * border.c. */
typedef struct host_code {
    register_map map;
    bytecode programs[PROGRAM_COUNT], wide_parts[SPLIT_PROGRAMS];
    int wide_counts[SPLIT_PROGRAMS];
    int hub_count;
    program bordered[2]; /* if there are hubs: that Jacobian, and its wide part */
    lu_pattern pattern;  /* of shift M - J; none if that is large, or has algebraic rows */
} host_code;

/* A statement, for messages. */
typedef struct definition {
    node_id first, end;        /* the nodes that no earlier statement has */
    int position, name_length; /* in the text; the length is 0 if it names nothing */
    bool is_rate;
} definition;

/* A face of the grid, or an edge of the mask inside it. */
typedef enum boundary_kind { BOUNDARY_FACE, BOUNDARY_EDGE, BOUNDARY_KINDS } boundary_kind;

typedef struct boundary_condition {
    node_id value;
    int narrowness; /* 0 if there is no condition; else 1 for u, and up to 4 for u[mask, x-] */
    bool is_ghost;  /* the value is that beyond the wall, and not that on it */
} boundary_condition;

typedef struct state_nodes {
    node_id initial, noise;
    node_id equation; /* a rate, a rule, or some algebraic equation */
    int position;     /* of that equation in the text */
    boundary_condition boundaries[BOUNDARY_KINDS][AXES][2]; /* the lower, then the upper */
} state_nodes;

typedef struct axis_nodes {
    node_id ends[2];
    bool periodic;
} axis_nodes;

/* A text's expressions as they were written, from which src/dynamics/cells makes its programs. */
typedef struct equations {
    struct graph graph;
    state_nodes *states;
    axis_nodes axes[AXES];
    node_id mask;
} equations;

/* It has a text or else callbacks. A text with no features has programs too. */
struct stria_model {
    symbol *symbols[SYMBOL_KINDS];
    int counts[SYMBOL_KINDS];
    bool has_algebraic, has_stop, autonomous;
    bool has_domain; /* a state that strays below zero may make the rates NaN */
    bool has_pole;   /* it divides by states that may be zero */
    unsigned features;
    char *text;
    struct equations equations;
    definition *definitions;
    int definition_count;
    stria_matrix tables; /* their data, a column of doubles */

    program programs[PROGRAM_COUNT], wide_parts[SPLIT_PROGRAMS];
    int wide_counts[SPLIT_PROGRAMS]; /* of each wide part's results */
    host_code host;
    int switch_count, event_count;
    bool has_timed_switch;
    node_id *origins; /* by mode: the switch or the event's condition in `equations` */

    stria_model_callbacks callbacks; /* with a copy of the switch times */
};

static inline int state_count(const stria_model *model)
{
    return model->counts[STRIA_SYMBOL_STATE];
}

static inline int parameter_count(const stria_model *model)
{
    return model->counts[STRIA_SYMBOL_PARAMETER];
}

static inline int axis_count(const stria_model *model)
{
    return model->counts[STRIA_SYMBOL_AXIS];
}

static inline bool has_callbacks(const stria_model *model)
{
    return model->callbacks.rates != NULL;
}

static inline int table_count(const stria_model *model)
{
    return model->counts[STRIA_SYMBOL_TABLE];
}

static inline int mode_count(const stria_model *model)
{
    return model->switch_count + model->event_count;
}

/* Whether steps must be searched for a point to land on. Fixed ones pass over switches on states,
 * unless a condition needs them. */
static inline bool needs_search(const stria_model *model, bool adaptive)
{
    return model->has_stop || model->event_count > 0 || model->has_timed_switch ||
           (adaptive && model->switch_count > 0);
}

bool any_sign_rule(const stria_model *model);

/* Element (i, j) of a matrix of floats or doubles in host memory. */
static inline double real_at(stria_matrix a, int64_t i, int64_t j)
{
    const int64_t at = i * a.row_stride + j * a.col_stride;

    return a.type == STRIA_FLOAT ? ((float *)a.data)[at] : ((double *)a.data)[at];
}

/* The slots that suffice for any of its programs, and the results of any wide part; at least one.
 */
int most_slots(const stria_model *model);
int most_wide_values(const stria_model *model);

/* A row for each knot, or none if the table has yet to be given. */
stria_matrix knots_of(const stria_model *model, int64_t table);

/* Gives an empty model room for so many symbols of each kind. False if memory ran out. */
bool allocate_symbols(stria_model *model, const int counts[SYMBOL_KINDS]);

/* Fills `host` for callbacks. Their only program is PROGRAM_GROWTH, whose states are the rates and
 * then the Jacobian by rows. False if memory ran out. */
bool build_callback_code(stria_model *model);
void host_code_free(host_code *host);

/* Fills an empty model from the text, or sets the source's status. */
void compile_model(source *s, stria_model *model);

/* Sets the states' default values from those of the parameters. False if memory ran out. */
bool set_default_states(stria_model *model);

/* Sets `is_relative` and `seed` of the states that may nearly vanish with others, and grow again.
 * It needs their default values. False if memory ran out. */
bool find_siphons(stria_model *model);

/* Sets `has_pole`. False if memory ran out. */
bool find_poles(stria_model *model);

/* Sets `has_own_scale` of the states. False if memory ran out. */
bool find_own_scales(stria_model *model);

/* The model is not one of coupled cells, and its tables have been given. */
bool check_single_system(stria_context *context, const stria_model *model);

/* `a` is a real matrix with a column for each of the model's symbols of that kind. */
bool check_symbol_matrix(stria_context *context, const stria_model *model, stria_symbol_kind kind,
                         const char *name, stria_matrix a);

/* `parameters` has one row, or one for each of `systems`, or no data if there are defaults. */
bool check_parameters(stria_context *context, const stria_model *model, stria_matrix parameters,
                      int64_t systems);

#endif
