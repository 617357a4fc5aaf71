#ifndef STRIA_TESTS_FUZZ_READER_H
#define STRIA_TESTS_FUZZ_READER_H

#include "stria/context.h"

#include <stddef.h>
#include <stdint.h>

/* NULL if reading these bytes as a file keeps every promise, or else the broken one. */
const char *broken_promise(const uint8_t *bytes, size_t size);

/* Likewise for a file that begins as a factor file does. */
const char *try_factor_file(stria_context *context, const char *path);

/* Makes a factor file's length and checksums right, and returns that length. */
enum { SEALED_BYTES = 1 << 15 };
size_t seal_factor_file(unsigned char file[SEALED_BYTES], size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
