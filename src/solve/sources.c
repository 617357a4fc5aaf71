#include "solve/sources.h"

#include "core/arguments.h"

#include <inttypes.h>

bool check_source(stria_context *context, const stria_source *given, bool may_be_empty,
                  stria_source *source)
{
    *source = (stria_source){.size = sizeof *source};
    if (!take_sized(context, "a", source, given))
        return false;

    const view a = source->matrix;
    const int named = (a.data != NULL) + (source->fill != NULL) + (source->path != NULL);
    if (!check_matrix(context, "a", shape_of(source->type, 0, 0)))
        return false;
    if (source->n < 0 || source->n > LARGEST_SIZE)
        return reject(context, "a.n is %" PRId64 ", not between 0 and %d", source->n, LARGEST_SIZE);
    if (named > 1 || (named == 0 && source->n > 0 && !may_be_empty))
        return reject(context, "a must have exactly one of matrix, fill and path");
    if (source->offset < 0 || source->offset % (int64_t)stria_type_size(source->type))
        return reject(context, "a.offset is %" PRId64 ", not a multiple of an element's size",
                      source->offset);
    if (a.data && (a.type != source->type || a.rows != source->n))
        return reject(context, "a.matrix does not have the type and the size that a states");
    return !a.data || check_square(context, "a.matrix", a);
}

stria_source source_of_matrix(view a)
{
    return (stria_source){.size = sizeof(stria_source), .type = a.type, .n = a.rows, .matrix = a};
}

static void open_source_file(linear_system *s, const stria_source *source)
{
    data_file *file = &s->matrix.files[0];

    if (!open_input(s->q, file, source->path, s->name))
        return;
    s->matrix.file_count = 1;
    s->matrix.offset = source->offset;
    if (file_length(file) < 0)
        backend_fail(s->q.backend, STRIA_BAD_FILE, "%s is not a regular file", s->name);
    else if (file_length(file) - source->offset < bytes_in(s->a))
        backend_fail(s->q.backend, STRIA_BAD_FILE,
                     "%s is too short: it has %" PRId64 " bytes, and the matrix takes %" PRId64
                     " from byte %" PRId64,
                     s->name, file_length(file), bytes_in(s->a), source->offset);
}

void open_source(stria_context *context, linear_system *s, const stria_source *source)
{
    keep_in_memory(&s->matrix, source->matrix, s->matrix_resident);
    s->matrix.shape = s->a;
    s->matrix.fill = source->fill;
    s->matrix.fill_data = source->fill_data;
    s->matrix.context = context;
    if (!source->matrix.data)
        s->matrix.memory = no_view();
    if (source->path)
        open_source_file(s, source);
}
