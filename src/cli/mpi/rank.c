#include "cli/mpi/rank.h"

#include "stria/mpi.h"

shared_matrix describe_shared_matrix(run *self, const matrix_file *a, stria_type type)
{
    stria_source source = {.size = sizeof source};
    int64_t memory = 0;
    int64_t staged = 0;

    require(self, stria_reader_plan_source(a->reader, type, &memory, &staged));
    if (staged == 0)
        require(self, stria_reader_source(a->reader, type, &source));
    return (shared_matrix){type, stria_array_rows(&a->array), staged == 0, source.row_major,
                           source.offset};
}

/* A file whose elements have to be converted, read a block at a time. */
typedef struct converter {
    stria_context *context;
    const arguments *given;
    stria_reader *reader;
} converter;

/* The file is opened in here, so that a failure on one rank reaches all. */
static stria_status convert_block(void *data, int64_t row, int64_t col, stria_matrix to)
{
    converter *c = data;
    const arguments *given = c->given;
    const bool turned = source_is_transposed(given);
    const stria_status status =
        c->reader ? STRIA_OK
                  : stria_reader_open(c->context, given->operands[0], &given->reading, &c->reader);

    if (status != STRIA_OK)
        return status;
    return stria_reader_read_block(c->reader, turned ? col : row, turned ? row : col,
                                   turned ? transposed(to) : to);
}

stria_status solve_on_rank(stria_context *context, const arguments *given, const shared_matrix *t,
                           stria_matrix b, stria_report *report)
{
    converter c = {context, given, NULL};
    char name[PATH_MAX];
    stria_source a = {.size = sizeof a, .type = t->type, .n = t->n, .name = name};

    (void)snprintf(name, sizeof name, "%s%s",
                   source_is_transposed(given) ? "the transpose of " : "", given->operands[0]);
    if (t->is_ready_made) {
        a.path = given->operands[0];
        a.offset = t->offset;
        a.row_major = t->row_major != source_is_transposed(given);
    } else {
        a.fill = convert_block;
        a.fill_data = &c;
    }

    const stria_status status =
        stria_mpi_solve(context, MPI_COMM_WORLD, operation_on_source(given), &a, b, b, report);
    stria_reader_destroy(c.reader);
    return status;
}
