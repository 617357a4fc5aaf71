/* The inside of a model. */
#ifndef STRIA_MODEL_MODEL_H
#define STRIA_MODEL_MODEL_H

#include "model/program.h"
#include "model/source.h"
#include "stria/model.h"

enum { SYMBOL_KINDS = 3 };

typedef struct symbol {
    char *name;
    double value;
    bool algebraic;
} symbol;

typedef enum program_id {
    PROGRAM_RATES,    /* the vector f */
    PROGRAM_JACOBIAN, /* the matrix df/dy and the vector df/dt, less their structural zeros */
    PROGRAM_STOP,     /* one value: whether the stop condition holds */
    PROGRAM_INITIAL,  /* the vector y, from the parameters */
    PROGRAM_COUNT
} program_id;

/* A face of the grid, or an edge of the mask inside it. */
typedef enum wall_kind { WALL_FACE, WALL_EDGE, WALL_KINDS } wall_kind;

typedef struct wall {
    node_id value;
    int narrowness; /* 0 if there is no condition; else 1 for u, and up to 4 for u[mask, x-] */
    bool is_ghost;  /* the value is that beyond the wall, and not that on it */
} wall;

typedef struct state_nodes {
    node_id initial, noise;
    node_id equation;                /* a rate, a rule, or some algebraic equation */
    wall walls[WALL_KINDS][AXES][2]; /* the lower, then the upper */
} state_nodes;

typedef struct axis_nodes {
    node_id ends[2];
    bool periodic;
} axis_nodes;

/* A text's expressions as they were written, from which src/cells makes its programs. */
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
    unsigned features;
    char *text;
    struct equations equations;
    program programs[PROGRAM_COUNT];
    stria_model_callbacks callbacks;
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

/* The slots that suffice for any of its programs; at least one. */
int most_slots(const stria_model *model);

/* Gives an empty model room for its symbols. False if memory ran out. */
bool allocate_symbols(stria_model *model, int states, int parameters, int axes);

/* Fills an empty model from the text, or sets the source's status. */
void compile_model(source *s, stria_model *model);

/* Sets the states' default values from those of the parameters. False if memory ran out. */
bool set_default_states(stria_model *model);

/* The model is not one of coupled cells. */
bool check_single_system(stria_context *context, const stria_model *model);

/* `a` is a real matrix with a column for each of the model's symbols of that kind. */
bool check_symbol_matrix(stria_context *context, const stria_model *model, stria_symbol_kind kind,
                         const char *name, stria_matrix a);

/* `parameters` has one row, or one for each of `systems`, or no data if there are defaults. */
bool check_parameters(stria_context *context, const stria_model *model, stria_matrix parameters,
                      int64_t systems);

#endif
