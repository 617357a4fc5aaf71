/* The entries of the back-end table for QR and least squares, and their leaf kernels. */
#ifndef STRIA_BACKEND_CPU_QR_QR_H
#define STRIA_BACKEND_CPU_QR_QR_H

#include "backend/backend.h"

enum {
    GEQRF_WIDTH = 8,   /* the panel runs on one thread, so products take over early */
    NRM2_COLUMNS = 256 /* of a row-major matrix, that are summed in one pass */
};

void cpu_geqrf_panel(queue q, view a, view t);
void cpu_keep_triangle(queue q, triangle t);
void cpu_nrm2(queue q, view a, view norms);

/* Of one element type at one SIMD level. The panel is column-major. */
typedef void geqrf_panel_fn(view a, view t);
typedef void nrm2_fn(view a, view norms);

#endif
