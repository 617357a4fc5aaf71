/* A factor file is refused with a message that names it, or it solves to a verdict.
 *
 * No mutation would get past the checksums, so a file can be sealed first: its length and checksums
 * are made to agree with what it says, which leaves only the checks of sense in its way. */
#include "fuzz_reader.h"

#include "base/checksum.h"
#include "out_of_core/factor_file.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROWS = 24, SEED_ROWS = 6, ENTRY = 8 };

static unsigned char *table_of(unsigned char *file, int64_t n, table_id table)
{
    return file + sizeof(factor_header) + table * n * ENTRY;
}

/* A panel is the columns of its upper part, then those of its lower part. Returns the length. */
static size_t seal_columns(unsigned char *file, const factor_header *h)
{
    const int64_t size = (int64_t)stria_type_size((stria_type)h->type);
    unsigned char *next = table_of(file, h->n, TABLE_COUNT);

    for (int64_t begin = 0; begin < h->n; begin += h->panel_width) {
        const int64_t end = least(begin + h->panel_width, h->n);

        for (table_id table = TABLE_UPPER_CHECKSUMS; table <= TABLE_LOWER_CHECKSUMS; table++) {
            const int64_t bytes = size * (table == TABLE_UPPER_CHECKSUMS ? end : h->n - begin);

            for (int64_t j = begin; j < end; j++, next += bytes) {
                const uint64_t sum = checksum(next, bytes, 0);

                memcpy(table_of(file, h->n, table) + j * ENTRY, &sum, ENTRY);
            }
        }
    }
    return (size_t)(next - file);
}

size_t seal_factor_file(unsigned char file[SEALED_BYTES], size_t size)
{
    factor_header h;

    memcpy(&h, file, sizeof h);
    if (h.n >= 0 && h.n <= MOST_ROWS && h.finished >= 0 && h.finished <= h.n && h.panel_width > 0 &&
        h.panel_width <= MOST_ROWS && h.type <= STRIA_COMPLEX_DOUBLE) {
        size = seal_columns(file, &h);
        h.tables_checksum = 0;
        for (table_id table = 0; table < TABLE_COUNT; table++)
            h.tables_checksum =
                checksum(table_of(file, h.n, table), h.finished * ENTRY, h.tables_checksum);
    }
    h.header_checksum = checksum(&h, offsetof(factor_header, header_checksum), 0);
    memcpy(file, &h, sizeof h);
    return size;
}

/* The matrix of the seeds in doubles: (7 i + 3 j^2 + i j) mod 11, with its first row times 2^40. */
static stria_source seed_matrix(double entries[SEED_ROWS * SEED_ROWS])
{
    for (int j = 0; j < SEED_ROWS; j++)
        for (int i = 0; i < SEED_ROWS; i++)
            entries[i + SEED_ROWS * j] = ldexp((7 * i + 3 * j * j + i * j) % 11, i ? 0 : 40);
    return (stria_source){
        .size = sizeof(stria_source),
        .type = STRIA_DOUBLE,
        .n = SEED_ROWS,
        .matrix = stria_view(entries, STRIA_DOUBLE, SEED_ROWS, SEED_ROWS, 1, SEED_ROWS)};
}

static const char *judge_status(stria_context *context, stria_status status, const char *path)
{
    if (stria_status_kind_of(status) <= STRIA_KIND_NUMERICAL)
        return NULL;
    if (status != STRIA_BAD_FILE && status != STRIA_BAD_ARGUMENT)
        return "a fault of the file is blamed on the machine";
    return strstr(stria_message(context), path) ? NULL : "a refusal does not name the file";
}

/* With the matrix, a good verdict must be true whatever the factors are. */
static bool has_small_residual(const stria_source *a, stria_operation operation, const double *x)
{
    const double *entries = a->matrix.data;
    const int along = operation == STRIA_PLAIN ? SEED_ROWS : 1;
    const int across = operation == STRIA_PLAIN ? 1 : SEED_ROWS;
    double norm = 0;

    for (int j = 0; j < SEED_ROWS; j++)
        norm = fmax(norm, fabs(x[j]));
    for (int i = 0; i < SEED_ROWS; i++) {
        long double residual = 1;

        for (int j = 0; j < SEED_ROWS; j++)
            residual -= (long double)entries[i * across + j * along] * x[j];
        if (!(fabsl(residual) < 1e-12L * (0x1p46L * norm + 1)))
            return false;
    }
    return true;
}

static const char *try_factors(stria_context *context, const char *path, const stria_source *a)
{
    stria_report report = {.size = sizeof report};
    stria_factors *factors = NULL;
    const char *broken =
        judge_status(context, stria_factors_open(context, path, a, &factors, &report), path);

    for (stria_operation operation = STRIA_PLAIN;
         factors && !broken && report.n <= MOST_ROWS && operation <= STRIA_TRANSPOSE; operation++) {
        double x[2 * MOST_ROWS];
        const stria_matrix b = stria_view(x, stria_factors_type(factors), report.n, 1, 1, report.n);

        for (int i = 0; i < 2 * MOST_ROWS; i++)
            x[i] = 1;

        const stria_status status = stria_factors_solve(factors, operation, b, b, NULL);
        broken = judge_status(context, status, path);
        if (a && status == STRIA_OK && !has_small_residual(a, operation, x))
            broken = "a wrong answer that was checked against the matrix is called good";
    }
    stria_factors_destroy(factors);
    return broken;
}

static bool copy_file(const char *from, const char *to)
{
    static char bytes[SEALED_BYTES];
    FILE *input = fopen(from, "rb");
    FILE *output = fopen(to, "wb");
    const size_t size = input ? fread(bytes, 1, sizeof bytes, input) : 0;
    const bool is_written = input && output && fwrite(bytes, 1, size, output) == size;

    if (input)
        (void)fclose(input);
    return output && fclose(output) == 0 && is_written;
}

static const char *try_resuming(stria_context *context, const char *path, const stria_source *a)
{
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX];
    char whole[sizeof folder + 8];
    char partial[sizeof whole + 8];
    const char *broken = "the input could not be stored";

    (void)snprintf(folder, sizeof folder, "%s/stria-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        return broken;
    (void)snprintf(whole, sizeof whole, "%s/F.lu", folder);
    (void)snprintf(partial, sizeof partial, "%s.partial", whole);
    if (copy_file(path, partial))
        broken = judge_status(
            context, stria_factorize_source(context, a, whole, STRIA_RESUME, NULL, NULL), whole);
    unlink(whole);
    unlink(partial);
    rmdir(folder);
    return broken;
}

const char *try_factor_file(stria_context *context, const char *path)
{
    const stria_options options = {.size = sizeof options, .device = STRIA_DEVICE_CPU};
    double entries[SEED_ROWS * SEED_ROWS];
    const stria_source a = seed_matrix(entries);

    stria_set_options(context, &options);

    const char *broken = try_factors(context, path, NULL);
    if (!broken && strstr(stria_message(context), "unfinished"))
        return try_resuming(context, path, &a);
    return broken ? broken : try_factors(context, path, &a);
}
