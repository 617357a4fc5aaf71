/* The table of methods. */
#ifndef STRIA_DYNAMICS_ODE_METHODS_H
#define STRIA_DYNAMICS_ODE_METHODS_H

#include "stria/ode.h"

typedef struct method {
    const char *name; /* also that of its tableau, for generated source */
    const struct tableau *tableau;
} method;

/* NULL if there is no such method. */
const method *method_for(stria_ode_method id);

#endif
