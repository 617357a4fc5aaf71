/* Choosing at run time among the variants that stria_add_variants() compiles.
 *
 *     in each variant:  const my_table KERNEL(table) = {...};
 *     in its caller:    extern const my_table VARIANT_NAMES(table);
 *                       static const my_table *const tables[][SCALAR_TYPES] = VARIANTS(table);
 *                       tables[level][scalar_index(type)]
 */
#ifndef STRIA_BACKEND_CPU_SIMD_H
#define STRIA_BACKEND_CPU_SIMD_H

#include "stria/matrix.h"

typedef enum simd_level { SIMD_PORTABLE, SIMD_AVX2, SIMD_AVX512 } simd_level;

enum { SCALAR_TYPES = 4 };

/* The best level that this processor and this build have.
 * STRIA_SIMD=portable|avx2|avx512 sets a ceiling. */
simd_level simd_choose_level(void);

const char *simd_level_name(simd_level level);

static inline int scalar_index(stria_type type)
{
    return (int)type - STRIA_FLOAT;
}

/* clang-format off */
#define NAMES_AT(name, level) name##_s_##level, name##_d_##level, name##_c_##level, name##_z_##level
#define ADDRESSES_AT(name, level) \
    {&name##_s_##level, &name##_d_##level, &name##_c_##level, &name##_z_##level}

/* A build may leave the wider levels out. */
#if !defined(SIMD_LEVELS) && defined(__x86_64__)
#define SIMD_LEVELS 3
#elif !defined(SIMD_LEVELS)
#define SIMD_LEVELS 1
#endif

#if SIMD_LEVELS == 3
#define VARIANT_NAMES(name) NAMES_AT(name, portable), NAMES_AT(name, avx2), NAMES_AT(name, avx512)
#define VARIANTS(name) \
    {ADDRESSES_AT(name, portable), ADDRESSES_AT(name, avx2), ADDRESSES_AT(name, avx512)}
#elif SIMD_LEVELS == 2
#define VARIANT_NAMES(name) NAMES_AT(name, portable), NAMES_AT(name, avx2)
#define VARIANTS(name) {ADDRESSES_AT(name, portable), ADDRESSES_AT(name, avx2)}
#else
#define VARIANT_NAMES(name) NAMES_AT(name, portable)
#define VARIANTS(name) {ADDRESSES_AT(name, portable)}
#endif
/* clang-format on */

#endif
