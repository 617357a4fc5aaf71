/* CTest runs this with the libraries on a relative path, and each test then changes its folder. */
#include "files.h"

static void a_module_is_found_after_a_change_of_folder(void **state)
{
    const double values[] = {1, 2, 3, 4};

    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "several.h5", "HDF5");
    expect_ok(stria_write_matrix(context, "a.h5", stria_row_major(values, 2, 2, 2)));
    expect_matrix("a.h5", "1 2; 3 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FILE_TEST(a_module_is_found_after_a_change_of_folder)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
