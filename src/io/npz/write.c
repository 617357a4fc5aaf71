#include "io/npz/write.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

/* What libzip pulls a member's bytes from. A failure is on the call, and libzip only has to stop.
 */
typedef struct feed {
    file_call *call;
    const npz_array *array;
    npy_preamble preamble;
    int64_t size, position; /* with the preamble */
    char *fetched;
} feed;

static zip_int64_t give_error(void *data, zip_uint64_t size)
{
    zip_error_t error;

    zip_error_init_with_code(&error, ZIP_ER_WRITE);
    return zip_error_to_data(&error, data, size);
}

static bool open_feed(feed *self)
{
    self->position = 0;
    if (self->array->elements)
        return true;
    self->fetched = allocate_large(self->call, self->size - self->preamble.size);
    return self->fetched && self->array->fetch(self->array, self->fetched);
}

static zip_int64_t read_feed(feed *self, void *to, int64_t most)
{
    const int64_t skipped = self->position - self->preamble.size;
    const char *elements = self->fetched ? self->fetched : self->array->elements;
    const int64_t count = least(most, skipped < 0 ? -skipped : self->size - self->position);

    memcpy(to, skipped < 0 ? self->preamble.bytes + self->position : elements + skipped,
           (size_t)count);
    self->position += count;
    return count;
}

/* The date is fixed, so that equal arrays make equal files. */
static zip_int64_t describe_feed(const feed *self, zip_stat_t *facts)
{
    enum { YEAR_2000 = 946728000 };

    zip_stat_init(facts);
    facts->valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME;
    facts->size = (zip_uint64_t)self->size;
    facts->mtime = YEAR_2000;
    return sizeof *facts;
}

static zip_int64_t serve_member(void *state, void *data, zip_uint64_t size,
                                zip_source_cmd_t command)
{
    feed *self = state;

    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        return describe_feed(self, data);
    case ZIP_SOURCE_OPEN:
        return open_feed(self) ? 0 : -1;
    case ZIP_SOURCE_READ:
        return read_feed(self, data, (int64_t)size);
    case ZIP_SOURCE_ERROR:
        return give_error(data, size);
    case ZIP_SOURCE_CLOSE:
    case ZIP_SOURCE_FREE:
        free(self->fetched);
        self->fetched = NULL;
        return 0;
    default:
        return -1;
    }
}

static int64_t seek(output_file *file, int64_t offset, int whence)
{
    if (!flush_output(file))
        return -1;

    const int64_t position = lseek(file->disk.descriptor, offset, whence);
    return position >= 0 || fail_system(file->call, STRIA_IO_ERROR, "seek") ? position : -1;
}

typedef struct sink {
    output_file *file;
    int64_t written, total;
} sink;

/* The archive is empty to read, and goes to the output, which does its own committing. */
static zip_int64_t serve_archive(void *state, void *data, zip_uint64_t size,
                                 zip_source_cmd_t command)
{
    const zip_source_args_seek_t *target = data;
    sink *self = state;
    output_file *file = self->file;

    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        return describe_feed(&(feed){0}, data);
    case ZIP_SOURCE_WRITE:
        self->written += (int64_t)size;
        return report_progress(file->call, self->written, self->total) &&
                       write_output(file, data, (int64_t)size)
                   ? (zip_int64_t)size
                   : -1;
    case ZIP_SOURCE_SEEK_WRITE:
        return seek(file, target->offset, target->whence) < 0 ? -1 : 0;
    case ZIP_SOURCE_TELL_WRITE:
        return seek(file, 0, SEEK_CUR);
    case ZIP_SOURCE_ERROR:
        return give_error(data, size);
    default:
        return 0;
    }
}

/* Returns the bytes that it will give. */
static int64_t prepare_feed(feed *self, file_call *call, const npz_array *array)
{
    int64_t bytes = array->stored.size;

    for (int i = 0; i < array->axes; i++)
        bytes *= array->lengths[i];
    *self =
        (feed){call, array,
               .preamble = make_npy_preamble(array->stored, false, array->axes, array->lengths)};
    self->size = self->preamble.size + bytes;
    return self->size;
}

static bool add_member(zip_t *archive, feed *from)
{
    char name[sizeof from->array->name + sizeof ".npy"] = "";
    zip_source_t *source = zip_source_function(archive, serve_member, from);

    append_text(name, sizeof name, "%s.npy", from->array->name);

    const zip_int64_t index = source ? zip_file_add(archive, name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 &&
           zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0;
}

bool write_npz(output_file *file, const npz_array *arrays, int64_t count)
{
    sink to = {.file = file};
    feed *feeds = allocate(file->call, count * (int64_t)sizeof *feeds);
    zip_source_t *source = zip_source_function_create(serve_archive, &to, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    bool done = (feeds && archive) || fail(file->call, STRIA_OUT_OF_MEMORY, "out of memory");

    for (int64_t i = 0; done && i < count; i++) {
        to.total += prepare_feed(&feeds[i], file->call, &arrays[i]);
        done = add_member(archive, &feeds[i]);
    }
    if (!archive) {
        zip_source_free(source);
    } else if (!done || !check_space(file, to.total) || zip_close(archive) != 0) {
        record_failure(file->call, STRIA_IO_ERROR, "cannot write: %s", zip_strerror(archive));
        zip_discard(archive);
    }
    free(feeds);
    return file->call->status == STRIA_OK;
}
