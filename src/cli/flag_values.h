/* A flag, and the kinds of value that one may take. */
#ifndef STRIA_CLI_FLAG_VALUES_H
#define STRIA_CLI_FLAG_VALUES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct flag flag;

/* False if `text` is no value of this flag. It is NULL if none was given. */
typedef bool flag_setter(const flag *self, const char *text, void *field);

struct flag {
    const char *name;
    const char *value; /* how the help shows it, or the choices; NULL for a switch */
    flag_setter *set;
    size_t offset; /* of the field in `arguments` */
    unsigned group;
    const char *help;
};

/* Beside each is the type of its field. */
flag_setter set_switch;     /* bool */
flag_setter set_int_switch; /* int */
flag_setter set_text;       /* const char * */
flag_setter add_folder;     /* a list of folders that ends with NULL */
flag_setter add_text;       /* repeated */
flag_setter set_choice;     /* an enumeration */
flag_setter set_order;      /* stria_order */
flag_setter set_count;      /* int64_t, above zero */
flag_setter set_size;       /* int64_t, in bytes */
flag_setter set_shape;      /* stria_read_options */
flag_setter set_lengths;    /* lengths */

#endif
