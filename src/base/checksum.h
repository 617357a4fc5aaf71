/* The checksum of files: the 64-bit XXH3, whose values are fixed since xxHash 0.8. */
#ifndef STRIA_BASE_CHECKSUM_H
#define STRIA_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

#if __has_include(<xxhash.h>)
#include <xxhash.h>
#else
uint64_t XXH3_64bits_withSeed(const void *data, size_t length, uint64_t seed);
#endif

static inline uint64_t checksum(const void *data, int64_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, (size_t)bytes, seed);
}

#endif
