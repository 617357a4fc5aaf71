/* Reading an HDF5 dataset, a hyperslab at a time. Axes are numbered as the file has them. */
#include "io/hdf5/dataset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TILE_BYTES = 16 << 20 };

typedef struct hdf5 {
    stria_reader *reader;
    hid_t file;
    dataset chosen;
    int64_t chunk[STRIA_MOST_AXES];
    int64_t stride[STRIA_MOST_AXES]; /* between elements of the matrix, counted row after row */
} hdf5;

typedef struct box {
    hsize_t start[STRIA_MOST_AXES], count[STRIA_MOST_AXES];
} box;

static int64_t volume(const hdf5 *self, const box *part)
{
    int64_t product = 1;

    for (int axis = 0; axis < self->reader->array.axes; axis++)
        product *= (int64_t)part->count[axis];
    return product;
}

/* HDF5 would make it infinite. It also calls this for a long double that is infinite already. */
static H5T_conv_ret_t refuse_overflow(H5T_conv_except_t kind, hid_t from_type, hid_t to_type,
                                      void *from, void *to, void *call)
{
    long double value = 0;

    (void)to_type, (void)to;
    if (kind != H5T_CONV_EXCEPT_RANGE_HI && kind != H5T_CONV_EXCEPT_RANGE_LOW)
        return H5T_CONV_UNHANDLED;
    if (H5Tequal(from_type, H5T_NATIVE_LDOUBLE) > 0)
        memcpy(&value, from, sizeof value);
    if (isinf(value))
        return H5T_CONV_UNHANDLED;
    record_failure(call, STRIA_BAD_FILE, "a number is too large for double precision");
    return H5T_CONV_ABORT;
}

static bool read_box(const dataset *set, file_call *call, const box *part, void *to)
{
    scoped_hid in_file = H5Dget_space(set->id);
    scoped_hid in_memory = H5Screate_simple(set->dimensions, part->count, NULL);
    scoped_hid transfer = H5Pcreate(H5P_DATASET_XFER);

    H5Pset_type_conv_cb(transfer, refuse_overflow, call);

    const bool is_selected =
        set->dimensions == 0 ||
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, part->start, NULL, part->count, NULL) >= 0;
    return (is_selected &&
            H5Dread(set->id, set->memory_type, in_memory, in_file, transfer, to) >= 0) ||
           fail_hdf5(call, STRIA_BAD_FILE, "read the dataset");
}

/* The place in the matrix of element `k` of a box. */
static int64_t place_of(const hdf5 *self, const box *part, int64_t k)
{
    int64_t place = 0;

    for (int axis = self->reader->array.axes - 1; axis >= 0; axis--) {
        const int64_t count = greatest((int64_t)part->count[axis], 1);

        place += ((int64_t)part->start[axis] + k % count) * self->stride[axis];
        k /= count;
    }
    return place;
}

/* The file's last axis runs along a row, or down a column, or else from one matrix to the next. */
static bool store_box(const hdf5 *self, const window *w, const box *part, const unsigned char *from)
{
    const stria_array *array = &self->reader->array;
    const dtype stored = dtype_of(array->type);
    const int64_t cols = stria_array_cols(array);
    const int last = array->axes - 1;
    const bool is_down = self->stride[last] == cols;
    const int64_t run = is_down || self->stride[last] == 1 ? (int64_t)part->count[last] : 1;
    const window lines = along_lines(*w, is_down ? STRIA_ORDER_COLUMNS : STRIA_ORDER_ROWS);

    for (int64_t k = 0, count = volume(self, part); k < count; k += run) {
        const int64_t place = place_of(self, part, k);
        const int64_t at[] = {place / cols, place % cols};

        if (!store_encoded(&lines, at[is_down], at[!is_down], from + k * stored.size, stored, run))
            return false;
    }
    return true;
}

/* The smallest box around the window. What else it holds, the window ignores. */
static box box_around(const hdf5 *self, const window *w)
{
    const stria_array *array = &self->reader->array;
    const int64_t cols = stria_array_cols(array);
    const int64_t first = w->row * cols + w->col;
    const int64_t last = first + (w->block.rows - 1) * cols + w->block.cols - 1;
    box found = {0};

    for (int axis = 0; axis < array->axes; axis++) {
        const int64_t length = greatest(self->chosen.shape[axis], 1);
        const int64_t low = first / self->stride[axis];
        const int64_t high = last / self->stride[axis];
        const bool wraps = self->stride[axis] >= cols && low / length != high / length;

        found.start[axis] = wraps ? 0 : low % length;
        found.count[axis] = wraps ? length : high % length - low % length + 1;
    }
    return found;
}

typedef struct tiling {
    const window *w;
    void *buffer;
    int64_t capacity, done, total; /* in elements */
} tiling;

/* A box that is too large is halved between chunks, as HDF5 decompresses a chunk anew for each read
 * that touches it. */
static bool read_tiles(const hdf5 *self, tiling *tiles, box part)
{
    const int64_t count = volume(self, &part);
    file_call *call = tiles->w->call;

    for (int axis = 0; axis < self->reader->array.axes && count > tiles->capacity; axis++) {
        const hsize_t chunk = self->chunk[axis];
        const hsize_t end = part.start[axis] + part.count[axis];
        const hsize_t middle = (part.start[axis] / chunk + (end - 1) / chunk + 1) / 2 * chunk;
        box rest = part;

        if (middle <= part.start[axis])
            continue;
        part.count[axis] = middle - part.start[axis];
        rest.start[axis] = middle;
        rest.count[axis] = end - middle;
        return read_tiles(self, tiles, part) && read_tiles(self, tiles, rest);
    }
    tiles->done += count;
    return report_progress(call, tiles->done - count, tiles->total) &&
           read_box(&self->chosen, call, &part, tiles->buffer) &&
           check_not_missing(call, &self->chosen, tiles->buffer, count) &&
           store_box(self, tiles->w, &part, tiles->buffer);
}

static bool read_hdf5(stria_reader *reader, window w)
{
    const hdf5 *self = reader->state;
    const int64_t size = (int64_t)stria_type_size(reader->array.type);
    int64_t chunk = 1;

    if (is_empty(w.block))
        return true;
    for (int axis = 0; axis < reader->array.axes; axis++)
        chunk *= self->chunk[axis];

    const box all = box_around(self, &w);
    tiling tiles = {.w = &w, .total = volume(self, &all)};
    tiles.capacity = least(greatest(TILE_BYTES / size, chunk), tiles.total);
    tiles.buffer = allocate(w.call, tiles.capacity * size);

    SILENCE_HDF5();
    const bool done = tiles.buffer && read_tiles(self, &tiles, all);
    free(tiles.buffer);
    return done;
}

static void close_hdf5(void *state)
{
    const hdf5 *self = state;

    SILENCE_HDF5();
    close_dataset(&self->chosen);
    release_hdf5(&self->file);
}

/* A column-major writer stores an array with its axes reversed. */
static bool describe_chosen(hdf5 *self)
{
    const dataset *set = &self->chosen;
    stria_array *array = &self->reader->array;
    int64_t shape[H5S_MAX_RANK] = {0};
    int64_t stride = 1;

    for (int i = 0; i < set->dimensions; i++)
        shape[i] = set->shape[set->is_column_major ? set->dimensions - 1 - i : i];
    if (!set_shape(self->reader, set->dimensions, shape))
        return false;
    for (int i = array->axes - 1; i >= 0; i--) {
        const int axis = set->is_column_major ? array->axes - 1 - i : i;

        self->chunk[axis] = greatest(least((int64_t)set->chunk[axis], array->shape[i]), 1);
        self->stride[axis] = stride;
        stride *= array->shape[i];
    }
    array->type = type_for(set->stored);
    array->order = set->is_column_major ? STRIA_ORDER_COLUMNS : STRIA_ORDER_ROWS;
    array->access = STRIA_ACCESS_RANDOM;
    describe_dtype(set->stored, array->stored, sizeof array->stored);
    return check_dataset(&self->reader->call, set, element_count(array));
}

static bool open_hdf5(stria_reader *reader)
{
    const char *path = name_input(&reader->call, &reader->file);
    hdf5 *self = reader->state;

    SILENCE_HDF5();
    self->reader = reader;
    self->file = reader->call.status == STRIA_OK ? H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT) : -1;
    if (self->file < 0)
        return fail_hdf5(&reader->call, STRIA_BAD_FILE, "open the HDF5 file");
    return find_dataset(reader, self->file, &self->chosen) && describe_chosen(self) &&
           link_sources(reader, self->chosen.id, 0);
}

const format_ops stria_io_hdf5_format = {sizeof(hdf5), open_hdf5, read_hdf5, close_hdf5,
                                         &hdf5_writer};
