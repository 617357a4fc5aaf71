// Times are in cycles of one multiprocessor. The constants are estimates for an H200. On a card
// with slow FP64 they hardly matter, as the native product is the slower by far.
#include "gemm/int8/blocking.h"

#include "gemm/tuning.h"

#include <cmath>

namespace gpu::int8
{

namespace
{

// For each entry of each plane: taking residues, and reducing, moving and recombining a sum.
constexpr double splitting_cycles = 0.11, joining_cycles = 0.2, wide_joining_cycles = 0.45;

constexpr double streaming_cycles = 0.02; // to read a residue again from memory
constexpr double scaling_cycles = 0.9;    // for each double of the operands
constexpr double launch_cycles = 8000;    // in which the whole card is idle
constexpr int scaling_launches = 6, block_launches = 3;

// Peak operations a cycle; only Hopper's have been measured. The power limit holds int8 products to
// a share of theirs, beside products of doubles.
double int8_rate(const state &gpu)
{
    constexpr double sustained_share = 0.75;

    switch (gpu.capability) {
    case 80:
        return sustained_share * 4096;
    case 90:
        return sustained_share * 8192;
    case 100:
        return sustained_share * 16384;
    default:
        return sustained_share * (gpu.capability == 103 ? 512 : 2048);
    }
}

double fp64_rate(const state &gpu)
{
    const double fp32_rate = gpu.capability <= 80 ? 128 : 256;
    const bool doubles_it = gpu.capability == 80 || gpu.capability == 90; // on tensor cores

    return fp32_rate / gpu.fp32_per_fp64 * (doubles_it ? 2 : 1);
}

double product_of(int64_t x, int64_t y, int64_t z = 1)
{
    return static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
}

double native_cycles(const state &gpu, stria_type type, extent whole)
{
    return (is_complex(type) ? 8 : 2) * product_of(whole.rows, whole.cols, whole.terms) /
           fp64_rate(gpu);
}

// A block of A is split once, and B once for each, unless B is one block.
double int8_cycles(const state &gpu, stria_type type, extent whole, extent block, double share)
{
    const int64_t down = pieces(whole.rows, block.rows);
    const int64_t across = pieces(whole.cols, block.cols);
    const double entries =
        share * product_of(round_up(whole.rows, TILE), round_up(whole.cols, TILE));
    const double of_plane =
        entries * (2 * static_cast<double>(block.terms) / int8_rate(gpu) +
                   (has_own_kernels(gpu) ? joining_cycles : wide_joining_cycles)) +
        splitting_cycles *
            product_of(whole.terms, whole.rows + whole.cols * (across > 1 ? down : 1)) +
        streaming_cycles * share * product_of(whole.terms, whole.rows, across);

    return basis_for(type).count * of_plane +
           scaling_cycles *
               product_of(whole.terms, whole.rows + whole.cols, is_complex(type) ? 2 : 1) +
           launch_cycles *
               product_of(gpu.multiprocessors, scaling_launches + block_launches * down * across);
}

// The share of a native product's time below which an int8 one is chosen. Without Stria's own
// kernels a refused product takes the time of both.
double required_gain(const state &gpu)
{
    return has_own_kernels(gpu) ? 0.95 : 0.35;
}

// The power of two from which a large product gains that with some to spare, or 0 if it never does.
int64_t paying_depth(const state &gpu, stria_type type)
{
    for (int64_t terms = tuning::int8_least_depth; terms <= tuning::int8_most_depth; terms *= 2) {
        const extent large = {8 * tuning::int8_block_cols, 8 * tuning::int8_block_cols, terms};

        if (int8_cycles(gpu, type, large, {large.rows, tuning::int8_block_cols, terms}, 1) <
            0.85 * required_gain(gpu) * native_cycles(gpu, type, large))
            return terms;
    }
    return 0;
}

// Equal parts, each a whole number of units.
int64_t even_part(int64_t whole, int64_t most, int64_t unit)
{
    return round_up(pieces(whole, pieces(whole, most)), unit);
}

// The most rows that fit beside these columns and terms.
int64_t rows_that_fit(queue q, stria_type type, extent whole, int64_t cols, int64_t terms)
{
    const int64_t vector_bytes = entry_bytes(type) * terms;
    const int64_t sum_bytes =
        int64_t{basis_for(type).count} * (has_own_kernels(state_of(q.backend)) ? 1 : 4);
    const int64_t bytes = length(scratch_of(q)) - planes_offset({whole.rows, whole.cols, terms}) -
                          cols * vector_bytes;

    return least(bytes / (vector_bytes + cols * sum_bytes), tuning::int8_block_rows) / TILE * TILE;
}

// Forced products may be shallow and slow.
extent quickest_blocks(queue q, stria_type type, extent whole, double share)
{
    const state &gpu = state_of(q.backend);
    const bool is_forced = gpu.products == STRIA_PRODUCTS_INT8;
    const int64_t shallowest = is_forced ? STEP : tuning::int8_least_depth;
    double least_cycles =
        is_forced ? INFINITY : required_gain(gpu) * share * native_cycles(gpu, type, whole);
    extent best = {};

    for (int64_t depth = tuning::int8_most_depth; depth >= shallowest; depth /= 2) {
        const int64_t terms = even_part(whole.terms, depth, STEP);
        const int64_t parts = pieces(whole.terms, terms);

        for (int64_t width = TILE; width <= tuning::int8_block_cols && terms >= shallowest;
             width += TILE) {
            const int64_t cols = even_part(whole.cols, width, TILE);
            const int64_t rows = rows_that_fit(q, type, whole, cols, terms);
            if (rows <= 0)
                break;

            const extent block = {even_part(whole.rows, rows, TILE), cols, terms};
            const double cycles =
                static_cast<double>(parts) *
                int8_cycles(gpu, type, {whole.rows, whole.cols, terms}, block, share);
            if (cycles < least_cycles) {
                best = block;
                least_cycles = cycles;
            }
        }
    }
    return best;
}

} // namespace

// The two queues of a factorization run side by side, and the main one has the larger products.
span scratch_of(queue q)
{
    constexpr int64_t alignment = 1024;
    const int64_t bytes = q.backend->int8.bytes;
    const bool is_shared = q.backend->int8.is_shared && (bytes >= tuning::int8_shared_from_bytes ||
                                                         q.backend->fp32_per_fp64 > 2);
    const int64_t cut = is_shared ? bytes / 3 * 2 / alignment * alignment : bytes;

    return q.id == QUEUE_UPDATE ? between(0, cut) : between(cut, q.id == QUEUE_PANEL ? bytes : cut);
}

// Only code that was compiled for Hopper has clusters.
bool has_own_kernels(const state &gpu)
{
    return gpu.capability == 90 && gpu.cluster_blocks > 0 && !gpu.portable;
}

int64_t planes_offset(extent whole)
{
    return round_up(scaling_bytes(whole.rows + whole.cols, whole.terms), 1024);
}

extent choose_blocks(queue q, stria_type type, extent whole, diagonals changed)
{
    state &gpu = state_of(q.backend);
    const int64_t allowed = gpu.int8.bytes;
    const double triangle = static_cast<double>(least(whole.rows, whole.cols)) /
                            static_cast<double>(2 * greatest(whole.rows, whole.cols));

    if (allowed == 0 || is_single(type) || least(least(whole.rows, whole.cols), whole.terms) < STEP)
        return {};

    const extent best = quickest_blocks(q, type, whole, changed.is_all() ? 1 : 1 - triangle);
    if (best.terms != 0)
        grow_expendable(gpu);
    return gpu.int8.bytes == allowed ? best : choose_blocks(q, type, whole, changed);
}

} // namespace gpu::int8

namespace gpu
{

using namespace int8;

int64_t int8_rows(const state &gpu)
{
    return paying_depth(gpu, STRIA_DOUBLE) * tuning::int8_rows_per_term;
}

int64_t int8_stripe_width(const state &gpu, view remaining)
{
    const int64_t size = least(remaining.rows, remaining.cols);
    const int64_t most = least(size / tuning::int8_stripes, tuning::int8_widest_stripe);
    int64_t width = 0;

    if (gpu.int8.bytes > 0 && !is_single(remaining.type))
        for (int64_t each = paying_depth(gpu, remaining.type); 0 < each && each <= most; each *= 2)
            width = each;
    return width;
}

} // namespace gpu
