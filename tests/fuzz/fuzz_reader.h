#ifndef STRIA_TESTS_FUZZ_READER_H
#define STRIA_TESTS_FUZZ_READER_H

#include <stddef.h>
#include <stdint.h>

/* NULL if reading these bytes as a file keeps every promise, or else the broken one. */
const char *broken_promise(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
