/* Reading an HDF5 dataset, a hyperslab at a time. */
#include "io/catalog.h"
#include "io/module/hdf5_dataset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TILE_BYTES = 16 << 20 };

typedef struct hdf5 {
    catalog variables;
    hid_t file;
    dataset chosen;

    /* Boxes have at least two axes: the last is the columns, which a vector's dataset lacks. */
    int axes;
    int64_t shape[STRIA_MOST_AXES], chunk[STRIA_MOST_AXES];
} hdf5;

static herr_t offer_link(hid_t group, const char *name, const H5L_info_t *link, void *data)
{
    hdf5 *self = data;
    const bool is_inside = link->type == H5L_TYPE_HARD ||
                           (link->type == H5L_TYPE_SOFT && self->variables.reader->file.variable);
    const hid_t id = is_inside ? H5Dopen2(group, name, H5P_DEFAULT) : -1;
    char type[64] = "";

    if (id < 0)
        return 0;

    const dataset set = inspect_dataset(id);
    if (set.memory_type >= 0)
        describe_encoding(set.stored, type, sizeof type);
    if (offer_variable(&self->variables,
                       (variable){name, type[0] ? type : "text or records", set.memory_type >= 0,
                                  set.dimensions, set.shape}))
        self->chosen = set;
    else
        close_dataset(&set);
    return 0;
}

/* Also refuses a contiguous dataset that claims more than the file holds. */
static bool find_chunk(hdf5 *self, stria_reader *reader)
{
    const hid_t properties = H5Dget_create_plist(self->chosen.id);
    const H5D_layout_t layout = H5Pget_layout(properties);
    hsize_t chunk[STRIA_MOST_AXES] = {0};

    if (layout == H5D_CHUNKED)
        H5Pget_chunk(properties, self->chosen.dimensions, chunk);
    release_hdf5(properties);
    self->axes = (int)larger(reader->array.axes, 2);
    for (int axis = 0; axis < self->axes; axis++) {
        self->shape[axis] = axis < reader->array.axes ? reader->array.shape[axis] : 1;
        self->chunk[axis] = larger((int64_t)(chunk[axis] & INT32_MAX), 1);
    }
    if (layout == H5D_CONTIGUOUS && H5Dget_offset(self->chosen.id) != HADDR_UNDEF &&
        element_count(&reader->array) > reader->file.size / larger(self->chosen.stored.size, 1))
        return malformed(&reader->work, "the dataset claims more elements than the file holds");
    return true;
}

typedef struct box {
    int64_t start[STRIA_MOST_AXES], count[STRIA_MOST_AXES];
} box;

static int64_t volume(int axes, const int64_t *count)
{
    int64_t product = 1;

    for (int axis = 0; axis < axes; axis++)
        product *= count[axis];
    return product;
}

/* HDF5 would make it infinite. It also calls this for a long double that is infinite already. */
static H5T_conv_ret_t refuse_overflow(H5T_conv_except_t kind, hid_t from_type, hid_t to_type,
                                      void *from, void *to, void *work)
{
    long double value = 0;

    (void)to_type, (void)to;
    if (kind != H5T_CONV_EXCEPT_RANGE_HI && kind != H5T_CONV_EXCEPT_RANGE_LOW)
        return H5T_CONV_UNHANDLED;
    if (H5Tequal(from_type, H5T_NATIVE_LDOUBLE) > 0)
        memcpy(&value, from, sizeof value);
    if (isinf(value))
        return H5T_CONV_UNHANDLED;
    record_failure(work, STRIA_BAD_FILE, "a number is too large for double precision");
    return H5T_CONV_ABORT;
}

static bool read_box(const hdf5 *self, job *work, const box *part, void *to)
{
    hsize_t start[STRIA_MOST_AXES];
    hsize_t count[STRIA_MOST_AXES];

    for (int axis = 0; axis < STRIA_MOST_AXES; axis++) {
        start[axis] = (hsize_t)part->start[axis];
        count[axis] = (hsize_t)part->count[axis];
    }

    const hid_t in_file = H5Dget_space(self->chosen.id);
    const hid_t in_memory = H5Screate_simple(self->chosen.dimensions, count, NULL);
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_type_conv_cb(transfer, refuse_overflow, work);

    const bool is_selected =
        self->chosen.dimensions == 0 ||
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0;
    const bool is_read = (is_selected && H5Dread(self->chosen.id, self->chosen.memory_type,
                                                 in_memory, in_file, transfer, to) >= 0) ||
                         fail_hdf5(work, STRIA_BAD_FILE, "read the dataset");
    release_hdf5(transfer);
    release_hdf5(in_memory);
    release_hdf5(in_file);
    return is_read;
}

/* The row of the whole array that is row `i` of a box. */
static int64_t row_of(const hdf5 *self, const box *part, int64_t i)
{
    int64_t row = 0;
    int64_t stride = 1;

    for (int axis = self->axes - 2; axis >= 0; axis--) {
        row += (part->start[axis] + i % part->count[axis]) * stride;
        i /= part->count[axis];
        stride *= self->shape[axis];
    }
    return row;
}

static bool store_box(const hdf5 *self, const window *w, const box *part, const unsigned char *from)
{
    const encoding stored = encoding_of(type_for(self->chosen.stored));
    const int last = self->axes - 1;
    const int64_t rows = volume(last, part->count);

    for (int64_t i = 0; i < rows; i++, from += part->count[last] * stored.size)
        if (!store_encoded(w, row_of(self, part, i), part->start[last], from, stored,
                           part->count[last]))
            return false;
    return true;
}

/* The largest box that begins at `row` and lies inside the window. */
static box box_from(const hdf5 *self, const window *w, int64_t row)
{
    const int last = self->axes - 1;
    int64_t left = w->row + w->block.rows - row; /* in steps along the present axis */
    box found = {0};

    found.start[last] = w->col;
    found.count[last] = w->block.cols;
    for (int axis = last - 1; axis >= 0; axis--) {
        found.start[axis] = row % self->shape[axis];
        found.count[axis] = smaller(left, self->shape[axis] - found.start[axis]);
        left = found.count[axis] == self->shape[axis] ? left / self->shape[axis] : 1;
        row /= self->shape[axis];
    }
    return found;
}

/* Tiles are whole chunks, as HDF5 decompresses a chunk anew for each read that touches it. */
static void choose_tile(const hdf5 *self, const box *all, int64_t most, int64_t *tile)
{
    for (int axis = 0; axis < self->axes; axis++)
        tile[axis] = smaller(self->chunk[axis], all->count[axis]);
    for (int axis = self->axes - 1; axis >= 0; axis--)
        tile[axis] =
            smaller(tile[axis] * larger(most / volume(self->axes, tile), 1), all->count[axis]);
}

static box tile_at(int axes, const box *all, const int64_t *tile, const int64_t *tiles, int64_t k)
{
    box part = {0};

    for (int axis = axes - 1; axis >= 0; axis--) {
        const int64_t offset = k % tiles[axis] * tile[axis];

        part.start[axis] = all->start[axis] + offset;
        part.count[axis] = smaller(tile[axis], all->count[axis] - offset);
        k /= tiles[axis];
    }
    return part;
}

static bool read_tiles(const hdf5 *self, const window *w, const box *all)
{
    const int64_t size = (int64_t)stria_type_size(type_for(self->chosen.stored));
    int64_t tile[STRIA_MOST_AXES] = {0};
    int64_t tiles[STRIA_MOST_AXES] = {0};

    choose_tile(self, all, TILE_BYTES / size, tile);
    for (int axis = 0; axis < self->axes; axis++)
        tiles[axis] = (all->count[axis] + tile[axis] - 1) / tile[axis];

    const int64_t count = volume(self->axes, tiles);
    unsigned char *buffer = allocate(w->work, volume(self->axes, tile) * size);
    bool done = buffer != NULL;
    for (int64_t k = 0; done && k < count; k++) {
        const box part = tile_at(self->axes, all, tile, tiles, k);

        done = proceed(w->work, k, count) && read_box(self, w->work, &part, buffer) &&
               store_box(self, w, &part, buffer);
    }
    free(buffer);
    return done;
}

static bool read_window(const hdf5 *self, const window *w)
{
    for (int64_t row = w->row; row < w->row + w->block.rows;) {
        const box part = box_from(self, w, row);

        if (!read_tiles(self, w, &part))
            return false;
        row += volume(self->axes - 1, part.count);
    }
    return true;
}

static bool read_hdf5(stria_reader *reader, window w)
{
    const hdf5_printer printer = silence_hdf5();
    const bool done = w.block.rows == 0 || w.block.cols == 0 || read_window(reader->state, &w);

    restore_hdf5(printer);
    return done;
}

static void close_hdf5(void *state)
{
    const hdf5_printer printer = silence_hdf5();
    const hdf5 *self = state;

    close_dataset(&self->chosen);
    release_hdf5(self->file);
    restore_hdf5(printer);
}

static bool open_path(void *data, const char *path)
{
    hdf5 *self = data;
    stria_reader *reader = self->variables.reader;

    self->file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (self->file < 0)
        return fail_hdf5(&reader->work, STRIA_BAD_FILE, "open the HDF5 file");
    if (H5Lvisit(self->file, H5_INDEX_NAME, H5_ITER_INC, offer_link, self) < 0)
        return fail_hdf5(&reader->work, STRIA_BAD_FILE, "list the HDF5 file");
    return settle_catalog(&self->variables) && check_dataset(&reader->work, &self->chosen) &&
           set_shape(reader, self->chosen.dimensions, self->chosen.shape) &&
           find_chunk(self, reader);
}

bool open_hdf5(stria_reader *reader)
{
    hdf5 *self = attach_format(reader, sizeof *self, read_hdf5, close_hdf5);
    stria_array *array = &reader->array;

    if (!self)
        return false;
    self->variables.reader = reader;

    const hdf5_printer printer = silence_hdf5();
    const bool is_open = with_input_path(&reader->work, &reader->file, open_path, self);
    restore_hdf5(printer);
    array->type = type_for(self->chosen.stored);
    array->order = STRIA_ORDER_ROWS;
    array->access = STRIA_ACCESS_RANDOM;
    describe_encoding(self->chosen.stored, array->stored, sizeof array->stored);
    return is_open;
}
