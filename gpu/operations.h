// The entries of the back-end table that do arithmetic or move data. table.h specifies them.
#pragma once

#include "backend/table.h"
#include "runtime/state.h"

struct small_diagnostics;

namespace gpu
{

void transfer(queue q, view from, view to, transfer_direction direction);
void release_staging_buffers(state &gpu);

void copy(queue q, view from, view to, const copy_mode *mode);
void transpose(queue q, view a);
void fill(queue q, view a, double on_diagonal);
void mirror_lower(queue q, view a);
void sum_structure(queue q, view a, int64_t row, int64_t col, view sums);
void column_norms(queue q, view a, const norm_request *request);
void measure(queue q, view a, const measure_request *request);

bool gesv_small(queue q, view a, view b, view x, small_diagnostics *found);

void fill_random(queue q, view a);
void norm_gradient(queue q, view x, const gradient_request *request);

void getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot);
int64_t panel_width(backend *self, view panel);
int largest_cluster(); // for state::cluster_blocks

void potrf_panel(queue q, view a, int64_t offset, view bad_pivot);
int64_t potrf_width(backend *self, view panel);

void laswp(queue q, view a, interchanges chosen, swap_order order);

void trsm(queue q, triangle t, view b);
bool laswp_trsm(queue q, view l11, interchanges chosen, view b);
int64_t trsm_width(backend *self, view t, view b);

void gemm(queue q, view a, view b, view c, gemm_mode mode);
void herk(queue q, view a, view c, gemm_kind kind);

} // namespace gpu
