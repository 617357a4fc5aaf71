#include "backend/cpu/simd.h"

#include <stdlib.h>
#include <string.h>

static simd_level best_level(void)
{
#if SIMD_LEVELS > 1
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return SIMD_PORTABLE;
    if (SIMD_LEVELS > 2 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        return SIMD_AVX512;
    return SIMD_AVX2;
#else
    return SIMD_PORTABLE;
#endif
}

const char *simd_level_name(simd_level level)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[level];
}

simd_level simd_choose_level(void)
{
    const simd_level best = best_level();
    const char *ceiling = getenv("STRIA_SIMD");

    for (simd_level level = SIMD_PORTABLE; ceiling && level < best; level++)
        if (strcmp(ceiling, simd_level_name(level)) == 0)
            return level;
    return best;
}
