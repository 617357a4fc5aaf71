/* HDF5 only lays out the file, with one contiguous dataset. The elements then go the way of every
 * other format's, because HDF5 cannot close a file after a failed write, and crashes at exit. */
#include "io/module/hdf5_common.h"

#include <string.h>
#include <unistd.h>

static bool create_dataset(stria_writer *writer, hid_t file, haddr_t *start)
{
    const stria_array *array = &writer->array;
    hsize_t shape[STRIA_MOST_AXES];

    for (int i = 0; i < array->axes; i++)
        shape[i] = (hsize_t)array->shape[i];

    const hid_t space = H5Screate_simple(array->axes, shape, NULL);
    const hid_t type = hdf5_type_for(array->type, "r", "i"); /* as h5py names them */
    const hid_t linking = H5Pcreate(H5P_LINK_CREATE);
    const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);

    H5Pset_create_intermediate_group(linking, 1);
    H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(layout, 0);

    const hid_t dataset =
        H5Dcreate2(file, writer->variable, type, space, linking, layout, H5P_DEFAULT);
    const bool is_made =
        dataset >= 0 || fail_hdf5(&writer->work, STRIA_BAD_ARGUMENT, "create the dataset");
    *start = is_made && element_count(array) > 0 ? H5Dget_offset(dataset) : 0;
    release_hdf5(dataset);
    release_hdf5(layout);
    release_hdf5(linking);
    release_hdf5(type);
    release_hdf5(space);
    return is_made;
}

static bool lay_out(stria_writer *writer, haddr_t *start)
{
    const hid_t file = H5Fcreate(writer->file.temporary, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);

    if (file < 0)
        return fail_hdf5(&writer->work, STRIA_IO_ERROR, "create the file");

    const bool is_made = create_dataset(writer, file, start);
    return H5Fclose(file) >= 0 ? is_made : fail_hdf5(&writer->work, STRIA_IO_ERROR, "write");
}

/* Meets a full disk or a limit on a file's size before HDF5 can. */
static bool try_space(stria_writer *writer)
{
    enum { METADATA = 1 << 14 };
    const output *file = &writer->file;

    memset(file->buffer, 0, METADATA);
    return (write_fully(&writer->work, file->descriptor, file->buffer, METADATA) &&
            ftruncate(file->descriptor, METADATA + byte_count(&writer->array)) == 0) ||
           fail_system(&writer->work, STRIA_IO_ERROR, "write");
}

bool begin_hdf5(stria_writer *writer)
{
    const hdf5_printer printer = silence_hdf5();
    haddr_t start = 0;
    const bool is_ready = try_space(writer) && lay_out(writer, &start);

    restore_hdf5(printer);
    return is_ready && (lseek(writer->file.descriptor, (off_t)start, SEEK_SET) >= 0 ||
                        fail_system(&writer->work, STRIA_IO_ERROR, "write"));
}
