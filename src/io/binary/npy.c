#include "io/binary/npy.h"

#include "io/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEADER = 1 << 20 };

/* Where the value of a key begins, inside its quotes if it has any; or NULL. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *found = strstr(dictionary, key);

    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": \t\r\n") : NULL;
}

/* Moves `*at` as far as it is sound. Python 2 puts an L behind a length. */
static bool parse_shape(const char **at, npy_header *header)
{
    for (char before = '('; **at == before; before = ',') {
        char *end = NULL;

        ++*at;
        errno = 0;

        const int64_t length = strtoll(*at, &end, 10);
        if (end == *at || errno != 0 || header->dimensions == NPY_MOST_DIMENSIONS)
            return (*at)[strspn(*at, " \t\r\n")] == ')';
        header->shape[header->dimensions++] = length;
        *at = end + strspn(end, "L \t\r\n");
    }
    return **at == ')' && header->dimensions > 0;
}

/* A list of fields is passed over whole, as their names may be those of the keys. */
static bool parse_dictionary(file_call *call, const char *text, int64_t offset, npy_header *header)
{
    const char *type = value_of(text, "descr");
    const char *rest = type && *type == '[' && strrchr(type, ']') ? strrchr(type, ']') : text;
    const char *order = value_of(rest, "fortran_order");
    const char *shape = value_of(rest, "shape");

    if (!type || !order || !shape)
        return malformed(call, "the .npy header lacks 'descr', 'fortran_order' or 'shape'");
    append_text(header->type, sizeof header->type, "%.*s", (int)strcspn(type, "'\"("), type);
    header->is_numeric = parse_dtype(header->type, &header->stored);
    header->fortran_order = strncmp(order, "True", strlen("True")) == 0;
    if (!header->fortran_order && strncmp(order, "False", strlen("False")) != 0)
        return malformed(call, "the .npy header's 'fortran_order' is neither True nor False");
    return parse_shape(&shape, header) ||
           malformed(call, "byte %" PRId64 ": the .npy header is malformed",
                     offset + (shape - text));
}

bool read_npy_header(stream *bytes, npy_header *header)
{
    enum { VERSION = sizeof NPY_MAGIC - 1, LENGTH = VERSION + 2 };
    unsigned char prefix[LENGTH + 4] = {0};
    file_call *call = bytes->call;

    memset(header, 0, sizeof *header);
    if (stream_read_at(bytes, 0, prefix, LENGTH) < LENGTH ||
        memcmp(prefix, NPY_MAGIC, VERSION) != 0)
        return malformed(call, "the .npy header is missing or cut short");
    if (prefix[VERSION] < 1 || prefix[VERSION] > 3)
        return fail(call, STRIA_UNSUPPORTED, ".npy version %d is not one of 1, 2 and 3",
                    prefix[VERSION]);

    const int64_t width = prefix[VERSION] == 1 ? 2 : 4;
    if (stream_read(bytes, prefix + LENGTH, width) < width)
        return malformed(call, "the .npy header is cut short");

    const int64_t length = word_at(prefix + LENGTH, false);
    if (length > LONGEST_HEADER)
        return malformed(call, "the .npy header claims %" PRId64 " bytes; the limit is 1 MiB",
                         length);
    header->start = LENGTH + width + length;

    char *text = allocate(call, length + 1);
    const bool is_read = text && (stream_read(bytes, text, length) == length ||
                                  malformed(call, "the .npy header is cut short"));
    const bool is_parsed = is_read && parse_dictionary(call, text, LENGTH + width, header);
    free(text);
    return is_parsed;
}

static bool refuse_type(file_call *call, const char *type)
{
    if (type[0] == '[')
        return fail(call, STRIA_UNSUPPORTED,
                    "it is a structured array: save one field, or the result of "
                    "numpy.lib.recfunctions.structured_to_unstructured");
    if (strchr(type, 'O'))
        return fail(call, STRIA_UNSUPPORTED,
                    "it is a pickled array of Python objects: save a.astype(float) with "
                    "numpy.save, or a sparse matrix with scipy.sparse.save_npz");
    return fail(call, STRIA_UNSUPPORTED, "its type '%s' is not numeric: save a.astype(float)",
                type);
}

bool open_npy_body(stria_reader *reader, stream *bytes)
{
    dense_body *body = reader->state;
    stria_array *array = &reader->array;
    npy_header header;

    if (!read_npy_header(bytes, &header))
        return false;
    if (!header.is_numeric)
        return refuse_type(&reader->call, header.type);
    *body = (dense_body){bytes, header.stored, header.start, 0};
    array->order = header.fortran_order ? STRIA_ORDER_COLUMNS : STRIA_ORDER_ROWS;
    if (!set_shape(reader, header.dimensions, header.shape) || !describe_dense(reader, body))
        return false;

    const int64_t rest = body->bytes->size - body->start - element_count(array) * body->stored.size;
    if (rest > 0)
        add_note(reader, "ignored %" PRId64 " byte%s after the first array", rest, plural(rest));
    return true;
}

static bool open_npy(stria_reader *reader)
{
    return open_npy_body(reader, reader->bytes);
}

const format_ops npy_format = {sizeof(dense_body), open_npy, read_dense, NULL, &npy_writer};
