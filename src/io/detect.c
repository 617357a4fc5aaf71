/* Telling a file's format from its first bytes. */
#include "base/text.h"
#include "io/binary/npy.h"
#include "io/common/slice.h"
#include "io/mat/version4.h"
#include "io/reader.h"

typedef struct head {
    unsigned char bytes[4096];
    int64_t size;
} head;

#define has_magic(start, offset, text) has_bytes(start, offset, text, sizeof(text) - 1)

static bool has_bytes(const head *start, int64_t offset, const char *bytes, size_t size)
{
    return start->size >= offset + (int64_t)size && memcmp(start->bytes + offset, bytes, size) == 0;
}

static slice text_of(const head *start)
{
    return (slice){(const char *)start->bytes, (const char *)start->bytes + start->size};
}

static bool read_head(stria_reader *reader, head *start)
{
    start->size =
        reader->bytes ? stream_read_at(reader->bytes, 0, start->bytes, sizeof start->bytes) : -1;
    return start->size >= 0;
}

static bool decompress(stria_reader *reader, head *start)
{
    const bool is_gzip = has_magic(start, 0, "\x1f\x8b\x08");
    const bool is_bzip2 = has_magic(start, 0, "BZh") && has_magic(start, 4, "1AY&SY");

    if (!is_gzip && !is_bzip2 && !has_magic(start, 0, "\3757zXZ\0") &&
        !has_magic(start, 0, "\x28\xb5\x2f\xfd"))
        return true;
    reader->bytes = open_compressed_stream(reader->bytes, reader->file.descriptor, is_gzip);
    return read_head(reader, start);
}

static bool is_printable(unsigned char c)
{
    return (c >= ' ' && c < 127) || is_blank((char)c) || c == '\n' || c == '\r';
}

/* Bytes beyond ASCII are allowed, for labels in any script, unless raw binary is expected. */
static bool is_text(const head *start, bool is_raw_expected)
{
    int64_t foreign = 0;

    for (int64_t i = 0; i < start->size; i++) {
        if (start->bytes[i] < 128 && !is_printable(start->bytes[i]))
            return false;
        foreign += start->bytes[i] >= 128;
    }
    return !is_raw_expected || 4 * foreign <= start->size || has_magic(start, 0, "\uFEFF");
}

/* HDF5 allows a block of the user's own, a power of two long, before its signature. */
static bool is_hdf5(stream *bytes)
{
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    char found[sizeof signature] = {0};

    for (int64_t at = 0; at == 0 || at < bytes->size; at = greatest(2 * at, 512))
        if (stream_read_at(bytes, at, found, sizeof found - 1) > 0 &&
            memcmp(found, signature, sizeof found) == 0)
            return true;
    return false;
}

/* matio cannot tell the class of what Python's hdf5storage writes, so that is read as HDF5. */
static bool is_mat(const head *start, bool is_raw_expected)
{
    if (has_magic(start, 124, "\0\x01IM") || has_magic(start, 124, "\x01\0MI") ||
        has_magic(start, 124, "\0\x02IM") || has_magic(start, 124, "\x02\0MI"))
        return !has_magic(start, 21, "Platform: hdf5storage") &&
               !has_magic(start, 21, "Platform: CPython");
    if (is_raw_expected || start->size < MAT4_HEADER + 2 || !mat4_variable_size(start->bytes))
        return false;
    return start->bytes[MAT4_HEADER] >= 'A' && start->bytes[MAT4_HEADER] <= 'z';
}

/* Its third line starts with three letters for the matrix's kind, such as RUA, and its fourth
 * with a Fortran format. Returns those letters, or NULL. */
static const char *harwell_boeing_kind(slice text)
{
    const char *starts[4] = {text.first};

    for (int i = 1; i < 4; i++) {
        const char *end = memchr(starts[i - 1], '\n', (size_t)(text.end - starts[i - 1]));

        if (!end || text.end - end < 5)
            return NULL;
        starts[i] = end + 1;
    }

    const char *kind = starts[2];
    const bool is_kind = is_among(kind[0], "RCPIQrcpiq") && is_among(kind[1], "SUHZRsuhzr") &&
                         is_among(kind[2], "AEae") && kind[3] == ' ';
    return is_kind && starts_with(trimmed((slice){starts[3], text.end}), "(") ? kind : NULL;
}

/* R reads only real, assembled matrices, named in capitals, and half of a skew-symmetric one. */
static const char *advice_for_harwell_boeing(const char *kind)
{
    if (is_among(kind[0], "Rr") && is_among(kind[1], "SURsur") && is_among(kind[2], "Aa"))
        return "a Harwell-Boeing or Rutherford-Boeing file: convert it in R, with library(Matrix); "
               "writeMM(readHB(textConnection(toupper(readLines(FILE)))), \"A.mtx\")";
    return "a Harwell-Boeing or Rutherford-Boeing file: take its Matrix Market form from the "
           "SuiteSparse Matrix Collection";
}

/* A format that is recognized only to say how to get a matrix out of it. */
static const char *foreign_format(const head *start)
{
    static const struct {
        const char *magic, *advice;
    } formats[] = {
        {"\xd0\xcf\x11\xe0", "an Excel 97 workbook (.xls): save the sheet as CSV"},
        {"\x89STRIALU", "a factor file, which is read only by its name and uncompressed"},
        {"7z\xbc\xaf", "a 7-Zip archive: unpack it first"},
        {"\x80\x02", "a Python pickle: load it, and save the array with numpy.save"},
        {"\x80\x03", "a Python pickle: load it, and save the array with numpy.save"},
        {"\x80\x04\x95", "a Python pickle: load it, and save the array with numpy.save"},
        {"\x80\x05\x95", "a Python pickle: load it, and save the array with numpy.save"},
        {"PAR1\x15", "a Parquet table: load it, and save its values with numpy.save"},
        {"CDF\x01", "a classic netCDF file: convert it to HDF5 with nccopy -k nc4"},
        {"CDF\x02", "a classic netCDF file: convert it to HDF5 with nccopy -k nc4"},
        {"Octave-1-", "Octave's binary format: use save -v7"},
        {"RDX3\n", "an R workspace: export the matrix with write.csv"},
        {"%PDF-", "a PDF document: export the table as CSV"},
        {"<?xml", "an XML document: export the table as CSV"},
    };

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (has_bytes(start, 0, formats[i].magic, strlen(formats[i].magic)))
            return formats[i].advice;
    if (has_magic(start, 0, "X\n\0\0\0"))
        return "an R object (.rds): export the matrix with write.csv";
    if (has_magic(start, 257, "ustar"))
        return "a tar archive: unpack it, and give the matrix's own file";
    if (has_magic(start, 0, "[[") || has_magic(start, 0, "{"))
        return "JSON or a printed array: save it with numpy.save or numpy.savetxt";

    const char *kind = harwell_boeing_kind(text_of(start));
    return kind ? advice_for_harwell_boeing(kind) : NULL;
}

static bool is_named(const stria_reader *reader, const char *suffix)
{
    return reader->file.path && has_suffix(reader->file.path, suffix);
}

/* Without its banner, a list of entries must not pass for a matrix of three columns. */
static bool is_matrix_market(const stria_reader *reader, const head *start)
{
    for (slice text = text_of(start); !is_empty_slice(text); text.first++)
        if (starts_with(text, "%MatrixMarket") || starts_with(text, "%%Matrix"))
            return true;
    return is_named(reader, ".mtx") || is_named(reader, ".mtx.gz") ||
           is_named(reader, ".mtx.bz2") || is_named(reader, ".mtx.xz") ||
           is_named(reader, ".mtx.zst");
}

static stria_format binary_format(const stria_reader *reader, const head *start)
{
    if (has_magic(start, 0, NPY_MAGIC))
        return STRIA_FORMAT_NPY;
    if (has_magic(start, 0, "PK\x03\x04") || has_magic(start, 0, "PK\x05\x06"))
        return STRIA_FORMAT_NPZ;
    if (is_mat(start, reader->options.raw_axes > 0))
        return STRIA_FORMAT_MAT;
    return is_hdf5(reader->bytes) ? STRIA_FORMAT_HDF5 : STRIA_FORMAT_AUTO;
}

static bool find_format(stria_reader *reader, stria_format *format)
{
    const bool is_raw_expected = reader->options.raw_axes > 0;
    file_call *call = &reader->call;
    head start;

    if (!read_head(reader, &start) || !decompress(reader, &start))
        return false;
    if (start.size == 0)
        return malformed(call, "the file is empty");
    *format = binary_format(reader, &start);
    if (*format == STRIA_FORMAT_AUTO && is_raw_expected &&
        (is_named(reader, ".bin") || is_named(reader, ".raw")))
        *format = STRIA_FORMAT_RAW; /* small integers can be the codes of digits */
    if (*format != STRIA_FORMAT_AUTO)
        return true;
    reader->bytes = open_text_stream(reader->bytes);
    if (!read_head(reader, &start))
        return false;

    const char *advice = is_raw_expected ? NULL : foreign_format(&start);
    if (advice)
        return fail(call, STRIA_UNSUPPORTED, "it is %s", advice);
    if (is_text(&start, is_raw_expected)) {
        *format = is_matrix_market(reader, &start) ? STRIA_FORMAT_MATRIX_MARKET : STRIA_FORMAT_TEXT;
        return call->status == STRIA_OK;
    }
    *format = STRIA_FORMAT_RAW;
    reader->bytes = remove_filter(reader->bytes);
    return is_raw_expected || malformed(call,
                                        "it is neither text nor a binary format that Stria knows: "
                                        "%s, and raw binary needs --shape, --type and --order",
                                        accepted_encodings());
}

/* The file's own faults come first: Octave's text format may hold the variable that is named. */
bool open_any_format(stria_reader *reader)
{
    stria_format *format = &reader->array.format;

    if (!find_format(reader, format))
        return false;
    if (is_container(*format) && !is_seekable(reader->bytes))
        return fail(&reader->call, STRIA_UNSUPPORTED,
                    "it is a compressed .npz, .mat or HDF5 file: decompress it first");

    reader->format = load_format(&reader->call, *format);
    if (!reader->format)
        return false;
    reader->state = allocate(&reader->call, (int64_t)reader->format->state_size);
    return reader->state && reader->format->open(reader) &&
           (is_container(*format) || !reader->file.variable ||
            malformed(&reader->call, "the file holds one array, which needs no name: drop \":%s\"",
                      reader->file.variable));
}
