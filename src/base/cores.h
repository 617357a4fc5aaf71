/* The processors that this thread, and the threads that it starts, may use. */
#ifndef STRIA_BASE_CORES_H
#define STRIA_BASE_CORES_H

#include <sched.h>
#include <stdbool.h>

/* OpenMP's binding narrows the program's first thread to one place, and the threads that it starts
 * inherit that. If this thread is so bound, `cores` becomes all of OpenMP's places. */
bool unbound_cores(cpu_set_t *cores);

#endif
