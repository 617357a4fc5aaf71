/* Names and groups of statuses, and the version. */
#include "stria/status.h"

stria_status_kind stria_status_kind_of(stria_status status)
{
    return (stria_status_kind)(status / 100);
}

const char *stria_status_name(stria_status status)
{
    switch (status) {
    case STRIA_OK:
        return "ok";
    case STRIA_SINGULAR:
        return "singular";
    case STRIA_ILL_CONDITIONED:
        return "ill_conditioned";
    case STRIA_INACCURATE:
        return "inaccurate";
    case STRIA_NON_FINITE:
        return "non_finite";
    case STRIA_NOT_DEFINITE:
        return "not_definite";
    case STRIA_UNFINISHED:
        return "unfinished";
    case STRIA_BAD_ARGUMENT:
        return "bad_argument";
    case STRIA_BAD_FILE:
        return "bad_file";
    case STRIA_UNSUPPORTED:
        return "unsupported";
    case STRIA_OUT_OF_MEMORY:
        return "out_of_memory";
    case STRIA_IO_ERROR:
        return "io_error";
    case STRIA_DEVICE_ERROR:
        return "device_error";
    case STRIA_CANCELLED:
        return "cancelled";
    }
    return "unknown";
}

const char *stria_version(void)
{
    return STRIA_VERSION;
}
