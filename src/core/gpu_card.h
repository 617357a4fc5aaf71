/* What the driver tells of a GPU, and what follows from that. */
#ifndef STRIA_CORE_GPU_CARD_H
#define STRIA_CORE_GPU_CARD_H

#include "backend/backend.h"

typedef struct gpu_card {
    int capability; /* 90 for 9.0 */
    int multiprocessors;
    int kilohertz;
    int fp32_per_fp64;  /* the ratio of their rates */
    int driver_version; /* the newest CUDA that the driver knows: 13000 for 13.0 */
} gpu_card;

/* Peak operations a second, without tensor cores; 0 if the card is all zeros. */
double fp64_rate(const gpu_card *card);

/* Whether the card can run a module that CUDA of that version compiled for `architectures`, which
 * are as CMake names them, as in "75-virtual 90". If not, it fills `why`. */
bool can_run(const gpu_card *card, const char *architectures, int cuda_version,
             char why[MESSAGE_SIZE]);

#endif
