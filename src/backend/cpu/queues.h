/* The entries of the table that may put their work off, and those that end the delay. */
#ifndef STRIA_BACKEND_CPU_QUEUES_H
#define STRIA_BACKEND_CPU_QUEUES_H

#include "backend/cpu/cpu.h"

void cpu_queue_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot);
void cpu_queue_swap(queue q, view a, exchanges chosen, swap_order order);
void cpu_queue_triangle(queue q, triangle t, view b);
void cpu_queue_product(queue q, view a, view b, view c, product_kind kind);
void cpu_stamp(queue q, int64_t index);

double cpu_stamp_seconds(backend *self, int64_t index);
void cpu_wait(queue q, event_id event);
void cpu_sync(queue q);

#endif
