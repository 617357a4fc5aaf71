/* The entries of the table that may put their work off, and those that end the delay. */
#ifndef STRIA_BACKEND_CPU_QUEUES_H
#define STRIA_BACKEND_CPU_QUEUES_H

#include "backend/cpu/cpu.h"
#include "backend/table.h"

void cpu_queue_getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot);
void cpu_queue_potrf_panel(queue q, view a, int64_t offset, view bad_pivot);
void cpu_queue_laswp(queue q, view a, interchanges chosen, swap_order order);
void cpu_queue_trsm(queue q, triangle t, view b);
void cpu_queue_gemm(queue q, view a, view b, view c, gemm_mode mode);
void cpu_queue_herk(queue q, view a, view c, gemm_kind kind);
void cpu_queue_getrf_update(queue q, view l, interchanges chosen, view b);
void cpu_stamp(queue q, int64_t index);

double cpu_stamp_seconds(backend *self, int64_t index);
event cpu_record(queue q);
void cpu_wait(queue q, event e);
void cpu_sync(queue q);

#endif
