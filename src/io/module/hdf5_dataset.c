#include "io/module/hdf5_dataset.h"

#include "io/base/slice.h"

void close_dataset(const dataset *set)
{
    release_hdf5(set->memory_type);
    release_hdf5(set->id);
}

/* Programs agree that a complex number is a pair of floats, but not on their names. */
static hid_t complex_type_for(hid_t stored, stria_type type)
{
    static const char *const names[][2] = {
        {"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}};
    char *members[] = {H5Tget_member_name(stored, 0), H5Tget_member_name(stored, 1)};
    hid_t found = -1;

    for (size_t i = 0; i < 2 * COUNT_OF(names) && members[0] && members[1] && found < 0; i++) {
        const char *real = members[i % 2];
        const char *imaginary = members[1 - i % 2];

        if (is_word((slice){real, real + strlen(real)}, names[i / 2][0]) &&
            is_word((slice){imaginary, imaginary + strlen(imaginary)}, names[i / 2][1]))
            found = hdf5_type_for(type, real, imaginary);
    }
    H5free_memory(members[0]);
    H5free_memory(members[1]);
    return found;
}

static void find_type(dataset *set)
{
    const hid_t stored = H5Dget_type(set->id);
    const H5T_class_t class = H5Tget_class(stored);

    set->stored = (encoding){FLOATING, (int)(H5Tget_size(stored) & 0xff), false};
    if (class == H5T_INTEGER || class == H5T_ENUM) /* h5py's booleans are an enumeration */
        set->stored.kind = H5Tget_sign(stored) == H5T_SGN_NONE ? UNSIGNED : SIGNED;
    if (class == H5T_INTEGER || class == H5T_ENUM || class == H5T_FLOAT)
        set->memory_type = hdf5_type_for(type_for(set->stored), NULL, NULL);
    if (class == H5T_COMPOUND && H5Tget_nmembers(stored) == 2 &&
        H5Tget_member_class(stored, 0) == H5T_FLOAT &&
        H5Tget_member_class(stored, 1) == H5T_FLOAT) {
        set->stored.kind = COMPLEX;
        set->memory_type = complex_type_for(stored, type_for(set->stored));
    }
    release_hdf5(stored);
}

dataset inspect_dataset(hid_t id)
{
    dataset set = {.id = id, .memory_type = -1};
    const hid_t space = H5Dget_space(id);
    hsize_t shape[H5S_MAX_RANK] = {0};
    const int dimensions = H5Sget_simple_extent_dims(space, shape, NULL);

    set.dimensions = dimensions > 0 ? dimensions : 0;
    for (int i = 0; i < set.dimensions; i++)
        set.shape[i] = (int64_t)shape[i];
    if (dimensions >= 0 && H5Sget_simple_extent_type(space) != H5S_NULL)
        find_type(&set);
    release_hdf5(space);
    return set;
}

/* HDF5's own message would name only its folder of plugins. */
static bool check_filters(job *work, const dataset *set)
{
    const hid_t properties = H5Dget_create_plist(set->id);
    bool is_usable = true;

    for (int i = 0; is_usable && i < H5Pget_nfilters(properties); i++) {
        char name[32] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name - 1, name, NULL);

        is_usable = H5Zfilter_avail(filter) > 0 ||
                    fail(work, STRIA_UNSUPPORTED,
                         "it needs the filter %d (%s), which this HDF5 lacks: set "
                         "HDF5_PLUGIN_PATH, or save it with gzip",
                         filter, name);
    }
    release_hdf5(properties);
    return is_usable;
}

static bool has_attribute_other_than(const dataset *set, const char *name, double usual)
{
    const hid_t attribute = H5Aexists(set->id, name) > 0 ? H5Aopen(set->id, name, H5P_DEFAULT) : -1;
    const hid_t space = attribute >= 0 ? H5Aget_space(attribute) : -1;
    double value = usual;

    if (space >= 0 && H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_DOUBLE, &value);
    release_hdf5(space);
    release_hdf5(attribute);
    return value != usual;
}

/* netCDF-4 files are HDF5. Their programs apply these attributes, and HDF5's do not. */
bool check_dataset(job *work, const dataset *set)
{
    if (has_attribute_other_than(set, "scale_factor", 1) ||
        has_attribute_other_than(set, "add_offset", 0))
        return fail(work, STRIA_UNSUPPORTED,
                    "its numbers are packed with netCDF's scale_factor or add_offset: save them "
                    "unpacked");
    return check_filters(work, set);
}
