/* What a family of benchmark cases is given and what it hands back. */
#ifndef STRIA_BENCH_BENCH_H
#define STRIA_BENCH_BENCH_H

#include "machine.h"

#include <stria/stria.h>

#define COUNT_OF(items) ((int)(sizeof(items) / sizeof((items)[0])))

/* The command line. */
typedef struct settings {
    bool json, profile, no_baseline, ceiling, cpu_time;
    int64_t repeats; /* 0: as many as the case's length calls for */
    int64_t padding; /* of the leading dimension */
    stria_options options;
} settings;

/* FAMILY/DEVICE/TYPE/N, parsed. */
typedef struct bench_case {
    const char *name;
    const struct family *family;
    stria_device device;
    stria_type type;
    int64_t n;

    const settings *settings;
    const machine *machine;
    stria_context *context;
} bench_case;

typedef struct measurement {
    const char *name;
    double seconds;
    double error; /* normwise backward error */
    bool correct;
} measurement;

typedef struct result {
    measurement ours;
    measurement baseline;   /* the peer at its best; it has no name if none ran */
    double ceiling_seconds; /* or 0 */
    double flops;           /* of one run */
    int64_t extra_bytes;    /* of GPU memory that our side took */
    stria_profile profile;
    char note[512];
} result;

typedef struct family {
    const char *name;
    void (*run)(const bench_case *c, result *out);
    const char *const *samples; /* the cases that a prefix stands for, ending with NULL */

    /* Takes what follows FAMILY/DEVICE/ in a name. NULL if that is TYPE/N. */
    bool (*parse)(const char *rest, bench_case *c);
    bool on_one_thread; /* of the CPU, for both sides */
} family;

extern const family lu_family, lu_row_family, nopivot_family, getrs_family;
extern const family potrf_family, potrf_upper_family;
extern const family checked_family, checked_mixed_family, refined_family, mixed_family, host_family;
extern const family lstsq_family, lstsq_row_family, lstsq_qr_family;
extern const family ooc_family, ooc_disk_family, ooc_definite_family, ooc_pageable_family;
extern const family batched_family, batched_row_family, interleaved_family, tridiagonal_family;
extern const family cvode_family, cvode_blocks_family; /* where SUNDIALS is installed */
extern const family ode_family, grid_family, network_family;

/* Every family, ending with NULL. */
extern const family *const families[];

/* Fills in the name, family, device, type and n, if `name` is a whole case. */
bool parse_case(const char *name, bench_case *c);

/* One side of a case. `prepare` may be NULL, and is not timed. `run` returns whether it worked. */
typedef struct timed_work {
    void (*prepare)(void *data);
    bool (*run)(void *data);
    void *data;
} timed_work;

/* The median time of `repeats` runs, or NaN if one fails. Zero repeats are at least three, and as
 * many more as fit in a tenth of a second. The caller warms up. */
double median_seconds(const machine *on, timed_work work, int64_t repeats);

/* The larger of two errors; NaN is the largest. */
static inline double worse(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

/* Seconds on a steady clock, or after use_cpu_time() the CPU time of the process. */
double now(void);
void use_cpu_time(void);

/* Adds a line to the note. */
void add_note(result *r, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the name, and then in parentheses the version of each library that it mentions. */
void print_peer_name(const char *name);

void print_result(const bench_case *c, const result *r);

#endif
