/* Any bytes are either refused with a message that names the file, or are one matrix however they
 * are read. Bytes that start with "options:" and six more choose the reader's options, and
 * those after "seal:" are a factor file whose checksums are to be made right. */
#include "fuzz_reader.h"

#include "stria/io.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ELEMENTS = 1 << 14 };

static size_t take_options(const uint8_t *bytes, size_t size, stria_read_options *options)
{
    static const char mark[] = "options:";
    static const char *const types[] = {NULL, "float", ">c16", "i2", "bool", "f2", "f16", "u8"};
    enum { MARK = sizeof mark - 1, CHOICES = 6 };

    if (size < MARK + CHOICES || memcmp(bytes, mark, MARK) != 0)
        return 0;
    bytes += MARK;
    options->raw_axes = bytes[0] % 4;
    options->decimal = (stria_decimal)(bytes[0] / 4 % 4);
    options->thousands = (stria_thousands)(bytes[1] / 16 % 5);
    options->header = (stria_choice)(bytes[2] / 16 % 3);
    options->labels = (stria_choice)(bytes[3] / 16 % 3);
    for (int i = 0; i < 3; i++)
        options->raw_shape[i] = bytes[1 + i] % 16;
    options->raw_type = types[bytes[4] % 8];
    options->rhs_rows = bytes[5] / 3 % 8;
    options->raw_order = (stria_order)(bytes[5] % 3);
    return MARK + CHOICES;
}

/* The corner first, so that a reader must go back for the rest. */
static bool read_in_blocks(stria_reader *reader, stria_matrix all)
{
    const int64_t rows[] = {0, all.rows / 2, all.rows};
    const int64_t cols[] = {0, all.cols / 3, all.cols};

    for (int k = 3; k >= 0; k--) {
        const int i = k / 2;
        const int j = k % 2;
        const stria_matrix block =
            stria_view((double *)all.data + 2 * (rows[i] * all.cols + cols[j]), all.type,
                       rows[i + 1] - rows[i], cols[j + 1] - cols[j], all.cols, 1);

        if (stria_reader_read_block(reader, rows[i], cols[j], block) != STRIA_OK)
            return false;
    }
    return true;
}

static const char *compare_readings(stria_reader *reader, int64_t rows, int64_t cols)
{
    static double whole[2 * MOST_ELEMENTS];
    static double pieces[2 * MOST_ELEMENTS];
    const size_t bytes = (size_t)(rows * cols) * 2 * sizeof(double);

    memset(whole, 1, bytes);
    memset(pieces, 2, bytes);
    if (stria_reader_read(reader, stria_view(whole, STRIA_COMPLEX_DOUBLE, rows, cols, cols, 1)) !=
        STRIA_OK)
        return NULL;
    if (stria_reader_check(reader) != STRIA_OK)
        return "a file that can be read fails its check";
    if (!read_in_blocks(reader, stria_view(pieces, STRIA_COMPLEX_DOUBLE, rows, cols, cols, 1)))
        return "a file that can be read whole cannot be read in blocks";
    return memcmp(whole, pieces, bytes) == 0 ? NULL : "the blocks differ from the whole";
}

static const char *try_file(stria_context *context, const char *path,
                            const stria_read_options *options)
{
    stria_array array = {.size = sizeof array};
    stria_reader *reader = NULL;
    const char *broken = NULL;

    if (stria_reader_open(context, path, options, &reader) != STRIA_OK)
        return reader || !strstr(stria_message(context), path) ? "a refusal does not name the file"
                                                               : NULL;
    stria_reader_describe(reader, &array);
    if (stria_array_rows(&array) * stria_array_cols(&array) <= MOST_ELEMENTS)
        broken = compare_readings(reader, stria_array_rows(&array), stria_array_cols(&array));
    else
        stria_reader_check(reader);
    stria_reader_destroy(reader);
    return broken;
}

typedef struct listing {
    char names[8][256];
    int count;
} listing;

static void keep_name(void *data, const char *variable, const char *description)
{
    listing *list = data;

    (void)description;
    if (list->count < (int)(sizeof list->names / sizeof *list->names))
        (void)snprintf(list->names[list->count++], sizeof *list->names, "%s", variable);
}

static const char *try_variables(stria_context *context, const char *path,
                                 stria_read_options options)
{
    listing list = {0};
    char named[512];

    options.visit = keep_name;
    options.visit_data = &list;

    const char *broken = try_file(context, path, &options);
    options.visit = NULL;
    for (int k = 0; k < list.count && !broken; k++) {
        (void)snprintf(named, sizeof named, "%s:%s", path, list.names[k]);
        broken = try_file(context, named, &options);
    }
    return broken;
}

/* HDF5 opens only a file that has a name. */
static const char *try_bytes(const uint8_t *bytes, size_t size)
{
    stria_read_options options = {.size = sizeof options};
    const size_t skipped = take_options(bytes, size, &options);
    stria_context *context = stria_create();
    const bool is_hdf5 = memmem(bytes, size, "\x89HDF", 4) != NULL;
    char path[64] = "/tmp/stria-fuzz-XXXXXX";
    const int file = is_hdf5 ? mkstemp(path) : memfd_create("input", 0);
    const char *broken = "the input could not be stored";

    if (!is_hdf5)
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, bytes + skipped, size - skipped) == (ssize_t)(size - skipped))
        broken = stria_is_factor_file(path) ? try_factor_file(context, path)
                                            : try_variables(context, path, options);
    if (is_hdf5)
        unlink(path);
    close(file);
    stria_destroy(context);
    return broken;
}

const char *broken_promise(const uint8_t *bytes, size_t size)
{
    static const char mark[] = "seal:";
    static unsigned char file[SEALED_BYTES];
    enum { MARK = sizeof mark - 1 };

    if (size < MARK || size > SEALED_BYTES || memcmp(bytes, mark, MARK) != 0)
        return try_bytes(bytes, size);
    memset(file, 0, sizeof file);
    memcpy(file, bytes + MARK, size - MARK);
    return try_bytes(file, seal_factor_file(file, size - MARK));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *broken = broken_promise(bytes, size);

    if (broken) {
        (void)fprintf(stderr, "%s\n", broken);
        abort();
    }
    return 0;
}
