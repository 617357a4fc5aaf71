/* Networks: sums over pairs, and noise. */
#include "cells/suite.h"

#undef UNROLLED
#define UNROLLED
#include "dynamics/cells/shared/cell.h"

typedef enum matrix_form { AS_EDGES, AS_ROWS, AS_DENSE, FORMS } matrix_form;

/* `w` is row-major. The list of edges runs backwards, and has those of weight zero too. */
static void connect_as(const cell_run *run, matrix_form form, const double *w)
{
    const int64_t n = run->cells;
    int64_t *indices = case_memory((2 * n * n + n + 1) * (int64_t)sizeof *indices);
    double *weights = new_doubles(n * n);
    int64_t *senders = indices + n * n;
    int64_t *starts = senders + n * n;
    stria_edges edges = {.size = sizeof edges, .senders = senders, .weights = weights};

    if (form == AS_DENSE) {
        expect_status(stria_cells_connect_dense(run->stepper, stria_row_major(w, n, n, n)),
                      STRIA_OK);
        return;
    }
    starts[0] = 0;
    for (int64_t k = 0; k < n * n; k++) {
        const int64_t at = form == AS_EDGES ? n * n - 1 - k : k;

        indices[edges.count] = at / n;
        senders[edges.count] = at % n;
        weights[edges.count] = w[at];
        edges.count += form == AS_EDGES || w[at] != 0;
        starts[at / n + 1] = edges.count;
    }
    edges.receivers = form == AS_EDGES ? indices : NULL;
    edges.starts = form == AS_ROWS ? starts : NULL;
    expect_status(stria_cells_connect(run->stepper, &edges), STRIA_OK);
}

/* Row 1 is full but for its diagonal, and every third row is empty. */
static double *random_weights(int64_t n)
{
    double *w = random_doubles(n * n);

    for (int64_t k = 0; k < n * n; k++)
        if (k / n == k % n || k / n % 3 == 2 || (k / n != 1 && random_below(8)))
            w[k] = 0;
    return w;
}

/* Each term would be NaN or infinite for a cell with itself. */
void every_kind_of_matrix_gives_the_plain_sum(void **state)
{
    static const int sizes[] = {1, 33, 700};

    (void)state;
    for (int c = 0; c < COUNT_OF(sizes); c++) {
        const int64_t n = sizes[c];

        begin_case("%d cells", (int)n);

        cell_run *run =
            begin_run("network; state x = 0, a = 0, b = 0, c = 0; r = abs(cell[j] - cell)\n"
                      "next(x) = x; next(a) = sum(weight*exp(x[j])*cos(x[i])/r); next(b) = sum(1)\n"
                      "next(c) = sum_all((x[j] - x)/r^1.5 + 1/sqrt(r)^5)",
                      (stria_cells_options){.shape = {n}, .step = 1});
        const double *w = random_weights(n);
        double *x = random_doubles(4 * n);
        set_fields(run, STRIA_SYMBOL_STATE, x, 1);
        memset(x + n, 0, 3 * (size_t)n * sizeof *x);
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) {
                const double r = fabs((double)(j - i));

                x[n + i] += i == j ? 0 : w[i * n + j] * exp(x[j]) * cos(x[i]) / r;
                x[2 * n + i] += w[i * n + j] != 0;
                x[3 * n + i] += i == j ? 0 : (x[j] - x[i]) / pow(r, 1.5) + pow(r, -2.5);
            }
        for (int form = 0; form < FORMS; form++) {
            describe("then form %d", form);
            connect_as(run, form, w);
            step_to(run, form + 1);
            expect_below("the error", largest_difference(states_of(run), x, 4 * n), 1e-12);
        }
    }
    end_run();
}

/* y <- W x */
static void multiply(const double *w, const double *x, double *y, int64_t n)
{
    for (int64_t k = 0; k < n * n; k++)
        y[k / n] += w[k] * x[k % n];
}

void sums_nest_and_follow_stages(void **state)
{
    const int64_t n = 40;

    (void)state;
    begin_case("powers of a matrix");

    cell_run *run = begin_run(
        "network; state x = 0, y = 0; once = sum(weight*x[j]); twice = sum(weight*once[j])\n"
        "next(x) = twice + twice^3 - next(x)^3\n"
        "next(y) = sum(weight*next(x)[j])",
        (stria_cells_options){.shape = {n}, .step = 1});
    const double *w = random_weights(n);
    const double *x = random_doubles(n);
    double *powers = new_doubles(3 * n);
    set_fields(run, STRIA_SYMBOL_STATE, x, 1);
    connect_as(run, AS_ROWS, w);
    step_to(run, 1);
    multiply(w, x, powers, n);
    multiply(w, powers, powers + n, n);
    multiply(w, powers + n, powers + 2 * n, n);
    expect_below("the error", largest_difference(states_of(run), powers + n, 2 * n), 1e-10);
    end_run();
}

/* The known answers are those that come with Random123. */
void the_generator_is_philox(void **state)
{
    const four_words zeros = philox((four_words){0}, 0);
    const four_words pi =
        philox((four_words){0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822);

    (void)state;
    begin_case("known answers");
    assert_memory_equal(&zeros, (&(four_words){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}),
                        sizeof zeros);
    assert_memory_equal(&pi, (&(four_words){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}),
                        sizeof pi);
    for (unsigned size = 1; size < 1U << 31; size += size / 3 + 1) {
        const two_normals pair = normals_of(2 * size, size * 2654435761U);
        const double wanted = sqrt(-2 * log((float)(size | 1) * 0x1p-31));

        expect_below("the radius's error",
                     fabs(hypot((double)pair.first, (double)pair.second) / wanted - 1), 4e-7);
    }
}

static double mean_product(const double *a, const double *b, int64_t count)
{
    double sum = 0;

    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum / (double)count;
}

/* Each limit is four standard errors. */
void noise_is_a_wiener_process(void **state)
{
    static const stria_cells_method methods[] = {STRIA_CELLS_IMEX1, STRIA_CELLS_HEUN,
                                                 STRIA_CELLS_VERLET};
    const int64_t n = 10000;

    (void)state;
    for (int c = 0; c < COUNT_OF(methods); c++) {
        begin_case("%s", stria_cells_method_name(methods[c]));

        cell_run *run = begin_run(
            "state x = 0, y = 0, one = 1; x' = 0; y' = 0; one' = 0; noise x = 1; noise y = 1",
            (stria_cells_options){.shape = {n}, .step = 0.125, .method = methods[c], .seed = c});
        step_to(run, 16);

        const double *x = states_of(run);
        double *squares = new_doubles(n);
        for (int64_t i = 0; i < n; i++)
            squares[i] = x[i] * x[i];
        expect_below("the mean", fabs(mean_product(x, x + 2 * n, n)), 0.04 * sqrt(2));
        expect_below("the variance's error", fabs(mean_product(x, x, 2 * n) - 2), 0.08);
        expect_below("the fourth moment's error", fabs(mean_product(squares, squares, n) - 12),
                     0.16 * sqrt(96));
        expect_below("the covariance of two states", fabs(mean_product(x, x + n, n)), 0.08);
        for (int64_t lag = 1; lag < n / 4; lag *= 2)
            expect_below("the covariance of two cells", fabs(mean_product(x, x + lag, n)), 0.08);
    }
    end_run();
}

/* A step of 1 from zero leaves the normal numbers themselves. */
void noise_is_one_stream_everywhere(void **state)
{
    static const char *const texts[] = {
        "grid x = [0, 1], y = [0, 1]; state a = 0, b = 0, c = 0, d = 0, e = 0, r = random(7)\n"
        "a' = 0; b' = 0; c' = 0; d' = 0; e' = 0; r' = 0\n"
        "noise a = 1; noise b = 1; noise c = 1; noise d = 1; noise e = 1",
        "network; state a = 0, b = 0, c = 0, d = 0, e = 0, r = random(7)\n"
        "a' = 0; b' = 0; c' = 0; d' = 0; e' = 0; r' = 0\n"
        "noise a = 1; noise b = 1; noise c = 1; noise d = 1; noise e = 1"};
    const integer seed = 0x123456789abcdef;
    const integer step = INT64_C(1) << 33;

    (void)state;
    for (int c = 0; c < COUNT_OF(texts); c++) {
        begin_case("model %d", c);

        cell_run *run =
            begin_run(texts[c], (stria_cells_options){.shape = {c ? 5003 : 37, c ? 0 : 41},
                                                      .step = 1,
                                                      .type = c ? STRIA_FLOAT : STRIA_DOUBLE,
                                                      .seed = seed});
        const int64_t n = run->cells;
        double *wanted = new_doubles(6 * n);
        for (int64_t k = 0; k < 5 * n; k++) {
            const four_words x = draw(seed, step, k % n, (int)(k / n / 4));
            const two_normals pair = k / n & 2 ? normals_of(x.c, x.d) : normals_of(x.a, x.b);

            wanted[k] = k / n & 1 ? pair.second : pair.first;
            wanted[5 * n + k % n] = uniform_number(seed, k % n, 7);
        }
        expect_status(stria_cells_set_clock(run->stepper, 0, step), STRIA_OK);
        step_to(run, 1);
        expect(largest_difference(states_of(run), wanted, 6 * n) == 0, "the bits differ");
    }
    end_run();
}

/* Stratonovich's rule would give a mean of exp(1/8), which is 25 standard errors away. */
void multiplicative_noise_follows_ito(void **state)
{
    const int64_t n = 10000;

    (void)state;
    begin_case("geometric Brownian motion");

    cell_run *run =
        begin_run("state x = 1, one = 1; x' = 0; one' = 0; noise x = x/2",
                  (stria_cells_options){.shape = {n}, .step = 0.02, .method = STRIA_CELLS_IMEX2});
    step_to(run, 50);

    const double *x = states_of(run);
    expect_below("the mean's error", fabs(mean_product(x, x + n, n) - 1), 0.022);
    expect_below("the mean square's error", fabs(mean_product(x, x, n) - exp(0.25)), 0.07);
    end_run();
}
