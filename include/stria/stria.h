/* Stria: dense linear systems on CUDA and OpenBLAS. This header brings in the core library. */
#ifndef STRIA_STRIA_H
#define STRIA_STRIA_H

#include "stria/batched.h"
#include "stria/cells.h"
#include "stria/cholesky.h"
#include "stria/context.h"
#include "stria/lstsq.h"
#include "stria/lu.h"
#include "stria/matrix.h"
#include "stria/model.h"
#include "stria/ode.h"
#include "stria/solve.h"
#include "stria/source.h"
#include "stria/status.h"

#endif
