/* Everything that a suite which runs on each back end needs. */
#ifndef STRIA_TESTS_SUPPORT_H
#define STRIA_TESTS_SUPPORT_H

#include "backend/queue.h"
#include "core/arguments.h"
#include "core/context.h"
#include "stria/stria.h"
#include "support/arrays.h"
#include "support/checker.h"
#include "support/matrices.h"
#include "support/reference.h"
#include "support/rig.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#endif
