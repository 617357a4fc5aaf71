/* Where a case runs: its memory, its random input and the peer that it is compared with. */
#ifndef STRIA_BENCH_MACHINE_H
#define STRIA_BENCH_MACHINE_H

#include "entries.h"

/* A x = b for one right-hand side, in the machine's memory. A peer takes `a` column-major, and
 * overwrites `x`, which starts as b, or else reads `b`. */
typedef struct dense_system {
    stria_matrix a, b, x;
    int64_t *pivots; /* room for n integers, then n more for a peer's own use, then a status */
    bool pivoting;
    bool upper; /* the triangle that Cholesky uses */
} dense_system;

/* `prepare`, unless NULL, does what stays out of the timing. Both return whether they worked. */
typedef struct peer_routine {
    const char *name;
    bool (*prepare)(const dense_system *s);
    bool (*run)(const dense_system *s);
} peer_routine;

enum { MOST_PEERS = 4 };

typedef struct machine {
    void *(*allocate)(int64_t bytes); /* NULL if there is no room */
    void (*release)(void *memory);
    int64_t (*free_bytes)(void); /* of GPU memory */
    void (*synchronize)(void);
    void (*copy)(void *to, const void *from, int64_t bytes); /* to or from the host too */

    void (*generate)(stria_matrix a, entries source);
    /* For each i < n, row_terms(source, i, ...) with `x` in the machine's memory. */
    void (*multiply)(entries source, stria_matrix x, row_sums *host_sums);

    /* On the GPU only. The first two register host memory. In the last, `c_a_b` is [C A B] with a
     * square C, and C becomes C - A B^T. */
    bool (*pin)(void *host, int64_t bytes);
    void (*unpin)(void *host);
    bool (*subtract_product)(stria_matrix c_a_b);

    /* Lists end with a routine that has no name. */
    peer_routine factor, cholesky;
    peer_routine substitutes[MOST_PEERS];   /* from the factors; the first needs no `prepare` */
    peer_routine solve;                     /* from A, in the input's precision */
    peer_routine other_solvers[MOST_PEERS]; /* from A, by another route */
    void (*trim)(void);                     /* frees the peers' workspace */
} machine;

extern const machine cpu_machine, gpu_machine;

#endif
