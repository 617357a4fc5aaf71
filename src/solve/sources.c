#include "solve/sources.h"

#include "core/arguments.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

bool check_source_kind(stria_context *context, const stria_source *source, bool may_be_empty)
{
    const int named =
        (source->matrix.data != NULL) + (source->fill != NULL) + (source->path != NULL);

    if (named > 1 || (named == 0 && source->n > 0 && !may_be_empty))
        return reject(context, "a must have exactly one of matrix, fill and path");
    if (source->offset < 0 || source->offset % (int64_t)stria_type_size(source->type))
        return reject(context, "a.offset is %" PRId64 ", not a multiple of an element's size",
                      source->offset);
    return true;
}

bool check_source(stria_context *context, const stria_source *given, bool may_be_empty,
                  stria_source *source)
{
    *source = (stria_source){.size = sizeof *source};
    if (!take_sized(context, "a", source, given))
        return false;

    const view a = source->matrix;
    if (!check_matrix(context, "a", shape_of(source->type, 0, 0)))
        return false;
    if (source->n < 0 || source->n > LARGEST_SIZE)
        return reject(context, "a.n is %" PRId64 ", not between 0 and %d", source->n, LARGEST_SIZE);
    if (!check_source_kind(context, source, may_be_empty))
        return false;
    if (a.data && (a.type != source->type || a.rows != source->n))
        return reject(context, "a.matrix does not have the type and the size that a states");
    return !a.data || check_square(context, "a.matrix", a);
}

stria_source source_of_matrix(view a)
{
    return (stria_source){.size = sizeof(stria_source), .type = a.type, .n = a.rows, .matrix = a};
}

bool open_path_of(queue q, const stria_source *source, const char *name, view shape,
                  data_file *file)
{
    if (!open_input(q, file, source->path, name))
        return false;
    if (file_length(file) < 0)
        backend_fail(q.backend, STRIA_BAD_FILE, "%s is not a regular file", name);
    else if (file_length(file) - source->offset < bytes_in(shape))
        backend_fail(q.backend, STRIA_BAD_FILE,
                     "%s is too short: it has %" PRId64 " bytes, and the matrix takes %" PRId64
                     " from byte %" PRId64,
                     name, file_length(file), bytes_in(shape), source->offset);
    return true;
}

static void open_source_file(linear_system *s, const stria_source *source)
{
    if (!open_path_of(s->q, source, s->scaled.name, s->scaled.a, &s->matrix.entries.files[0]))
        return;
    s->matrix.entries.file_count = 1;
    s->matrix.entries.offset = source->offset;
    s->matrix.entries.checksums[PART_WHOLE] = calloc((size_t)source->n + 1, sizeof(uint64_t));
    if (!s->matrix.entries.checksums[PART_WHOLE])
        check_file(s->q, "read", s->scaled.name, ENOMEM);
}

void open_source(stria_context *context, linear_system *s, const stria_source *source)
{
    keep_in_memory(&s->matrix.entries, source->matrix, s->matrix.entries.resident);
    s->matrix.entries.shape = s->scaled.a;
    s->matrix.entries.fill = source->fill;
    s->matrix.entries.fill_data = source->fill_data;
    s->matrix.entries.context = context;
    if (!source->matrix.data)
        s->matrix.entries.memory = no_view();
    if (source->path)
        open_source_file(s, source);
}
