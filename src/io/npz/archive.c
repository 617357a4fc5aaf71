#include "io/npz/archive.h"

#include "io/catalog.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct member {
    stream base;
    zip_t *archive;
    zip_uint64_t index;
    zip_file_t *file;
} member;

static void close_member(stream *base)
{
    member *self = (member *)base;

    if (self->file)
        zip_fclose(self->file);
    self->file = NULL;
}

static bool restart_member(stream *base)
{
    member *self = (member *)base;

    close_member(base);
    self->file = zip_fopen_index(self->archive, self->index, 0);
    return self->file || malformed(base->call, "cannot open a member of the archive: %s",
                                   zip_strerror(self->archive));
}

static int64_t read_member(stream *base, void *to, int64_t size)
{
    member *self = (member *)base;

    if (!report_progress(base->call, base->position, base->size))
        return -1;

    const int64_t count = zip_fread(self->file, to, (zip_uint64_t)size);
    if (count < 0)
        record_failure(base->call, STRIA_BAD_FILE, "the archive is damaged: %s",
                       zip_file_strerror(self->file));
    return count;
}

stream *open_member(file_call *call, zip_t *archive, int64_t index, npy_header *header)
{
    static const stream_ops ops = {read_member, restart_member, close_member};
    member *self = stream_create(call, sizeof *self, &ops, NULL);
    zip_stat_t entry;

    if (!self)
        return NULL;
    self->archive = archive;
    self->index = (zip_uint64_t)index;
    if (!restart_member(&self->base) || zip_stat_index(archive, self->index, 0, &entry) != 0) {
        record_failure(call, STRIA_BAD_FILE, "the archive is damaged: %s", zip_strerror(archive));
        stream_close(&self->base);
        return NULL;
    }

    /* The directory's sizes are claims too. */
    const zip_uint64_t ratio = entry.comp_method == ZIP_CM_STORE ? 1 : DEFLATE_RATIO;
    const bool is_bounded =
        entry.comp_method == ZIP_CM_STORE || entry.comp_method == ZIP_CM_DEFLATE;
    if (is_bounded && entry.size / ratio > entry.comp_size)
        entry.size = entry.comp_size * ratio;
    self->base.size = self->base.most = (int64_t)(entry.size & INT64_MAX);
    if (read_npy_header(&self->base, header))
        return &self->base;
    stream_close(&self->base);
    return NULL;
}

typedef struct npz {
    dense_body body;
    zip_t *archive;
} npz;

static void close_npz(void *state)
{
    npz *self = state;

    stream_close(self->body.bytes);
    zip_discard(self->archive);
}

/* Other programs' files are zip archives too. */
static const char *foreign_archive(zip_t *archive)
{
    const char *first = zip_get_name(archive, 0, 0);

    if (zip_name_locate(archive, "[Content_Types].xml", 0) >= 0 ||
        zip_name_locate(archive, "xl/workbook.xml", 0) >= 0)
        return "an Excel workbook (.xlsx) or another Office file: save the sheet as CSV";
    if (zip_name_locate(archive, "content.xml", 0) >= 0)
        return "an OpenDocument spreadsheet (.ods): save the sheet as CSV";
    if (zip_name_locate(archive, "data.pkl", ZIP_FL_NODIR) >= 0)
        return "a PyTorch file: save tensor.numpy() with numpy.save";
    return first && !has_suffix(first, ".npy") ? "a zip archive, but not NumPy's: unpack it first"
                                               : NULL;
}

/* Keeps the member open if it is the one to read. */
static bool offer_member(npz *self, catalog *variables, int64_t index)
{
    file_call *call = &variables->reader->call;
    const char *path = zip_get_name(self->archive, (zip_uint64_t)index, 0);
    char name[1024] = "";
    char type[64] = "";
    npy_header header;

    if (!path || !has_suffix(path, ".npy"))
        return true;

    stream *bytes = open_member(call, self->archive, index, &header);
    if (!bytes)
        return false;
    append_text(name, sizeof name, "%.*s", (int)(strlen(path) - strlen(".npy")), path);
    if (header.is_numeric)
        describe_dtype(header.stored, type, sizeof type);
    else
        append_text(type, sizeof type, "%s",
                    strchr(header.type, 'O') ? "pickled objects" : "text or records");
    if (offer_variable(variables, (variable){name, type, header.is_numeric, header.dimensions,
                                             header.shape, false, false}))
        self->body.bytes = bytes;
    else
        stream_close(bytes);
    return true;
}

static bool open_dense_npz(stria_reader *reader, zip_t *archive)
{
    npz *self = attach_format(reader, sizeof *self, read_dense, close_npz);
    const char *advice = foreign_archive(archive);
    catalog variables = {.reader = reader};

    if (!self) {
        zip_discard(archive);
        return false;
    }
    self->archive = archive;
    if (advice)
        return fail(&reader->call, STRIA_UNSUPPORTED, "it is %s", advice);
    for (int64_t index = 0; index < zip_get_num_entries(archive, 0); index++)
        if (!offer_member(self, &variables, index))
            return false;
    return choose_variable(&variables) && open_npy_body(reader, &self->body);
}

zip_t *open_archive(file_call *call, int descriptor)
{
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    int error = 0;

    if (copy < 0) {
        fail_system(call, STRIA_IO_ERROR, "open");
        return NULL;
    }
    lseek(copy, 0, SEEK_SET);

    zip_t *archive = zip_fdopen(copy, 0, &error);
    if (!archive) {
        close(copy);
        record_failure(call, STRIA_BAD_FILE, "the zip archive is damaged or cut short");
    }
    return archive;
}

bool open_npz(stria_reader *reader)
{
    zip_t *archive = open_archive(&reader->call, reader->file.descriptor);

    if (!archive)
        return false;
    return holds_sparse_matrix(archive) && !reader->file.variable ? open_sparse_npz(reader, archive)
                                                                  : open_dense_npz(reader, archive);
}
