#include "backend/cpu/kernels/variant.h"

const cpu_kernels KERNEL(cpu_kernels) = {
    .widen = KERNEL(widen),
    .narrow = KERNEL(narrow),
    .column_norms = KERNEL(column_norms),
    .factor_panel = KERNEL(factor_panel),
    .swap_rows = KERNEL(swap_rows),
    .solve_triangle = KERNEL(solve_triangle),
};
