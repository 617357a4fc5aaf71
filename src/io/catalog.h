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
} variable;

/* Start from `{reader}`. */
typedef struct catalog {
    stria_reader *reader;
    int64_t matches;
    bool is_numeric;       /* of the first match */
    char description[128]; /* likewise */
    char list[768];        /* of all variables, for messages */
} catalog;

/* True if this is the variable to read, provided that settle_catalog() then succeeds. */
bool offer_variable(catalog *self, variable candidate);
bool settle_catalog(const catalog *self);

#endif
