#include "solve/promotion.h"

#include "backend/queue.h"
#include "core/arguments.h"
#include "core/context.h"

static stria_type floating_type(bool single, bool has_two_parts)
{
    if (has_two_parts)
        return single ? STRIA_COMPLEX_FLOAT : STRIA_COMPLEX_DOUBLE;
    return single ? STRIA_FLOAT : STRIA_DOUBLE;
}

stria_promotion stria_promote(stria_type a, stria_type b)
{
    const bool single = is_single(a) && is_single(b);
    const bool has_two_parts = is_complex(a) || is_complex(b);

    return (stria_promotion){.matrix = floating_type(single, is_complex(a)),
                             .answer = floating_type(single, has_two_parts),
                             .answer_from_factors = floating_type(is_single(a), has_two_parts)};
}

/* Part 0 of a complex matrix is the real one, and part 1 the imaginary. */
static view part_of(view z, int which)
{
    const view parts = stria_view(z.data, floating_type(is_single(z.type), false), z.rows, z.cols,
                                  2 * z.row_stride, 2 * z.col_stride);

    return stria_view((char *)z.data + which * element_size(parts), parts.type, z.rows, z.cols,
                      parts.row_stride, parts.col_stride);
}

view space_in_matrix_type(scaled_system *s, view block)
{
    if (block.type == s->a.type)
        return block;
    return work_matrix(s->q, s->memory, FOR_CONVERTED, s->a.type, block.rows,
                       block.cols * columns_for_each(s->a.type, block.type));
}

static view half_of(view space, int which)
{
    return columns(space, between(which * space.cols / 2, (which + 1) * space.cols / 2));
}

void convert_to_matrix_type(scaled_system *s, view block, view space)
{
    if (block.type == space.type || failed(s->q))
        return;
    if (block.cols == space.cols)
        copy(s->q, block, space);
    for (int which = 0; block.cols != space.cols && which < 2; which++)
        copy(s->q, part_of(block, which), half_of(space, which));
}

void convert_from_matrix_type(scaled_system *s, view space, view block)
{
    for (int which = 0; block.type != space.type && !failed(s->q) && which < 2; which++)
        copy(s->q, half_of(space, which), part_of(block, which));
}

void check_rounding(stria_context *context, linear_system *s, located b)
{
    const bool by_rows = !is_column_major(b.matrix);
    const view lines = by_rows ? transposed(b.matrix) : b.matrix;
    buffer storage = {0};
    view on_host = b.matrix;

    if (is_single(b.matrix.type) || !is_single(s->scaled.a.type) || is_empty(b.matrix))
        return;
    if (b.resident && s->q.backend != context->cpu) {
        on_host = reserve_on_host(s->q, context->cpu, &storage, lines.type, lines.rows, lines.cols,
                                  "a copy of b");
        on_host = by_rows ? transposed(on_host) : on_host;
        download(s->q, b.matrix, on_host);
    }
    if (!failed(s->q) && stria_check_rounding(context, on_host, s->report.rcond) != STRIA_OK)
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT, "%s", context->message);
    release(&storage);
}

stria_status promote_matrix(stria_context *context, stria_source *a, stria_type type,
                            buffer *storage)
{
    operand given = {.name = "a", .matrix = a->matrix};

    if (!a->matrix.data && a->n > 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "b is more precise than a, so a source that is not in memory must be %s",
                          type_name(type));

    const stria_status status = locate(context, context->options.device, (operand *[]){&given}, 1);
    a->type = type;
    if (status != STRIA_OK || a->n == 0)
        return status;

    const queue q = begin_call(context, given.on_gpu ? context->gpu : context->cpu);
    a->matrix = reserve_like(q.backend, storage, given.matrix, type, "a in double precision");
    copy(q, given.matrix, a->matrix);
    sync_queue(q);
    return end_call(context, q.backend);
}
