#include "io/hdf5/dataset.h"

#include "io/common/slice.h"

#include <math.h>

void close_dataset(const dataset *set)
{
    release_hdf5(&set->memory_type);
    release_hdf5(&set->id);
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

        if (is_word(slice_of(real), names[i / 2][0]) &&
            is_word(slice_of(imaginary), names[i / 2][1]))
            found = hdf5_type_for(type, real, imaginary);
    }
    H5free_memory(members[0]);
    H5free_memory(members[1]);
    return found;
}

static void find_type(dataset *set)
{
    scoped_hid stored = H5Dget_type(set->id);
    const bool may_be_number = H5Tget_size(stored) <= 2 * sizeof(long double);
    const H5T_class_t class = may_be_number ? H5Tget_class(stored) : H5T_NO_CLASS;

    set->stored = (dtype){FLOATING, may_be_number ? (int)H5Tget_size(stored) : 0, false};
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
#if H5_VERS_MAJOR >= 2 && defined(H5_HAVE_COMPLEX_NUMBERS)
    if (class == H5T_COMPLEX) {
        set->stored.kind = COMPLEX;
        set->memory_type =
            H5Tcopy(set->stored.size == 8 ? H5T_NATIVE_FLOAT_COMPLEX : H5T_NATIVE_DOUBLE_COMPLEX);
    }
#endif
}

static double attribute_or(const dataset *set, const char *name, double usual)
{
    scoped_hid attribute = H5Aexists(set->id, name) > 0 ? H5Aopen(set->id, name, H5P_DEFAULT) : -1;
    scoped_hid space = attribute >= 0 ? H5Aget_space(attribute) : -1;
    double value = usual;

    if (space >= 0 && H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_DOUBLE, &value);
    return value;
}

/* For integers of 16 bits or more, netCDF gives HDF5 a fill value at the end of the type's range.
 */
static double default_fill(const dataset *set, hid_t properties)
{
    double fill = 0;

    if (set->stored.kind != SIGNED && set->stored.kind != UNSIGNED)
        return 0x1.ep122;
    H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &fill);
    return fabs(fill) >= ldexp(1, 8 * (int)greatest(set->stored.size, 2) - 1) - 1 ? fill : NAN;
}

/* netCDF-4 files are HDF5. Where nothing was written they have their fill value, or the default. */
dataset inspect_dataset(hid_t id)
{
    dataset set = {.id = id, .memory_type = -1};
    scoped_hid space = H5Dget_space(id);
    scoped_hid properties = H5Dget_create_plist(id);

    set.dimensions = (int)greatest(H5Sget_simple_extent_dims(space, (hsize_t *)set.shape, NULL), 0);
    if (space >= 0 && H5Sget_simple_extent_type(space) != H5S_NULL)
        find_type(&set);
    H5Pget_chunk(properties, H5S_MAX_RANK, set.chunk);

    set.missing[0] = attribute_or(&set, "_FillValue", default_fill(&set, properties));
    set.missing[1] = attribute_or(&set, "missing_value", NAN);
    return set;
}

bool check_not_missing(file_call *call, const dataset *set, const void *numbers, int64_t count)
{
    const bool is_float = type_for(set->stored) == STRIA_FLOAT;

    for (int64_t k = 0; set->stored.kind != COMPLEX && k < count; k++) {
        const double x = is_float ? ((const float *)numbers)[k] : ((const double *)numbers)[k];

        if (x == set->missing[0] || x == set->missing[1])
            return malformed(call, "it has missing values: %g is its _FillValue or missing_value",
                             x);
    }
    return true;
}

/* HDF5's own message would name only its folder of plugins. */
static bool check_filter(file_call *call, hid_t properties, int index)
{
    char name[32] = "";
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, (unsigned)index, NULL, NULL, NULL, sizeof name - 1, name, NULL);

    return H5Zfilter_avail(filter) > 0 ||
           fail(call, STRIA_UNSUPPORTED,
                "it needs the filter %d (%s), which this HDF5 lacks: set HDF5_PLUGIN_PATH, or save "
                "it with gzip",
                filter, name);
}

static bool check_size(file_call *call, const dataset *set, int64_t elements)
{
    scoped_hid file = H5Iget_file_id(set->id);
    hsize_t size = 0;

    H5Fget_filesize(file, &size);
    return H5Dget_offset(set->id) == HADDR_UNDEF ||
           elements <= (int64_t)size / greatest(set->stored.size, 1) ||
           malformed(call, "the dataset claims more elements than the file holds");
}

bool check_dataset(file_call *call, const dataset *set, int64_t elements)
{
    if (attribute_or(set, "scale_factor", 1) != 1 || attribute_or(set, "add_offset", 0) != 0)
        return fail(call, STRIA_UNSUPPORTED,
                    "its numbers are packed with netCDF's scale_factor or add_offset: save them "
                    "unpacked");

    scoped_hid properties = H5Dget_create_plist(set->id);
    bool is_sound = H5Pget_layout(properties) != H5D_CONTIGUOUS || check_size(call, set, elements);
    for (int i = 0; is_sound && i < H5Pget_nfilters(properties); i++)
        is_sound = check_filter(call, properties, i);
    return is_sound;
}
