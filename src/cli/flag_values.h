/* A flag, and the kinds of value that one may take. */
#ifndef STRIA_CLI_FLAG_VALUES_H
#define STRIA_CLI_FLAG_VALUES_H

#include <stdbool.h>

/* Beside each is the type of its field in `arguments`. No run may write over a file that the value
 * of a flag names, unless the flag is one of the two kinds of output. */
typedef enum flag_kind {
    SWITCH,        /* bool */
    INT_SWITCH,    /* int */
    TEXT,          /* const char * */
    MATRIX_OUTPUT, /* const char *: a file for stria_writer_open() */
    OTHER_OUTPUT,  /* const char * */
    TEXTS,         /* repeated */
    FOLDERS,       /* repeated */
    CHOICE,        /* an enumeration, whose values are in the order of the choices */
    ORDER,         /* stria_order */
    COUNT,         /* int64_t, above zero */
    BYTES,         /* int64_t */
    SHAPE,         /* stria_read_options */
    LENGTHS        /* lengths */
} flag_kind;

typedef struct flag {
    const char *name;
    const char *value; /* how the help shows it, or the choices; NULL for a switch */
    flag_kind kind;
    unsigned offset; /* of its field */
    unsigned group;
    const char *help;
} flag;

/* False if `text` is no value of this flag. It is NULL for a switch. */
bool set_flag(const flag *self, const char *text, void *field);

#endif
