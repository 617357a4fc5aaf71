/* The CPU back end's table, and the entries that are too small for a file of their own. */
#include "backend/batched.h"
#include "backend/cpu/qr/qr.h"
#include "backend/cpu/queues.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"
#include "backend/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const cpu_kernels VARIANT_NAMES(cpu_kernels);

static void destroy(backend *self)
{
    cpu_trim(self);
    stop_threads(self);
    free(cpu_of(self)->pending);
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
    cpu_of(self)->threads = wanted_threads(self, options);
}

static void transfer(queue q, view from, view to, transfer_direction direction)
{
    (void)direction;
    cpu_copy(q, from, to, &(copy_mode){0});
}

static int64_t stripe_width(backend *self, view remaining, gemm_kind kind)
{
    (void)self, (void)kind;
    return least(remaining.rows, remaining.cols) >= WIDE_STRIPE_FROM ? WIDE_STRIPE : STRIPE_WIDTH;
}

static int64_t panel_width(backend *self, view panel)
{
    (void)self;
    return is_column_major(panel) && panel.rows > WIDE_PANEL ? PANEL_WIDTH : WIDE_PANEL;
}

static int64_t potrf_width(backend *self, view panel)
{
    (void)self, (void)panel;
    return TRSM_WIDTH;
}

/* In bytes; not positive if it is unknown. */
static int64_t second_level_cache(void)
{
#ifdef _SC_LEVEL2_CACHE_SIZE
    return sysconf(_SC_LEVEL2_CACHE_SIZE);
#else
    return 0;
#endif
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
        .end = cpu_catch_up,
        .record = cpu_record,
        .wait = cpu_wait,
        .sync = cpu_sync,
        .stamp = cpu_stamp,
        .stamp_seconds = cpu_stamp_seconds,
        .transfer = transfer,
        .copy = cpu_copy,
        .fill = cpu_fill,
        .getrf_panel = cpu_queue_getrf_panel,
        .potrf_panel = cpu_queue_potrf_panel,
        .laswp = cpu_queue_laswp,
        .trsm = cpu_queue_trsm,
        .gemm = cpu_queue_gemm,
        .herk = cpu_queue_herk,
        .getrf_update = cpu_queue_getrf_update,
        .geqrf_panel = cpu_geqrf_panel,
        .geqrf_width = GEQRF_WIDTH,
        .keep_triangle = cpu_keep_triangle,
        .nrm2 = cpu_nrm2,
        .mirror_lower = cpu_mirror_lower,
        .sum_structure = cpu_sum_structure,
        .column_norms = cpu_column_norms,
        .fill_random = cpu_fill_random,
        .norm_gradient = cpu_norm_gradient,
        .stripe_width = stripe_width,
        .panel_width = panel_width,
        .potrf_width = potrf_width,
        .trsm_width = cpu_trsm_width,
        .batched = &cpu_batched_ops,
    };
    const simd_level level = simd_choose_level();
    cpu_backend *cpu = calloc(1, sizeof *cpu);

    if (!cpu)
        return NULL;
    cpu->base.ops = &ops;
    cpu->base.device = STRIA_DEVICE_CPU;
    cpu->base.swaps_late = true;
    (void)snprintf(cpu->base.name, sizeof cpu->base.name, "CPU (%s)", simd_level_name(level));
    cpu->level = level;
    cpu->kernels = kernels[level];
    cpu->block_bytes =
        least(greatest(second_level_cache() / 2, LEAST_BLOCK_BYTES), MOST_BLOCK_BYTES);
    begin(&cpu->base, &(stria_options){0});
    return &cpu->base;
}
