/* The fuzzer's seeds and findings, and every way of cutting them short. */
#include "fuzz_reader.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static void replay(const char *pattern)
{
    static uint8_t bytes[1 << 16];
    glob_t found;

    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "rb");

        assert_non_null(file);

        const size_t size = fread(bytes, 1, sizeof bytes, file);
        assert_int_equal(fclose(file), 0);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_corpus_is_read_consistently_or_refused),
        cmocka_unit_test(the_fixtures_are_read_consistently_or_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
