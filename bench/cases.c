/* The families, and the names of their cases. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_N = 1 << 24 };

const family *const families[] = {
#ifdef STRIA_BENCH_SUNDIALS
    &cvode_family,        &cvode_blocks_family,
#endif
    &lu_family,           &lu_row_family,
    &nopivot_family,      &getrs_family,
    &potrf_family,        &potrf_upper_family,
    &checked_family,      &checked_mixed_family,
    &refined_family,      &mixed_family,
    &host_family,         &ooc_disk_family,
    &ooc_definite_family, &ooc_family,
    &ooc_pageable_family, &batched_family,
    &batched_row_family,  &interleaved_family,
    &tridiagonal_family,  &lstsq_family,
    &lstsq_row_family,    &lstsq_qr_family,
    &ode_family,          &grid_family,
    &network_family,      NULL};

/* Steps over `word` and the slash after it, if they come next. */
static bool take(const char **text, const char *word)
{
    const size_t length = strlen(word);

    if (strncmp(*text, word, length) != 0 || (*text)[length] != '/')
        return false;
    *text += length + 1;
    return true;
}

bool parse_case(const char *name, bench_case *c)
{
    static const char *const letters[] = {[STRIA_FLOAT] = "s",
                                          [STRIA_DOUBLE] = "d",
                                          [STRIA_COMPLEX_FLOAT] = "c",
                                          [STRIA_COMPLEX_DOUBLE] = "z"};
    const family *const *f = families;
    char *end = NULL;

    c->name = name;
    while (*f && !take(&name, (*f)->name))
        f++;
    c->family = *f;
    c->device = take(&name, "cpu") ? STRIA_DEVICE_CPU : STRIA_DEVICE_GPU;
    /* A family whose name has two parts is on the GPU unless it says otherwise. */
    if (!*f || (c->device == STRIA_DEVICE_GPU && !take(&name, "gpu") && !strchr((*f)->name, '/')))
        return false;

    if ((*f)->parse)
        return (*f)->parse(name, c);

    c->type = STRIA_FLOAT;
    while (c->type <= STRIA_COMPLEX_DOUBLE && !take(&name, letters[c->type]))
        c->type++;
    c->n = strtoll(name, &end, 10);
    return c->type <= STRIA_COMPLEX_DOUBLE && !*end && c->n >= 1 && c->n <= LARGEST_N;
}
