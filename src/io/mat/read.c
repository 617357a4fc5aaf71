#include "io/catalog.h"
#include "io/mat/mat.h"

#include <stdlib.h>

enum { SLAB_BYTES = 32 << 20, MOST_SLABS = 8, MOST_DIMENSIONS = 16 };

typedef struct mat {
    catalog variables;
    mat_t *file;
    matvar_t *chosen;
    matvar_t *root; /* the variable that is `chosen`, or has it as a field */
    int64_t index;  /* of that */
} mat;

/* How matio gives one part of a number. The size is 0 if it is none. */
static dtype dtype_of_class(enum matio_classes class)
{
    const int size = (int)Mat_SizeOfClass(class);

    if (class == MAT_C_DOUBLE || class == MAT_C_SINGLE)
        return (dtype){FLOATING, size, false};
    if (class < MAT_C_INT8 || class > MAT_C_UINT64)
        return (dtype){FLOATING, 0, false};
    return (dtype){(class - MAT_C_INT8) % 2 ? UNSIGNED : SIGNED, size, false};
}

static dtype dtype_of_data(enum matio_types type)
{
    const bool is_signed =
        type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64;

    if (type == MAT_T_DOUBLE || type == MAT_T_SINGLE)
        return (dtype){FLOATING, (int)Mat_SizeOf(type), false};
    return (dtype){is_signed ? SIGNED : UNSIGNED, (int)Mat_SizeOf(type), false};
}

static void describe_class(const matvar_t *var, char *text, size_t size)
{
    static const char *const names[] = {"empty",  "cell",   "struct", "object", "char",    "sparse",
                                        "double", "single", "int8",   "uint8",  "int16",   "uint16",
                                        "int32",  "uint32", "int64",  "uint64", "function"};
    const size_t class = var->class_type;
    const char *name = class < COUNT_OF(names) ? names[class] : "object";

    append_text(text, size, "%s%s", var->isComplex ? "complex " : "",
                var->isLogical && class != MAT_C_SPARSE ? "logical" : name);
}

static int get_shape(const matvar_t *var, int64_t shape[MOST_DIMENSIONS])
{
    const int dimensions = var->dims ? (int)least(greatest(var->rank, 0), MOST_DIMENSIONS) : 0;

    for (int i = 0; i < dimensions; i++)
        shape[i] = (int64_t)var->dims[i];
    return dimensions;
}

/* Version 4 keeps the shape of a sparse matrix in a row behind its entries. If there are none,
 * matio cannot read the matrix, and it is left without data. */
static matvar_t *next_variable(mat_t *file, int64_t index)
{
    matvar_t *var = Mat_VarReadNextInfo(file);
    double shape[2] = {-1, -1};

    if (!var || !var->name || var->class_type != MAT_C_SPARSE ||
        Mat_GetVersion(file) != MAT_FT_MAT4)
        return var;

    matvar_t *whole = Mat_VarRead(file, var->name);
    if (whole) {
        Mat_VarFree(var);
        return whole;
    }
    var->class_type = MAT_C_DOUBLE;
    if (var->dims[0] == 1)
        Mat_VarReadDataLinear(file, var, shape, 0, 1, 2);
    var->class_type = MAT_C_SPARSE;
    for (int i = 0; i < 2; i++)
        var->dims[i] = shape[i] >= 0 && shape[i] < INT32_MAX ? (size_t)shape[i] : SIZE_MAX;
    Mat_Rewind(file); /* reading has lost the place in the listing */
    for (int64_t k = 0; k <= index; k++)
        Mat_VarFree(Mat_VarReadNextInfo(file));
    return var;
}

/* Offers a variable and, if it is one struct, its fields. */
static void offer_with_fields(mat *self, matvar_t *var, const char *parent)
{
    const bool is_numeric =
        var->class_type == MAT_C_SPARSE || dtype_of_class(var->class_type).size > 0;
    int64_t shape[MOST_DIMENSIONS];
    const int dimensions = get_shape(var, shape);
    char type[32] = "";
    char name[sizeof self->variables.example] = "";

    /* MATLAB keeps the insides of its objects in a variable without a name. */
    if (!var->name || !var->name[0])
        return;
    describe_class(var, type, sizeof type);
    append_text(name, sizeof name, "%s%s%s", parent, *parent ? "." : "", var->name);
    if (offer_variable(&self->variables,
                       (variable){name, type, is_numeric, dimensions, shape, false, *parent}))
        self->chosen = var;
    if (var->class_type != MAT_C_STRUCT || dimensions != 2 || shape[0] != 1 || shape[1] != 1)
        return;
    for (unsigned k = 0; var->data && k < Mat_VarGetNumberOfFields(var); k++)
        if (Mat_VarGetStructFieldByIndex(var, k, 0))
            offer_with_fields(self, Mat_VarGetStructFieldByIndex(var, k, 0), name);
}

static void offer_variables(mat *self)
{
    matvar_t *var = NULL;

    for (int64_t index = 0; (var = next_variable(self->file, index)); index++) {
        offer_with_fields(self, var, "");
        if (self->chosen && !self->root) {
            self->root = var;
            self->index = index;
        } else {
            Mat_VarFree(var);
        }
    }
}

/* Number `k` of an array whose real and imaginary parts lie apart. */
static void load_split(const mat_complex_split_t *parts, dtype stored, int64_t k, double value[2])
{
    value[1] = 0;
    decode(stored, (const unsigned char *)parts->Re + k * stored.size, 1, &value[0]);
    if (parts->Im)
        decode(stored, (const unsigned char *)parts->Im + k * stored.size, 1, &value[1]);
}

static bool store_slab(const window *across, const mat_complex_split_t *parts, dtype stored,
                       const int start[2], const int edge[2])
{
    for (int64_t j = 0; j < edge[1]; j++) {
        const unsigned char *column = (const unsigned char *)parts->Re + j * edge[0] * stored.size;
        double value[2];

        if (!parts->Im && !store_encoded(across, start[1] + j, start[0], column, stored, edge[0]))
            return false;
        for (int64_t i = 0; parts->Im && i < edge[0]; i++) {
            load_split(parts, stored, j * edge[0] + i, value);
            if (!store_values(across, start[1] + j, start[0] + i, value, 2, 1))
                return false;
        }
    }
    return true;
}

/* Asked for whole columns of an uncompressed variable, matio 1.5.23 starts at the first column
 * whichever was asked for. Its linear read is right. */
static bool read_slab(const mat *self, file_call *call, void *to, int start[2], int edge[2])
{
    const int64_t rows = (int64_t)self->chosen->dims[0];
    const bool is_linear = edge[0] == rows && Mat_GetVersion(self->file) != MAT_FT_MAT73;
    int stride[] = {1, 1};
    const int error = is_linear
                          ? Mat_VarReadDataLinear(self->file, self->chosen, to, start[1] * edge[0],
                                                  1, edge[1] * edge[0])
                          : Mat_VarReadData(self->file, self->chosen, to, start, stride, edge);

    return error == 0 || malformed(call, "the variable is damaged: matio cannot read it");
}

/* Each slab of a compressed variable is decompressed from the variable's start, so their number
 * is bounded. */
static bool read_slabs(const mat *self, const window *w, bool is_random)
{
    const window across = along_lines(*w, STRIA_ORDER_COLUMNS);
    const dtype stored = dtype_of_class(self->chosen->class_type);
    const int parts = self->chosen->isComplex ? 2 : 1;
    const int64_t column_bytes = greatest(w->block.rows * stored.size, 1);
    const int64_t lowest = is_random ? 1 : pieces(w->block.cols, MOST_SLABS);
    const int64_t width = least(greatest(SLAB_BYTES / parts / column_bytes, lowest), w->block.cols);
    unsigned char *buffer = allocate(w->call, parts * width * column_bytes);
    bool done = buffer != NULL;

    for (int64_t j = 0; done && j < w->block.cols; j += width) {
        mat_complex_split_t split = {buffer, parts == 2 ? buffer + width * column_bytes : NULL};
        int start[] = {(int)w->row, (int)(w->col + j)};
        int edge[] = {(int)w->block.rows, (int)least(width, w->block.cols - j)};

        done = report_progress(w->call, j, w->block.cols) &&
               read_slab(self, w->call, parts == 2 ? (void *)&split : buffer, start, edge) &&
               store_slab(&across, &split, stored, start, edge);
    }
    free(buffer);
    return done;
}

static bool read_full(const mat *self, const stria_array *array, const window *w)
{
    const stria_matrix to = w->block;
    const bool is_random = array->access == STRIA_ACCESS_RANDOM;
    const bool is_as_stored = to.type == array->type && !is_complex(to.type) &&
                              dtype_of_class(self->chosen->class_type).kind == FLOATING &&
                              to.row_stride == 1 && (to.cols == 1 || to.col_stride == to.rows);
    int start[] = {(int)w->row, (int)w->col};
    int edge[] = {(int)to.rows, (int)to.cols};

    if (to.rows == 0)
        return true;
    if (is_as_stored && !is_random)
        return read_slab(self, w->call, to.data, start, edge);
    return read_slabs(self, w, is_random);
}

/* matio reads a sparse matrix only whole. */
static bool read_sparse(const mat *self, const stria_array *array, const window *w)
{
    clear_window(w);
    if (!self->chosen->data && Mat_GetVersion(self->file) == MAT_FT_MAT4)
        return true;

    const bool is_loaded = self->chosen->data || Mat_VarReadDataAll(self->file, self->chosen) == 0;
    const mat_sparse_t *sparse = self->chosen->data;
    const dtype stored = dtype_of_data(self->chosen->data_type);
    if (!is_loaded || !sparse || !sparse->jc || sparse->njc <= stria_array_cols(array))
        return malformed(w->call, "the sparse matrix is damaged: matio cannot read it");

    const mat_complex_split_t parts = self->chosen->isComplex && sparse->data
                                          ? *(const mat_complex_split_t *)sparse->data
                                          : (mat_complex_split_t){sparse->data, NULL};
    const int64_t held =
        parts.Re && sparse->ir && stored.size > 0 ? least(sparse->nir, sparse->ndata) : 0;
    for (int64_t j = 0; j < stria_array_cols(array); j++) {
        for (int64_t k = sparse->jc[j]; k != sparse->jc[j + 1]; k++) {
            double value[2];

            if (k >= held || sparse->ir[k] >= stria_array_rows(array))
                return malformed(w->call, "column %" PRId64 " of the sparse matrix is damaged",
                                 j + 1);
            load_split(&parts, stored, k, value);
            if (!add_entry(w, sparse->ir[k], j, value))
                return false;
        }
    }
    return true;
}

static bool read_mat(stria_reader *reader, window w)
{
    const stria_array *array = &reader->array;

    SILENCE_HDF5();
    return element_count(array) == 0 ||
           (array->is_sparse ? read_sparse : read_full)(reader->state, array, &w);
}

static void close_mat(void *state)
{
    mat *self = state;

    SILENCE_HDF5();
    Mat_VarFree(self->root);
    if (self->file)
        Mat_Close(self->file);
}

static bool describe_chosen(const mat *self, stria_reader *reader)
{
    const matvar_t *var = self->chosen;
    const bool is_sparse = var->class_type == MAT_C_SPARSE;
    const enum mat_ft version = Mat_GetVersion(self->file);
    const bool is_compressed =
        self->root->compression != MAT_COMPRESSION_NONE && version == MAT_FT_MAT5;
    stria_array *array = &reader->array;
    int64_t shape[MOST_DIMENSIONS];

    if (get_shape(var, shape) != 2)
        return malformed(&reader->call, "the variable (%s) is not a matrix",
                         self->variables.description);
    if (greatest(shape[0], shape[1]) > INT32_MAX || least(shape[0], shape[1]) < 0 ||
        (!is_sparse && version != MAT_FT_MAT73 && shape[0] * shape[1] > INT32_MAX))
        return malformed(&reader->call,
                         "the variable (%s) is beyond the limit of 2^31 for MATLAB files",
                         self->variables.description);
    if (var->class_type == MAT_C_SINGLE)
        array->type = var->isComplex ? STRIA_COMPLEX_FLOAT : STRIA_FLOAT;
    else
        array->type = var->isComplex ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    array->order = STRIA_ORDER_COLUMNS;
    array->access = is_sparse || is_compressed ? STRIA_ACCESS_WHOLE : STRIA_ACCESS_RANDOM;
    array->is_sparse = is_sparse;
    describe_class(var, array->stored, sizeof array->stored);
    return set_shape(reader, 2, shape) && check_mat_variable(reader, self->index);
}

static bool open_mat(stria_reader *reader)
{
    const char *path = name_input(&reader->call, &reader->file);
    mat *self = reader->state;

    SILENCE_HDF5();
    self->variables.reader = reader;
    self->file = check_mat_frame(reader) ? Mat_Open(path, MAT_ACC_RDONLY) : NULL;
    if (self->file)
        offer_variables(self);
    if (!self->variables.list[0])
        return malformed(&reader->call, "the MATLAB file is empty, damaged or cut short");
    return choose_variable(&self->variables) && describe_chosen(self, reader);
}

const format_ops stria_io_mat_format = {sizeof(mat), open_mat, read_mat, close_mat, &mat_writer};
