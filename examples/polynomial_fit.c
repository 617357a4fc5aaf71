/* Fits polynomials of growing degree to noisy samples of exp(t), by least squares.
 *
 * The residual stops falling once it reaches the noise. The powers of t soon become nearly
 * dependent, and the report then shows QR taking over from the faster method. */
#include <math.h>
#include <stdio.h>
#include <stria/stria.h>

enum { SAMPLES = 200, MOST_TERMS = 13 };

int main(void)
{
    static double powers[SAMPLES][MOST_TERMS];
    double y[SAMPLES];
    double coefficients[MOST_TERMS];
    stria_context *context = stria_create();
    stria_status status = STRIA_OK;

    for (int i = 0; i < SAMPLES; i++) {
        const double t = 2.0 * i / (SAMPLES - 1);

        y[i] = exp(t) + 1e-6 * sin((double)i * i);
        for (int j = 0; j < MOST_TERMS; j++)
            powers[i][j] = pow(t, j);
    }

    printf("degree  rms residual  error bound  method\n");
    for (int terms = 3; terms <= MOST_TERMS && status == STRIA_OK; terms += 2) {
        stria_lstsq_report report = {.size = sizeof report};

        /* A is the first columns of the table of powers. */
        status =
            stria_lstsq(context, stria_row_major(&powers[0][0], SAMPLES, terms, MOST_TERMS),
                        stria_vector(y, SAMPLES), stria_vector(coefficients, terms), NULL, &report);
        if (status == STRIA_OK)
            printf("%6d  %12.1e  %11.1e  %s\n", terms - 1, report.residual_norm / sqrt(SAMPLES),
                   report.forward_error, report.method);
    }

    if (status == STRIA_OK)
        printf("exp(t) = %.3f + %.3f t + %.3f t^2 + ...\n", coefficients[0], coefficients[1],
               coefficients[2]);
    else
        printf("%s\n", stria_message(context));
    stria_destroy(context);
    return stria_status_kind_of(status);
}
