/* Euler steps of many small systems, in whole tiles; see euler_tiles.h. */
#define LANES 128
#define ENGINE euler_engine
#define ONLY_EULER 1
#include "dynamics/ode/cpu/variant.h"
