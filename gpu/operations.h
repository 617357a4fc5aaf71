// The entries of the back-end table that do arithmetic or move data. backend.h specifies them.
#pragma once

#include "state.h"

namespace gpu
{

void transfer(queue q, view from, view to, transfer_direction direction);
void release_relays(state &gpu);

void copy(queue q, view from, view to, const copy_mode *mode);
void transpose(queue q, view a);
void fill(queue q, view a, double on_diagonal);
void column_norms(queue q, view a, const norm_request *request);

void factor_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot);
int64_t panel_width(backend *self, view panel);
int largest_cluster(); // for state::cluster_blocks

void swap_rows(queue q, view a, exchanges chosen, swap_order order);

void solve_triangle(queue q, triangle t, view b);
int64_t triangle_width(backend *self, view t, view b);

void subtract_product(queue q, view a, view b, view c, product_kind kind);

} // namespace gpu
