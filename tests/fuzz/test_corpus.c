/* The fuzzer's seeds and findings, and every way of cutting them short. */
#include "fuzz_reader.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static size_t load(const char *path, uint8_t *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");

    assert_non_null(file);

    const size_t size = fread(bytes, 1, room, file);
    assert_int_equal(fclose(file), 0);
    return size;
}

static void replay(const char *pattern)
{
    static uint8_t bytes[1 << 16];
    glob_t found;

    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const size_t size = load(found.gl_pathv[i], bytes, sizeof bytes);

        for (size_t cut = 0; cut <= size; cut += 1 + size / 256) {
            const char *broken = broken_promise(bytes, size - cut);

            if (broken)
                fail_msg("%s, less %zu bytes: %s", found.gl_pathv[i], cut, broken);
        }
    }
    globfree(&found);
}

static void the_corpus_is_read_consistently_or_refused(void **state)
{
    (void)state;
    replay(TESTS_FOLDER "/fuzz/corpus/*/*");
}

static void the_fixtures_are_read_consistently_or_refused(void **state)
{
    (void)state;
    replay(TESTS_FOLDER "/io/fixtures/*");
}

/* If it did not, every sealed file would stop at its checksums. */
static void sealing_leaves_a_sound_factor_file_as_it_is(void **state)
{
    static uint8_t sound[SEALED_BYTES];
    static uint8_t sealed[SEALED_BYTES];
    const size_t size = load(TESTS_FOLDER "/fuzz/corpus/factors/double", sound, sizeof sound);

    (void)state;
    memcpy(sealed, sound, size);
    assert_int_equal(seal_factor_file(sealed, 0), size);
    assert_memory_equal(sealed, sound, size);
}

/* Each word that has a meaning, from the version on, and then every fifth of the tables. */
static void sweep_words(const char *path)
{
    enum { MARK = sizeof "seal:" - 1, USED = 160, HEADER = 256, TABLES = 3 * 6 * 8 };
    static const uint64_t edges[] = {
        0, 1, 3, 7, INT32_MAX, 0x7ff0000000000000 /* Inf */, INT64_MAX, UINT64_MAX};
    uint8_t bytes[1024];
    const size_t size = load(path, bytes, sizeof bytes);

    for (size_t at = 8; at < HEADER + TABLES; at += at < USED ? 8 : 40) {
        for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
            uint8_t changed[sizeof bytes];

            memcpy(changed, bytes, size);
            memcpy(changed + MARK + at, &edges[i], sizeof *edges);

            const char *broken = broken_promise(changed, size);
            if (broken)
                fail_msg("%s, with edge %zu at byte %zu: %s", path, i, at, broken);
        }
    }
}

static void extreme_values_in_a_sealed_factor_file_are_harmless(void **state)
{
    (void)state;
    sweep_words(TESTS_FOLDER "/fuzz/corpus/factors/sealed_double");
    sweep_words(TESTS_FOLDER "/fuzz/corpus/factors/sealed_unfinished");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_corpus_is_read_consistently_or_refused),
        cmocka_unit_test(the_fixtures_are_read_consistently_or_refused),
        cmocka_unit_test(sealing_leaves_a_sound_factor_file_as_it_is),
        cmocka_unit_test(extreme_values_in_a_sealed_factor_file_are_harmless),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
