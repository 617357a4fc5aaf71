/* Callbacks, large models and very few systems: one system at a time. */
#define LANES 1
#define ENGINE single_engine
#include "dynamics/ode/cpu/variant.h"
