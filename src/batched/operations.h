/* The table of backend/batched.h as drivers call it: nothing runs after an error, and the profile
 * has each operation's time. */
#ifndef STRIA_BATCHED_OPERATIONS_H
#define STRIA_BATCHED_OPERATIONS_H

#include "backend/batched.h"

int64_t largest_item(queue q, stria_type type);
void solve_items(queue q, batched_job job);
void solve_tridiagonal(queue q, tridiagonal_job job);
void do_chore(queue q, chore task);
void copy_items(queue q, batch from, batch to, bool square);

#endif
