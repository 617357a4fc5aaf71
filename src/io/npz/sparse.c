/* SciPy's sparse matrices: an .npz of values and indices, read side by side in one pass. */
#include "io/npz/archive.h"

#include <math.h>
#include <string.h>

/* One member, read a number at a time. */
typedef struct member_reader {
    const char *name;
    stream *bytes;
    npy_header header;
    int64_t length, next;
} member_reader;

/* MAJOR is `row`, `indptr` or `offsets`, and MINOR is `col` or `indices`. */
enum { DATA, MAJOR, MINOR, MEMBERS };

typedef struct sparse sparse;

typedef struct sparse_format {
    const char *name, *major, *minor;
    bool (*read)(sparse *self, const window *w);
} sparse_format;

struct sparse {
    stria_reader *reader;
    zip_t *archive;
    const sparse_format *kind;
    member_reader members[MEMBERS];
};

bool holds_sparse_matrix(zip_t *archive)
{
    return zip_name_locate(archive, "format.npy", 0) >= 0 &&
           zip_name_locate(archive, "shape.npy", 0) >= 0 &&
           zip_name_locate(archive, "data.npy", 0) >= 0;
}

static bool open_reader(const sparse *self, const char *name, member_reader *member)
{
    file_call *call = &self->reader->call;
    const int64_t index = zip_name_locate(self->archive, name, 0);
    const npy_header *header = &member->header;

    member->name = name;
    if (index < 0)
        return malformed(call, "the sparse matrix lacks its member %s", name);
    member->bytes = open_member(call, self->archive, index, &member->header);
    if (!member->bytes)
        return false;
    member->length = 1;
    for (int i = 0; i < header->dimensions; i++)
        if (header->shape[i] < 0 ||
            __builtin_mul_overflow(member->length, header->shape[i], &member->length) ||
            member->length > member->bytes->most)
            return malformed(call, "%s claims more than the file holds", name);
    return true;
}

static bool take_value(member_reader *member, double value[2])
{
    const dtype stored = member->header.stored;
    file_call *call = member->bytes->call;

    if (!member->header.is_numeric || member->next == member->length)
        return malformed(call, "%s has too few numbers", member->name);

    const unsigned char *bytes =
        stream_view(member->bytes, member->header.start + member->next++ * stored.size, stored.size,
                    LARGEST_VIEW);
    value[1] = 0;
    return bytes && (decode(stored, bytes, 1, value) ||
                     malformed(call, "a number is too large for double precision"));
}

static bool take_index(member_reader *member, int64_t lowest, int64_t most, int64_t *index)
{
    double value[2];

    if (!take_value(member, value))
        return false;
    if (!(value[0] >= (double)lowest && value[0] <= (double)most) || value[0] != floor(value[0]))
        return malformed(member->bytes->call,
                         "entry %" PRId64 " of %s is %.0f, outside %" PRId64 " to %" PRId64,
                         member->next, member->name, value[0], lowest, most);
    *index = (int64_t)value[0];
    return true;
}

static bool add_next_value(sparse *self, const window *w, int64_t i, int64_t j)
{
    double value[2];

    return take_value(&self->members[DATA], value) && add_entry(w, i, j, value);
}

static bool read_coordinates(sparse *self, const window *w)
{
    const stria_array *array = &self->reader->array;
    int64_t i = 0;
    int64_t j = 0;

    for (int64_t k = 0; k < self->members[DATA].length; k++)
        if (!take_index(&self->members[MAJOR], 0, stria_array_rows(array) - 1, &i) ||
            !take_index(&self->members[MINOR], 0, stria_array_cols(array) - 1, &j) ||
            !add_next_value(self, w, i, j))
            return false;
    return true;
}

/* Compressed rows or columns of blocks, each `height` x `width`. */
static bool read_compressed(sparse *self, window w, stria_order order, int64_t height,
                            int64_t width)
{
    const int64_t *shape = self->reader->array.shape;
    const int64_t rows = shape[order == STRIA_ORDER_COLUMNS];
    const int64_t cols = shape[order == STRIA_ORDER_ROWS];
    const window lines = along_lines(w, order);
    int64_t end = 0;
    int64_t j = 0;

    if (!take_index(&self->members[MAJOR], 0, 0, &end))
        return false;
    for (int64_t i = 0, k = 0; i < rows / height; i++) {
        if (!take_index(&self->members[MAJOR], k, self->members[MINOR].length, &end))
            return false;
        for (; k < end; k++) {
            if (!take_index(&self->members[MINOR], 0, cols / width - 1, &j))
                return false;
            for (int64_t e = 0; e < height * width; e++)
                if (!add_next_value(self, &lines, i * height + e / width, j * width + e % width))
                    return false;
        }
    }
    return true;
}

static bool read_rows(sparse *self, const window *w)
{
    return read_compressed(self, *w, STRIA_ORDER_ROWS, 1, 1);
}

static bool read_columns(sparse *self, const window *w)
{
    return read_compressed(self, *w, STRIA_ORDER_COLUMNS, 1, 1);
}

static bool read_blocks(sparse *self, const window *w)
{
    const stria_array *array = &self->reader->array;
    const npy_header *data = &self->members[DATA].header;
    const int64_t height = data->shape[1];
    const int64_t width = data->shape[2];

    if (data->dimensions != 3 || data->fortran_order || height < 1 || width < 1 ||
        height > stria_array_rows(array) || width > stria_array_cols(array) ||
        stria_array_rows(array) % height || stria_array_cols(array) % width)
        return malformed(w->call, "its blocks are not in C's order, or do not tile it: save "
                                  "a.tocsr() instead");
    return read_compressed(self, *w, STRIA_ORDER_ROWS, height, width);
}

/* data[d, j] is element (j - offsets[d], j), where that exists. */
static bool read_diagonals(sparse *self, const window *w)
{
    const npy_header *data = &self->members[DATA].header;
    member_reader *offsets = &self->members[MAJOR];
    int64_t offset = 0;

    if (data->dimensions != 2)
        return malformed(w->call, "its diagonals are not a two-dimensional array");
    for (int64_t k = 0; k < self->members[DATA].length; k++) {
        const int64_t j = data->fortran_order ? k / data->shape[0] : k % data->shape[1];
        const bool is_new_diagonal = data->fortran_order || j == 0;

        if (data->fortran_order)
            offsets->next = k % data->shape[0];
        if ((is_new_diagonal &&
             !take_index(offsets, -LONGEST_DIMENSION, LONGEST_DIMENSION, &offset)) ||
            !add_next_value(self, w, j - offset, j))
            return false;
    }
    return true;
}

static bool read_sparse(stria_reader *reader, window w)
{
    sparse *self = reader->state;

    for (int i = 0; i < MEMBERS; i++)
        self->members[i].next = 0;
    clear_window(&w);
    if (!self->kind->read(self, &w))
        return false;
    for (int i = 0; i < MEMBERS; i++)
        if (self->members[i].bytes && !stream_drain(self->members[i].bytes))
            return false;
    return true;
}

static void close_sparse(void *state)
{
    sparse *self = state;

    for (int i = 0; i < MEMBERS; i++)
        stream_close(self->members[i].bytes);
    zip_discard(self->archive);
}

/* format.npy is three letters, as bytes or as UTF-32. */
static bool read_format(sparse *self)
{
    static const sparse_format formats[] = {{"coo", "row.npy", "col.npy", read_coordinates},
                                            {"csr", "indptr.npy", "indices.npy", read_rows},
                                            {"csc", "indptr.npy", "indices.npy", read_columns},
                                            {"bsr", "indptr.npy", "indices.npy", read_blocks},
                                            {"dia", "offsets.npy", NULL, read_diagonals}};
    member_reader format = {0};
    char bytes[16] = "";
    char name[sizeof bytes + 1] = "";

    if (open_reader(self, "format.npy", &format))
        stream_read(format.bytes, bytes, sizeof bytes);
    stream_close(format.bytes);
    for (size_t i = 0, length = 0; i < sizeof bytes; i++)
        if (bytes[i])
            name[length++] = bytes[i];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            self->kind = &formats[i];
    return self->kind || fail(&self->reader->call, STRIA_UNSUPPORTED,
                              "its sparse format is none of coo, csr, csc, bsr and dia");
}

static bool read_shape(const sparse *self)
{
    member_reader shape = {0};
    int64_t lengths[2] = {0};
    const bool is_read =
        open_reader(self, "shape.npy", &shape) &&
        (shape.length == 2 || malformed(&self->reader->call, "the sparse array is not a matrix")) &&
        take_index(&shape, 0, LONGEST_DIMENSION, &lengths[0]) &&
        take_index(&shape, 0, LONGEST_DIMENSION, &lengths[1]);

    stream_close(shape.bytes);
    return is_read && set_shape(self->reader, 2, lengths);
}

bool open_sparse_npz(stria_reader *reader, zip_t *archive)
{
    sparse *self = attach_format(reader, sizeof *self, read_sparse, close_sparse);
    stria_array *array = &reader->array;

    if (!self) {
        zip_discard(archive);
        return false;
    }
    self->reader = reader;
    self->archive = archive;
    if (!read_format(self) || !read_shape(self) ||
        !open_reader(self, "data.npy", &self->members[DATA]) ||
        !open_reader(self, self->kind->major, &self->members[MAJOR]) ||
        (self->kind->minor && !open_reader(self, self->kind->minor, &self->members[MINOR])))
        return false;

    const npy_header *data = &self->members[DATA].header;
    if (!data->is_numeric)
        return malformed(&reader->call, "its type '%s' is not numeric", data->type);
    array->type = type_for(data->stored);
    array->order = STRIA_ORDER_COLUMNS;
    array->access = STRIA_ACCESS_WHOLE;
    array->is_sparse = 1;
    append_text(array->stored, sizeof array->stored, "sparse %s ", self->kind->name);
    describe_dtype(data->stored, array->stored, sizeof array->stored);
    return reader->call.status == STRIA_OK;
}
