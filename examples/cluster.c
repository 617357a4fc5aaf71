/* Solves a system that no rank holds whole: mpirun -n 4 example_cluster
 *
 * A(i, j) = exp(-|i - j| / 10), and b is its first column, so x = (1, 0, ..., 0). */
#include <stria/mpi.h>

#include <math.h>
#include <stdio.h>

enum { N = 500 };

static double entry(int64_t i, int64_t j)
{
    return exp(-fabs((double)(i - j)) / 10);
}

static stria_status fill(void *data, int64_t row, int64_t col, stria_matrix block)
{
    (void)data;
    for (int64_t j = 0; j < block.cols; j++)
        for (int64_t i = 0; i < block.rows; i++)
            ((double *)block.data)[i + j * block.col_stride] = entry(row + i, col + j);
    return STRIA_OK;
}

int main(int argc, char **argv)
{
    const stria_source a = {.size = sizeof a, .type = STRIA_DOUBLE, .n = N, .fill = fill};
    stria_report report = {.size = sizeof report};
    double x[N];
    int rank = 0;
    int threads = 0;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < N; i++)
        x[i] = entry(i, 0);

    stria_context *context = stria_create();
    const stria_status status = stria_mpi_solve(context, MPI_COMM_WORLD, STRIA_PLAIN, &a,
                                                stria_vector(x, N), stria_vector(x, N), &report);
    if (rank == 0 && status == STRIA_OK)
        printf("x[0] = %.6f, by %s\n", x[0], report.method);
    else if (rank == 0)
        (void)fprintf(stderr, "%s\n", stria_message(context));
    stria_destroy(context);
    MPI_Finalize();
    return stria_status_kind_of(status);
}
