/* Times each operation of a call with the back end's own clock. */
#ifndef STRIA_BACKEND_PROFILER_H
#define STRIA_BACKEND_PROFILER_H

#include "backend/backend.h"

typedef enum work_kind { WORK_PANEL, WORK_SWAP, WORK_TRIANGLE, WORK_PRODUCT, WORK_OTHER } work_kind;

/* Starts timing a call: until profiler_detach(), every operation on `owner` is stamped. */
void profiler_attach(backend *owner);

/* Waits for the call's work, sums its times into `profile`, and stops timing. */
void profiler_detach(backend *owner, stria_profile *profile);

void profiler_start(queue q, work_kind kind);
void profiler_finish(queue q);

#endif
