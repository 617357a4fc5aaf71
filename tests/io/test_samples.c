/* Public files written by other programs, against the sums that SciPy gives for them. */
#include "files.h"

#define FOLDER STRIA_TEST_DATA "/formats/"

enum { PATH, ROWS, COLS, FIELD, SUM, FROBENIUS, CHECKSUM, VARIABLE, NOTES, COLUMNS };

static double complex complex_from(const char *text)
{
    char *end = NULL;
    const double real = strtod(text, &end);

    return real + strtod(end, NULL) * I;
}

static void compare_sums(char *const row[COLUMNS], const double complex *a, int64_t rows,
                         int64_t cols)
{
    const double complex wanted = complex_from(row[CHECKSUM]);
    double complex checksum = 0;
    double scale = 0;

    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < cols; j++) {
            checksum += a[i * cols + j] * (double)((i + 1) * (2 * j + 3));
            scale += cabs(a[i * cols + j]) * (double)((i + 1) * (2 * j + 3));
        }
    }
    if (rows != strtol(row[ROWS], NULL, 10) || cols != strtol(row[COLS], NULL, 10) ||
        (isnan(creal(wanted)) ? !isnan(creal(checksum))
                              : !(cabs(checksum - wanted) <= 1e-13 * scale)))
        fail_msg("%s:%s is %" PRId64 " x %" PRId64 " with checksum %.17g", row[PATH], row[VARIABLE],
                 rows, cols, creal(checksum));
}

/* False if this build lacks the file's library. */
static bool check_sample(char *const row[COLUMNS])
{
    const bool is_slice = row[VARIABLE][0] == '[';
    const bool is_named = !is_slice && row[VARIABLE][0] != '-';
    char path[4096];
    contents found;

    (void)snprintf(path, sizeof path, "%s%s%s%s", FOLDER, row[PATH], is_named ? ":" : "",
                   is_named ? row[VARIABLE] : "");

    const stria_status status = try_reading(path, &found);
    if (status == STRIA_UNSUPPORTED && strstr(stria_message(context), "this build"))
        return false;
    if (strncmp(row[ROWS], "invalid", strlen("invalid")) != 0) {
        expect_ok(status);

        const int64_t rows = is_slice ? found.array.shape[1] : found.rows;
        compare_sums(row, found.values + is_slice * rows * found.cols, rows, found.cols);
    } else if (found.array.axes != 3) {
        expect_failure(status, STRIA_BAD_FILE, row[PATH]);
    }
    free(found.values);
    return true;
}

static void every_sample_agrees_with_its_expected_values(void **state)
{
    (void)state;
    FILE *table = fopen(FOLDER "EXPECTED.tsv", "r");
    char line[1024];
    int checked = 0;

    if (!table)
        skip();
    assert_non_null(fgets(line, sizeof line, table));
    while (fgets(line, sizeof line, table)) {
        char *row[COLUMNS];
        char *rest = line;

        for (int k = 0; k < COLUMNS; k++)
            row[k] = strsep(&rest, "\t");
        checked += check_sample(row);
    }
    assert_int_equal(fclose(table), 0);
    print_message("%d samples\n", checked);
    assert_true(checked > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(every_sample_agrees_with_its_expected_values),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
