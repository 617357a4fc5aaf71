/* Choosing one variable of a container: the one that the path names, or the only numeric one. */
#ifndef STRIA_IO_CATALOG_H
#define STRIA_IO_CATALOG_H

#include "io/reader.h"

typedef struct variable {
    const char *name;
    const char *type; /* in words */
    bool is_numeric;
    int dimensions;
    const int64_t *shape;
    bool is_reversed; /* the shape is that of the transpose */
    bool is_field;    /* of a struct: it is read only by its name */
} variable;

/* Start from `{reader}`. */
typedef struct catalog {
    stria_reader *reader;
    int64_t matches;
    bool is_numeric;       /* of the first match */
    char description[128]; /* likewise */
    char example[256];     /* the first numeric variable */
    char list[768];        /* of all variables, for messages */
} catalog;

/* True if this is the variable to read, provided that choose_variable() then succeeds. */
bool offer_variable(catalog *self, variable candidate);
bool choose_variable(const catalog *self);

#endif
