/* For tests of int8 products, which on Hopper repay only for matrices of a gigabyte. */
#ifndef STRIA_TESTS_SLOW_CARD_H
#define STRIA_TESTS_SLOW_CARD_H

#include "support/rig.h"

/* From here on the GPU makes the choices of a gaming card. */
static inline void pose_as_slow_card(void)
{
    rig.engine->fp32_per_fp64 = 128; /* a gaming card has 64, but no tensor cores that double it */
    rig.engine->int8_from = 3584;
}

static inline void use_products(stria_products products)
{
    stria_options options = rig.options;

    options.products = products;
    use_options(options);
}

#endif
