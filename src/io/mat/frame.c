/* matio reads past the end of a file that is cut short, and ignores zlib's checksum. So the frame
 * around the variables of versions 4 to 7 is checked before matio is believed. */
#include "io/mat/mat.h"
#include "io/mat/version4.h"

#include <string.h>
#include <zlib.h>

enum { MAT5_HEADER = 128, TAG = 8, DEEPEST_STRUCT = 64 };

typedef struct mat_frame {
    stria_reader *reader;
    int version; /* 4, 5 (also for 6 and 7), or 73 */
    bool big_endian;
    int64_t start, end; /* of the present variable */
    bool is_compressed;
} mat_frame;

static mat_frame first_frame(stria_reader *reader)
{
    unsigned char header[MAT5_HEADER] = {0};

    stream_read_at(reader->bytes, 0, header, sizeof header);

    const bool big_endian = memcmp(header + 126, "MI", 2) == 0;
    if (!big_endian && memcmp(header + 126, "IM", 2) != 0)
        return (mat_frame){.reader = reader, .version = 4};
    return (mat_frame){.reader = reader,
                       .version = header[big_endian ? 124 : 125] == 2 ? 73 : 5,
                       .big_endian = big_endian,
                       .end = MAT5_HEADER};
}

static bool next_frame(mat_frame *at)
{
    stria_reader *reader = at->reader;
    unsigned char header[MAT4_HEADER] = {0};

    at->start = at->end;
    stream_read_at(reader->bytes, at->start, header, sizeof header);
    at->is_compressed = at->version == 5 && word_at(header, at->big_endian) == MAT_T_COMPRESSED;
    at->end += at->version == 4 ? mat4_variable_size(header)
                                : TAG + (int64_t)word_at(header + 4, at->big_endian);
    if (at->end == at->start || at->end > reader->file.size)
        return malformed(&reader->call,
                         "the variable at byte %" PRId64 " is damaged, or the file is cut short",
                         at->start);
    return true;
}

bool check_mat_frame(stria_reader *reader)
{
    mat_frame at = first_frame(reader);

    while (at.version != 73 && at.end < reader->file.size)
        if (!next_frame(&at))
            return false;
    return reader->call.status == STRIA_OK;
}

/* A compressed variable, which is only ever read forwards. */
typedef struct inflated {
    stream base;
    z_stream z;
    unsigned char input[1 << 16];
} inflated;

static void stop_inflating(stream *base)
{
    inflateEnd(&((inflated *)base)->z);
}

/* It is called again only after a failure. */
static bool start_inflating(stream *base)
{
    stop_inflating(base);
    return inflateInit(&((inflated *)base)->z) == Z_OK;
}

static int64_t read_inflated(stream *base, void *to, int64_t size)
{
    inflated *self = (inflated *)base;
    z_stream *z = &self->z;
    int result = Z_OK;

    z->next_out = to;
    z->avail_out = (uInt)size;
    while (result == Z_OK && z->avail_out > 0) {
        if (z->avail_in == 0) {
            z->next_in = self->input;
            z->avail_in = greatest(stream_read(base->source, self->input, sizeof self->input), 0);
        }
        result = inflate(z, Z_NO_FLUSH);
    }
    return result == Z_OK || result == Z_STREAM_END ? size - z->avail_out : -1;
}

static uint32_t word_of(const mat_frame *at, stream *bytes, int64_t position)
{
    unsigned char word[4] = {0};

    stream_read_at(bytes, position, word, sizeof word);
    return word_at(word, at->big_endian);
}

typedef struct element {
    enum matio_types type;
    int64_t start, size; /* of its data */
} element;

/* The element that follows another. A short one shares eight bytes with its tag. */
static element element_after(const mat_frame *at, stream *bytes, element last)
{
    const int64_t position = round_up(last.start + last.size, TAG);
    const uint32_t tag = word_of(at, bytes, position);

    if (tag >> 16)
        return (element){tag & 0xffff, position + 4, least(tag >> 16, 4)};
    return (element){tag, position + TAG, word_of(at, bytes, position + 4)};
}

/* An array is its flags, dimensions and name, and then its fields, or its real and imaginary parts.
 * Each part must have the numbers that the dimensions claim. */
static bool is_whole(const mat_frame *at, stream *bytes, element array, int depth)
{
    element part = element_after(at, bytes, (element){.start = array.start});
    const uint32_t flags = word_of(at, bytes, part.start);
    const uint32_t class = flags & 0xff;
    const bool is_full = class >= MAT_C_DOUBLE && class <= MAT_C_UINT64;
    double numbers = 1;

    part = element_after(at, bytes, part);
    for (int64_t k = 0; k + 4 <= least(part.size, 64); k += 4)
        numbers *= word_of(at, bytes, part.start + k);
    part = element_after(at, bytes, part);
    for (int k = flags & MAT_F_COMPLEX ? 2 : 1; is_full && numbers > 0 && k > 0; k--) {
        part = element_after(at, bytes, part);
        if (flags & MAT_F_LOGICAL && part.type == MAT_T_INT32) /* its row indices */
            return fail(
                bytes->call, STRIA_UNSUPPORTED,
                "Octave has saved a sparse logical matrix as if it were full: save double(A)");
        if (Mat_SizeOf(part.type) == 0 ||
            (double)part.size < numbers * (double)Mat_SizeOf(part.type) ||
            stream_read_at(bytes, part.start + part.size - 1, &(char){0}, 1) != 1)
            return false;
    }
    while (class == MAT_C_STRUCT && part.type &&
           part.start + part.size + TAG < array.start + array.size) {
        part = element_after(at, bytes, part);
        if (part.type == MAT_T_MATRIX && part.size > 0 &&
            (depth == DEEPEST_STRUCT || !is_whole(at, bytes, part, depth + 1)))
            return false;
    }
    return true;
}

bool check_mat_variable(stria_reader *reader, int64_t index)
{
    static const stream_ops inflating = {read_inflated, start_inflating, stop_inflating};
    mat_frame at = first_frame(reader);

    if (at.version != 5)
        return true;
    for (int64_t k = 0; k <= index; k++)
        if (!next_frame(&at))
            return false;

    const int64_t start = at.start + (at.is_compressed ? TAG : 0);
    stream *bytes = open_file_stream(&reader->call, reader->file.descriptor, start, at.end - start);
    if (bytes && at.is_compressed)
        bytes = create_filter(bytes, sizeof(inflated), &inflating, DEFLATE_RATIO);

    const bool is_sound = bytes &&
                          is_whole(&at, bytes, element_after(&at, bytes, (element){0}), 0) &&
                          stream_drain(bytes);
    stream_close(bytes);
    return is_sound ||
           malformed(&reader->call,
                     "the variable at byte %" PRId64 " is damaged, or claims more than it holds",
                     at.start);
}
