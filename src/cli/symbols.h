/* A model on the command line, and the names of its symbols. */
#ifndef STRIA_CLI_SYMBOLS_H
#define STRIA_CLI_SYMBOLS_H

#include "cli/command.h"

/* A state or a parameter. The index is -1 if there is none of that name. */
typedef struct symbol_ref {
    stria_symbol_kind kind;
    int64_t index;
} symbol_ref;

/* NAME=TEXT. */
typedef struct setting {
    stria_symbol_kind kind;
    int64_t index;
    const char *text;
} setting;

typedef struct state_list {
    int64_t *indices;
    const char **names;
    int64_t count;
} state_list;

/* Reads the first operand. */
stria_model *read_model(run *self);
stria_model *own_model(run *self, stria_model *model);

/* In both, the name is the first `length` bytes of `name`. */
int64_t find_name(const stria_model *model, stria_symbol_kind kind, const char *name,
                  size_t length);
symbol_ref find_symbol(const stria_model *model, const char *name, size_t length);

/* Reads settings[count], which may not repeat an earlier one: a table, or a state or parameter. */
void read_setting(run *self, const stria_model *model, const char *flag, const char *text,
                  bool is_table, setting *settings, int count);

/* `text` is names between commas, or NULL for every state. A model without cells may also name
 * expressions, whose indices follow those of the states. */
state_list read_state_list(run *self, const stria_model *model, const char *flag, const char *text);

/* Adds their names to what --json prints. */
void add_states(run *self, state_list list);

/* Finds `text` among the names of the methods from 1 on. With NULL, it gives `usual`. */
int read_method(run *self, const char *text, const char *(*name_of)(int method), int usual);

/* Whether a call of a stepper has left results to write. */
static inline bool has_results(stria_status status)
{
    return status == STRIA_OK || status == STRIA_UNFINISHED;
}

#endif
