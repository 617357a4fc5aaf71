#include "files.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

stria_context *context;
stria_read_options read_options;
static char folder[PATH_MAX];

int enter_folder(void **state)
{
    const char *parent = getenv("TMPDIR");

    (void)state;
    context = stria_create();
    read_options = (stria_read_options){.size = sizeof read_options};
    (void)snprintf(folder, sizeof folder, "%s/stria-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state)
{
    (void)state;
    stria_destroy(context);
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *put_bytes(const char *path, const void *bytes, size_t size)
{
    (void)remove(path); /* some file systems flush a file that is truncated and written again */

    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *put_text(const char *path, const char *text)
{
    return put_bytes(path, text, strlen(text));
}

size_t get_bytes(const char *path, void *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");

    assert_non_null(file);

    const size_t size = fread(bytes, 1, room, file);
    assert_int_equal(fclose(file), 0);
    return size;
}

int count_files(void)
{
    DIR *listing = opendir(".");
    int count = -2; /* for . and .. */

    while (listing && readdir(listing))
        count++;
    return listing && closedir(listing) == 0 ? count : -1;
}

void expect_ok(stria_status status)
{
    if (status != STRIA_OK)
        fail_msg("%s: %s", stria_status_name(status), stria_message(context));
}

void expect_failure(stria_status status, stria_status wanted, const char *words)
{
    if (status != wanted || !strstr(stria_message(context), words))
        fail_msg("wanted %s with [%s], got %s with [%s]", stria_status_name(wanted), words,
                 stria_status_name(status), stria_message(context));
}

uint64_t next_random(uint64_t *seed)
{
    uint64_t z = *seed += UINT64_C(0x9e3779b97f4a7c15);

    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static bool is_same_part(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static bool is_same(double complex a, double complex b)
{
    return is_same_part(creal(a), creal(b)) && is_same_part(cimag(a), cimag(b));
}

/* The block is column-major with a gap, which must stay untouched. */
static void compare_block(stria_reader *reader, const contents *whole, int64_t row, int64_t col,
                          int64_t rows, int64_t cols)
{
    const int64_t ld = rows + 1;
    double complex *block = malloc((size_t)(ld * cols) * sizeof *block);

    for (int64_t k = 0; k < ld * cols; k++)
        block[k] = 99;
    expect_ok(stria_reader_read_block(reader, row, col, stria_col_major(block, rows, cols, ld)));
    for (int64_t k = 0; k < ld * cols; k++) {
        const int64_t i = row + k % ld;
        const int64_t j = col + k / ld;

        if (!is_same(block[k], k % ld < rows ? whole->values[i * whole->cols + j] : 99))
            fail_msg("a block differs from the whole at (%" PRId64 ", %" PRId64 ")", i, j);
    }
    free(block);
}

static void compare_blocks(stria_reader *reader, const contents *whole)
{
    uint64_t seed = 1;

    for (int k = 0; k < 6 && whole->rows > 0 && whole->cols > 0; k++) {
        const int64_t row = k == 0 ? 0 : (int64_t)(next_random(&seed) % (uint64_t)whole->rows);
        const int64_t col = k == 1 ? 0 : (int64_t)(next_random(&seed) % (uint64_t)whole->cols);
        const int64_t share = k < 3 ? 1 : 2;

        compare_block(reader, whole, row, col, (whole->rows - row - 1) / share + 1,
                      (whole->cols - col - 1) / share + 1);
    }
}

stria_status try_reading(const char *path, contents *found)
{
    stria_reader *reader = NULL;
    stria_status status = stria_reader_open(context, path, &read_options, &reader);

    *found = (contents){.array.size = sizeof found->array};
    if (status != STRIA_OK)
        return status;
    expect_ok(stria_reader_describe(reader, &found->array));
    found->rows = stria_array_rows(&found->array);
    found->cols = stria_array_cols(&found->array);
    found->values = calloc((size_t)(found->rows * found->cols) + 1, sizeof *found->values);
    status = stria_reader_read(
        reader, stria_row_major(found->values, found->rows, found->cols, found->cols));
    if (status == STRIA_OK) {
        compare_blocks(reader, found);
        expect_ok(stria_reader_check(reader));
    }
    stria_reader_destroy(reader);
    return status;
}

static double complex take_value(const char **text)
{
    char *end = NULL;
    double parts[2] = {strtod(*text, &end), 0};
    double complex value;

    if (*end == ',')
        parts[1] = strtod(end + 1, &end);
    *text = end;
    memcpy(&value, parts, sizeof value);
    return value;
}

stria_array expect_matrix(const char *path, const char *values)
{
    const char *rest = values;
    contents found;

    expect_ok(try_reading(path, &found));
    for (int64_t k = 0; k < found.rows * found.cols; k++) {
        const bool starts_row = k > 0 && k % found.cols == 0;

        if (!*rest || starts_row != (*rest == ';'))
            fail_msg("%s is %" PRId64 " x %" PRId64 ", unlike [%s]", path, found.rows, found.cols,
                     values);
        rest += starts_row;
        if (!is_same(found.values[k], take_value(&rest)))
            fail_msg("element %" PRId64 " of %s is %.17g,%.17g, unlike [%s]", k, path,
                     creal(found.values[k]), cimag(found.values[k]), values);
    }
    free(found.values);
    assert_string_equal(rest, "");
    return found.array;
}

void expect_refusal(const char *path, stria_status wanted, const char *words)
{
    contents found;
    const stria_status status = try_reading(path, &found);

    free(found.values);
    expect_failure(status, wanted, words);
    expect_failure(status, wanted, path);
}

stria_array reads(const char *text, const char *values)
{
    return expect_matrix(put_text("a.csv", text), values);
}

void reads_with_note(const char *text, const char *values, const char *note)
{
    const stria_array array = reads(text, values);

    if (!strstr(array.note, note))
        fail_msg("the note is [%s], without [%s]", array.note, note);
}

void refuses(const char *text, const char *words)
{
    expect_refusal(put_text("a.csv", text), STRIA_BAD_FILE, words);
}

void require_library(bool is_present, const char *path, const char *library)
{
    if (is_present)
        return;
    expect_refusal(path, STRIA_UNSUPPORTED, library);
    skip();
}
