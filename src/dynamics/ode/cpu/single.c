/* Callbacks and large models: one system at a time. */
#define LANES 1
#define ENGINE single_engine
#include "dynamics/ode/cpu/variant.h"
