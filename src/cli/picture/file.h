/* The file of a picture. */
#ifndef STRIA_CLI_PICTURE_FILE_H
#define STRIA_CLI_PICTURE_FILE_H

#include "cli/command.h"

/* Refuses a path that does not end in `extension`, as ".svg", or cannot be written. */
stria_status check_picture_path(run *self, const char *path, const char *extension);

/* Has `draw` fill the file, which appears whole or not at all. `draw` says whether it could. */
stria_status save_picture(run *self, const char *path, bool (*draw)(FILE *to, const void *picture),
                          const void *picture);

#endif
