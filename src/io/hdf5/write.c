/* HDF5 only lays out the file, with one contiguous dataset. The elements then go the way of every
 * other format's, because HDF5 cannot close a file after a failed write, and crashes at exit. */
#include "io/hdf5/common.h"

#include <string.h>
#include <unistd.h>

static bool add_matlab_class(hid_t dataset, stria_type type)
{
    scoped_hid scalar = H5Screate(H5S_SCALAR);
    scoped_hid text = H5Tcopy(H5T_C_S1);

    H5Tset_size(text, strlen("double"));

    scoped_hid class = H5Acreate2(dataset, "MATLAB_class", text, scalar, H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(class, text, is_single(type) ? "single" : "double") >= 0;
}

/* Complex parts have the names that MATLAB or h5py gives them. */
static bool create_dataset(stria_writer *writer, hid_t file, bool is_mat, haddr_t *start)
{
    const stria_array *array = &writer->array;
    const hsize_t reversed[] = {stria_array_cols(array), stria_array_rows(array)};
    scoped_hid space = is_mat ? H5Screate_simple(2, reversed, NULL)
                              : H5Screate_simple(array->axes, (const hsize_t *)array->shape, NULL);
    scoped_hid type = hdf5_type_for(array->type, is_mat ? "real" : "r", is_mat ? "imag" : "i");
    scoped_hid linking = H5Pcreate(H5P_LINK_CREATE);
    scoped_hid layout = H5Pcreate(H5P_DATASET_CREATE);

    H5Pset_create_intermediate_group(linking, 1);
    H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(layout, 0);

    scoped_hid dataset =
        H5Dcreate2(file, writer->variable, type, space, linking, layout, H5P_DEFAULT);
    const bool is_made = (dataset >= 0 && (!is_mat || add_matlab_class(dataset, array->type))) ||
                         fail_hdf5(&writer->call, STRIA_BAD_ARGUMENT, "create the dataset");
    *start = is_made && element_count(array) > 0 ? H5Dget_offset(dataset) : 0;
    return is_made;
}

/* HDF5's default driver cannot open a file that has no name, and the file has our lock already. */
static bool lay_out(stria_writer *writer, bool is_mat, haddr_t *start)
{
    enum { MATLAB_BLOCK = 512 };
    scoped_hid creation = H5Pcreate(H5P_FILE_CREATE);
    scoped_hid access = H5Pcreate(H5P_FILE_ACCESS);

    H5Pset_userblock(creation, is_mat ? MATLAB_BLOCK : 0);
    H5Pset_fapl_stdio(access);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, false, true);
#endif

    const hid_t file = H5Fcreate(writer->file.disk.draft, H5F_ACC_TRUNC, creation, access);
    const bool is_made = file >= 0 ? create_dataset(writer, file, is_mat, start)
                                   : fail_hdf5(&writer->call, STRIA_IO_ERROR, "create the file");
    return (H5Fclose(file) >= 0 || fail_hdf5(&writer->call, STRIA_IO_ERROR, "write")) && is_made;
}

/* Meets a full disk or a limit on a file's size before HDF5 can. */
static bool try_space(stria_writer *writer)
{
    enum { METADATA = 1 << 14 };
    const output_file *file = &writer->file;

    memset(file->buffer, 0, METADATA);
    return (write_fully(&writer->call, file->disk.descriptor, file->buffer, METADATA) &&
            ftruncate(file->disk.descriptor, METADATA + byte_count(&writer->array)) == 0) ||
           fail_system(&writer->call, STRIA_IO_ERROR, "write");
}

static bool begin_hdf5(stria_writer *writer)
{
    enum { MAT_HEADER = 128 };
    const bool is_mat = writer->array.format == STRIA_FORMAT_MAT;
    const int descriptor = writer->file.disk.descriptor;
    haddr_t start = 0;
    char header[MAT_HEADER] = "MATLAB 7.3 MAT-file, written by Stria, HDF5 schema 1.00 .";

    SILENCE_HDF5();
    memcpy(header + MAT_HEADER - 4, (const uint16_t[]){0x0200, 'M' << 8 | 'I'}, 4);
    return try_space(writer) && lay_out(writer, is_mat, &start) &&
           (((!is_mat || pwrite(descriptor, header, MAT_HEADER, 0) == MAT_HEADER) &&
             lseek(descriptor, (off_t)start, SEEK_SET) >= 0) ||
            fail_system(&writer->call, STRIA_IO_ERROR, "write"));
}

const write_ops hdf5_writer = {.order = STRIA_ORDER_ROWS,
                               .takes_any_axes = true,
                               .begin = begin_hdf5,
                               .append = append_binary};
