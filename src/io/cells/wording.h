/* Whether two texts are one model, by the rule that docs/cells.md fixes for saved states. */
#ifndef STRIA_IO_CELLS_WORDING_H
#define STRIA_IO_CELLS_WORDING_H

#include "io/base/job.h"

/* If they are not, the job fails with the first saved line that differs. */
bool compare_models(job *work, const char *saved, const char *given);

#endif
