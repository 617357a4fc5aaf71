/* Which queued operations are ordered, and whether any that are not touch the same memory.
 *
 * Each queue has a vector clock: how many operations of every queue are sure to have finished
 * before its next one starts. */
#ifndef STRIA_TESTS_ORDERING_H
#define STRIA_TESTS_ORDERING_H

#include "backend/table.h"

enum { MOST_ACCESSES = 6, KEPT_EVENTS = 64 };

typedef struct vector_clock {
    int64_t done[QUEUE_COUNT];
} vector_clock;

typedef struct memory_access {
    view region; /* empty if there is no access */
    bool writes;
} memory_access;

typedef struct logged_operation {
    const char *name;
    queue_id queue;
    vector_clock clock;                    /* counts the operation itself */
    memory_access accesses[MOST_ACCESSES]; /* the main result comes first */
} logged_operation;

typedef struct operation_log {
    logged_operation *operations;
    int64_t count, capacity;
} operation_log;

/* All zeros at first. */
typedef struct ordering {
    vector_clock queues[QUEUE_COUNT], events[QUEUE_COUNT][KEPT_EVENTS], host;
    int64_t records[QUEUE_COUNT];
    operation_log logs[QUEUE_COUNT]; /* of the present call */
    int64_t call_start;              /* the main queue's time when the call began */
} ordering;

/* Raises `clock` to at least `other`. */
void merge_clocks(vector_clock *clock, vector_clock other);

/* Whether `clock` is at least `other` for every queue. */
bool covers(vector_clock clock, vector_clock other);

/* The clock of a queue, counting what the host has waited for. */
vector_clock *clock_of(ordering *order, queue_id id);

bool precedes(const logged_operation *first, const logged_operation *second);

/* Empties the logs. The caller's own work counts as one operation of the main queue. */
void start_call(ordering *order);

/* Logs `next` and sets its clock. Returns an earlier operation that races with it, or NULL. */
const logged_operation *log_operation(ordering *order, logged_operation *next);

/* Forgets the accesses to memory that has been released. */
void forget_memory(ordering *order, const char *begin, const char *end);

void free_ordering(ordering *order);

#endif
