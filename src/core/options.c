/* Setting and reading a context's options. */
#include "backend/cpu/threads.h"
#include "core/arguments.h"
#include "core/context.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool check_range(stria_context *context, const char *name, int64_t value, int64_t most)
{
    if (value >= 0 && value <= most)
        return true;
    return reject(context, "options.%s cannot be %" PRId64, name, value);
}

static bool check_folders(stria_context *context, const char *const *folders)
{
    for (int i = 0; folders && folders[i]; i++)
        if (i == MOST_SCRATCH_FOLDERS)
            return reject(context, "options.scratch has more than %d folders",
                          MOST_SCRATCH_FOLDERS);
    return true;
}

static void free_folders(char **folders)
{
    for (; *folders; folders++)
        free(*folders);
}

/* `folders` may be the context's own list. */
static bool copy_folders(stria_context *context, const char *const *folders)
{
    char *copies[MOST_SCRATCH_FOLDERS + 1] = {0};

    for (int i = 0; folders && folders[i]; i++) {
        copies[i] = strdup(folders[i]);
        if (!copies[i]) {
            free_folders(copies);
            return false;
        }
    }
    free_folders(context->scratch);
    memcpy(context->scratch, copies, sizeof copies);
    return true;
}

int scratch_folder_count(const stria_context *context)
{
    int count = 1;

    while (context->scratch[count])
        count++;
    return count;
}

/* Not /tmp, which is often memory itself. */
const char *scratch_folder(const stria_context *context, int index)
{
    if (context->scratch[0])
        return context->scratch[index];

    const char *chosen = secure_getenv("TMPDIR");
    return chosen && chosen[0] ? chosen : "/var/tmp";
}

stria_status stria_set_options(stria_context *context, const stria_options *options)
{
    stria_options next = {.size = sizeof next};

    if (!context)
        return STRIA_BAD_ARGUMENT;
    if (options && !take_sized(context, "options", &next, options))
        return STRIA_BAD_ARGUMENT;
    if (!check_range(context, "device", (int)next.device, STRIA_DEVICE_GPU) ||
        !check_range(context, "pivoting", (int)next.pivoting, STRIA_PIVOT_NONE) ||
        !check_range(context, "products", (int)next.products, STRIA_PRODUCTS_INT8) ||
        !check_range(context, "precision", (int)next.precision, STRIA_PRECISION_MIXED) ||
        !check_range(context, "structure", (int)next.structure, STRIA_STRUCTURE_LOWER) ||
        !check_range(context, "stripe_width", next.stripe_width, INT64_MAX) ||
        !check_range(context, "memory", next.memory, INT64_MAX) ||
        !check_range(context, "gpu_memory", next.gpu_memory, INT64_MAX) ||
        !check_range(context, "threads", next.threads, MOST_THREADS) ||
        !check_folders(context, next.scratch))
        return STRIA_BAD_ARGUMENT;
    if (!copy_folders(context, next.scratch))
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    next.scratch = context->scratch[0] ? (const char *const *)context->scratch : NULL;

    /* Memory kept under the old budget could exceed the new one. */
    if (next.memory != context->options.memory || next.gpu_memory != context->options.gpu_memory)
        stria_trim(context);
    context->options = next;
    return STRIA_OK;
}

stria_status stria_get_options(stria_context *context, stria_options *options)
{
    if (!context || !check_sized(context, "options", options))
        return STRIA_BAD_ARGUMENT;
    store_sized(options, &context->options);
    return STRIA_OK;
}
