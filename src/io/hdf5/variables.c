/* The variables of an HDF5 file, by the names that its writer gave them. */
#include "io/catalog.h"
#include "io/hdf5/dataset.h"

#include <string.h>

enum { LONGEST_PATH = 1024, LONGEST_TYPE = 96 };

typedef struct dataset_search {
    catalog variables;
    hid_t file;
    dataset *chosen;
} dataset_search;

/* Octave makes a group of each variable, with its "type" and its "value", and marks that group. It
 * is the first `length` bytes of `path`. */
static bool has_mark(const dataset_search *self, const char *path, size_t length, const char *mark)
{
    char group[LONGEST_PATH] = "";

    append_text(group, sizeof group, "%.*s", (int)length, path);
    return H5Aexists_by_name(self->file, group, mark, H5P_DEFAULT) > 0;
}

static bool is_octave_value(const dataset_search *self, const char *path, const char *mark)
{
    return has_suffix(path, "/value") &&
           has_mark(self, path, strlen(path) - strlen("/value"), mark);
}

static void read_octave_type(const dataset_search *self, const char *value, char type[LONGEST_TYPE])
{
    char path[LONGEST_PATH] = "";

    append_text(path, sizeof path, "%.*stype", (int)(strlen(value) - strlen("value")), value);

    scoped_hid id = H5Dopen2(self->file, path, H5P_DEFAULT);
    scoped_hid space = H5Dget_space(id);
    scoped_hid text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, LONGEST_TYPE / 2);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Dread(id, text, H5S_ALL, H5S_ALL, H5P_DEFAULT, type);
    if (strstr(type, "sparse") || strstr(type, "range"))
        append_text(type, LONGEST_TYPE, ", which Stria reads only after save -v7");
}

/* Julia's JLD and JLD2 name themselves before HDF5's signature; the others mark each dataset. */
static bool declares_column_major(const dataset_search *self, hid_t id)
{
    char start[32] = "";

    stream_read_at(self->variables.reader->bytes, 0, start, sizeof start - 1);
    return strstr(start, "Julia") || H5Aexists(id, "MATLAB_class") > 0 ||
           H5Aexists(id, "SCILAB_Class") > 0;
}

/* Why an object that is there cannot be opened. */
static const char *obstacle(const dataset_search *self, const char *path)
{
    return H5Oexists_by_name(self->file, path, H5P_DEFAULT) > 0
               ? "damaged, or in a newer format than this HDF5 library reads"
               : "a link to something that is missing";
}

static void offer_object(dataset_search *self, const char *path, const char *name)
{
    const hid_t id = H5Oopen(self->file, path, H5P_DEFAULT);
    const bool is_octave = is_octave_value(self, path, "OCTAVE_NEW_FORMAT");
    const bool is_empty = is_octave_value(self, path, "OCTAVE_EMPTY_MATRIX");
    dataset set = inspect_dataset(id);
    char type[LONGEST_TYPE] = "";

    if (is_empty) { /* its value is its shape */
        set.dimensions = 0;
        append_text(type, sizeof type, "%s", "empty matrix");
    } else if (is_octave) {
        read_octave_type(self, path, type);
    }

    /* netCDF keeps a dimension without coordinates as a scale that was never written. */
    const bool is_dimension =
        H5Aexists(id, "CLASS") > 0 && H5Aexists(id, "NAME") > 0 && H5Dget_storage_size(id) == 0;
    const bool is_numeric =
        set.memory_type >= 0 && !is_dimension && !strstr(type, "string") && !is_empty;
    const bool is_group = H5Iget_type(id) == H5I_GROUP;
    if (is_numeric && !is_octave)
        describe_dtype(set.stored, type, sizeof type);
    if (is_dimension)
        append_text(type, sizeof type, "%s", "dimension");
    if (!type[0] && id < 0)
        append_text(type, sizeof type, "%s", obstacle(self, path));
    if (!type[0])
        append_text(type, sizeof type, "%s", is_group ? "group" : "text or records");
    set.is_column_major = is_octave || declares_column_major(self, id);
    if (offer_variable(&self->variables, (variable){name, type, is_numeric, set.dimensions,
                                                    set.shape, set.is_column_major, false}))
        *self->chosen = set;
    else
        close_dataset(&set);
}

/* Octave's "s/value/A/value" is "s.A". */
static void offer_octave_value(dataset_search *self, const char *path)
{
    char name[LONGEST_PATH] = "";

    for (const char *rest = path, *end = NULL; (end = strstr(rest, "/value"));) {
        append_text(name, sizeof name, "%s%.*s", name[0] ? "." : "", (int)(end - rest), rest);
        rest = end + strnlen(end, strlen("/value/"));
    }
    offer_object(self, path, name);
}

/* An attribute, or a name that leads to no data of its own. */
static void find_annotation(const dataset_search *self, const char *path, bool is_bare_name)
{
    stria_reader *reader = self->variables.reader;
    char name[LONGEST_TYPE] = "";

    if (reader->annotation[0])
        return;
    if (is_bare_name)
        append_text(reader->annotation, sizeof reader->annotation, "link or group \"%s\"", path);
    else if (H5Aget_name_by_idx(self->file, path, H5_INDEX_NAME, H5_ITER_NATIVE, 0, name,
                                sizeof name - 1, H5P_DEFAULT) >= 0)
        append_text(reader->annotation, sizeof reader->annotation, "attribute \"%s\" of \"%s\"",
                    name, path);
}

/* A soft link is a second name, and the contents of a group are visited by themselves. */
static herr_t offer_link(hid_t root, const char *path, const H5L_info_t *link, void *data)
{
    dataset_search *self = data;
    scoped_hid group = link->type == H5L_TYPE_HARD ? H5Gopen2(root, path, H5P_DEFAULT) : -1;
    H5G_info_t contents = {.nlinks = link->type == H5L_TYPE_HARD};

    H5Gget_info(group, &contents);
    find_annotation(self, path, contents.nlinks == 0);
    if (!has_mark(self, path, strcspn(path, "/"), "OCTAVE_NEW_FORMAT")) {
        if (group < 0 && link->type != H5L_TYPE_SOFT)
            offer_object(self, path, path);
    } else if (is_octave_value(self, path, "OCTAVE_NEW_FORMAT")) {
        offer_octave_value(self, path);
    }
    return 0;
}

/* HDF5 crashes in sorting the links of a damaged group, and in following a damaged external link.
 * So they are first visited unsorted, and checked. */
static herr_t check_link(hid_t root, const char *path, const H5L_info_t *link, void *data)
{
    char target[2 * PATH_MAX] = "";

    (void)data;
    if (link->type != H5L_TYPE_EXTERNAL)
        return 0;
    if (link->u.val_size > sizeof target ||
        H5Lget_val(root, path, target, sizeof target, H5P_DEFAULT) < 0)
        return -1;
    return H5Lunpack_elink_val(target, link->u.val_size, NULL, NULL, NULL);
}

bool find_dataset(stria_reader *reader, hid_t file, dataset *chosen)
{
    dataset_search self = {.variables.reader = reader, .file = file, .chosen = chosen};
    const char *wanted = reader->file.variable;

    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, check_link, NULL) < 0 ||
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, offer_link, &self) < 0)
        return fail_hdf5(&reader->call, STRIA_BAD_FILE, "list the HDF5 file");

    find_annotation(&self, "/", false);

    /* The listing does not go through links. */
    if (wanted && self.variables.matches == 0 && H5Lexists(file, wanted, H5P_DEFAULT) > 0)
        offer_object(&self, wanted, wanted + (*wanted == '/'));
    return choose_variable(&self.variables);
}
