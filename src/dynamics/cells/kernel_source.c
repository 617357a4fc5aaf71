#include "dynamics/cells/kernel_source.h"

#include "core/arguments.h"
#include "dynamics/cells/tuning.h"
#include "dynamics/model/emit.h"

enum { WARP = 32 };

/* The least power of two that covers `count`, but no more than `limit`. */
static int covering(int64_t count, int limit)
{
    int size = 1;

    while (size < count && 2 * size <= limit)
        size *= 2;
    return size;
}

/* A block is a box, so that most of a cell's neighbours are in its multiprocessor's cache. */
static cell_kernel_shape shape_for_cells(const cell_kernel_request *r)
{
    const cell_pass *p = r->pass;
    const int bytes = p->result_count * (int)stria_type_size(r->type);
    const bool is_light = !p->system_count && instruction_count(p) <= LIGHT_INSTRUCTIONS;
    const int most = p->system_count ? SOLVING_BLOCK_THREADS : CELL_BLOCK_THREADS;
    const int wanted =
        is_light ? covering(pieces(THREAD_RESULT_BYTES, bytes), MOST_THREAD_CELLS) : 1;
    cell_kernel_shape shape = {.use = r->use, .cells = covering(r->extent[2] / WARP, wanted)};
    const int64_t across = pieces(r->extent[2], shape.cells);
    int *block = shape.block;

    block[2] = covering(across, CELL_BLOCK_WIDTH);
    block[1] = covering(r->extent[1], most / block[2]);
    block[2] = covering(across, most / block[1]);
    block[0] = covering(r->extent[0], most / (block[1] * block[2]));
    shape.threads = block[0] * block[1] * block[2];
    return shape;
}

/* The parts of a line are a power of two in number, and none is empty. */
static cell_kernel_shape shape_for_lines(const cell_kernel_request *r)
{
    const int n = r->extent[r->pass->axis];
    const int parts = covering(pieces(n, LINE_PART_CELLS), LINE_BLOCK_THREADS);
    const int64_t lines = (int64_t)r->extent[0] * r->extent[1] * r->extent[2] / n;
    const int width = covering(
        lines, (int)least(LINE_BLOCK_THREADS / parts, greatest(WARP, CELL_BLOCK_THREADS / parts)));

    return (cell_kernel_shape){r->use, parts * width, (int)pieces(n, parts), {1, parts, width}};
}

cell_kernel_shape choose_cell_shape(const cell_kernel_request *request)
{
    const cell_pass *p = request->pass;
    cell_kernel_shape shape = {request->use, CELL_BLOCK_THREADS, 1, {1, 1, WARP}};

    if (p->kind == PASS_LINES)
        return shape_for_lines(request);
    if (request->use == LANES_CELLS && p->kind != PASS_STATISTICS)
        return shape_for_cells(request);
    while (request->use == LANES_PAIRS && shape.cells < MOST_THREAD_RECEIVERS &&
           instruction_count(p) <= LIGHT_INSTRUCTIONS &&
           request->extent[2] / (2 * shape.cells * WARP) >= FEWEST_PAIR_BLOCKS)
        shape.cells *= 2;
    return shape;
}

int edge_group(int64_t edges, int64_t cells)
{
    return covering(edges / cells / THREAD_EDGES, WARP);
}

int64_t cell_blocks(cell_kernel_shape shape, const pass_arguments *arguments)
{
    if (shape.use == LANES_EDGES)
        return pieces(arguments->cells * arguments->group, shape.threads);
    return pieces(arguments->extent[0], shape.block[0]) *
           pieces(arguments->extent[1], shape.block[1]) *
           pieces(arguments->extent[2], (int64_t)shape.block[2] * shape.cells);
}

static void emit_traits(FILE *to, const cell_kernel_request *r, cell_kernel_shape shape)
{
    const cell_pass *p = r->pass;
    const axis_nodes *axes = r->model->equations.axes;
    const int *n = r->extent;

    (void)fprintf(to,
                  "typedef %s real;\n"
                  "typedef %s cell_number;\n"
                  "#define STRIA_SMALL_UNROLLED %d\n"
                  "constexpr int THREADS = %d, CELLS = %d, FIELDS = %d, RESULTS = %d, SENT = %d;\n"
                  "constexpr int UNIFORMS = %d, LOCALS = %d, MASK = %d, AXIS = %d;\n"
                  "constexpr bool IS_CHECKED = %d, IS_DENSE = %d, SHARES_BANDS = %d;\n",
                  type_name(r->type),
                  (int64_t)n[0] * n[1] * n[2] <= INT32_MAX ? "int" : "long long", REGISTER_UNKNOWNS,
                  shape.threads, shape.cells, p->field_count, p->result_count, p->sent_count,
                  p->uniform_count, p->local_count, p->mask, p->axis, p->is_checked,
                  r->use == LANES_DENSE, p->shared);
    (void)fprintf(
        to,
        "static __device__ constexpr int BLOCK[] = {%d, %d, %d};\n"
        "static __device__ constexpr bool PERIODIC[] = {%d, %d, %d}, IS_FLAT[] = {%d, %d, %d};\n"
        "#include \"jit/cells/arguments.cuh\"\n\n",
        shape.block[0], shape.block[1], shape.block[2], axes[0].periodic, axes[1].periodic,
        axes[2].periodic, n[0] == 1, n[1] == 1, n[2] == 1);
}

static void emit_systems(FILE *to, const cell_pass *p)
{
    for (int i = 0; i < p->system_count; i++) {
        const cell_system *s = &p->systems[i];

        (void)fprintf(to,
                      "struct system_%d {\n"
                      "static constexpr int SIZE = %d, FIRST = %d;\n"
                      "static constexpr bool IS_LINEAR = %d;\n",
                      i, s->size, s->first, s->is_linear);
        emit_function(to, "setup", &s->setup);
        emit_function(to, "equations", &s->equations);
        (void)fputs("};\n\n", to);
    }
    (void)fputs("#define SYSTEMS ", to);
    for (int i = 0; i < p->system_count; i++)
        (void)fprintf(to, "%ssystem_%d", i ? ", " : "", i);
    (void)fputc('\n', to);
}

static const char *kernel_of(const cell_kernel_request *request)
{
    static const char *const kernels[] = {[LANES_CELLS] = "cells",
                                          [LANES_EDGES] = "edges",
                                          [LANES_DENSE] = "pairs",
                                          [LANES_PAIRS] = "pairs"};

    if (request->pass->kind == PASS_LINES)
        return "lines";
    return request->pass->kind == PASS_STATISTICS ? "statistics" : kernels[request->use];
}

char *cell_kernel_source(const cell_kernel_request *request, cell_kernel_shape shape)
{
    char *text = NULL;
    size_t length = 0;
    FILE *to = open_memstream(&text, &length);

    if (!to)
        return NULL;
    emit_traits(to, request, shape);
    emit_systems(to, request->pass);
    emit_function(to, "pass_results", &request->pass->results);
    (void)fprintf(to, "#include \"jit/cells/%s.cuh\"\n", kernel_of(request));
    return finish_text(to, &text);
}
