/* matio writes a variable in one call, with its real and imaginary parts apart, so the blocks are
 * gathered in memory first. What is too large for version 5 streams to HDF5, as version 7.3. */
#include "io/mat/mat.h"

#include <string.h>
#include <sys/stat.h>

enum { LONGEST_NAME = 63 };

static bool is_matlab_name(const char *name)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const size_t length = strspn(name, allowed);

    return length > 0 && length <= LONGEST_NAME && !name[length] && strchr(allowed + 11, name[0]);
}

/* The size of the file in version 5: a header, then tagged elements padded to eight bytes. */
static int64_t expected_size(const stria_writer *writer)
{
    const int64_t parts = 1 + is_complex(writer->array.type);
    const int64_t name = (int64_t)strlen(writer->variable);
    const int64_t part = byte_count(&writer->array) / parts;

    return 128 + 8 + 16 + 16 + 8 + (name > 4 ? round_up(name, 8) : 0) +
           parts * (8 + round_up(part, 8));
}

static bool begin_version_73(stria_writer *writer)
{
#if STRIA_HAVE_HDF5
    writer->ops = &hdf5_writer;
    return hdf5_writer.begin(writer);
#else
    return fail(&writer->call, STRIA_UNSUPPORTED,
                "a .mat file of 2 GiB needs HDF5, which this build of Stria lacks: write .npy");
#endif
}

static bool begin_mat(stria_writer *writer)
{
    file_call *call = &writer->call;
    const int64_t bytes = byte_count(&writer->array);

    if (!is_matlab_name(writer->variable))
        return fail(call, STRIA_BAD_ARGUMENT, "\"%s\" cannot be the name of a MATLAB variable",
                    writer->variable);
    if (expected_size(writer) > INT32_MAX)
        return begin_version_73(writer);
    if (bytes > stria_available_memory(call->context, STRIA_DEVICE_CPU))
        return fail(call, STRIA_OUT_OF_MEMORY,
                    "a .mat file is put together in memory, and its %" PRId64
                    " bytes do not fit: write .npy or .h5",
                    bytes);
    writer->memory = allocate(call, bytes);
    return writer->memory != NULL;
}

static char *part_of(const stria_writer *writer, int part)
{
    return (char *)writer->memory + part * byte_count(&writer->array) / 2;
}

static bool append_mat(stria_writer *writer, stria_matrix lines)
{
    const stria_type type = is_single(lines.type) ? STRIA_FLOAT : STRIA_DOUBLE;
    const int parts = 1 + is_complex(lines.type);

    for (int part = 0; part < parts; part++) {
        const stria_matrix all =
            packed_in(part_of(writer, part), type, stria_array_cols(&writer->array), lines.cols,
                      STRIA_ORDER_ROWS);

        copy_matrix(rows(all, between(writer->lines_done, writer->lines_done + lines.rows)),
                    stria_view((char *)lines.data + part * stria_type_size(type), type, lines.rows,
                               lines.cols, parts * lines.row_stride, parts * lines.col_stride));
    }
    return true;
}

static bool write_variable(const stria_writer *writer)
{
    const stria_array *array = &writer->array;
    const bool is_float = is_single(array->type);
    size_t shape[] = {(size_t)stria_array_rows(array), (size_t)stria_array_cols(array)};
    mat_complex_split_t split = {part_of(writer, 0), part_of(writer, 1)};
    mat_t *file = Mat_CreateVer(writer->file.disk.draft, "MATLAB 5.0 MAT-file, written by Stria",
                                MAT_FT_MAT5);
    matvar_t *var =
        Mat_VarCreate(writer->variable, is_float ? MAT_C_SINGLE : MAT_C_DOUBLE,
                      is_float ? MAT_T_SINGLE : MAT_T_DOUBLE, 2, shape,
                      is_complex(array->type) ? (void *)&split : split.Re,
                      MAT_F_DONT_COPY_DATA | (is_complex(array->type) ? MAT_F_COMPLEX : 0));
    const bool is_written = file && var && Mat_VarWrite(file, var, MAT_COMPRESSION_NONE) == 0;

    Mat_VarFree(var);
    return file && Mat_Close(file) == 0 && is_written;
}

/* matio does not report a failed write, so the file's size must show that there was none. */
static bool finish_mat(stria_writer *writer)
{
    const int64_t size = expected_size(writer);
    struct stat status;

    if (write_variable(writer) && fstat(writer->file.disk.descriptor, &status) == 0 &&
        status.st_size >= size)
        return true;
    return fail(&writer->call, STRIA_IO_ERROR, "cannot write %" PRId64 " bytes: is the disk full?",
                size);
}

const write_ops mat_writer = {
    .order = STRIA_ORDER_COLUMNS, .begin = begin_mat, .append = append_mat, .finish = finish_mat};
