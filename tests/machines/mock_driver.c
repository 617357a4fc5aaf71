#include "machines/mock_driver.h"

enum { INVALID_VALUE = 1, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201 };

static gpu_card cards[2];
static int current_gpu;
static struct {
    uintptr_t address;
    int gpu;
    bool is_managed;
} memory;

void mock_gpus(gpu_card first, gpu_card second, int current)
{
    cards[0] = first;
    cards[1] = second;
    current_gpu = current;
}

void mock_memory(const void *pointer, int gpu, bool managed)
{
    memory.address = (uintptr_t)pointer;
    memory.gpu = gpu;
    memory.is_managed = managed;
}

/* The numbers are those of CUpointer_attribute; 2 is also the type of device memory. */
int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, uintptr_t pointer)
{
    const int known[] = {[2] = 2, [8] = memory.is_managed, [9] = memory.gpu};

    for (unsigned i = 0; i < count; i++)
        *(int *)values[i] = pointer == memory.address ? known[attributes[i]] : 0;
    return 0;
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
