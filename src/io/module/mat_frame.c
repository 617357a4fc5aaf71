#include "io/binary/mat4.h"
#include "io/module/mat.h"

#include <string.h>

enum { MAT5_HEADER = 128, TAG = 8 };

typedef struct frame {
    stria_reader *reader;
    int version; /* 4, 5 (also for 6 and 7), or 73 */
    bool big_endian;
    int64_t start, end; /* of the present variable */
    bool is_compressed;
} frame;

static frame first_frame(stria_reader *reader)
{
    unsigned char header[MAT5_HEADER] = {0};

    stream_read_at(reader->bytes, 0, header, sizeof header);

    const bool big_endian = memcmp(header + 126, "MI", 2) == 0;
    if (!big_endian && memcmp(header + 126, "IM", 2) != 0)
        return (frame){.reader = reader, .version = 4};
    return (frame){.reader = reader,
                   .version = header[big_endian ? 124 : 125] == 2 ? 73 : 5,
                   .big_endian = big_endian,
                   .end = MAT5_HEADER};
}

static bool next_frame(frame *at)
{
    stria_reader *reader = at->reader;
    unsigned char header[MAT4_HEADER] = {0};

    at->start = at->end;
    stream_read_at(reader->bytes, at->start, header, sizeof header);
    at->is_compressed = at->version == 5 && word_at(header, at->big_endian) == MAT_T_COMPRESSED;
    at->end += at->version == 4 ? mat4_variable_size(header)
                                : TAG + (int64_t)word_at(header + 4, at->big_endian);
    if (at->end == at->start || at->end > reader->file.size)
        return malformed(&reader->work,
                         "the variable at byte %" PRId64 " is damaged, or the file is cut short",
                         at->start);
    return true;
}

bool check_mat_frame(stria_reader *reader)
{
    frame at = first_frame(reader);

    while (at.version != 73 && at.end < reader->file.size)
        if (!next_frame(&at))
            return false;
    return reader->work.status == STRIA_OK;
}

/* Where the element at `position` ends, or -1. A short one shares eight bytes with its tag. */
static int64_t skip_element(stream *bytes, bool big_endian, int64_t position, int64_t *numbers)
{
    unsigned char tag[TAG];

    if (stream_read_at(bytes, position, tag, TAG) < TAG)
        return -1;

    const uint32_t first = word_at(tag, big_endian);
    const int64_t size = first >> 16 ? first >> 16 : word_at(tag + 4, big_endian);
    const int64_t unit = (int64_t)Mat_SizeOf((enum matio_types)(first & 0xffff));
    *numbers = unit > 0 ? size / unit : 0;
    return position + TAG + (first >> 16 ? 0 : size);
}

/* A full matrix is its flags, dimensions and name, and then its real and imaginary parts. */
static bool has_room(stream *bytes, bool big_endian, int64_t numbers, int parts)
{
    enum { BEFORE_PARTS = 3 };
    int64_t end = TAG;
    int64_t found = 0;

    for (int k = 0; numbers > 0 && k < BEFORE_PARTS + parts; k++) {
        end = skip_element(bytes, big_endian, (end + TAG - 1) / TAG * TAG, &found);
        if (end < 0 || (k >= BEFORE_PARTS && found < numbers))
            return false;
    }
    return stream_drain(bytes) && end <= (is_seekable(bytes) ? bytes->size : bytes->position);
}

bool check_mat_variable(stria_reader *reader, int64_t index, int64_t numbers)
{
    frame at = first_frame(reader);

    if (at.version != 5)
        return true;
    for (int64_t k = 0; k <= index; k++)
        if (!next_frame(&at))
            return false;

    const int64_t start = at.start + (at.is_compressed ? TAG : 0);
    stream *bytes = open_file_stream(&reader->work, reader->file.descriptor, start, at.end - start);
    if (at.is_compressed)
        bytes = open_gzip_stream(bytes);

    const bool is_sound =
        bytes && has_room(bytes, at.big_endian, numbers, 1 + is_complex(reader->array.type));
    stream_close(bytes);
    return is_sound ||
           malformed(&reader->work, "the variable at byte %" PRId64 " claims more than it holds",
                     at.start);
}
