#include "backend/cpu/kernels/tile.h"

const cpu_kernels KERNEL(cpu_kernels) = {
    .tile_rows = TILE_ROWS,
    .tile_cols = TILE_COLS,
    .move = KERNEL(move),
    .widen = KERNEL(widen),
    .narrow = KERNEL(narrow),
    .column_norms = KERNEL(column_norms),
    .factor_panel = KERNEL(factor_panel),
    .swap_rows = KERNEL(swap_rows),
    .solve_triangle = KERNEL(solve_triangle),
    .solve_vector = KERNEL(solve_vector),
    .subtract_small = KERNEL(subtract_small),
    .subtract_narrow = KERNEL(subtract_narrow),
    .subtract_packed = KERNEL(subtract_packed),
    .pack = KERNEL(pack),
    .update_columns = KERNEL(update_columns),
};
