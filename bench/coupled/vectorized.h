/* Compiles a function for each width of vector, as -march=native would for one processor. */
#ifndef STRIA_BENCH_COUPLED_VECTORIZED_H
#define STRIA_BENCH_COUPLED_VECTORIZED_H

#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define VECTORIZED                                                                                 \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORIZED
#endif

#endif
