#include "io/npz/archive.h"

#include "io/catalog.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 1024 };

static void close_member(stream *base)
{
    npz_member *self = (npz_member *)base;

    if (self->file)
        zip_fclose(self->file);
    self->file = NULL;
}

static bool restart_member(stream *base)
{
    npz_member *self = (npz_member *)base;

    close_member(base);
    self->file = zip_fopen(self->archive, self->name, 0);
    return self->file || malformed(base->call, "cannot open a member of the archive: %s",
                                   zip_strerror(self->archive));
}

static int64_t read_member(stream *base, void *to, int64_t size)
{
    npz_member *self = (npz_member *)base;

    if (!report_progress(base->call, base->position, base->size))
        return -1;

    const int64_t count = zip_fread(self->file, to, (zip_uint64_t)size);
    if (count < 0)
        record_failure(base->call, STRIA_BAD_FILE, "the archive is damaged: %s",
                       zip_file_strerror(self->file));
    return count;
}

/* The directory's sizes are claims too. */
static int64_t size_of_member(zip_stat_t entry)
{
    const zip_uint64_t ratio = entry.comp_method == ZIP_CM_STORE ? 1 : DEFLATE_RATIO;
    const bool is_bounded =
        entry.comp_method == ZIP_CM_STORE || entry.comp_method == ZIP_CM_DEFLATE;

    if (is_bounded && entry.size / ratio > entry.comp_size)
        entry.size = entry.comp_size * ratio;
    return (int64_t)(entry.size & INT64_MAX);
}

npz_member *open_member(npz *self, file_call *call, int slot, const char *name, const char *whole)
{
    static const stream_ops ops = {read_member, restart_member, close_member};
    char path[LONGEST_NAME] = "";
    zip_stat_t entry;

    append_text(path, sizeof path, "%s.npy", name);
    if (zip_stat(self->archive, path, 0, &entry) != 0) {
        record_failure(call, STRIA_BAD_FILE, "it is not a whole %s: \"%s\" is missing", whole,
                       name);
        return NULL;
    }
    stream_close((stream *)self->members[slot]);

    npz_member *member = self->members[slot] = stream_create(call, sizeof *member, &ops, NULL);
    if (!member)
        return NULL;
    member->archive = self->archive;
    member->name = entry.name;
    member->bytes.size = member->bytes.most = size_of_member(entry);
    return restart_member(&member->bytes) && read_npy_header(&member->bytes, &member->header)
               ? member
               : NULL;
}

bool open_archive(npz *self, file_call *call, int descriptor)
{
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return fail_system(call, STRIA_IO_ERROR, "open");
    lseek(copy, 0, SEEK_SET);
    self->archive = zip_fdopen(copy, 0, NULL);
    if (!self->archive)
        close(copy);
    return self->archive || malformed(call, "the zip archive is damaged or cut short");
}

void close_npz(void *state)
{
    npz *self = state;

    for (int slot = 0; slot < MEMBERS; slot++)
        stream_close((stream *)self->members[slot]);
    zip_discard(self->archive);
}

static bool holds(zip_t *archive, const char *path)
{
    return zip_name_locate(archive, path, 0) >= 0;
}

/* Other programs' files are zip archives too. */
static const char *foreign_archive(zip_t *archive)
{
    const char *first = zip_get_name(archive, 0, 0);

    if (holds(archive, "[Content_Types].xml") || holds(archive, "xl/workbook.xml"))
        return "an Excel workbook (.xlsx) or another Office file: save the sheet as CSV";
    if (holds(archive, "content.xml"))
        return "an OpenDocument spreadsheet (.ods): save the sheet as CSV";
    if (zip_name_locate(archive, "data.pkl", ZIP_FL_NODIR) >= 0)
        return "a PyTorch file: save tensor.numpy() with numpy.save";
    return first && !has_suffix(first, ".npy") ? "a zip archive, but not NumPy's: unpack it first"
                                               : NULL;
}

/* The one to read is opened again as members[DATA]. */
static bool offer_member(npz *self, catalog *variables, const char *path)
{
    file_call *call = &variables->reader->call;
    char name[LONGEST_NAME] = "";
    char type[64] = "";

    if (!path || !has_suffix(path, ".npy"))
        return true;
    append_text(name, sizeof name, "%.*s", (int)(strlen(path) - strlen(".npy")), path);
    if (!open_member(self, call, MINOR, name, "archive"))
        return false;

    const npy_header *header = &self->members[MINOR]->header;
    if (header->is_numeric)
        describe_dtype(header->stored, type, sizeof type);
    else
        append_text(type, sizeof type, "%s",
                    strchr(header->type, 'O') ? "pickled objects" : "text or records");
    return !offer_variable(variables, (variable){name, type, header->is_numeric, header->dimensions,
                                                 header->shape, false, false}) ||
           open_member(self, call, DATA, name, "archive");
}

static bool open_npz(stria_reader *reader)
{
    npz *self = reader->state;
    catalog variables = {.reader = reader};

    if (!open_archive(self, &reader->call, reader->file.descriptor))
        return false;
    if (holds(self->archive, "format.npy") && holds(self->archive, "shape.npy") &&
        holds(self->archive, "data.npy") && !reader->file.variable)
        return open_sparse_npz(reader);

    const char *advice = foreign_archive(self->archive);
    if (advice)
        return fail(&reader->call, STRIA_UNSUPPORTED, "it is %s", advice);
    for (int64_t k = 0; k < zip_get_num_entries(self->archive, 0); k++)
        if (!offer_member(self, &variables, zip_get_name(self->archive, (zip_uint64_t)k, 0)))
            return false;
    return choose_variable(&variables) && open_npy_body(reader, &self->members[DATA]->bytes);
}

static bool read_npz(stria_reader *reader, window w)
{
    return (reader->array.is_sparse ? read_sparse_npz : read_dense)(reader, w);
}

const format_ops npz_format = {sizeof(npz), open_npz, read_npz, close_npz, NULL};
