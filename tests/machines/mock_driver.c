#include "machines/mock_driver.h"

enum { INVALID_VALUE = 1, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201 };

static gpu_card cards[2];
static int current_gpu;

void mock_gpus(gpu_card first, gpu_card second, int current)
{
    cards[0] = first;
    cards[1] = second;
    current_gpu = current;
}

int cuInit(unsigned flags)
{
    (void)flags;
    return cards[0].capability ? 0 : NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = cards[0].driver_version;
    return 0;
}

int cuCtxGetDevice(int *device)
{
    *device = current_gpu;
    return current_gpu < 0 ? INVALID_CONTEXT : 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return ordinal == 0 || ordinal == 1 ? 0 : INVALID_DEVICE;
}

/* The numbers are those of CUdevice_attribute. */
int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const gpu_card *card = &cards[device];
    const int values[] = {[13] = card->kilohertz,
                          [16] = card->multiprocessors,
                          [75] = card->capability / 10,
                          [76] = card->capability % 10,
                          [87] = card->fp32_per_fp64};

    if (attribute > 87)
        return INVALID_VALUE;
    *value = values[attribute];
    return 0;
}
