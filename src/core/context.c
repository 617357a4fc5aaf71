#include "core/context.h"

#include "backend/buffer.h"
#include "backend/cpu/threads.h"
#include "backend/profiler.h"
#include "backend/queue.h"
#include "core/arguments.h"
#include "core/products.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

stria_context *stria_create(void)
{
    stria_context *context = calloc(1, sizeof *context);

    if (!context)
        return NULL;
    context->options.size = sizeof context->options;
    context->cpu = cpu_backend_create();
    if (!context->cpu) {
        free(context);
        return NULL;
    }
    return context;
}

void stria_trim(stria_context *context)
{
    if (!context)
        return;
    for (cache *slot = context->caches; slot < context->caches + CACHE_COUNT; slot++) {
        if (slot->state)
            slot->clear(slot->state);
        free(slot->state);
        slot->state = NULL;
    }
    context->cpu->ops->trim(context->cpu);
    if (context->gpu)
        context->gpu->ops->trim(context->gpu);
}

void stria_destroy(stria_context *context)
{
    if (!context)
        return;
    stria_trim(context);
    stria_set_options(context, NULL);
    if (context->gpu)
        context->gpu->ops->destroy(context->gpu);
    context->cpu->ops->destroy(context->cpu);
    free(context);
}

void *cached_state(stria_context *context, cache_id id, size_t size, void (*clear)(void *state))
{
    cache *slot = &context->caches[id];

    if (!slot->state)
        *slot = (cache){calloc(1, size), clear};
    if (!slot->state)
        stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    return slot->state;
}

const char *stria_message(const stria_context *context)
{
    return context ? context->message : "context is NULL";
}

stria_status stria_fail(stria_context *context, stria_status status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (context)
        memcpy(context->message, message, strlen(message) + 1);
    return status;
}

const char *stria_gpu_name(stria_context *context)
{
    return context && load_gpu(context, CURRENT_GPU) == STRIA_OK ? context->gpu->name : NULL;
}

int stria_thread_count(stria_context *context)
{
    return context ? wanted_threads(context->cpu, &context->options) : 0;
}

static void apply_budget(const stria_context *context, backend *engine)
{
    engine->budget = engine == context->gpu ? context->options.gpu_memory : context->options.memory;
}

int64_t stria_available_memory(stria_context *context, stria_device device)
{
    if (!context || (device == STRIA_DEVICE_GPU && !stria_gpu_name(context)))
        return 0;

    backend *engine = device == STRIA_DEVICE_GPU ? context->gpu : context->cpu;
    apply_budget(context, engine);
    return available_bytes(engine);
}

int64_t stria_held_memory(const stria_context *context, stria_device device)
{
    if (!context)
        return 0;

    const backend *engine = device == STRIA_DEVICE_GPU ? context->gpu : context->cpu;
    return engine ? engine->allocated : 0;
}

stria_status stria_get_profile(stria_context *context, stria_profile *profile)
{
    if (!context || !check_sized(context, "profile", profile))
        return STRIA_BAD_ARGUMENT;
    if (!context->profile.size)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "no call has run with options.profile set");
    store_sized(profile, &context->profile);
    return STRIA_OK;
}

queue begin_call(stria_context *context, backend *engine)
{
    context->message[0] = '\0';
    engine->status = STRIA_OK;
    allow_int8(engine, 0);
    apply_budget(context, context->cpu);
    apply_budget(context, engine);
    engine->ops->begin(engine, &context->options);
    if (context->options.profile)
        profiler_attach(engine);
    return queue_of(engine, QUEUE_UPDATE);
}

stria_status end_call(stria_context *context, backend *engine)
{
    if (engine->profiler)
        profiler_detach(engine, &context->profile);
    engine->ops->end(engine);
    if (engine->status != STRIA_OK)
        stria_fail(context, engine->status, "%s", engine->message);
    return engine->status;
}

queue begin_host_work(stria_context *context, queue q)
{
    if (q.backend != context->cpu) {
        context->cpu->status = q.backend->status;
        context->cpu->ops->begin(context->cpu, &context->options);
    }
    return queue_of(context->cpu, QUEUE_UPDATE);
}

void end_host_work(queue host, queue q)
{
    sync_queue(host);
    if (q.backend == host.backend)
        return;
    host.backend->ops->end(host.backend);
    if (failed(host))
        backend_fail(q.backend, host.backend->status, "%s", host.backend->message);
}

void report_progress(const stria_options *options, queue q, const char *stage, double fraction)
{
    if (!options->progress || failed(q))
        return;
    sync_queue(q);
    if (options->progress(options->progress_data, stage, fraction))
        backend_fail(q.backend, STRIA_CANCELLED, "cancelled by the progress callback");
}
