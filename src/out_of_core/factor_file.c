#include "out_of_core/factor_file.h"

#include "backend/cpu/threads.h"
#include "backend/formulas.h"
#include "backend/queue.h"
#include "base/checksum.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

_Static_assert(sizeof(factor_header) == 256, "the header has no padding");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "factor files are little-endian");

static const char magic[8] = {'\x89', 'S', 'T', 'R', 'I', 'A', 'L', 'U'};

enum { ENTRY_BYTES = 8, THREAD_TERMS = 1 << 17 /* of a fingerprint, that repay a thread */ };

factor_header new_header(view shape, int64_t panel_width, int64_t slab_width, bool cholesky)
{
    factor_header h = {.version = cholesky ? CHOLESKY_FILE_VERSION : LU_FILE_VERSION,
                       .type = shape.type,
                       .n = shape.rows,
                       .panel_width = panel_width,
                       .slab_width = slab_width,
                       .flags = cholesky ? FACTORS_CHOLESKY : 0};

    memcpy(h.magic, magic, sizeof magic);
    return h;
}

int stria_is_factor_file(const char *path)
{
    struct stat facts;
    data_file file = {0};
    char start[sizeof magic];

    /* Opening a pipe, let alone reading it, would take from whoever reads it next. */
    if (!path || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        open_file(&file, path, O_RDONLY, path))
        return 0;

    const int error = read_at(&file, start, sizeof start, 0);
    close_file(&file);
    return !error && memcmp(start, magic, sizeof magic) == 0;
}

/* The bits of a float and of a double. Files and formats differ in the sign that they give 0. */
static uint64_t single_bits(const char *data)
{
    uint32_t bits = 0;

    memcpy(&bits, data, sizeof bits);
    return bits << 1 ? bits : 0;
}

static uint64_t double_bits(const char *data)
{
    uint64_t bits = 0;

    memcpy(&bits, data, sizeof bits);
    return bits << 1 ? bits : 0;
}

static uint64_t word_of(const char *data, stria_type type)
{
    if (type == STRIA_DOUBLE)
        return double_bits(data);
    if (type == STRIA_COMPLEX_DOUBLE)
        return double_bits(data) + mix_bits(double_bits(data + 8));
    return single_bits(data) | (type == STRIA_FLOAT ? 0 : single_bits(data + 4) << 32);
}

/* The terms of a line whose elements are `step` apart in the matrix's column-major order. */
static uint64_t fingerprint_line(view line, uint64_t index, uint64_t step)
{
    const int64_t size = element_size(line);
    const char *data = line.data;
    uint64_t sum = 0;

    for (int64_t i = 0; line.data && i < line.rows; i++, index += step, data += size)
        sum += mix_bits(word_of(data, line.type) + GOLDEN_GAMMA * (index + 1));
    return sum;
}

/* Element i of line j is number corner + i * along + j * across in that order. */
typedef struct fingerprint_job {
    view lines;
    uint64_t corner, along, across;
    _Atomic uint64_t *sum;
} fingerprint_job;

static void fingerprint_lines(const void *shared, span range, int thread)
{
    const fingerprint_job *job = shared;
    uint64_t sum = 0;

    (void)thread;
    for (int64_t j = range.begin; j < range.end; j++)
        sum += fingerprint_line(column(job->lines, j), job->corner + (uint64_t)j * job->across,
                                job->along);
    *job->sum += sum;
}

uint64_t fingerprint_of(backend *cpu, view host, int64_t first, bool of_transpose)
{
    const queue q = queue_of(cpu, QUEUE_UPDATE);
    const uint64_t n = (uint64_t)host.rows;
    const bool by_columns = is_column_major(host);
    _Atomic uint64_t sum = 0;
    const fingerprint_job job = {.lines = by_columns ? host : transposed(host),
                                 .corner = (uint64_t)first * (of_transpose ? 1 : n),
                                 .along = by_columns == of_transpose ? n : 1,
                                 .across = by_columns == of_transpose ? 1 : n,
                                 .sum = &sum};

    parallel_for(q, threads_for(q, host.rows * host.cols, THREAD_TERMS), job.lines.cols, 1,
                 fingerprint_lines, &job);
    return sum;
}

static int64_t table_offset(const factor_header *h, int table)
{
    return (int64_t)sizeof *h + table * h->n * ENTRY_BYTES;
}

int64_t panels_offset(const factor_header *h)
{
    return table_offset(h, TABLE_COUNT);
}

int64_t factor_file_bytes(const factor_header *h)
{
    return panels_offset(h) + filed_bytes(shape_of(h->type, h->n, h->n), h->panel_width, 0, 1,
                                          h->flags & FACTORS_CHOLESKY);
}

static uint64_t header_checksum(const factor_header *h)
{
    return checksum(h, offsetof(factor_header, header_checksum), 0);
}

/* The scales are known from the start. The other tables grow with the finished columns. */
static int64_t table_bytes(const factor_header *h, int table)
{
    return (table < TABLE_PIVOTS ? h->n : h->finished) * ENTRY_BYTES;
}

/* Each table's checksum is the seed of the next. */
static uint64_t tables_checksum(const factor_header *h, void *const tables[TABLE_COUNT])
{
    uint64_t sum = 0;

    for (int table = 0; table < TABLE_COUNT; table++)
        sum = checksum(tables[table], table_bytes(h, table), sum);
    return sum;
}

static bool has_flags_of_its_version(const factor_header *h)
{
    if (h->version == LU_FILE_VERSION)
        return !(h->flags & (FACTORS_CHOLESKY | FACTORS_FROM_LOWER));
    return (h->flags & FACTORS_CHOLESKY) && !(h->flags & FACTORS_PIVOTED);
}

static bool makes_sense(const factor_header *h)
{
    return h->type >= STRIA_FLOAT && h->type <= STRIA_COMPLEX_DOUBLE && h->n >= 0 &&
           h->n <= LARGEST_SIZE && h->panel_width >= 1 && h->panel_width <= greatest(h->n, 1) &&
           h->slab_width >= h->panel_width && h->slab_width <= 2 * (int64_t)LARGEST_SIZE &&
           h->slab_width % h->panel_width == 0 && h->finished >= 0 &&
           (h->finished == h->n || (h->finished < h->n && h->finished % h->panel_width == 0 &&
                                    !(h->flags & FACTORS_COMPLETE))) &&
           !(h->flags & ~(uint64_t)FACTORS_KNOWN_FLAGS) && has_flags_of_its_version(h);
}

const char *read_header(queue q, const data_file *file, factor_header *h)
{
    const int64_t bytes = file_length(file);

    *h = (factor_header){0};
    if (!check_file(q, "read", file->name, read_at(file, h, least(bytes, sizeof *h), 0)))
        return "cannot be read";
    if (memcmp(h->magic, magic, sizeof magic) != 0)
        return "is not a factor file";
    if (bytes < (int64_t)sizeof *h)
        return "is truncated within its header";
    if (h->header_checksum != header_checksum(h))
        return "is damaged: the checksum of its header does not match";
    if (h->version > CHOLESKY_FILE_VERSION)
        return "has a later format version than this release of Stria reads";
    if (h->version < 1 || !makes_sense(h))
        return "is damaged: its header makes no sense";
    if (bytes != factor_file_bytes(h))
        return bytes < factor_file_bytes(h) ? "is truncated" : "is longer than its header says";
    return NULL;
}

static bool is_scale(double factor)
{
    return factor > 0 && isnormal(factor);
}

static bool entries_make_sense(const factor_header *h, void *const tables[TABLE_COUNT])
{
    const int64_t *pivots = tables[TABLE_PIVOTS];
    const double *row_scales = tables[TABLE_ROW_SCALES];
    const double *col_scales = tables[TABLE_COL_SCALES];

    for (int64_t k = 0; k < h->n; k++)
        if (!is_scale(row_scales[k]) || !is_scale(col_scales[k]) ||
            (k < h->finished && !(h->flags & FACTORS_CHOLESKY) &&
             (pivots[k] <= k || pivots[k] > h->n)))
            return false;
    return true;
}

void read_tables(queue q, const data_file *file, const factor_header *h,
                 void *const tables[TABLE_COUNT])
{
    for (int table = 0; table < TABLE_COUNT && !failed(q); table++)
        check_file(q, "read", file->name,
                   read_at(file, tables[table], table_bytes(h, table), table_offset(h, table)));
    if (!failed(q) &&
        (h->tables_checksum != tables_checksum(h, tables) || !entries_make_sense(h, tables)))
        check_file(q, "read", file->name, FILE_IS_ALTERED);
}

/* The entries of columns that were finished before are rewritten with the same bytes, and the
 * header lies within one sector, so at any moment the file is as one commit or the next left it. */
void commit_header(queue q, const data_file *file, factor_header *h,
                   void *const tables[TABLE_COUNT])
{
    int error = 0;

    if (failed(q))
        return;
    h->tables_checksum = tables_checksum(h, tables);
    h->header_checksum = header_checksum(h);
    for (int table = 0; table < TABLE_COUNT && !error; table++)
        error = write_at(file, tables[table], table_bytes(h, table), table_offset(h, table));
    if (!error)
        error = flush_file(file);
    if (!error)
        error = write_at(file, h, sizeof *h, 0);
    check_file(q, "write", file->name, error ? error : flush_file(file));
}
