/* The files that hold a dataset's numbers: behind an external link, as sources of a virtual
 * dataset, or as raw external storage. */
#include "io/hdf5/dataset.h"

#include <libgen.h>
#include <string.h>

/* Virtual datasets may rest on each other, even in a circle. */
enum { DEEPEST_NESTING = 8 };

static hid_t open_in(const char *folder, const char *file_name, const char *name)
{
    char path[2 * PATH_MAX] = "";

    append_text(path, sizeof path, "%s/%s", *file_name == '/' ? "" : folder, file_name);

    scoped_hid file = H5Fopen(path + (*file_name == '/'), H5F_ACC_RDONLY, H5P_DEFAULT);
    return H5Dopen2(file, name, H5P_DEFAULT);
}

/* HDF5 looks in these places, in this order. */
static hid_t open_source(hid_t owner, char *file, const char *name)
{
    char own[PATH_MAX] = "";

    if (strcmp(file, ".") == 0)
        return H5Dopen2(owner, name, H5P_DEFAULT);
    H5Fget_name(owner, own, sizeof own);

    const char *folder = dirname(own);
    hid_t id = open_in(folder, file, name);
    const char *relative = *file == '/' ? basename(file) : file;
    if (id < 0 && relative != file)
        id = open_in(folder, relative, name);
    return id < 0 ? open_in(".", relative, name) : id;
}

/* In the name of a source, %b is a number and %% a per cent sign. True if it has a number. */
static bool fill_in(const char *pattern, int64_t number, char name[PATH_MAX])
{
    bool is_numbered = false;

    name[0] = '\0';
    for (const char *at = pattern; *at; at++) {
        const bool is_escaped = *at == '%' && at[1];

        at += is_escaped;
        if (is_escaped && *at == 'b') {
            append_text(name, PATH_MAX, "%" PRId64, number);
            is_numbered = true;
        } else {
            append_text(name, PATH_MAX, "%c", *at);
        }
    }
    return is_numbered;
}

/* HDF5 reads zeros for a source that it does not find. Numbered ones end at the first gap. */
static bool link_mapping(stria_reader *reader, hid_t owner, hid_t properties, size_t index,
                         int depth)
{
    char patterns[2][PATH_MAX] = {""};
    char file[PATH_MAX];
    char name[PATH_MAX];

    H5Pget_virtual_filename(properties, index, patterns[0], PATH_MAX - 1);
    H5Pget_virtual_dsetname(properties, index, patterns[1], PATH_MAX - 1);
    for (int64_t number = 0;; number++) {
        const bool numbers_files = fill_in(patterns[0], number, file);
        const bool is_numbered = fill_in(patterns[1], number, name) || numbers_files;
        scoped_hid id = open_source(owner, file, name);

        if (id < 0)
            return is_numbered ||
                   malformed(&reader->call,
                             "it is a virtual dataset, whose source %s:%s is missing", file, name);

        const bool is_linked =
            report_progress(&reader->call, 0, 0) && link_sources(reader, id, depth + 1);
        if (!is_linked || !is_numbered)
            return is_linked;
    }
}

bool link_sources(stria_reader *reader, hid_t id, int depth)
{
    if (depth > DEEPEST_NESTING)
        return malformed(&reader->call, "its virtual datasets are nested more than %d deep",
                         DEEPEST_NESTING);

    scoped_hid file = H5Iget_file_id(id);
    scoped_hid properties = H5Dget_create_plist(id);
    char path[PATH_MAX] = "";
    size_t mappings = 0;

    H5Fget_name(file, path, sizeof path);

    bool is_linked = link_input(&reader->call, &reader->file, path);
    for (int i = 0; is_linked && i < H5Pget_external_count(properties); i++) {
        H5Pget_external(properties, (unsigned)i, sizeof path - 1, path, NULL, NULL);
        is_linked = link_input(&reader->call, &reader->file, path);
    }
    H5Pget_virtual_count(properties, &mappings);
    for (size_t i = 0; is_linked && i < mappings; i++)
        is_linked = link_mapping(reader, file, properties, i, depth);
    return is_linked;
}
