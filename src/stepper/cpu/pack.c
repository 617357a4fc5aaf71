/* Small text models: SIMD across systems. */
#define LANES 16
#define ENGINE pack_engine
#include "stepper/cpu/variant.h"
