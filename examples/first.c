#include <stdio.h>
#include <stria/stria.h>

int main(void)
{
    const double a[] = {0, 2, -3, 0};
    double x[] = {1, -4}; /* b on entry */
    stria_context *context = stria_create();
    const stria_status status = stria_solve(context, stria_row_major(a, 2, 2, 2),
                                            stria_vector(x, 2), stria_vector(x, 2), NULL);
    printf("%s: x = (%g, %g)\n", stria_status_name(status), x[0], x[1]);
    stria_destroy(context);
    return stria_status_kind_of(status);
}
