#include "backend/queue.h"
#include "solve/measure.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char remedy[] = "; remove it to start again";

static data_file *file_of(linear_system *s)
{
    return &s->factors.files[0];
}

static void list_tables(const linear_system *s, void *tables[TABLE_COUNT])
{
    tables[TABLE_ROW_SCALES] = host_column(s->scales, ROW_FORWARD);
    tables[TABLE_COL_SCALES] = host_column(s->scales, COL_FORWARD);
    tables[TABLE_PIVOTS] = s->pivots.host.data;
    tables[TABLE_UPPER_CHECKSUMS] = s->factors.checksums[PART_UPPER];
    tables[TABLE_LOWER_CHECKSUMS] = s->factors.checksums[PART_LOWER];
}

static bool is_same_file(const char *path, const data_file *file)
{
    struct stat named;
    struct stat held;

    return file->name && stat(path, &named) == 0 && fstat(file->descriptor, &held) == 0 &&
           named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

static bool are_one_file(const char *first, const char *second)
{
    struct stat facts[2];

    return stat(first, &facts[0]) == 0 && stat(second, &facts[1]) == 0 &&
           facts[0].st_dev == facts[1].st_dev && facts[0].st_ino == facts[1].st_ino;
}

/* The final rename must not be what fails, nor replace what it should not. */
static void check_destination(linear_system *s, const char *path, const char *origin)
{
    struct stat facts;

    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT, "%s is not a regular file", path);
    if (is_same_file(path, &s->matrix.files[0]) || (origin && are_one_file(path, origin)))
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT, "%s is the matrix's own file", path);
    if (access(path, W_OK) != 0 && errno == EACCES)
        check_file(s->q, "write", path, EACCES);
}

/* Some file systems have no permissions to set. Its owner must be able to resume it. */
static void inherit_permissions(const data_file *partial, const char *path)
{
    struct stat older;

    if (stat(path, &older) == 0)
        (void)fchmod(partial->descriptor, (older.st_mode & 0777) | S_IRUSR | S_IWUSR);
}

const char *behind_link(const char *path, char target[PATH_MAX])
{
    struct stat facts;

    return path && lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) && realpath(path, target)
               ? target
               : path;
}

/* A run that has just finished may have renamed the file between our open and our lock. */
static bool lock(const data_file *file)
{
    return (flock(file->descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           is_same_file(file->name, file);
}

static void read_earlier_header(linear_system *s)
{
    static const char blank[sizeof s->saved.header.magic];
    factor_header *h = &s->saved.header;
    const char *fault = read_header(s->q, file_of(s), h);

    if (!fault)
        return;
    if (memcmp(h->magic, blank, sizeof blank) != 0 &&
        (s->saved.must_resume || !stria_is_factor_file(file_of(s)->name)))
        backend_fail(s->q.backend, STRIA_BAD_FILE, "%s %s%s", file_of(s)->name, fault, remedy);
    *h = (factor_header){0};
}

void claim_partial_file(linear_system *s, const char *path, const char *origin, bool must_resume)
{
    char partial[PATH_MAX];
    const factor_header *h = &s->saved.header;

    s->saved = (saving){.path = path, .must_resume = must_resume};
    if (s->matrix.file_count)
        s->saved.source_change = last_change(&s->matrix.files[0]);
    if (snprintf(partial, sizeof partial, "%s" PARTIAL_SUFFIX, path) >= (int)sizeof partial)
        check_file(s->q, "write", path, ENAMETOOLONG);
    check_destination(s, path, origin);
    check_destination(s, partial, origin);
    if (failed(s->q) || !check_file(s->q, "write", partial,
                                    open_file(file_of(s), partial, O_RDWR | O_CREAT, partial)))
        return;
    if (!lock(file_of(s))) {
        backend_fail(s->q.backend, STRIA_IO_ERROR, "another run is writing %s", path);
        return;
    }
    read_earlier_header(s);
    s->saved.owns_partial = !failed(s->q);
    if (s->saved.owns_partial)
        inherit_permissions(file_of(s), path);
    if (must_resume && h->finished > 0 && h->n == s->a.rows) {
        s->needs.panel_width = h->panel_width;
        s->needs.slab_width = h->slab_width;
    }
}

static saved_norms to_saved(matrix_norms norms)
{
    const long double unit = norms.largest > 0 ? norms.largest : 1;

    return (saved_norms){(double)norms.largest, (double)(norms.one / unit),
                         (double)(norms.infinity / unit)};
}

static matrix_norms from_saved(saved_norms norms)
{
    const long double unit = norms.largest;

    return (matrix_norms){
        .one = norms.one * unit, .infinity = norms.infinity * unit, .largest = unit};
}

static factor_header header_of_job(const linear_system *s)
{
    factor_header h = new_header(s->a, s->plan.panel_width, greatest(s->plan.slab_width, 1));

    h.flags = (s->lu.pivoting ? FACTORS_PIVOTED : 0) |
              (s->report.equilibrated ? FACTORS_EQUILIBRATED : 0) |
              (s->flipped ? FACTORS_OF_TRANSPOSE : 0);
    h.fingerprint = s->fingerprint;
    h.norms = to_saved(s->norms);
    h.scaled_norms = to_saved(s->scaled_norms);
    return h;
}

/* NULL if the earlier work is that of the present job. */
static const char *difference(const factor_header *earlier, const factor_header *job)
{
    if (earlier->n != job->n || earlier->type != job->type ||
        earlier->fingerprint != job->fingerprint)
        return "the matrix has changed";
    if ((earlier->flags & ~(uint64_t)FACTORS_COMPLETE) != job->flags)
        return "the pivoting or the order of the matrix's file has changed";
    if (earlier->panel_width != job->panel_width)
        return "the panels have another width";
    return NULL;
}

/* The finished columns' pivots and checksums, their share of the figures, and the scaling that they
 * were made with, which another device might not choose to the last bit. */
static void take_up_columns(linear_system *s)
{
    const factor_header *h = &s->saved.header;
    const span done = between(0, h->finished);
    void *tables[TABLE_COUNT];

    list_tables(s, tables);
    read_tables(s->q, file_of(s), h, tables);
    publish_mirror(s->q, (mirror){rows(s->pivots.shared, done), rows(s->pivots.host, done)});
    if (!failed(s->q) && (h->flags & FACTORS_EQUILIBRATED))
        adopt_scales(s);
    s->report.pivot_growth = h->pivot_growth;
    s->report.log_abs_det = h->log_abs_det;
    memcpy(s->report.det_sign, h->det_sign, sizeof h->det_sign);
}

/* Damage must show before more work is built on it, and before the file replaces a sound one. */
static void check_finished_panels(linear_system *s)
{
    const span done = between(0, s->saved.header.finished);

    for (part which = PART_UPPER; which <= PART_LOWER; which++) {
        sweep it = sweep_over(&s->pipe, &s->factors, which, done, false);

        (void)snprintf(it.stage, sizeof it.stage, "check %s", which == PART_UPPER ? "U" : "L");
        while (advance(&it)) {
        }
    }
}

static void resume(linear_system *s)
{
    factor_header *h = &s->saved.header;
    backend *engine = s->q.backend;

    s->factors.memory = no_view(); /* the cache never saw the finished columns */
    take_up_columns(s);
    check_finished_panels(s);
    if (engine->status == STRIA_BAD_FILE) {
        const size_t used = strlen(engine->message);
        (void)snprintf(engine->message + used, sizeof engine->message - used, "%s", remedy);
    }
    s->report.resumed_columns = h->finished;
    if (h->finished < h->n && h->slab_width != s->plan.slab_width) {
        h->slab_width = s->plan.slab_width;
        note_fallback(&s->report, "resumed with slabs of another width, which may round otherwise");
    }
}

static void start_afresh(linear_system *s, const factor_header *job)
{
    data_file *file = file_of(s);

    s->saved.header = *job;
    if (file_length(file) == 0 || check_file(s->q, "write", file->name, set_length(file, 0)))
        check_file(s->q, "write", file->name, set_length(file, factor_file_bytes(job)));
    commit_columns(s, 0);
}

void start_or_resume(linear_system *s)
{
    const factor_header *h = &s->saved.header;
    const factor_header job = header_of_job(s);
    const char *changed = difference(h, &job);

    if (failed(s->q))
        return;
    s->factors.offset = panels_offset(&job);
    if (h->finished > 0 && !changed)
        resume(s);
    else if (h->finished > 0 && s->saved.must_resume)
        backend_fail(s->q.backend, STRIA_BAD_FILE, "cannot resume %s: %s", file_of(s)->name,
                     changed);
    else
        start_afresh(s, &job);
}

/* Columns of a matrix that was rewritten meanwhile would be saved under the old fingerprint. */
static void check_source_unchanged(linear_system *s)
{
    if (s->matrix.file_count && last_change(&s->matrix.files[0]) != s->saved.source_change)
        backend_fail(s->q.backend, STRIA_BAD_FILE, "%s changed while it was being factored",
                     s->name);
}

void commit_columns(linear_system *s, int64_t count)
{
    factor_header *h = &s->saved.header;
    void *tables[TABLE_COUNT];

    finish_writing(&s->pipe);
    check_source_unchanged(s);
    if (failed(s->q))
        return;
    h->finished = count;
    h->pivot_growth = s->report.pivot_growth;
    h->log_abs_det = s->report.log_abs_det;
    memcpy(h->det_sign, s->report.det_sign, sizeof h->det_sign);
    h->rcond = s->report.rcond;
    h->rcond_equilibrated = s->report.rcond_equilibrated;
    list_tables(s, tables);

    const double start = seconds_now();
    commit_header(s->q, file_of(s), h, tables);
    s->pipe.waited += seconds_now() - start;
}

/* So that the new name lasts a crash too. Some file systems cannot do it, and need not. */
static void flush_folder_of(const char *path)
{
    char copy[PATH_MAX];
    data_file folder = {0};

    (void)snprintf(copy, sizeof copy, "%s", path);
    if (!open_file(&folder, dirname(copy), O_RDONLY | O_DIRECTORY, path))
        (void)fsync(folder.descriptor);
    close_file(&folder);
}

void finish_saving(linear_system *s)
{
    data_file *file = file_of(s);
    const char *path = s->saved.path;

    if (!s->saved.owns_partial)
        return;
    s->saved.owns_partial = false;
    if (!failed(s->q))
        s->saved.header.flags |= FACTORS_COMPLETE;
    commit_columns(s, s->a.cols);
    if (!failed(s->q) && check_file(s->q, "write", path, rename(file->name, path) ? errno : 0)) {
        file->name[strlen(path)] = '\0';
        flush_folder_of(path);
    } else if (s->saved.header.finished == 0 || s->report.zero_pivot) {
        (void)unlink(file->name);
    }
    (void)flock(file->descriptor, LOCK_UN);
}

void open_saved(linear_system *s, const char *path)
{
    if (!open_input(s->q, file_of(s), path, path))
        return;

    const char *fault = read_header(s->q, file_of(s), &s->saved.header);
    if (!fault && !(s->saved.header.flags & FACTORS_COMPLETE))
        fault = "is an unfinished factorization: resume it first";
    if (fault)
        backend_fail(s->q.backend, STRIA_BAD_FILE, "%s %s", path, fault);
}

/* The backward error rests on the norms, so they are taken from the matrix, unless they overflow.
 */
static void recognize_matrix(linear_system *s)
{
    const matrix_figures found = survey_matrix(s);

    if (!found.of_rows.largest)
        return;
    if (s->fingerprint != s->saved.header.fingerprint)
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT, "%s is not the matrix that %s was made from",
                     s->name, file_of(s)->name);

    const double one = largest_of(found.of_columns.sum, s->a.rows);
    const double infinity = largest_of(found.of_rows.sum, s->a.rows);
    s->norms.one = isfinite(one) ? one : s->norms.one;
    s->norms.infinity = isfinite(infinity) ? infinity : s->norms.infinity;
    if (!s->report.equilibrated)
        s->scaled_norms = s->norms;
}

void load_saved(linear_system *s)
{
    const factor_header *h = &s->saved.header;

    s->factors.offset = panels_offset(h);
    s->factors.panel_width = h->panel_width;
    s->lu.pivoting = h->flags & FACTORS_PIVOTED;
    s->norms = from_saved(h->norms);
    s->scaled_norms = from_saved(h->scaled_norms);
    s->report.equilibrated = (h->flags & FACTORS_EQUILIBRATED) != 0;
    s->report.rcond = h->rcond;
    s->report.rcond_equilibrated = h->rcond_equilibrated;
    reserve_scales(s);
    prepare_factors(s, s->a.type);
    if (failed(s->q))
        return;
    take_up_columns(s);
    if (s->has_matrix)
        recognize_matrix(s);
    s->factored = !failed(s->q);
}
