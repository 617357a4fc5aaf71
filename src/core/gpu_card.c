#include "core/gpu_card.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double fp64_rate(const gpu_card *card)
{
    const int fp32_lanes = card->capability <= 80 ? 64 : 128;

    if (card->fp32_per_fp64 <= 0)
        return 0;
    return 2e3 * card->kilohertz * card->multiprocessors * fp32_lanes / card->fp32_per_fp64;
}

/* Machine code runs within its major version, and PTX on any later card; but code with the suffix
 * "a" runs on its own version alone. The driver compiles no PTX of a CUDA newer than itself. */
bool can_run(const gpu_card *card, const char *architectures, int cuda_version,
             char why[MESSAGE_SIZE])
{
    const int major = card->capability / 10;
    bool has_ptx = false;

    for (const char *word = architectures; *word; word += strspn(word, " ")) {
        char *suffix = NULL;
        const int capability = (int)strtol(word, &suffix, 10);
        const bool suits =
            *suffix == 'a' ? capability == card->capability : capability <= card->capability;
        const char *kind = suffix + strcspn(suffix, "- ");

        if (suits && capability / 10 == major && strncmp(kind, "-v", 2) != 0)
            return true;
        has_ptx |= suits && strncmp(kind, "-r", 2) != 0;
        word = kind + strcspn(kind, " ");
    }
    if (!has_ptx)
        (void)snprintf(why, MESSAGE_SIZE,
                       "the GPU has compute capability %d.%d, and Stria was built for %s", major,
                       card->capability % 10, architectures);
    else if (card->driver_version < cuda_version)
        (void)snprintf(why, MESSAGE_SIZE,
                       "compute capability %d.%d needs a driver for CUDA %d.%d, not %d.%d, or else "
                       "a build of Stria for this GPU",
                       major, card->capability % 10, cuda_version / 1000, cuda_version % 1000 / 10,
                       card->driver_version / 1000, card->driver_version % 1000 / 10);
    return has_ptx && card->driver_version >= cuda_version;
}
