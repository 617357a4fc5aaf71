/* What becomes of the status that a source's callback returns. */
#ifndef STRIA_OUT_OF_CORE_FILL_H
#define STRIA_OUT_OF_CORE_FILL_H

#include "backend/backend.h"

#include <inttypes.h>

/* `context` is where the callback left its message, for the block that starts at column `col`. */
static inline void check_filled(backend *engine, const stria_context *context, int64_t col,
                                stria_status status)
{
    const char *message = stria_message(context);

    if (status != STRIA_OK) /* a status that promises an answer must not pass for the call's own */
        backend_fail(engine,
                     stria_status_kind_of(status) == STRIA_KIND_NUMERICAL ? STRIA_NON_FINITE
                                                                          : status,
                     "the fill callback failed at column %" PRId64 ": %s", col + 1,
                     message[0] ? message : stria_status_name(status));
}

#endif
