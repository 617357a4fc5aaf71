#include "distributed/share.h"

#include "backend/queue.h"
#include "base/clock.h"
#include "out_of_core/fill.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_by_rows(const share *s)
{
    return s->source.path && s->source.row_major;
}

static bool succeeded(share *s, int error, stria_status status, const char *action)
{
    char words[MPI_MAX_ERROR_STRING] = "";
    int used = 0;

    if (error == MPI_SUCCESS)
        return true;
    MPI_Error_string(error, words, &used);
    backend_fail(s->q.backend, status, "cannot %s %s: %s", action, s->source.name, words);
    return false;
}

static void check_length(share *s)
{
    const stria_source *a = &s->source;
    const int64_t needed = a->n * a->n * element_size(s->own);
    MPI_Offset bytes = 0;

    if (succeeded(s, MPI_File_get_size(s->file, &bytes), STRIA_BAD_FILE, "read") &&
        bytes - a->offset < needed)
        backend_fail(s->q.backend, STRIA_BAD_FILE,
                     "%s is too short: it has %" PRId64 " bytes, and the matrix takes %" PRId64
                     " from byte %" PRId64,
                     a->name, (int64_t)bytes, needed, a->offset);
}

/* Of each line of the file, the rank sees only its own elements. */
static void hide_others(share *s, block_cyclic along)
{
    const int n = (int)along.n;
    const int width = (int)along.block;
    const int cyclic = MPI_DISTRIBUTE_CYCLIC;
    MPI_Datatype line = MPI_DATATYPE_NULL;

    MPI_Type_create_darray(along.places, along.place, 1, &n, &cyclic, &width, &along.places,
                           MPI_ORDER_C, s->element, &line);
    MPI_Type_commit(&line);
    succeeded(
        s, MPI_File_set_view(s->file, s->source.offset, s->element, line, "native", MPI_INFO_NULL),
        STRIA_IO_ERROR, "read");
    MPI_Type_free(&line);
}

/* ROMIO takes all before a colon for the kind of file system, and would open another file or none.
 * A path with a colon therefore goes by the name of its descriptor. */
static bool open_file(share *s)
{
    const char *path = s->source.path;
    char alias[32];

    if (strchr(path, ':')) {
        s->descriptor = open(path, O_RDONLY | O_CLOEXEC);
        s->has_descriptor = s->descriptor >= 0;
        if (!s->has_descriptor) {
            backend_fail(s->q.backend, STRIA_BAD_FILE, "cannot open %s: %s", s->source.name,
                         strerror(errno));
            return false;
        }
        (void)snprintf(alias, sizeof alias, "/proc/self/fd/%d", s->descriptor);
        path = alias;
    }
    return succeeded(s,
                     MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &s->file),
                     STRIA_BAD_FILE, "open");
}

/* Each rank opens the file for itself: a collective call may hang if it fails on some only. */
void open_share(share *s)
{
    if (!s->source.path || is_empty(s->own) || failed(s->q))
        return;
    s->has_file = open_file(s);
    if (!s->has_file)
        return;
    MPI_File_set_errhandler(s->file, MPI_ERRORS_RETURN);
    MPI_Type_contiguous((int)element_size(s->own), MPI_BYTE, &s->element);
    MPI_Type_commit(&s->element);
    check_length(s);
    hide_others(s, is_by_rows(s) ? s->grid->cols : s->grid->rows);
}

void close_share(share *s)
{
    if (s->has_file) {
        MPI_File_close(&s->file);
        MPI_Type_free(&s->element);
    }
    if (s->has_descriptor)
        (void)close(s->descriptor);
}

/* Each column of `lines` is the rank's part of one line of the file. */
static void read_lines(share *s, int64_t first_line, view lines)
{
    const int wanted = (int)(lines.rows * lines.cols);
    const double start = seconds_now();
    MPI_Status outcome;
    int count = 0;

    if (!succeeded(s,
                   MPI_File_read_at(s->file, first_line * lines.rows, lines.data, wanted,
                                    s->element, &outcome),
                   STRIA_IO_ERROR, "read"))
        return;
    s->seconds_waited += seconds_now() - start;
    MPI_Get_count(&outcome, s->element, &count);
    if (count != wanted)
        backend_fail(s->q.backend, STRIA_IO_ERROR, "cannot read %s: it ends too soon",
                     s->source.name);
}

static void fill_columns(share *s, int64_t first_col, view lines)
{
    const block_cyclic down = s->grid->rows;

    for (span i = local_block(down, 0); length(i) > 0 && !failed(s->q);
         i = local_block(down, i.end))
        check_filled(s->q.backend, s->context, first_col,
                     s->source.fill(s->source.fill_data, global_index(down, i.begin), first_col,
                                    rows(lines, i)));
}

static strip read_strip(share *s, const strip *last)
{
    const bool by_rows = is_by_rows(s);
    const block_cyclic across = by_rows ? s->grid->rows : s->grid->cols;
    const span range = local_block(across, by_rows ? last->rows.end : last->cols.end);
    const span whole = between(0, by_rows ? s->own.cols : s->own.rows);
    const view lines = packed(s->strip_workspace, s->own.type, whole.end, length(range));

    if (!is_empty(lines))
        (s->source.path ? read_lines : fill_columns)(s, global_index(across, range.begin), lines);
    s->bytes_read += bytes_in(lines);
    return by_rows ? (strip){range, whole, transposed(lines)} : (strip){whole, range, lines};
}

bool next_strip(share *s, strip *part)
{
    if (failed(s->q) || (part->rows.end == s->own.rows && part->cols.end == s->own.cols))
        return false;
    if (s->is_held)
        *part = (strip){between(0, s->own.rows), between(0, s->own.cols), s->own};
    else
        *part = read_strip(s, part);
    return !failed(s->q) && !is_empty(part->entries);
}

void hold_share(share *s)
{
    for (strip part = {0}; !s->is_held && next_strip(s, &part);)
        copy(s->q, part.entries, block(s->own, part.rows, part.cols));
    s->is_held = true;
}
