#include "out_of_core/jobs.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDERS = 3, HEADER_BYTES = 80 };

static const char *const scratch_folders[FOLDERS + 1] = {"one", "two", "three", NULL};

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int run_suite_in_folder(int argc, char **argv, const struct CMUnitTest *tests, int count)
{
    char folder[] = "stria-test-XXXXXX";

    if (!mkdtemp(folder) || chdir(folder))
        return EXIT_FAILURE;
    for (int i = 0; i < FOLDERS; i++)
        (void)mkdir(scratch_folders[i], 0700);

    const int status = run_suite(argc, argv, tests, count);
    if (chdir("..") || nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS))
        return EXIT_FAILURE;
    return status;
}

bytes read_file(const char *path)
{
    struct stat facts;
    FILE *file = stat(path, &facts) ? NULL : fopen(path, "rb");
    bytes contents = {NULL, -1};

    if (file) {
        contents.data = case_memory(facts.st_size + 1);
        contents.count = (int64_t)fread(contents.data, 1, (size_t)facts.st_size, file);
        (void)fclose(file);
    }
    return contents;
}

void write_file(const char *path, bytes contents)
{
    (void)remove(path); /* truncating instead makes some file systems wait for the disk */

    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    const size_t written = fwrite(contents.data, 1, (size_t)contents.count, file);
    expect(fclose(file) == 0 && written == (size_t)contents.count, "cannot write %s", path);
}

bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void remove_factors(void)
{
    (void)remove(FACTORS);
    (void)remove(PARTIAL);
}

bool expect_file_holds(const char *path, bytes wanted)
{
    const bytes got = read_file(path);
    int64_t at = 0;

    while (at < least(got.count, wanted.count) && got.data[at] == wanted.data[at])
        at++;
    return expect(at == got.count && at == wanted.count,
                  "%s has %" PRId64 " bytes for %" PRId64 ", and differs from byte %" PRId64, path,
                  got.count, wanted.count, at);
}

static stria_status fill_from(void *matrix, int64_t row, int64_t col, stria_matrix wanted)
{
    const view *a = matrix;

    assign(wanted, block(*a, between(row, row + wanted.rows), between(col, col + wanted.cols)));
    return STRIA_OK;
}

static bytes file_image(view a, bool by_rows)
{
    const bytes image = {case_memory(HEADER_BYTES + bytes_in(a)), HEADER_BYTES + bytes_in(a)};

    memset(image.data, 0xff, HEADER_BYTES);
    assign(packed(image.data + HEADER_BYTES, a.type, a.rows, a.cols), by_rows ? transposed(a) : a);
    return image;
}

stria_source make_source(source_kind kind, view a)
{
    stria_source source = {.size = sizeof source, .type = a.type, .n = a.rows};

    describe(", source %d", kind);
    if (kind <= FROM_DEVICE) {
        const layout how = kind == FROM_DEVICE ? device_layout(random_below(2))
                                               : host_layout(kind == FROM_HOST_BY_ROWS);
        source.matrix = make_array("a", a, how).given;
    } else if (kind == FROM_CALLBACK) {
        source.fill = fill_from;
        source.fill_data = memcpy(case_memory(sizeof a), &a, sizeof a);
    } else {
        source.row_major = kind == FROM_FILE_BY_ROWS;
        source.path = source.row_major ? "rows.bin" : "columns.bin";
        source.offset = HEADER_BYTES;
        write_file(source.path, file_image(a, source.row_major));
    }
    return source;
}

void expect_source_intact(const stria_source *source, view a)
{
    if (source->path)
        expect_file_holds(source->path, file_image(a, source->row_major));
    else if (source->matrix.data)
        expect_equal("a", source->matrix, a);
}

stria_options streaming_options(int64_t panel_width, int folders)
{
    stria_options options = rig.options;

    describe(", panels of %" PRId64 ", %d folders", panel_width, folders);
    options.stripe_width = panel_width;
    options.scratch = scratch_folders + FOLDERS - folders;
    return options;
}

static int64_t between_bytes(int64_t low, int64_t high, double share)
{
    return low + (int64_t)(share * (double)greatest(high - low, 0));
}

stria_plan use_budgets(stria_options *options, const stria_source *a, int64_t sides,
                       const char *factor_path, shares share)
{
    stria_plan plan = {.size = sizeof plan};

    options->memory = options->gpu_memory = 0;
    use_options(*options);
    stria_trim(rig.context);
    expect_status(stria_plan_job(rig.context, a, sides, factor_path, &plan), STRIA_OK);

    /* Beside a GPU, the host would cache all the factors. */
    const int64_t cache = plan.gpu_memory ? bytes_in(packed(NULL, a->type, a->n, a->n + 32)) : 0;
    options->memory = between_bytes(plan.least_memory, plan.memory + 2 * cache, share.host);
    options->gpu_memory = between_bytes(plan.least_gpu_memory, plan.gpu_memory, share.gpu);
    use_options(*options);
    expect_status(stria_plan_job(rig.context, a, sides, factor_path, &plan), STRIA_OK);
    describe(", tier %d, slabs of %" PRId64 ", %" PRId64 " cached", plan.tier, plan.slab_width,
             plan.cached_columns);
    return plan;
}

outcome solve_source(const stria_source *a, stria_operation operation, view b)
{
    const solve_sides s = make_sides(b);
    outcome got = {.report.size = sizeof got.report};

    describe(", operation %d", operation);
    got.status = stria_solve_source(rig.context, operation, a, s.b.given, s.x.given, &got.report);
    finish_solve(&got, &s);
    return got;
}

stria_status save_factors(const stria_source *a, int flags, stria_report *report)
{
    return stria_factorize_source(rig.context, a, FACTORS, flags, NULL, report);
}

outcome solve_saved(const stria_source *a, stria_operation operation, view b)
{
    stria_factors *factors = NULL;
    outcome got = {.report.size = sizeof got.report};

    got.status = stria_factors_open(rig.context, FACTORS, a, &factors, &got.report);
    (void)snprintf(got.message, sizeof got.message, "%s", stria_message(rig.context));
    if (factors)
        got = solve_with(factors, operation, b);
    stria_factors_destroy(factors);
    return got;
}

/* With `only_ours`, the links that lead into the suite's folder: a GPU's driver opens others. */
static int count_entries(const char *folder, bool only_ours)
{
    DIR *list = opendir(folder);
    int count = 0;

    if (!list)
        abort();
    for (const struct dirent *entry = readdir(list); entry; entry = readdir(list)) {
        char target[PATH_MAX] = "";

        (void)!readlinkat(dirfd(list), entry->d_name, target, sizeof target - 1);
        count += only_ours ? strstr(target, "/stria-test-") != NULL : entry->d_name[0] != '.';
    }
    (void)closedir(list);
    return count;
}

void expect_nothing_left(void)
{
    expect(count_entries("/proc/self/fd", true) == 0, "a file is still open");
    for (int i = 0; i < FOLDERS; i++)
        expect(count_entries(scratch_folders[i], false) == 0, "a scratch file is left");
}

int cancel_at_zero(void *left, const char *stage, double fraction)
{
    expect(stage[0] && fraction >= 0 && fraction <= 1, "progress of %g in \"%s\"", fraction, stage);
    return --*(int64_t *)left == 0;
}

view scaled_matrix(stria_type type, int64_t n, int spread)
{
    const view a = conditioned_matrix(type, n, n, 10);

    describe(", type %d, n %" PRId64, type, n);
    scale_rows(a, spread);
    scale_rows(transposed(a), spread / 2);
    return a;
}
