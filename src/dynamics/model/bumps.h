/* Narrow smooth bumps in the states, such as a thin barrier in the path of a particle.
 *
 * Error control sees a rate at a few points of a step, and a bump may lie between them. But sums,
 * products and waves hide nothing from those points, and every other operation has a known scale:
 *
 *     exp, tanh and the like    change their character within a few units of their argument
 *     a high power x^n          is exp(n log x)
 *     1/x, roots and log x      change theirs within a few multiples of x
 *     1/x^12 and its kin        are such a bump round their pole, which a step must not cross
 *
 * So whatever the form of a rate, it holds no surprise if each of these arguments stays within its
 * scale. A step's *stride* is the farthest that it moves one, in units of that limit. */
#ifndef STRIA_DYNAMICS_MODEL_BUMPS_H
#define STRIA_DYNAMICS_MODEL_BUMPS_H

#include "dynamics/model/paths.h"

/* It is ZERO if the rates can have no bump. Bumps in t alone are left out, and so is a steady rise,
 * which shows at the step's end. But if the step `may_be_cut` by a switch, both count: its end may
 * lie beyond a pole or an overflow. */
node_id find_stride(graph *g, const step_path *path, bool may_be_cut, const node_id *rates,
                    int count);

#endif
