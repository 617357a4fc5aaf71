/* The CPU back end's table, and the entries that are too small for a file of their own. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

extern const cpu_kernels VARIANT_NAMES(cpu_kernels);

static void destroy(backend *self)
{
    cpu_trim(self);
    free(cpu_of(self)->stamps);
    free(self);
}

static bool owns(backend *self, const void *pointer)
{
    (void)self, (void)pointer;
    return true;
}

static void begin(backend *self, const stria_options *options)
{
    (void)self, (void)options;
}

static void end(backend *self)
{
    (void)self;
}

static void ignore_event(queue q, event_id event)
{
    (void)q, (void)event;
}

static void already_finished(queue q)
{
    (void)q;
}

static void stamp(queue q, int64_t index)
{
    cpu_backend *cpu = cpu_of(q.backend);
    struct timespec now;

    if (index >= cpu->stamp_capacity) {
        const int64_t capacity = 2 * index + 256;
        double *grown = realloc(cpu->stamps, (size_t)capacity * sizeof *grown);
        if (!grown) {
            backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "no memory for the profile");
            return;
        }
        cpu->stamps = grown;
        cpu->stamp_capacity = capacity;
    }
    clock_gettime(CLOCK_MONOTONIC, &now);
    cpu->stamps[index] = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double stamp_seconds(backend *self, int64_t index)
{
    return cpu_of(self)->stamps[index] - cpu_of(self)->stamps[0];
}

static void transfer(queue q, view from, view to, transfer_direction direction)
{
    (void)direction;
    cpu_copy(q, from, to, &(copy_mode){0});
}

static int64_t stripe_width(backend *self, view remaining, product_kind kind)
{
    (void)self, (void)remaining, (void)kind;
    return STRIPE_WIDTH;
}

static int64_t panel_width(backend *self, view panel)
{
    (void)self, (void)panel;
    return PANEL_WIDTH;
}

static int64_t triangle_width(backend *self, view t, view b)
{
    (void)self, (void)t, (void)b;
    return TRIANGLE_WIDTH;
}

backend *cpu_backend_create(void)
{
    static const cpu_kernels *const kernels[][SCALAR_TYPES] = VARIANTS(cpu_kernels);
    static const backend_ops ops = {
        .destroy = destroy,
        .allocate = cpu_allocate,
        .release = cpu_release,
        .free_bytes = cpu_free_bytes,
        .owns = owns,
        .trim = cpu_trim,
        .begin = begin,
        .end = end,
        .record = ignore_event,
        .wait = ignore_event,
        .sync = already_finished,
        .stamp = stamp,
        .stamp_seconds = stamp_seconds,
        .transfer = transfer,
        .copy = cpu_copy,
        .fill = cpu_fill,
        .factor_panel = cpu_factor_panel,
        .swap_rows = cpu_swap_rows,
        .solve_triangle = cpu_solve_triangle,
        .subtract_product = cpu_subtract_product,
        .column_norms = cpu_column_norms,
        .stripe_width = stripe_width,
        .panel_width = panel_width,
        .triangle_width = triangle_width,
    };
    const simd_level level = simd_choose_level();
    cpu_backend *cpu = calloc(1, sizeof *cpu);

    if (!cpu)
        return NULL;
    cpu->base.ops = &ops;
    cpu->base.device = STRIA_DEVICE_CPU;
    (void)snprintf(cpu->base.name, sizeof cpu->base.name, "CPU (%s)", simd_level_name(level));
    cpu->kernels = kernels[level];
    return &cpu->base;
}
