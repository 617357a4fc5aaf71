#include "support/rig.h"

#include "core/context.h"
#include "support/checker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77 };
enum { MOST_FAILURES = 8, MOST_BLOCKS = 4096 };
enum { SMALL_ELEMENTS = 20000, SANITIZED_ELEMENTS = 400000 };

test_rig rig;

static struct {
    char description[512];
    uint64_t seed, random;
    int failures;
    bool trace;
} present;

typedef struct memory_block {
    void *data;
    int64_t bytes;
} memory_block;

static struct {
    memory_block blocks[MOST_BLOCKS];
    int used;
} host_pool, device_pool;

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && value[0] && strcmp(value, "0") != 0;
}

static void give_up(const char *why)
{
    fail_msg("%s: %s", present.description, why);
    abort();
}

void *case_memory(int64_t bytes)
{
    void *data = host_pool.used < MOST_BLOCKS ? malloc((size_t)greatest(bytes, 1)) : NULL;

    if (!data)
        give_up("out of host memory");
    host_pool.blocks[host_pool.used++].data = data;
    return data;
}

static void release_block(memory_block *held)
{
    if (held->data)
        rig.engine->ops->release(rig.engine, held->data);
    *held = (memory_block){0};
}

void *case_device_memory(int64_t bytes)
{
    if (device_pool.used == MOST_BLOCKS)
        give_up("too many arrays");

    memory_block *next = &device_pool.blocks[device_pool.used++];
    if (next->bytes < bytes) {
        release_block(next);
        next->data = rig.engine->ops->allocate(rig.engine, bytes);
        if (!next->data)
            give_up("out of device memory");
        next->bytes = bytes;
    }
    return next->data;
}

static void free_case_memory(bool keep_device_blocks)
{
    while (host_pool.used > 0)
        free(host_pool.blocks[--host_pool.used].data);
    for (int i = 0; !keep_device_blocks && i < MOST_BLOCKS && device_pool.blocks[i].data; i++)
        release_block(&device_pool.blocks[i]);
    device_pool.used = 0;
}

/* SplitMix64. */
static uint64_t random_bits(void)
{
    uint64_t z = present.random += 0x9e3779b97f4a7c15U;

    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
}

int64_t random_below(int64_t bound)
{
    return (int64_t)(random_bits() % (uint64_t)bound);
}

double random_real(void)
{
    return (double)(int64_t)(random_bits() >> 11U) * 0x1p-52 - 1;
}

bool expect(bool holds, const char *format, ...)
{
    char detail[2 * MESSAGE_SIZE];
    va_list arguments;

    if (holds)
        return true;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "FAIL %s (seed %016" PRIx64 "): %s\n", present.description, present.seed,
                  detail);
    if (++present.failures == MOST_FAILURES)
        give_up("too many failures to go on");
    return false;
}

bool expect_below(const char *what, double error, double limit)
{
    return expect(error < limit, "%s is %.4g, not below %.4g", what, error, limit);
}

bool expect_status(stria_status got, stria_status wanted)
{
    return expect(got == wanted, "status %s, not %s: \"%s\"", stria_status_name(got),
                  stria_status_name(wanted), stria_message(rig.context));
}

bool expect_message(const char *part)
{
    const char *message = stria_message(rig.context);
    return expect(strstr(message, part) != NULL, "the message \"%s\" lacks \"%s\"", message, part);
}

int64_t least_budget_named(void)
{
    static const char words[] = "a budget of at least ";
    const char *found = strstr(stria_message(rig.context), words);

    expect_message(words);
    return found ? strtoll(found + strlen(words), NULL, 10) : 0;
}

void use_options(stria_options options)
{
    expect_status(stria_set_options(rig.context, &options), STRIA_OK);
}

static void end_case(void)
{
    if (rig.checker) {
        const checker last = *rig.checker;

        checker_reset(rig.checker);
        expect(!last.fault[0], "the checking back end says: %s", last.fault);
    }
    /* Allocating on a GPU is slow, but a memory checker wants blocks of the exact size. */
    free_case_memory(rig.real_gpu && !rig.small);
}

void begin_case(const char *format, ...)
{
    va_list arguments;

    end_case();
    va_start(arguments, format);
    (void)vsnprintf(present.description, sizeof present.description, format, arguments);
    va_end(arguments);

    present.random = 0;
    for (const char *c = present.description; *c; c++)
        present.random = random_bits() + (unsigned char)*c;
    present.seed = present.random;
    if (present.trace)
        (void)fprintf(stderr, "case %s\n", present.description);
    use_options(rig.options);
}

void describe(const char *format, ...)
{
    const size_t used = strlen(present.description);
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(present.description + used, sizeof present.description - used, format,
                    arguments);
    va_end(arguments);
}

bool too_large(int64_t elements)
{
    return rig.small ? elements > SMALL_ELEMENTS : rig.sanitized && elements > SANITIZED_ELEMENTS;
}

queue begin_operations(void)
{
    return begin_call(rig.context, rig.engine);
}

bool end_operations(void)
{
    return expect_status(end_call(rig.context, rig.engine), STRIA_OK);
}

stria_context *new_context(void)
{
    stria_context *context = stria_create();

    if (!context || stria_set_options(context, &rig.options) != STRIA_OK)
        abort();
    if (rig.checker)
        checker_install(context);
    return context;
}

static void run_one_test(void **state)
{
    const struct CMUnitTest *test = *state;

    present.failures = 0;
    begin_case("%s", test->name);
    test->test_func(state);
    end_case();
    if (present.failures)
        fail_msg("%d expectations failed", present.failures);
}

static int run_tests_named(const char *part, const struct CMUnitTest *tests, int count)
{
    struct CMUnitTest *chosen = calloc((size_t)count, sizeof *chosen);
    size_t chosen_count = 0;
    int failures = 1;

    for (int i = 0; chosen && i < count; i++)
        if (strstr(tests[i].name, part))
            chosen[chosen_count++] = (struct CMUnitTest){.name = tests[i].name,
                                                         .test_func = run_one_test,
                                                         .initial_state = (void *)&tests[i]};
    if (chosen_count)
        failures = _cmocka_run_group_tests(rig.engine->name, chosen, chosen_count, NULL, NULL);
    else
        (void)fprintf(stderr, "no test's name has \"%s\" in it\n", part);
    free(chosen);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Returns 0, or the status to exit with. */
static int set_up(const char *name)
{
    const bool cpu = strcmp(name, "cpu") == 0;
    const bool checking = strcmp(name, "checking") == 0;
    const bool portable = strcmp(name, "gpu-portable") == 0;

    rig.real_gpu = portable || strcmp(name, "gpu") == 0;
    if (!cpu && !checking && !rig.real_gpu) {
        (void)fprintf(stderr, "arguments: cpu|checking|gpu|gpu-portable [PART_OF_A_TEST_NAME]\n");
        return EXIT_USAGE;
    }
    rig.small = is_set("STRIA_TEST_SMALL");
    rig.sanitized = STRIA_SANITIZED;
    present.trace = is_set("STRIA_TEST_TRACE");
    rig.options = (stria_options){.size = sizeof rig.options,
                                  .device = cpu ? STRIA_DEVICE_CPU : STRIA_DEVICE_GPU,
                                  .portable_kernels = portable};
    rig.context = new_context();
    if (checking)
        rig.checker = checker_install(rig.context);
    if (rig.real_gpu && !stria_gpu_name(rig.context)) {
        const bool required = is_set("STRIA_REQUIRE_GPU");
        (void)printf("%s: %s\n", required ? "FAILED" : "SKIPPED", stria_message(rig.context));
        return required ? EXIT_FAILURE : EXIT_SKIPPED;
    }
    rig.engine = cpu ? rig.context->cpu : rig.context->gpu;
    return 0;
}

int run_suite(int argc, char **argv, const struct CMUnitTest *tests, int count)
{
    int status = set_up(argc == 2 || argc == 3 ? argv[1] : "");

    if (status == 0)
        status = run_tests_named(argc == 3 ? argv[2] : "", tests, count);
    free_case_memory(false);
    stria_destroy(rig.context);
    return status;
}

int run_checker_suite(int argc, char **argv, const struct CMUnitTest *tests, int count)
{
    if (argc > 1 && strcmp(argv[1], "checking") == 0)
        return run_suite(argc, argv, tests, count);
    (void)fprintf(stderr, "arguments: checking [PART_OF_A_TEST_NAME]\n");
    return EXIT_USAGE;
}
