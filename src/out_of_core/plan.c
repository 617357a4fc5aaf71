#include "out_of_core/plan.h"

#include "backend/tiles.h"
#include "core/tuning.h"
#include "out_of_core/pipeline.h"

#include <math.h>

/* Working memory beside the matrices, rounded up. */
enum {
    VECTOR_BYTES_PER_ROW = 256, /* pivots, scales, norms and the like */
    SMALL_BYTES = 4096,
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

static bool is_definite(const problem *d)
{
    return d->structure == STRIA_STRUCTURE_DEFINITE;
}

bool packs_cache(const problem *d)
{
    return is_definite(d) && !d->in_place;
}

int64_t cache_width(const problem *d, const memory_plan *l)
{
    return packs_cache(d) ? packed_columns(d->shape, l->panel_width, l->cached) : l->cached;
}

static int write_depth(const problem *d)
{
    return d->saved ? 1 : d->folders;
}

/* What the back end holds for the whole job. */
static double lasting_bytes(const problem *d, const memory_plan *l)
{
    const double whole = matrix_bytes(d->shape, d->shape.cols);
    const double factors = d->mixed ? 0.65 * whole : whole;

    if (d->in_place)
        return matrix_bytes(d->shape, d->nrhs) + (l->streamed ? 0 : whole);
    return (l->tier == STRIA_TIER_IN_CORE ? factors : 0) +
           (l->streamed || d->resident ? 0 : whole) +
           (l->streamed ? 0 : matrix_bytes(d->shape, d->nrhs));
}

/* What the GPU's kernels take for themselves. */
static double kernel_bytes(view shape, int64_t slab_width)
{
    return GPU_KERNEL_BYTES + matrix_bytes(shape, least(slab_width, GPU_KERNEL_COLUMNS));
}

static footprint footprint_of(const problem *d, const memory_plan *l, bool on_gpu)
{
    const view shape = d->shape;
    const bool on_disk = l->tier == STRIA_TIER_DISK;
    const int slots = (d->from_slots || on_disk ? write_depth(d) + 1 : 0) +
                      (on_disk && !d->factored ? write_depth(d) : 0);
    const double vectors = VECTOR_BYTES_PER_ROW * (double)shape.rows + SMALL_BYTES;
    const double slab = l->tier == STRIA_TIER_IN_CORE ? 0 : matrix_bytes(shape, l->slab_width);
    const double refinement =
        d->in_place ? 0
                    : matrix_bytes(shape, d->work_columns + d->columns_per_rhs * l->rhs_width) +
                          VECTOR_BYTES_PER_ROW * (double)l->rhs_width;

    /* The slab is freed before the first solve. */
    double engine = vectors + lasting_bytes(d, l) + fmax(slab, refinement);
    if (is_one_triangle(d->structure) && !d->in_place) /* a diagonal block for each queue */
        engine += 2 * matrix_bytes(shape_of(shape.type, l->panel_width, 0), l->panel_width);

    double host = slots * (double)slot_bytes(shape, l->panel_width);
    if (!d->in_place)
        host += matrix_bytes(shape, cache_width(d, l)) +
                (l->streamed ? matrix_bytes(shape, d->nrhs) : 0);
    if (!on_gpu)
        return (footprint){.host = as_count(host + engine)};

    if (l->streamed || d->from_slots)
        engine += 2 * matrix_bytes(shape, l->panel_width) +
                  matrix_bytes(shape, outgoing_width(l->panel_width));
    engine += kernel_bytes(shape, l->slab_width);
    engine += fmin(GPU_LIBRARY_BYTES, engine / 3) + (double)l->int8_bytes;
    return (footprint){.host =
                           as_count(host + vectors + VECTOR_BYTES_PER_ROW * (double)l->rhs_width),
                       .gpu = as_count(engine)};
}

typedef struct search {
    const problem *d;
    bool on_gpu;
    footprint usable;
} search;

/* On disk, int8 products have a share of the slab and nothing else, so that a job that is resumed
 * with the same slabs gives the same bits. */
static bool ties_int8_to_slab(const problem *d, const memory_plan *l)
{
    return l->tier == STRIA_TIER_DISK && !d->factored;
}

static bool fits(const search *s, memory_plan *l)
{
    if (ties_int8_to_slab(s->d, l) && !s->d->outruns_disk)
        l->int8_bytes =
            least(s->d->int8_bytes,
                  as_count(matrix_bytes(s->d->shape, l->slab_width / INT8_SHARE_OF_SLABS)));
    l->bytes = footprint_of(s->d, l, s->on_gpu);
    return l->bytes.host <= s->usable.host && l->bytes.gpu <= s->usable.gpu;
}

/* Raises a field of a plan that fits, by whole units, as far as it still fits. */
static void grow(const search *s, memory_plan *l, int64_t *field, int64_t unit, int64_t most)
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

static int64_t narrowest_panel(const problem *d)
{
    return greatest(least(d->panel_width ? d->panel_width : NARROWEST_PANEL, d->shape.cols), 1);
}

/* A panel's diagonal block is stored twice, so panels stay well short of the matrix's width. */
static int64_t widest_panel(const problem *d, int64_t most)
{
    int64_t width = narrowest_panel(d);

    while (!d->panel_width && width < most && 2 * width * PANELS_IN_A_MATRIX <= d->shape.cols)
        width *= 2;
    return width;
}

static int64_t native_panel(const problem *d, bool on_gpu)
{
    return widest_panel(d, on_gpu ? WIDEST_GPU_PANEL : WIDEST_CPU_PANEL);
}

static int64_t narrowest_rhs_block(const problem *d)
{
    return greatest(d->rhs_unit, 1);
}

/* Enough for efficient products. */
static int64_t widest_rhs_block(const problem *d)
{
    const int64_t width =
        greatest(SIDE_BLOCK_ENTRIES / greatest(d->shape.rows, 1), SIDE_BLOCK_WIDTH);

    return least(width, greatest(d->nrhs, 1));
}

memory_plan largest_plan(const problem *d, bool on_gpu)
{
    memory_plan l = {.tier = STRIA_TIER_IN_CORE,
                     .panel_width = native_panel(d, on_gpu),
                     .slab_width = d->shape.cols,
                     .rhs_width = widest_rhs_block(d),
                     .int8_bytes = d->int8_bytes};

    l.bytes = footprint_of(d, &l, on_gpu);
    return l;
}

/* The least of a kind, with panels of the given width. */
static memory_plan smallest(const problem *d, stria_tier tier, bool streamed, int64_t width)
{
    const int64_t slab = d->factored ? 0 : width;

    return (memory_plan){.tier = tier,
                         .streamed = streamed,
                         .panel_width = width,
                         .slab_width = tier == STRIA_TIER_IN_CORE ? d->shape.cols : slab,
                         .cached = tier == STRIA_TIER_HOST_MEMORY ? d->shape.cols : 0,
                         .rhs_width = narrowest_rhs_block(d)};
}

enum { KINDS = 4 };

/* The smallest plan of each kind that the job allows. Returns how many there are. */
static int list_smallest(const problem *d, bool on_gpu, memory_plan kinds[KINDS])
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
        kinds[i].bytes = footprint_of(d, &kinds[i], on_gpu);
    return count;
}

/* A matrix that is hardly wider than the buffers for moving it is better off in core. */
memory_plan tightest_plan(const problem *d, bool on_gpu)
{
    memory_plan kinds[KINDS];
    const int count = list_smallest(d, on_gpu, kinds);
    memory_plan best = kinds[0];

    for (const memory_plan *l = kinds; l < kinds + count; l++)
        if (l->bytes.host <= best.bytes.host && l->bytes.gpu <= best.bytes.gpu)
            best = *l;
    return best;
}

/* The plan that lacks least: room on the GPU may make up for room on the host. */
static memory_plan nearest_plan(const search *s)
{
    memory_plan kinds[KINDS];
    const int count = list_smallest(s->d, s->on_gpu, kinds);
    memory_plan best = tightest_plan(s->d, s->on_gpu);

    for (const memory_plan *l = kinds; l < kinds + count; l++)
        if (l->bytes.gpu <= s->usable.gpu && l->bytes.host < best.bytes.host)
            best = *l;
    return best;
}

/* As wide as there is room for, and then all alike. A saved job has several, to resume from. */
static void widen_slabs(const search *s, memory_plan *l)
{
    const problem *d = s->d;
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
static bool try_kind(const search *s, stria_tier tier, bool streamed, memory_plan *l)
{
    const problem *d = s->d;
    const bool is_disk_bound = s->on_gpu && tier == STRIA_TIER_DISK;
    const bool wants_depth = tier == STRIA_TIER_HOST_MEMORY && d->int8_bytes > 0 && !d->factored;
    const int64_t panels = is_disk_bound ? PANELS_IN_A_DISK_BOUND_SLAB
                           : wants_depth ? PANELS_IN_AN_INT8_SLAB
                                         : PANELS_IN_A_SLAB;

    for (int64_t width = wants_depth ? widest_panel(d, WIDEST_INT8_PANEL)
                                     : native_panel(d, s->on_gpu);
         ; width /= 2) {
        const bool last = width <= narrowest_panel(d);

        *l = smallest(d, tier, streamed, width);
        if (tier != STRIA_TIER_IN_CORE && !last && l->slab_width == width)
            l->slab_width =
                least(panels, pieces(d->shape.cols, FEWEST_SAVED_SLABS * width)) * width;
        if (d->factored && !last) /* each block of right-hand sides costs a pass over the factors */
            l->rhs_width = greatest(l->rhs_width, least(widest_rhs_block(d), width / 4));
        if (fits(s, l))
            break;
        if (last)
            return false;
    }
    if (wants_depth)
        grow(s, l, &l->int8_bytes, 1, least(d->int8_bytes, s->usable.gpu / INT8_SHARE_OF_SLABS));
    if (tier != STRIA_TIER_IN_CORE)
        widen_slabs(s, l);
    grow(s, l, &l->rhs_width, 1, widest_rhs_block(d));
    if (!ties_int8_to_slab(d, l))
        grow(s, l, &l->int8_bytes, 1, d->int8_bytes);
    if (tier == STRIA_TIER_DISK && s->on_gpu && !d->factored) {
        grow(s, l, &l->cached, l->panel_width, d->shape.cols);
        l->cached = least(l->cached, d->shape.cols);
    }
    return true;
}

static bool find_plan(const search *s, memory_plan *l)
{
    const problem *d = s->d;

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

/* Of what is free, a margin is left for libraries and other programs; a budget is taken whole.
 * Asking takes time, so a job that wants little beyond what it holds is granted that. What it holds
 * has had its share for libraries. */
static int64_t usable_on(backend *engine, int64_t held, int64_t wanted)
{
    const int64_t libraries =
        engine->device == STRIA_DEVICE_GPU ? least(GPU_LIBRARY_BYTES, held / 3) : 0;
    const int64_t budget =
        engine->budget ? greatest(engine->budget - engine->allocated + engine->expendable, 0) + held
                       : INT64_MAX;

    if (wanted <= held + engine->expendable + libraries + LARGE_BYTES)
        return least(budget, wanted);

    const int64_t unused = engine->ops->free_bytes(engine);
    return least(budget, unused - unused / FREE_MEMORY_MARGIN + held);
}

/* The kernels keep their scratch memory from call to call. It counts against the budget then, and
 * is in every plan's footprint too, so it is taken as held. */
static int64_t usable_on_gpu(queue q, const search *s, footprint held, int64_t wanted)
{
    if (!s->on_gpu)
        return 0;

    const int64_t kept = least(greatest(q.backend->allocated - q.backend->expendable - held.gpu, 0),
                               as_count(kernel_bytes(s->d->shape, narrowest_panel(s->d))));
    return usable_on(q.backend, held.gpu + kept, wanted);
}

static void refuse(queue q, const search *s, footprint needed)
{
    const bool gpu_short = needed.gpu > s->usable.gpu;
    const int64_t bytes = gpu_short ? needed.gpu : needed.host;
    const double mebibyte = 1 << 20;

    backend_fail(q.backend, STRIA_OUT_OF_MEMORY,
                 "out of %s memory: this job needs a budget of at least %.0f bytes (%.4g MiB), and "
                 "has %.4g MiB",
                 gpu_short ? "GPU" : "host", (double)bytes, (double)bytes / mebibyte,
                 (double)(gpu_short ? s->usable.gpu : s->usable.host) / mebibyte);
}

memory_plan plan_memory(queue q, backend *cpu, const problem *d, footprint held)
{
    search s = {.d = d, .on_gpu = q.backend != cpu};
    memory_plan l = largest_plan(d, s.on_gpu);

    s.usable.host = usable_on(cpu, held.host, l.bytes.host);
    s.usable.gpu = usable_on_gpu(q, &s, held, l.bytes.gpu);
    if (is_empty(d->shape) || (!d->saved && fits(&s, &l)))
        return l;

    s.usable.host = usable_on(cpu, held.host, INT64_MAX);
    s.usable.gpu = usable_on_gpu(q, &s, held, INT64_MAX);
    if (!find_plan(&s, &l)) {
        l = nearest_plan(&s);
        refuse(q, &s, l.bytes);
    }
    return l;
}

void plan_right_hand_sides(queue q, backend *cpu, const problem *d, footprint held, memory_plan *l)
{
    search s = {.d = d, .on_gpu = q.backend != cpu};

    l->rhs_width = widest_rhs_block(d);
    l->int8_bytes = d->int8_bytes;

    const footprint wanted = footprint_of(d, l, s.on_gpu);
    s.usable.host = usable_on(cpu, held.host, wanted.host);
    s.usable.gpu = usable_on_gpu(q, &s, held, wanted.gpu);
    if (fits(&s, l))
        return;
    l->rhs_width = narrowest_rhs_block(d);
    l->int8_bytes = 0;
    grow(&s, l, &l->rhs_width, 1, widest_rhs_block(d));
    grow(&s, l, &l->int8_bytes, 1, d->int8_bytes);
}

int64_t planned_disk(const problem *d, const memory_plan *l)
{
    if (l->tier != STRIA_TIER_DISK || (is_one_triangle(d->structure) && !is_definite(d)))
        return 0;
    return write_depth(d) * filed_bytes(d->shape, l->panel_width, d->saved ? 0 : l->cached,
                                        write_depth(d), is_definite(d));
}

stria_traffic planned_traffic(const problem *d, const memory_plan *l, bool on_gpu)
{
    const int64_t n = d->shape.rows;
    const double column_bytes = (double)(n * element_size(d->shape));
    const int passes = l->streamed ? 2 : d->from_slots; /* to measure A, and to factor it */
    const double of_matrix = passes * (double)n * column_bytes;
    /* Columns of A that are kept from the first pass for the second. */
    const int64_t kept = d->from_slots && !packs_cache(d) ? l->cached : 0;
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
        to_gpu += is_definite(d) ? lower / 2 : lower;
        written += is_cached && !d->saved
                       ? 0
                       : (double)(is_definite(d) ? n - begin : n + width) * row_bytes;
    }
    return (stria_traffic){.read = as_count(read),
                           .written = as_count(written),
                           .to_gpu = on_gpu ? as_count(to_gpu) : 0,
                           .from_gpu =
                               on_gpu ? as_count(written + (double)fetched * column_bytes) : 0};
}
