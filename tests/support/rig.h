/* Runs one suite on one back end: PROGRAM cpu|checking|gpu|gpu-portable [PART_OF_A_TEST_NAME].
 *
 * STRIA_REQUIRE_GPU=1 makes a missing GPU a failure, not a skip. STRIA_TEST_SMALL=1 keeps to cases
 * that are small enough for compute-sanitizer. STRIA_TEST_TRACE=1 names each case as it starts. */
#ifndef STRIA_TESTS_RIG_H
#define STRIA_TESTS_RIG_H

#include "backend/backend.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define COUNT_OF(items) ((int)(sizeof(items) / sizeof((items)[0])))

typedef struct test_rig {
    stria_context *context;  /* shared by all tests, as a GPU's takes 0.3 s to make */
    backend *engine;         /* the back end under test */
    struct checker *checker; /* the same, if it is the checking one; else NULL */
    stria_options options;   /* what each case starts with */
    bool real_gpu;
    bool small;
    bool sanitized; /* the host code is several times slower, and its memory use means little */
} test_rig;

extern test_rig rig;

/* A suite's main function; the second is for one that needs the checking back end. */
int run_suite(int argc, char **argv, const struct CMUnitTest *tests, int count);
int run_checker_suite(int argc, char **argv, const struct CMUnitTest *tests, int count);

/* Another context on the back end under test, with the rig's options. */
stria_context *new_context(void);

void use_options(stria_options options);

/* Starts a case of a test: frees the last one's memory, restores the options, and seeds the random
 * numbers from the description, which is printed with every failure. */
void begin_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds to the description. */
void describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether a case that touches this many elements is left out of the present run: a small one,
 * or one under the host's sanitizers, which gain nothing from size. */
bool too_large(int64_t elements);

/* These fail the test but let it go on for a few more failures, so that one run shows a pattern.
 * Each returns whether the expectation held. */
bool expect(bool holds, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool expect_below(const char *what, double error, double limit);
bool expect_status(stria_status got, stria_status wanted);
bool expect_message(const char *part);

/* The bytes that the message of a refused job asks for. */
int64_t least_budget_named(void);

/* Memory that lasts until the next case: the host's, and that of the back end under test. */
void *case_memory(int64_t bytes);
void *case_device_memory(int64_t bytes);

/* The case's random numbers: 0 <= i < bound, and -1 <= x < 1. */
int64_t random_below(int64_t bound);
double random_real(void);

/* Bracket operations that a test queues for itself. The second expects no error. */
queue begin_operations(void);
bool end_operations(void);

#endif
