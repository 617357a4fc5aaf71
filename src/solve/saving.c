#include "solve/saving.h"

#include "solve/accuracy/equilibrate.h"
#include "solve/accuracy/norms.h"
#include "solve/factorize.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char remedy[] = "; remove it to start again";

static data_file *file_of(linear_system *s)
{
    return &s->stored_factors.files[0];
}

static void list_tables(const linear_system *s, void *tables[TABLE_COUNT])
{
    tables[TABLE_ROW_SCALES] = host_column(s->scaled.scales, ROW_FORWARD);
    tables[TABLE_COL_SCALES] = host_column(s->scaled.scales, COL_FORWARD);
    tables[TABLE_PIVOTS] = s->scaled.factors.table.interchanges.host.data;
    tables[TABLE_UPPER_CHECKSUMS] = s->stored_factors.checksums[PART_UPPER];
    tables[TABLE_LOWER_CHECKSUMS] = s->stored_factors.checksums[PART_LOWER];
}

static bool is_same_file(const char *path, const data_file *file)
{
    struct stat named;
    struct stat held;

    return file->name && stat(path, &named) == 0 && fstat(file->descriptor, &held) == 0 &&
           is_same_inode(&named, &held);
}

static bool are_one_file(const char *first, const char *second)
{
    struct stat facts[2];

    return stat(first, &facts[0]) == 0 && stat(second, &facts[1]) == 0 &&
           is_same_inode(&facts[0], &facts[1]);
}

/* The final rename must not be what fails, nor replace what it should not. */
static void check_destination(linear_system *s, const char *path, const char *origin)
{
    struct stat facts;

    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT, "%s is not a regular file", path);
    if (is_same_file(path, &s->matrix.entries.files[0]) || (origin && are_one_file(path, origin)))
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT, "%s is the matrix's own file", path);
    if (access(path, W_OK) != 0 && errno == EACCES)
        check_file(s->q, "write", path, EACCES);
}

void check_replaces_only_factors(queue q, const char *path)
{
    struct stat facts;

    if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0 &&
        !stria_is_factor_file(path))
        backend_fail(q.backend, STRIA_BAD_ARGUMENT,
                     "%s is no factor file, and its contents would be lost: remove it, or choose "
                     "another name",
                     path);
}

/* Some file systems have no permissions to set. Its owner must be able to resume it. */
static void inherit_permissions(const data_file *partial, const char *path)
{
    struct stat older;

    if (stat(path, &older) == 0)
        (void)fchmod(partial->descriptor, (older.st_mode & 0777) | S_IRUSR | S_IWUSR);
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
    if (s->matrix.entries.file_count)
        s->saved.source_change = last_change(&s->matrix.entries.files[0]);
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
    if (must_resume && h->finished > 0 && h->n == s->scaled.a.rows) {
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
    const bool cholesky = s->stored_factors.lower_only;
    factor_header h =
        new_header(s->scaled.a, s->plan.panel_width, greatest(s->plan.slab_width, 1), cholesky);

    h.flags |= (s->scaled.factors.pivoting && !cholesky ? FACTORS_PIVOTED : 0) |
               (s->scaled.is_stated && cholesky ? FACTORS_FROM_LOWER : 0) |
               (is_equilibrated(&s->scaled) ? FACTORS_EQUILIBRATED : 0) |
               (s->scaled.flipped ? FACTORS_OF_TRANSPOSE : 0);
    h.fingerprint = s->matrix.fingerprint;
    h.norms = to_saved(s->scaled.norms);
    h.scaled_norms = to_saved(s->scaled.scaled_norms);
    return h;
}

/* NULL if the earlier work is that of the present job. */
static const char *difference(const factor_header *earlier, const factor_header *job)
{
    if (earlier->n != job->n || earlier->type != job->type ||
        earlier->fingerprint != job->fingerprint)
        return "the matrix has changed";
    if ((earlier->flags & ~(uint64_t)FACTORS_COMPLETE) != job->flags)
        return "the structure, the pivoting or the order of the matrix's file has changed";
    if (earlier->panel_width != job->panel_width)
        return "the panels have another width";
    return NULL;
}

/* The finished columns' pivots and checksums, their share of the diagnostics, and the scaling that
 * they were made with, which another device might not choose to the last bit. */
static void take_up_columns(linear_system *s)
{
    const factor_header *h = &s->saved.header;
    const span done = between(0, h->finished);
    factorization *f = &s->scaled.factors;
    void *tables[TABLE_COUNT];

    list_tables(s, tables);
    read_tables(s->q, file_of(s), h, tables);
    publish_mirror(s->q, mirror_block(f->table.interchanges, done, between(0, 1)));
    if (!failed(s->q) && (h->flags & FACTORS_EQUILIBRATED))
        adopt_scales(&s->scaled);
    f->diagnostics = (factor_diagnostics){.columns = h->finished,
                                          .pivot_growth = h->pivot_growth,
                                          .log_abs_det = h->log_abs_det,
                                          .det_sign = {h->det_sign[0], h->det_sign[1]}};
}

/* Damage must show before more work is built on it, and before the file replaces a sound one. */
static void check_finished_panels(linear_system *s)
{
    const span done = between(0, s->saved.header.finished);

    for (part which = s->stored_factors.lower_only ? PART_LOWER : PART_UPPER; which <= PART_LOWER;
         which++) {
        sweep it = sweep_over(&s->pipe, &s->stored_factors, which, done, false);

        (void)snprintf(it.stage, sizeof it.stage, "check %s", which == PART_UPPER ? "U" : "L");
        while (advance(&it)) {
        }
    }
}

static void resume(linear_system *s)
{
    factor_header *h = &s->saved.header;
    backend *engine = s->q.backend;

    s->stored_factors.memory = no_view(); /* the cache never saw the finished columns */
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

bool has_unfinished_lu(const linear_system *s)
{
    const factor_header *h = &s->saved.header;

    return s->needs.saved && h->finished > 0 && !(h->flags & FACTORS_CHOLESKY) &&
           h->fingerprint == s->matrix.fingerprint;
}

void forget_columns(linear_system *s)
{
    s->saved.header.finished = 0;
    s->report.resumed_columns = 0;
}

void start_or_resume(linear_system *s)
{
    const factor_header *h = &s->saved.header;
    const factor_header job = header_of_job(s);
    const char *changed = difference(h, &job);

    if (failed(s->q))
        return;
    s->stored_factors.offset = panels_offset(&job);
    if (s->stored_factors.lower_only)
        memset(s->stored_factors.checksums[PART_UPPER], 0, (size_t)job.n * sizeof(uint64_t));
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
    if (s->matrix.entries.file_count &&
        last_change(&s->matrix.entries.files[0]) != s->saved.source_change)
        backend_fail(s->q.backend, STRIA_BAD_FILE, "%s changed while it was being factored",
                     s->scaled.name);
}

/* Zeros stand for what is not known, as the first release left these fields. */
static void save_certificate(const certificate *c, factor_header *h)
{
    h->rcond = c->rcond;
    h->rcond_equilibrated = c->rcond_equilibrated;
    h->trial_error = isnan(c->trial_error) ? 0 : fmax(c->trial_error, DBL_MIN);
    h->regularity = c->regularity;
    for (int kind = NORM_ONE; kind <= NORM_INFINITY; kind++)
        h->inverse_norm[kind] = isnan(c->inverse_norm[kind]) ? 0 : c->inverse_norm[kind];
}

static certificate saved_certificate(const factor_header *h)
{
    certificate c = no_certificate();

    c.rcond = h->rcond;
    c.rcond_equilibrated = h->rcond_equilibrated;
    if (h->trial_error != 0 || !(h->flags & (FACTORS_PIVOTED | FACTORS_CHOLESKY)))
        c.trial_error = h->trial_error;
    c.regularity =
        h->regularity > REGULARITY_PROVEN ? REGULARITY_DOUBTFUL : (regularity)h->regularity;
    for (int kind = NORM_ONE; kind <= NORM_INFINITY; kind++)
        c.inverse_norm[kind] = h->inverse_norm[kind] > 0 ? h->inverse_norm[kind] : NAN;
    return c;
}

void commit_columns(linear_system *s, int64_t count)
{
    const factor_diagnostics *found = &s->scaled.factors.diagnostics;
    factor_header *h = &s->saved.header;
    void *tables[TABLE_COUNT];

    finish_writing(&s->pipe);
    check_source_unchanged(s);
    if (failed(s->q))
        return;
    h->finished = count;
    h->pivot_growth = found->pivot_growth;
    h->log_abs_det = found->log_abs_det;
    memcpy(h->det_sign, found->det_sign, sizeof h->det_sign);
    save_certificate(&s->scaled.certificate, h);
    list_tables(s, tables);

    const double start = seconds_now();
    commit_header(s->q, file_of(s), h, tables);
    s->pipe.waited += seconds_now() - start;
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
    commit_columns(s, s->scaled.a.cols);
    if (!failed(s->q) && check_file(s->q, "write", path, rename(file->name, path) ? errno : 0)) {
        file->name[strlen(path)] = '\0';
        sync_folder_of(path);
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
    const row_and_column_norms found =
        measure_whole_matrix(&s->scaled, (structure_request){no_view(), no_view()});

    if (!found.of_rows.largest)
        return;
    if (s->matrix.fingerprint != s->saved.header.fingerprint)
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT, "%s is not the matrix that %s was made from",
                     s->scaled.name, file_of(s)->name);

    const double one = largest_of(found.of_columns.sum, s->scaled.a.rows);
    const double infinity = largest_of(found.of_rows.sum, s->scaled.a.rows);
    s->scaled.norms.one = isfinite(one) ? one : s->scaled.norms.one;
    s->scaled.norms.infinity = isfinite(infinity) ? infinity : s->scaled.norms.infinity;
    if (!is_equilibrated(&s->scaled))
        s->scaled.scaled_norms = s->scaled.norms;
}

void load_saved(linear_system *s)
{
    const factor_header *h = &s->saved.header;

    if (failed(s->q))
        return;
    s->stored_factors.offset = panels_offset(h);
    s->stored_factors.panel_width = h->panel_width;
    s->stored_factors.lower_only = h->flags & FACTORS_CHOLESKY;
    s->scaled.factors.pivoting = h->flags & FACTORS_PIVOTED;
    s->scaled.norms = from_saved(h->norms);
    s->scaled.scaled_norms = from_saved(h->scaled_norms);
    reset_scales(&s->scaled);
    choose_factors(
        s, s->methods.of_form[s->stored_factors.lower_only ? FORM_CHOLESKY : FORM_GENERAL], false);
    if (failed(s->q))
        return;
    take_up_columns(s);
    if (has_matrix(&s->scaled))
        recognize_matrix(s);
    if (s->scaled.options->precision == STRIA_PRECISION_MIXED)
        note_fallback(&s->report, "mixed precision needs the factors in core");
    s->scaled.certificate = saved_certificate(h);
    adopt_factors(s);
}
