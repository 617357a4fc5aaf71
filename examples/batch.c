/* Three systems in one call. The second is singular, which the others do not notice. */
#include <stria/stria.h>

#include <stdio.h>

int main(void)
{
    const double a[3 * 2 * 2] = {0, 2, -3, 0, 1, 2, 2, 4, 4, 2, 0, 1};
    double x[3 * 2] = {1, -4, 1, 1, 8, 2};
    int32_t info[3];
    stria_batch_report report = {.size = sizeof report, .info = info};
    stria_context *context = stria_create();
    const stria_batch sides = stria_batch_row_major(x, 3, 2, 1);
    const stria_status status =
        stria_batch_solve(context, stria_batch_row_major(a, 3, 2, 2), sides, sides, &report);

    if (stria_status_kind_of(status) > STRIA_KIND_NUMERICAL)
        puts(stria_message(context));
    else
        for (size_t t = 0; t < 3; t++)
            printf("%s: (%g, %g)\n", stria_status_name(stria_item_status(info[t])), x[2 * t],
                   x[2 * t + 1]);
    stria_destroy(context);
    return 0;
}
