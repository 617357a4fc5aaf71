#include "backend/cpu/kernels/gemm_tile.h"

const cpu_kernels KERNEL(cpu_kernels) = {
    .tile_rows = TILE_ROWS,
    .tile_cols = TILE_COLS,
    .move = KERNEL(move),
    .widen = KERNEL(widen),
    .narrow = KERNEL(narrow),
    .column_norms = KERNEL(column_norms),
    .fill_random = KERNEL(fill_random),
    .norm_gradient = KERNEL(norm_gradient),
    .getrf_panel = KERNEL(getrf_panel),
    .potrf = KERNEL(potrf),
    .laswp = KERNEL(laswp),
    .trsm = KERNEL(trsm),
    .trsv = KERNEL(trsv),
    .gemm_small = KERNEL(gemm_small),
    .gemm_narrow = KERNEL(gemm_narrow),
    .gemm_skinny = KERNEL(gemm_skinny),
    .gemm_packed = KERNEL(gemm_packed),
    .pack = KERNEL(pack),
    .update_columns = KERNEL(update_columns),
};
