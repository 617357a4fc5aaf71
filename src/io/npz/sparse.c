/* SciPy's sparse matrices: an .npz of values and indices, read side by side in one pass. */
#include "io/npz/archive.h"

#include <math.h>
#include <string.h>

typedef struct sparse_format {
    const char *name, *major, *minor;
    bool (*read)(const npz *self, const int64_t shape[2], window w);
} sparse_format;

static bool open_numbers(stria_reader *reader, int slot, const char *name)
{
    npz_member *member = open_member(reader->state, &reader->call, slot, name, "sparse matrix");

    if (!member)
        return false;
    member->length = 1;
    for (int i = 0; i < member->header.dimensions; i++)
        if (member->header.shape[i] < 0 ||
            __builtin_mul_overflow(member->length, member->header.shape[i], &member->length) ||
            member->length > member->bytes.most)
            return malformed(&reader->call, "%s claims more than the file holds", member->name);
    return true;
}

static bool take_value(npz_member *member, double value[2])
{
    const dtype stored = member->header.stored;
    file_call *call = member->bytes.call;

    if (!member->header.is_numeric || member->next == member->length)
        return malformed(call, "%s has too few numbers", member->name);

    const unsigned char *bytes =
        stream_view(&member->bytes, member->header.start + member->next++ * stored.size,
                    stored.size, LARGEST_VIEW);
    value[1] = 0;
    return bytes && (decode(stored, bytes, 1, value) ||
                     malformed(call, "a number is too large for double precision"));
}

static bool take_index(npz_member *member, int64_t lowest, int64_t most, int64_t *index)
{
    double value[2];

    if (!take_value(member, value))
        return false;
    if (!(value[0] >= (double)lowest && value[0] <= (double)most) || value[0] != floor(value[0]))
        return malformed(member->bytes.call,
                         "entry %" PRId64 " of %s is %.0f, outside %" PRId64 " to %" PRId64,
                         member->next, member->name, value[0], lowest, most);
    *index = (int64_t)value[0];
    return true;
}

static bool add_next_value(const npz *self, const window *w, int64_t i, int64_t j)
{
    double value[2];

    return take_value(self->members[DATA], value) && add_entry(w, i, j, value);
}

static bool read_coordinates(const npz *self, const int64_t shape[2], window w)
{
    int64_t i = 0;
    int64_t j = 0;

    for (int64_t k = 0; k < self->members[DATA]->length; k++)
        if (!take_index(self->members[MAJOR], 0, shape[0] - 1, &i) ||
            !take_index(self->members[MINOR], 0, shape[1] - 1, &j) ||
            !add_next_value(self, &w, i, j))
            return false;
    return true;
}

/* Compressed rows of blocks, whose shape is that of data[k]; or of single entries. */
static bool read_rows(const npz *self, const int64_t shape[2], window w)
{
    const npy_header *data = &self->members[DATA]->header;
    const bool has_blocks = strcmp(self->sparse->name, "bsr") == 0;
    const int64_t height = has_blocks ? data->shape[1] : 1;
    const int64_t width = has_blocks ? data->shape[2] : 1;
    int64_t end = 0;
    int64_t j = 0;

    if (has_blocks &&
        (data->dimensions != 3 || data->fortran_order || height < 1 || width < 1 ||
         height > shape[0] || width > shape[1] || shape[0] % height || shape[1] % width))
        return malformed(w.call, "its blocks are not in C's order, or do not tile it: save "
                                 "a.tocsr() instead");
    if (!take_index(self->members[MAJOR], 0, 0, &end))
        return false;
    for (int64_t i = 0, k = 0; i < shape[0] / height; i++) {
        if (!take_index(self->members[MAJOR], k, self->members[MINOR]->length, &end))
            return false;
        for (; k < end; k++) {
            if (!take_index(self->members[MINOR], 0, shape[1] / width - 1, &j))
                return false;
            for (int64_t e = 0; e < height * width; e++)
                if (!add_next_value(self, &w, i * height + e / width, j * width + e % width))
                    return false;
        }
    }
    return true;
}

static bool read_columns(const npz *self, const int64_t shape[2], window w)
{
    return read_rows(self, (int64_t[]){shape[1], shape[0]}, along_lines(w, STRIA_ORDER_COLUMNS));
}

/* data[d, j] is element (j - offsets[d], j), where that exists. */
static bool read_diagonals(const npz *self, const int64_t shape[2], window w)
{
    const npy_header *data = &self->members[DATA]->header;
    npz_member *offsets = self->members[MAJOR];
    int64_t offset = 0;

    (void)shape;
    if (data->dimensions != 2)
        return malformed(w.call, "its diagonals are not a two-dimensional array");
    for (int64_t k = 0; k < self->members[DATA]->length; k++) {
        const int64_t j = data->fortran_order ? k / data->shape[0] : k % data->shape[1];
        const bool is_new_diagonal = data->fortran_order || j == 0;

        if (data->fortran_order)
            offsets->next = k % data->shape[0];
        if ((is_new_diagonal &&
             !take_index(offsets, -LONGEST_DIMENSION, LONGEST_DIMENSION, &offset)) ||
            !add_next_value(self, &w, j - offset, j))
            return false;
    }
    return true;
}

bool read_sparse_npz(stria_reader *reader, window w)
{
    const npz *self = reader->state;

    clear_window(&w);
    self->sparse->read(self, reader->array.shape, w);
    for (int i = 0; i < MEMBERS && self->members[i]; i++) {
        self->members[i]->next = 0;
        if (w.call->status == STRIA_OK)
            stream_drain(&self->members[i]->bytes);
    }
    return w.call->status == STRIA_OK;
}

/* format.npy is three letters, as bytes or as UTF-32. */
static bool read_format(stria_reader *reader, npz *self)
{
    static const sparse_format formats[] = {{"coo", "row", "col", read_coordinates},
                                            {"csr", "indptr", "indices", read_rows},
                                            {"csc", "indptr", "indices", read_columns},
                                            {"bsr", "indptr", "indices", read_rows},
                                            {"dia", "offsets", NULL, read_diagonals}};
    char bytes[16] = "";
    char name[sizeof bytes + 1] = "";

    if (open_numbers(reader, DATA, "format"))
        stream_read(&self->members[DATA]->bytes, bytes, sizeof bytes);
    for (size_t i = 0, length = 0; i < sizeof bytes; i++)
        if (bytes[i])
            name[length++] = bytes[i];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            self->sparse = &formats[i];
    return self->sparse || fail(&reader->call, STRIA_UNSUPPORTED,
                                "its sparse format is none of coo, csr, csc, bsr and dia");
}

static bool read_shape(stria_reader *reader, const npz *self)
{
    int64_t shape[2] = {0};

    return open_numbers(reader, DATA, "shape") &&
           (self->members[DATA]->length == 2 ||
            malformed(&reader->call, "the sparse array is not a matrix")) &&
           take_index(self->members[DATA], 0, LONGEST_DIMENSION, &shape[0]) &&
           take_index(self->members[DATA], 0, LONGEST_DIMENSION, &shape[1]) &&
           set_shape(reader, 2, shape);
}

bool open_sparse_npz(stria_reader *reader)
{
    npz *self = reader->state;
    stria_array *array = &reader->array;

    if (!read_format(reader, self) || !read_shape(reader, self) ||
        !open_numbers(reader, DATA, "data") || !open_numbers(reader, MAJOR, self->sparse->major) ||
        (self->sparse->minor && !open_numbers(reader, MINOR, self->sparse->minor)))
        return false;

    const npy_header *data = &self->members[DATA]->header;
    if (!data->is_numeric)
        return malformed(&reader->call, "its type '%s' is not numeric", data->type);
    array->type = type_for(data->stored);
    array->order = STRIA_ORDER_COLUMNS;
    array->access = STRIA_ACCESS_WHOLE;
    array->is_sparse = 1;
    append_text(array->stored, sizeof array->stored, "sparse %s ", self->sparse->name);
    describe_dtype(data->stored, array->stored, sizeof array->stored);
    return reader->call.status == STRIA_OK;
}
