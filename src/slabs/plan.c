#include "slabs/plan.h"

#include "core/tuning.h"
#include "slabs/pipeline.h"

#include <math.h>

/* Working memory beside the matrices, rounded up. */
enum {
    VECTOR_BYTES_PER_ROW = 256, /* pivots, scales, norms and the like */
    SMALL_BYTES = 4096,
    KRYLOV_COLUMNS = 64,
    COLUMNS_PER_SIDE = 10,        /* in refinement */
    GPU_KERNEL_BYTES = 320 << 10, /* and one narrow panel */
    GPU_KERNEL_COLUMNS = 128,
    GPU_LIBRARY_BYTES = 64 << 20,
};

/* Sizes are worked in double, which cannot overflow. */
static double matrix_bytes(view shape, int64_t cols)
{
    return (double)padded_length(shape.type, shape.rows) * (double)padded_length(shape.type, cols) *
           (double)element_size(shape);
}

static int64_t as_count(double bytes)
{
    return bytes < 0x1p62 ? (int64_t)ceil(bytes) : INT64_MAX;
}

static int write_depth(const demand *d)
{
    return d->saved ? 1 : d->folders;
}

/* What the back end holds for the whole job. */
static double lasting_bytes(const demand *d, const layout *l)
{
    const double whole = matrix_bytes(d->shape, d->shape.cols);
    const double factors = d->mixed ? 0.65 * whole : whole;

    if (d->in_place)
        return matrix_bytes(d->shape, d->sides) + (l->streamed ? 0 : whole);
    return (l->tier == STRIA_TIER_IN_CORE ? factors : 0) +
           (l->streamed || d->resident ? 0 : whole) +
           (l->streamed ? 0 : matrix_bytes(d->shape, d->sides));
}

/* What the GPU's kernels take for themselves. */
static double kernel_bytes(view shape, int64_t slab_width)
{
    return GPU_KERNEL_BYTES + matrix_bytes(shape, least(slab_width, GPU_KERNEL_COLUMNS));
}

static footprint weigh(const demand *d, const layout *l, bool on_gpu)
{
    const view shape = d->shape;
    const bool on_disk = l->tier == STRIA_TIER_DISK;
    const int slots = (d->from_slots || on_disk ? write_depth(d) + 1 : 0) +
                      (on_disk && !d->factored ? write_depth(d) : 0);
    const double vectors = VECTOR_BYTES_PER_ROW * (double)shape.rows + SMALL_BYTES;
    const double slab = l->tier == STRIA_TIER_IN_CORE ? 0 : matrix_bytes(shape, l->slab_width);
    const double refinement =
        d->in_place ? 0
                    : matrix_bytes(shape, KRYLOV_COLUMNS + COLUMNS_PER_SIDE * l->side_width) +
                          VECTOR_BYTES_PER_ROW * (double)l->side_width;

    /* The slab is freed before the first solve. */
    double engine = vectors + lasting_bytes(d, l) + fmax(slab, refinement);
    double host = slots * (double)slot_bytes(shape, l->panel_width);
    if (!d->in_place)
        host += matrix_bytes(shape, l->cached) + (l->streamed ? matrix_bytes(shape, d->sides) : 0);
    if (!on_gpu)
        return (footprint){.host = as_count(host + engine)};

    if (l->streamed || d->from_slots)
        engine += STAGING_BUFFERS * matrix_bytes(shape, l->panel_width);
    engine += kernel_bytes(shape, l->slab_width);
    engine += fmin(GPU_LIBRARY_BYTES, engine / 3);
    return (footprint){.host =
                           as_count(host + vectors + VECTOR_BYTES_PER_ROW * (double)l->side_width),
                       .gpu = as_count(engine)};
}

typedef struct search {
    const demand *d;
    bool on_gpu;
    footprint room;
} search;

static bool fits(const search *s, layout *l)
{
    l->bytes = weigh(s->d, l, s->on_gpu);
    return l->bytes.host <= s->room.host && l->bytes.gpu <= s->room.gpu;
}

/* Raises a field of a layout that fits, by whole units, as far as it still fits. */
static void grow(const search *s, layout *l, int64_t *field, int64_t unit, int64_t most)
{
    int64_t low = *field / unit;
    int64_t high = greatest(pieces(most, unit), low);

    while (low < high) {
        *field = (low + high + 1) / 2 * unit;
        if (fits(s, l))
            low = *field / unit;
        else
            high = *field / unit - 1;
    }
    *field = low * unit;
    fits(s, l);
}

static int64_t narrowest_panel(const demand *d)
{
    return greatest(least(d->panel_width ? d->panel_width : NARROWEST_PANEL, d->shape.cols), 1);
}

/* A panel's diagonal block is stored twice, so panels stay well short of the matrix's width. */
static int64_t widest_panel(const demand *d, bool on_gpu)
{
    int64_t width = narrowest_panel(d);

    while (!d->panel_width && width < (on_gpu ? WIDEST_GPU_PANEL : WIDEST_CPU_PANEL) &&
           2 * width * PANELS_IN_A_MATRIX <= d->shape.cols)
        width *= 2;
    return width;
}

/* Enough for efficient products. */
static int64_t widest_sides(const demand *d)
{
    const int64_t width =
        greatest(SIDE_BLOCK_ENTRIES / greatest(d->shape.rows, 1), SIDE_BLOCK_WIDTH);

    return least(width, greatest(d->sides, 1));
}

layout roomiest_layout(const demand *d, bool on_gpu)
{
    layout l = {.tier = STRIA_TIER_IN_CORE,
                .panel_width = widest_panel(d, on_gpu),
                .slab_width = d->shape.cols,
                .side_width = widest_sides(d)};

    l.bytes = weigh(d, &l, on_gpu);
    return l;
}

/* The least of a kind, with panels of the given width. */
static layout smallest(const demand *d, stria_tier tier, bool streamed, int64_t width)
{
    const int64_t slab = d->factored ? 0 : width;

    return (layout){.tier = tier,
                    .streamed = streamed,
                    .panel_width = width,
                    .slab_width = tier == STRIA_TIER_IN_CORE ? d->shape.cols : slab,
                    .cached = tier == STRIA_TIER_HOST_MEMORY ? d->shape.cols : 0,
                    .side_width = 1};
}

enum { KINDS = 4 };

/* The smallest layout of each kind that the job allows. Returns how many there are. */
static int list_smallest(const demand *d, bool on_gpu, layout kinds[KINDS])
{
    const int64_t width = narrowest_panel(d);
    int count = 0;

    if (!d->in_place)
        kinds[count++] = smallest(d, STRIA_TIER_DISK, true, width);
    if (!d->saved && (on_gpu || d->in_place))
        kinds[count++] = smallest(d, STRIA_TIER_HOST_MEMORY, true, width);
    if (!d->saved && !d->in_place)
        kinds[count++] = smallest(d, STRIA_TIER_IN_CORE, true, width);
    if (!d->saved)
        kinds[count++] = smallest(d, STRIA_TIER_IN_CORE, false, width);
    for (int i = 0; i < count; i++)
        kinds[i].bytes = weigh(d, &kinds[i], on_gpu);
    return count;
}

/* A matrix that is hardly wider than the buffers for moving it is better off in core. */
layout tightest_layout(const demand *d, bool on_gpu)
{
    layout kinds[KINDS];
    const int count = list_smallest(d, on_gpu, kinds);
    layout best = kinds[0];

    for (const layout *l = kinds; l < kinds + count; l++)
        if (l->bytes.host <= best.bytes.host && l->bytes.gpu <= best.bytes.gpu)
            best = *l;
    return best;
}

/* The layout that lacks least: room on the GPU may make up for room on the host. */
static layout nearest_layout(const search *s)
{
    layout kinds[KINDS];
    const int count = list_smallest(s->d, s->on_gpu, kinds);
    layout best = tightest_layout(s->d, s->on_gpu);

    for (const layout *l = kinds; l < kinds + count; l++)
        if (l->bytes.gpu <= s->room.gpu && l->bytes.host < best.bytes.host)
            best = *l;
    return best;
}

/* As wide as there is room for, and then all alike. A saved job has several, to resume from. */
static void widen_slabs(const search *s, layout *l)
{
    const demand *d = s->d;
    const int64_t n = d->shape.cols;

    if (d->factored)
        return;
    if (d->slab_width) {
        grow(s, l, &l->slab_width, l->panel_width, d->slab_width);
        return;
    }
    grow(s, l, &l->slab_width, l->panel_width, d->saved ? pieces(n, FEWEST_SAVED_SLABS) : n);
    l->slab_width = round_up(pieces(n, pieces(n, l->slab_width)), l->panel_width);
}

/* The widest panels that fit, and that leave a slab several panels wide. */
static bool try_kind(const search *s, stria_tier tier, bool streamed, layout *l)
{
    const demand *d = s->d;
    const int64_t panels =
        s->on_gpu && tier == STRIA_TIER_DISK ? PANELS_IN_A_DISK_BOUND_SLAB : PANELS_IN_A_SLAB;

    for (int64_t width = widest_panel(d, s->on_gpu);; width /= 2) {
        const bool last = width <= narrowest_panel(d);

        *l = smallest(d, tier, streamed, width);
        if (tier != STRIA_TIER_IN_CORE && !last && l->slab_width == width)
            l->slab_width =
                least(panels, pieces(d->shape.cols, FEWEST_SAVED_SLABS * width)) * width;
        if (fits(s, l))
            break;
        if (last)
            return false;
    }
    if (tier != STRIA_TIER_IN_CORE)
        widen_slabs(s, l);
    grow(s, l, &l->side_width, 1, widest_sides(d));
    if (tier == STRIA_TIER_DISK && s->on_gpu && !d->factored) {
        grow(s, l, &l->cached, l->panel_width, d->shape.cols);
        l->cached = least(l->cached, d->shape.cols);
    }
    return true;
}

static bool find_layout(const search *s, layout *l)
{
    const demand *d = s->d;

    if (d->saved)
        return try_kind(s, STRIA_TIER_DISK, true, l);
    if (try_kind(s, STRIA_TIER_IN_CORE, false, l))
        return true;
    if (d->in_place)
        return try_kind(s, STRIA_TIER_HOST_MEMORY, true, l);
    return try_kind(s, STRIA_TIER_IN_CORE, true, l) ||
           (s->on_gpu && try_kind(s, STRIA_TIER_HOST_MEMORY, true, l)) ||
           try_kind(s, STRIA_TIER_DISK, true, l);
}

/* Of what is free, a margin is left for libraries and other programs; a budget is taken whole. */
static int64_t room_on(backend *engine, int64_t held, int64_t wanted)
{
    const int64_t budget =
        engine->budget ? greatest(engine->budget - engine->allocated, 0) + held : INT64_MAX;

    if (wanted <= greatest(held, LARGE_BYTES))
        return least(budget, wanted);

    const int64_t unused = engine->ops->free_bytes(engine);
    return least(budget, unused - unused / FREE_MEMORY_MARGIN + held);
}

/* The kernels keep their scratch memory from call to call. It counts against the budget then, and
 * is in every layout's weight too, so it is taken as held. */
static int64_t room_on_gpu(queue q, const search *s, footprint held, int64_t wanted)
{
    if (!s->on_gpu)
        return 0;

    const int64_t kept = least(greatest(q.backend->allocated - held.gpu, 0),
                               as_count(kernel_bytes(s->d->shape, narrowest_panel(s->d))));
    return room_on(q.backend, held.gpu + kept, wanted);
}

static void refuse(queue q, const search *s, footprint needed)
{
    const bool gpu_short = needed.gpu > s->room.gpu;
    const int64_t bytes = gpu_short ? needed.gpu : needed.host;
    const double mebibyte = 1 << 20;

    backend_fail(q.backend, STRIA_OUT_OF_MEMORY,
                 "out of %s memory: this job needs a budget of at least %.0f bytes (%.4g MiB), and "
                 "has %.4g MiB",
                 gpu_short ? "GPU" : "host", (double)bytes, (double)bytes / mebibyte,
                 (double)(gpu_short ? s->room.gpu : s->room.host) / mebibyte);
}

layout plan_layout(queue q, backend *cpu, const demand *d, footprint held)
{
    search s = {.d = d, .on_gpu = q.backend != cpu};
    layout l = roomiest_layout(d, s.on_gpu);

    s.room.host = room_on(cpu, held.host, l.bytes.host);
    s.room.gpu = room_on_gpu(q, &s, held, l.bytes.gpu);
    if (is_empty(d->shape) || (!d->saved && fits(&s, &l)))
        return l;

    s.room.host = room_on(cpu, held.host, INT64_MAX);
    s.room.gpu = room_on_gpu(q, &s, held, INT64_MAX);
    if (!find_layout(&s, &l)) {
        l = nearest_layout(&s);
        refuse(q, &s, l.bytes);
    }
    return l;
}

void plan_sides(queue q, backend *cpu, const demand *d, footprint held, layout *l)
{
    search s = {.d = d, .on_gpu = q.backend != cpu};

    l->side_width = widest_sides(d);

    const footprint wanted = weigh(d, l, s.on_gpu);
    s.room.host = room_on(cpu, held.host, wanted.host);
    s.room.gpu = room_on_gpu(q, &s, held, wanted.gpu);
    if (fits(&s, l))
        return;
    l->side_width = 1;
    grow(&s, l, &l->side_width, 1, widest_sides(d));
}

int64_t planned_disk(const demand *d, const layout *l)
{
    if (l->tier != STRIA_TIER_DISK)
        return 0;
    return write_depth(d) *
           filed_bytes(d->shape, l->panel_width, d->saved ? 0 : l->cached, write_depth(d));
}

stria_traffic planned_traffic(const demand *d, const layout *l, bool on_gpu)
{
    const int64_t n = d->shape.rows;
    const double column_bytes = (double)(n * element_size(d->shape));
    const int passes = l->streamed ? 2 : d->from_slots; /* to measure A, and to factor it */
    const double of_matrix = passes * (double)n * column_bytes;
    const int64_t kept = d->from_slots ? l->cached : 0; /* from the first pass for the second */
    double read = d->from_slots ? of_matrix - (double)kept * column_bytes : 0;
    double to_gpu = d->resident ? 0 : of_matrix;
    double written = 0;
    const int64_t fingerprinted = d->resident && d->saved ? n : 0;
    const int64_t fetched = kept + l->cached + fingerprinted;

    for (int64_t begin = 0; l->tier != STRIA_TIER_IN_CORE && begin < n; begin += l->panel_width) {
        const int64_t width = least(l->panel_width, n - begin);
        const int64_t later_slabs = (n - 1) / l->slab_width - begin / l->slab_width;
        const double row_bytes = (double)(width * element_size(d->shape));
        const double lower = (double)(later_slabs * (n - begin)) * row_bytes;
        const bool is_cached = begin < l->cached;

        read += is_cached ? 0 : lower;
        to_gpu += lower;
        written += is_cached && !d->saved ? 0 : (double)(n + width) * row_bytes;
    }
    return (stria_traffic){.read = as_count(read),
                           .written = as_count(written),
                           .to_gpu = on_gpu ? as_count(to_gpu) : 0,
                           .from_gpu =
                               on_gpu ? as_count(written + (double)fetched * column_bytes) : 0};
}
