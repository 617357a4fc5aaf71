// What stepper.h asks about the run, and a kernel knows when it is compiled. As macros, the answers
// rule code out before it is translated, which saves a tenth of a small kernel's time to compile.
#pragma once

#include "dynamics/ode/shared/stepper.h"

#define method_of(w) (&METHOD)
#define is_adaptive(w) ADAPTIVE
#define has_given_atol(w) HAS_GIVEN_ATOL
#define has_algebraic(w) HAS_ALGEBRAIC
#define is_autonomous(w) AUTONOMOUS
#define has_forcing(w) HAS_FORCING
#define has_bumps(w) HAS_BUMPS
#define knows_growth(w) KNOWS_GROWTH
#define computes_growth(w) false
#define has_dropped_factors(w) LACKS_REGISTERS
#define has_domain(w) HAS_DOMAIN
#define has_sign_rules(w) HAS_SIGN_RULES
#define states_of(w) STATES
#define modes_of(w) MODES
#define events_of(w) EVENTS
#define seeks_switches(w) SEEKS_SWITCHES
#define has_bounds(w) true
#define has_switch_times(w) false
#define rows_held(w) ROWS
