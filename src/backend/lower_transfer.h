/* Moving the lower triangle of a square matrix between host memory and a back end's. The host's
 * other triangle is neither read nor written, and the back end's is unspecified. */
#ifndef STRIA_BACKEND_LOWER_TRANSFER_H
#define STRIA_BACKEND_LOWER_TRANSFER_H

#include "backend/backend.h"

/* The views have one type and one order. */
void transfer_lower(queue q, view host, view device, transfer_direction direction);

#endif
