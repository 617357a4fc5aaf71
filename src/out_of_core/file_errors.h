/* The errors of base/file.h as failures of a call. */
#ifndef STRIA_OUT_OF_CORE_FILE_ERRORS_H
#define STRIA_OUT_OF_CORE_FILE_ERRORS_H

#include "backend/backend.h"
#include "base/file.h"

/* Opens a file for reading, or fails the call with STRIA_BAD_FILE. Returns whether it is open. */
bool open_input(queue q, data_file *file, const char *path, const char *name);

/* If `error` is not 0, fails the call with "cannot VERB NAME: why". Returns whether it was 0. */
bool check_file(queue q, const char *verb, const char *name, int error);

#endif
