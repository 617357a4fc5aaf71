#include "core/gpu_loader.h"

#include "base/module.h"
#include "core/context.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static const char driver_name[] = "libcuda.so.1";
static const char module_name[] = "libstria_gpu.so";

/* The few values of the driver's interface that are needed before the module is loaded. */
enum {
    ATTRIBUTE_MEMORY_TYPE = 2,
    ATTRIBUTE_IS_MANAGED = 8,
    ATTRIBUTE_DEVICE_ORDINAL = 9,
    MEMORY_TYPE_DEVICE = 2
};
enum {
    CLOCK_RATE = 13,
    MULTIPROCESSOR_COUNT = 16,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    SINGLE_TO_DOUBLE_RATIO = 87
};

/* ISO C has no cast from dlsym's result to a function pointer. */
static void find_function(void *library, const char *name, void *function)
{
    const void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
}

typedef struct cuda_driver {
    int (*initialize)(unsigned flags);
    int (*version)(int *version);
    int (*current_device)(int *device);
    int (*device)(int *device, int ordinal);
    int (*attribute)(int *value, int attribute, int device);
    int (*wait)(void *stream);
} cuda_driver;

static bool open_driver(cuda_driver *driver)
{
    void *library = dlopen(driver_name, RTLD_LAZY | RTLD_LOCAL);

    if (!library)
        return false;
    find_function(library, "cuInit", &driver->initialize);
    find_function(library, "cuDriverGetVersion", &driver->version);
    find_function(library, "cuCtxGetDevice", &driver->current_device);
    find_function(library, "cuDeviceGet", &driver->device);
    find_function(library, "cuDeviceGetAttribute", &driver->attribute);
    find_function(library, "cuStreamSynchronize", &driver->wait);
    return driver->initialize && driver->version && driver->current_device && driver->device &&
           driver->attribute;
}

/* An attribute that the driver does not know is 0. */
static int attribute_of(const cuda_driver *driver, int device, int attribute)
{
    int value = 0;

    return driver->attribute(&value, attribute, device) ? 0 : value;
}

/* Returns the driver's error. A thread that has no context yet is on the first GPU. */
static int read_card(const cuda_driver *driver, int ordinal, gpu_card *card)
{
    int device = 0;
    int error = driver->initialize(0);

    if (!error && (ordinal != CURRENT_GPU || driver->current_device(&device)))
        error = driver->device(&device, ordinal == CURRENT_GPU ? 0 : ordinal);
    if (error)
        return error;
    card->capability = 10 * attribute_of(driver, device, CAPABILITY_MAJOR) +
                       attribute_of(driver, device, CAPABILITY_MINOR);
    card->multiprocessors = attribute_of(driver, device, MULTIPROCESSOR_COUNT);
    card->kilohertz = attribute_of(driver, device, CLOCK_RATE);
    card->fp32_per_fp64 = attribute_of(driver, device, SINGLE_TO_DOUBLE_RATIO);
    return driver->version(&card->driver_version);
}

bool find_gpu(gpu_loader *loader, int ordinal)
{
    char *why = loader->failure;
    cuda_driver driver;

    if (why[0])
        return false;
    if (!open_driver(&driver)) {
        (void)snprintf(why, MESSAGE_SIZE, "no NVIDIA driver (%s) is installed", driver_name);
        return false;
    }

    const int error = read_card(&driver, ordinal, &loader->card);
    if (error)
        (void)snprintf(why, MESSAGE_SIZE, "the NVIDIA driver finds no usable GPU (error %d)",
                       error);
    return !error && (!STRIA_GPU_ARCHITECTURES[0] ||
                      can_run(&loader->card, STRIA_GPU_ARCHITECTURES, STRIA_CUDA_VERSION, why));
}

static backend *open_module(int ordinal, char why[MESSAGE_SIZE])
{
    gpu_backend_create_fn *create = NULL;
    void *module = open_own_module(module_name);

    if (module)
        find_function(module, "stria_gpu_backend_create", &create);
    if (!create) {
        (void)snprintf(why, MESSAGE_SIZE, "the GPU module cannot be loaded: %s", dlerror());
        return NULL;
    }
    return create(stria_version(), ordinal, why);
}

stria_status load_gpu(stria_context *context, int ordinal)
{
    char *why = context->loader.failure;

    if (!context->gpu && find_gpu(&context->loader, ordinal))
        context->gpu = open_module(ordinal, why);
    return context->gpu ? STRIA_OK : stria_fail(context, STRIA_DEVICE_ERROR, "no GPU: %s", why);
}

static int count_libraries(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

/* A process without the driver has no GPU memory. Looking for the driver takes longer than a small
 * solve, so it is repeated only after the process has loaded some library. */
static bool driver_is_loaded(gpu_loader *loader)
{
    unsigned long long libraries = 0;

    if (loader->pointer_attributes)
        return true;
    dl_iterate_phdr(count_libraries, &libraries);
    if (libraries == loader->libraries_seen)
        return false;
    loader->libraries_seen = libraries;

    void *driver = dlopen(driver_name, RTLD_LAZY | RTLD_NOLOAD);
    if (driver)
        find_function(driver, "cuPointerGetAttributes", &loader->pointer_attributes);
    return loader->pointer_attributes != NULL;
}

int gpu_holding(stria_context *context, const void *pointer)
{
    static const int attributes[] = {ATTRIBUTE_MEMORY_TYPE, ATTRIBUTE_DEVICE_ORDINAL};
    unsigned memory_type = 0;
    int ordinal = HOST_MEMORY;
    void *values[] = {&memory_type, &ordinal};

    if (!driver_is_loaded(&context->loader) ||
        context->loader.pointer_attributes(2, attributes, values, (uintptr_t)pointer))
        return HOST_MEMORY;
    return memory_type == MEMORY_TYPE_DEVICE ? ordinal : HOST_MEMORY;
}

/* The wait fails only where there is nothing to wait for: on a thread without a context, or after
 * a fault of the GPU. */
bool claim_for_cpu(stria_context *context, const void *pointer)
{
    unsigned is_managed = 0;
    cuda_driver driver;

    if (context->loader.pointer_attributes(1, (int[]){ATTRIBUTE_IS_MANAGED},
                                           (void *[]){&is_managed}, (uintptr_t)pointer) ||
        !is_managed)
        return false;
    if (open_driver(&driver) && driver.wait)
        (void)driver.wait(context->options.stream);
    return true;
}
