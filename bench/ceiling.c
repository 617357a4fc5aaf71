/* The ceiling of a factorization: its operations at the rate of cuBLAS's products. */
#include "dense.h"

/* The products last as long as the operations would, so that a GPU gets as hot, but no more than
 * MOST_PRODUCTS of them. */
enum { LARGEST_PRODUCT = 16384, DEEPEST_PRODUCT = 2048, MOST_PRODUCTS = 75 };

typedef struct products {
    const machine *on;
    stria_matrix c_a_b;
    int count;
} products;

static bool multiply(void *data)
{
    const products *p = data;
    bool worked = true;

    for (int i = 0; i < p->count && worked; i++)
        worked = p->on->subtract_product(p->c_a_b);
    return worked;
}

double ceiling_seconds(const bench_case *c, double flops)
{
    const int64_t m = c->n < LARGEST_PRODUCT ? c->n : LARGEST_PRODUCT;
    const int64_t depth = m < 3 * (int64_t)DEEPEST_PRODUCT ? (m / 48 + 1) * 16 : DEEPEST_PRODUCT;
    const int64_t cols = m + 2 * depth;
    const double each = (has_two_parts(c->type) ? 8.0 : 2.0) * (double)(m * m * depth);
    void *memory = c->machine->allocate(m * cols * (int64_t)stria_type_size(c->type));
    products p = {c->machine, stria_view(memory, c->type, m, cols, 1, m),
                  (int)fmin(ceil(flops / each), MOST_PRODUCTS)};
    double seconds = NAN;

    if (memory)
        p.on->generate(p.c_a_b, (entries){c->type, .seed = 1});
    if (memory && p.on->subtract_product(p.c_a_b))
        seconds = median_seconds(p.on, (timed_work){NULL, multiply, &p}, p.count == MOST_PRODUCTS);
    p.on->release(memory);
    return seconds * flops / (p.count * each);
}
