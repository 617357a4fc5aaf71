/* A copy for an in-place call to overwrite. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"
#include "stria/lu.h"

#include <inttypes.h>

stria_status stria_copy_matrix(stria_context *context, stria_matrix from, stria_matrix to)
{
    operand source = {.name = "from", .matrix = from};
    operand target = {.name = "to", .matrix = to};

    if (!context || !check_matrix(context, "from", from) ||
        !check_right_side(context, "to", to, from))
        return STRIA_BAD_ARGUMENT;
    if (to.cols != from.cols)
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "to has %" PRId64 " columns, but the matrix has %" PRId64, to.cols,
                          from.cols);
    if (!check_apart(context, "to", to, "from", from) ||
        locate(context, STRIA_DEVICE_CPU, (operand *[]){&source, &target}, 2) != STRIA_OK)
        return STRIA_BAD_ARGUMENT;
    copy(begin_call(context, context->cpu), from, to);
    return end_call(context, context->cpu);
}
