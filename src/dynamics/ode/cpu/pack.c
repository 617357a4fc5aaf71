/* Small text models: SIMD across systems. */
#define LANES 16
#define ENGINE pack_engine
#include "dynamics/ode/cpu/variant.h"
