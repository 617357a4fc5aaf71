/* The checking back end: the CPU's operations, posing as a GPU and held to a GPU's rules.
 *
 * A call fails, with STRIA_DEVICE_ERROR, if two operations that no wait orders touch the same
 * element and one writes it; if it ends with a queue not joined; or if an operand is host memory or
 * breaks the contract of backend.h. Its addresses fault when the host reads them, and new memory
 * holds NaN. */
#ifndef STRIA_TESTS_CHECKER_H
#define STRIA_TESTS_CHECKER_H

#include "support/ordering.h"

/* What a test may set. Zero is none, or for a width the default, which is tiny. */
typedef struct checker_settings {
    int64_t stripe_width, panel_width, trsm_width;
    int64_t capacity;           /* bytes of memory that the device has */
    int64_t failing_allocation; /* this one fails, counting from 1 */
    int64_t failing_operation;  /* likewise, as if the device had failed */
    int64_t dropped_wait;       /* this one is ignored */
} checker_settings;

typedef struct checker_counts {
    int64_t allocations, operations, waits, syncs;
    int64_t uploaded_bytes, downloaded_bytes;
    int64_t peak_bytes;
    bool ran_early; /* work was queued that the dropped wait would have held back */
} checker_counts;

typedef struct checker {
    backend head;
    checker_settings settings;
    checker_counts counts;
    char fault[MESSAGE_SIZE]; /* the first broken rule, or "" */
    int64_t live_bytes;
    ordering order;

    backend *cpu;
    struct allocation *allocations;
    vector_clock dropped[QUEUE_COUNT];
    bool in_call;
} checker;

/* Makes a new checker the context's GPU. The context destroys it. */
checker *checker_install(stria_context *context);

/* For checker_batched.c: where `bytes` of the device's memory really are, once the CPU back end has
 * caught up. If they are not the device's, the call fails and it is NULL. */
void *checker_real_memory(queue q, const void *address, int64_t bytes);
extern const struct batched_ops checker_batched_ops;

/* Clears the settings, the counts and the fault, and waits for every queue. */
void checker_reset(checker *self);

#endif
