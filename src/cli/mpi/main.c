/* stria-mpi. Rank 0 runs the command as `stria` would, and alone prints and writes. The others wait
 * for its word: a task to join in, or the status to exit with. */
#include "base/cgroup.h"
#include "cli/command.h"
#include "cli/mpi/rank.h"
#include "cli/progress.h"
#include "cli/solve/system.h"

#include <cblas.h>
#include <mpi.h>

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct root_message {
    bool is_last;
    int exit_status;
    shared_matrix matrix;
} root_message;

static root_message broadcast(root_message from_root)
{
    MPI_Bcast(&from_root, sizeof from_root, MPI_BYTE, 0, MPI_COMM_WORLD);
    return from_root;
}

/* Every rank opens A for itself, and would wait for ever on a pipe. */
static void check_is_shared(run *self, const char *path)
{
    struct stat file;

    if (is_standard_input(path) ||
        (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)))
        fail_run(self, STRIA_BAD_FILE,
                 "%s is a stream, but A must be a file that every rank can open", path);
    if (stria_is_factor_file(path))
        fail_run(self, STRIA_BAD_FILE, "%s holds saved factors, which only stria solve takes",
                 path);
}

static void open_system(run *self, system_files *system)
{
    check_is_shared(self, self->given.operands[0]);
    open_matrix(self, system);
    if (system->a.array.access != STRIA_ACCESS_RANDOM)
        fail_run(self, STRIA_UNSUPPORTED,
                 "a rank cannot read just its own part of %s: convert it first, with "
                 "stria convert %s A.npy",
                 system->a.name, system->a.name);
    open_rhs(self, system);
    check_answer_and_device(self, system);
}

static void solve(run *self)
{
    system_files system = {0};
    int ranks = 0;

    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    add_integer(self->fields, "ranks", ranks);
    open_system(self, &system);

    const shared_matrix t = describe_shared_matrix(self, &system.a, system.type);
    const stria_matrix x = load_matrix_file(self, &system.b, system.type);
    const stria_matrix b = x.rows == t.n ? x : stria_view(x.data, x.type, t.n, 1, 1, 1);
    const double start = seconds_now();
    broadcast((root_message){.matrix = t});

    const stria_status status = solve_on_rank(self->context, &self->given, &t, b, &self->report);
    system.seconds = seconds_now() - start;
    finish_system(self, &system, x, status);
}

static const subcommand solve_on_ranks = {
    .name = "solve",
    .usage = "A B [-o X]",
    .summary = "solve A X = B on the CPUs of all ranks, and say how far X can be trusted",
    .details = "Start it with mpirun. Each rank holds its own share of A; rank 0 holds B and X.\n"
               "--memory counts for each rank, and --stripe-width is the size of the blocks.\n"
               "Without -o, X is printed as text.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_CLUSTER | FLAGS_MEMORY | FLAGS_INPUT,
    .least_operands = 2,
    .most_operands = 2,
    .add_report = add_report_fields,
    .perform = solve,
};

static int lead(char **words)
{
    static const subcommand *const commands[] = {&solve_on_ranks, NULL};
    static const executable self = {
        "stria-mpi", commands,
        "A is an uncompressed .npy, HDF5 or raw binary file that every rank can open. B and X\n"
        "may have any format that stria knows.\n"};

    return broadcast((root_message){.is_last = true, .exit_status = run_executable(&self, words)})
        .exit_status;
}

/* Rank 0 has parsed the same words without a fault. */
static void join_in(char **words, const shared_matrix *t)
{
    stria_context *context = stria_create();
    arguments given = {.options.size = sizeof given.options, .reading.size = sizeof given.reading};

    while (strcmp(*words, solve_on_ranks.name) != 0)
        words++;
    (void)parse_flags(context, words, solve_on_ranks.flag_groups | FLAGS_COMMON, &given);
    (void)stria_set_options(context, &given.options);
    (void)solve_on_rank(context, &given, t, (stria_matrix){0}, NULL);
    stria_destroy(context);
}

static int follow(char **words)
{
    root_message heard = broadcast((root_message){0});

    for (; !heard.is_last; heard = broadcast((root_message){0}))
        join_in(words, &heard.matrix);
    return heard.exit_status;
}

/* Left alone, each rank would start a thread for every core that it may run on. */
static void share_cores(void)
{
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 1;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);

    const int64_t cores = least(sysconf(_SC_NPROCESSORS_ONLN), cgroup_cores(""));
    const int each = (int)greatest(cores / neighbours, 1);
    char count[16];

    if (getenv("OMP_NUM_THREADS") || getenv("OPENBLAS_NUM_THREADS"))
        return;
    (void)snprintf(count, sizeof count, "%d", each);
    (void)setenv("OPENBLAS_NUM_THREADS", count, 1); /* which Stria's own threads follow */
    if (each < openblas_get_num_threads())
        openblas_set_num_threads(each);
}

int main(int count, char **words)
{
    int support = 0;
    int rank = 0;

    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    share_cores();

    const int exit_status = (rank == 0 ? lead : follow)(words + (count > 0));
    MPI_Finalize();
    return exit_status;
}
