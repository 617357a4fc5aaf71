/* Whether two texts are one model, by the rule that docs/cells-file.md fixes for saved states. */
#ifndef STRIA_IO_CELLS_CANONICAL_TEXT_H
#define STRIA_IO_CELLS_CANONICAL_TEXT_H

#include "io/common/call.h"

/* If they are not, the call fails with the first saved line that differs. */
bool compare_models(file_call *call, const char *saved, const char *given);

#endif
