#include "io/binary/npy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEADER = 1 << 20 };

static const char *after_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static bool take(const char **at, const char *word)
{
    const char *start = after_spaces(*at);

    if (strncmp(start, word, strlen(word)) != 0)
        return false;
    *at = start + strlen(word);
    return true;
}

static bool take_string(const char **at, char *text, size_t size)
{
    const char *start = after_spaces(*at);
    const char *end = *start == '\'' || *start == '"' ? strchr(start + 1, *start) : NULL;

    if (!end || (size_t)(end - start) > size)
        return false;
    memcpy(text, start + 1, (size_t)(end - start - 1));
    text[end - start - 1] = '\0';
    *at = end + 1;
    return true;
}

static bool take_shape(const char **at, npy_header *header)
{
    if (!take(at, "("))
        return false;
    for (header->dimensions = 0; !take(at, ")");) {
        char *end = NULL;

        errno = 0;
        const int64_t length = strtoll(*at, &end, 10);
        if (end == *at || errno != 0 || header->dimensions == NPY_MOST_DIMENSIONS)
            return false;
        header->shape[header->dimensions++] = length;
        *at = end;
        take(at, "L"); /* Python 2 */
        if (!take(at, ","))
            return take(at, ")");
    }
    return true;
}

/* A list of fields is passed over whole. */
static bool take_type(const char **at, npy_header *header)
{
    if (!take(at, "["))
        return take_string(at, header->type, sizeof header->type);

    const char *end = strrchr(*at, ']');
    memcpy(header->type, "[", sizeof "[");
    *at = end ? end + 1 : *at;
    return end != NULL;
}

enum { HAS_TYPE = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };

/* Which key was taken with its value, or 0. */
static int take_item(const char **at, npy_header *header)
{
    char key[16];

    if (!take_string(at, key, sizeof key) || !take(at, ":"))
        return 0;
    if (strcmp(key, "descr") == 0)
        return take_type(at, header) ? HAS_TYPE : 0;
    if (strcmp(key, "shape") == 0)
        return take_shape(at, header) ? HAS_SHAPE : 0;
    if (strcmp(key, "fortran_order") != 0)
        return 0;
    header->fortran_order = take(at, "True");
    return header->fortran_order || take(at, "False") ? HAS_ORDER : 0;
}

static bool parse_dictionary(job *work, const char *text, int64_t offset, npy_header *header)
{
    const char *at = text;
    int found = 0;
    bool is_sound = take(&at, "{");

    while (is_sound && !take(&at, "}")) {
        const int item = take_item(&at, header);

        found |= item;
        is_sound = item && (take(&at, ",") || *after_spaces(at) == '}');
    }
    if (!is_sound)
        return malformed(work, "byte %" PRId64 ": the .npy header is malformed",
                         offset + (at - text));
    if (found != HAS_ALL)
        return malformed(work, "the .npy header lacks 'descr', 'fortran_order' or 'shape'");
    header->is_numeric = parse_encoding(header->type, &header->stored);
    return true;
}

bool read_npy_header(stream *bytes, npy_header *header)
{
    enum { VERSION = sizeof NPY_MAGIC - 1, LENGTH = VERSION + 2 };
    unsigned char prefix[LENGTH + 4] = {0};
    job *work = bytes->work;

    memset(header, 0, sizeof *header);
    if (stream_read_at(bytes, 0, prefix, LENGTH) < LENGTH ||
        memcmp(prefix, NPY_MAGIC, VERSION) != 0)
        return malformed(work, "the .npy header is missing or cut short");
    if (prefix[VERSION] < 1 || prefix[VERSION] > 3)
        return fail(work, STRIA_UNSUPPORTED, ".npy version %d is not one of 1, 2 and 3",
                    prefix[VERSION]);

    const int64_t width = prefix[VERSION] == 1 ? 2 : 4;
    if (stream_read(bytes, prefix + LENGTH, width) < width)
        return malformed(work, "the .npy header is cut short");

    const int64_t length = word_at(prefix + LENGTH, false);
    if (length > LONGEST_HEADER)
        return malformed(work, "the .npy header claims %" PRId64 " bytes; the limit is 1 MiB",
                         length);
    header->start = LENGTH + width + length;

    char *text = allocate(work, length + 1);
    const bool is_read = text && (stream_read(bytes, text, length) == length ||
                                  malformed(work, "the .npy header is cut short"));
    const bool is_parsed = is_read && parse_dictionary(work, text, LENGTH + width, header);
    free(text);
    return is_parsed;
}

static bool refuse_type(job *work, const char *type)
{
    if (type[0] == '[')
        return fail(work, STRIA_UNSUPPORTED,
                    "it is a structured array: save one field, or the result of "
                    "numpy.lib.recfunctions.structured_to_unstructured");
    if (strchr(type, 'O'))
        return fail(work, STRIA_UNSUPPORTED,
                    "it is a pickled array of Python objects: save a.astype(float) with "
                    "numpy.save, or a sparse matrix with scipy.sparse.save_npz");
    return fail(work, STRIA_UNSUPPORTED, "its type '%s' is not numeric: save a.astype(float)",
                type);
}

bool open_npy_body(stria_reader *reader, dense_body *body)
{
    stria_array *array = &reader->array;
    npy_header header;

    if (!read_npy_header(body->bytes, &header))
        return false;
    if (!header.is_numeric)
        return refuse_type(&reader->work, header.type);
    body->stored = header.stored;
    body->start = header.start;
    array->order = header.fortran_order ? STRIA_ORDER_COLUMNS : STRIA_ORDER_ROWS;
    if (!set_shape(reader, header.dimensions, header.shape) || !describe_dense(reader, body))
        return false;

    const int64_t rest = body->bytes->size - body->start - element_count(array) * body->stored.size;
    if (rest > 0)
        add_note(reader, "ignored %" PRId64 " byte%s after the first array", rest, plural(rest));
    return true;
}

bool open_npy(stria_reader *reader)
{
    dense_body *body = attach_format(reader, sizeof *body, read_dense, NULL);

    if (!body)
        return false;
    body->bytes = reader->bytes;
    return open_npy_body(reader, body);
}
