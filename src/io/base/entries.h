/* The nonzero entries of a real matrix, in the order in which a file gives them. */
#ifndef STRIA_IO_BASE_ENTRIES_H
#define STRIA_IO_BASE_ENTRIES_H

#include "io/base/job.h"

typedef struct entry {
    int64_t place; /* row * columns + column */
    double value;
} entry;

/* Start from `{work}`, and free `items`. */
typedef struct entry_list {
    job *work;
    entry *items;
    int64_t count, capacity;
} entry_list;

/* Adds an entry, unless it is zero. */
bool list_entry(entry_list *list, int64_t place, double value);

#endif
