/* From a path such as "x.mtx.gz" or "results.mat:X" to what is to be written. */
#include "base/path.h"
#include "io/reader.h"
#include "io/writer.h"

#include <string.h>
#include <unistd.h>

typedef struct extension {
    const char *text;
    stria_format format;
    char delimiter;
} extension;

static const extension extensions[] = {
    {".npy", STRIA_FORMAT_NPY, 0},          {".mtx", STRIA_FORMAT_MATRIX_MARKET, 0},
    {".mm", STRIA_FORMAT_MATRIX_MARKET, 0}, {".csv", STRIA_FORMAT_TEXT, ','},
    {".tsv", STRIA_FORMAT_TEXT, '\t'},      {".txt", STRIA_FORMAT_TEXT, ' '},
    {".dat", STRIA_FORMAT_TEXT, ' '},       {".mat", STRIA_FORMAT_MAT, 0},
    {".h5", STRIA_FORMAT_HDF5, 0},          {".hdf5", STRIA_FORMAT_HDF5, 0},
    {".bin", STRIA_FORMAT_RAW, 0},          {".raw", STRIA_FORMAT_RAW, 0},
};

static const extension *extension_of(const char *path, const char *after)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        char suffix[16] = "";

        append_text(suffix, sizeof suffix, "%s%s", extensions[i].text, after);
        if (has_suffix(path, suffix))
            return &extensions[i];
    }
    return NULL;
}

typedef struct older_contents {
    const char *variable;
    bool has_variable;
    char other[256]; /* something else that the file holds, in words */
} older_contents;

static void list_variable(void *data, const char *variable, const char *description)
{
    older_contents *found = data;

    (void)description;
    if (strcmp(variable, found->variable) == 0)
        found->has_variable = true;
    else if (!found->other[0])
        append_text(found->other, sizeof found->other, "variable \"%s\"", variable);
}

bool check_replaceable(file_call *call, const char *path, const char *variable, bool marks_own_file)
{
    older_contents found = {.variable = variable + (*variable == '/')};
    const stria_read_options options = {
        .size = sizeof options, .visit = list_variable, .visit_data = &found};

    if (access(path, F_OK) != 0)
        return true;

    stria_reader *older = create_reader(call->context, path, &options);
    const stria_status status = older ? older->call.status : STRIA_OUT_OF_MEMORY;
    const bool holds_no_data = older && older->bytes && older->file.size == 0;
    if (older && !found.other[0])
        append_text(found.other, sizeof found.other, "%s", older->annotation);
    stria_reader_destroy(older);
    if (holds_no_data || (found.has_variable && (marks_own_file || !found.other[0])))
        return true;
    if (status == STRIA_CANCELLED)
        return fail(call, status, "cancelled while %s", call->stage);
    if (found.other[0])
        return fail(call, STRIA_BAD_ARGUMENT,
                    "the whole file would be replaced, and its %s lost: write to a new file",
                    found.other);
    return fail(call, STRIA_BAD_ARGUMENT,
                "the whole file would be replaced, and it may hold other variables: remove it, or "
                "write to a new file");
}

bool choose_destination(stria_writer *writer, const char *path)
{
    stria_format *format = &writer->array.format;

    writer->path = strdup(path);
    if (!writer->path)
        return fail(&writer->call, STRIA_OUT_OF_MEMORY, "out of memory");
    writer->variable = cut_output_variable(writer->path);
    writer->call.name = strcmp(path, "-") == 0 ? "standard output" : writer->path;
    writer->is_compressed = has_suffix(writer->path, ".gz");

    const extension *found = extension_of(writer->path, writer->is_compressed ? ".gz" : "");
    writer->delimiter = ' ';
    if (found && found->delimiter)
        writer->delimiter = found->delimiter;
    if (*format == STRIA_FORMAT_AUTO && !found && !is_direct_output(writer->path))
        return fail(&writer->call, STRIA_BAD_ARGUMENT,
                    "its extension names no format that Stria writes: use .npy, .mtx, .csv, .tsv, "
                    ".txt, .mat, .h5 or .bin");
    if (*format == STRIA_FORMAT_AUTO)
        *format = found ? found->format : STRIA_FORMAT_TEXT;
    if ((*format == STRIA_FORMAT_MAT || *format == STRIA_FORMAT_HDF5) &&
        (writer->is_compressed || is_direct_output(writer->path)))
        return fail(&writer->call, STRIA_BAD_ARGUMENT,
                    "MATLAB and HDF5 files cannot go through gzip or a pipe");
    writer->variable = writer->variable ? writer->variable : "X";
    return true;
}
