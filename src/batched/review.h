/* What the parts of a checked call share. It is made of other calls, each with options of its own.
 * The first error sticks, and later steps do nothing. */
#ifndef STRIA_BATCHED_REVIEW_H
#define STRIA_BATCHED_REVIEW_H

#include "batched/workspace.h"

typedef struct review {
    stria_context *context;
    batch_memory *memory;
    backend *engine; /* of the first look */
    /* The items would go to the blocked LU one at a time. They get only the second look, whose
     * estimate of the condition costs far less than an inverse. */
    bool has_large_items;
    stria_status status;
} review;

/* errands.c: getting the arguments of a request to where a look can use them. */

/* `x` with no gaps, in unspecified memory of `owner`. */
argument room_like(review *v, backend *owner, buffer *room, argument x);

/* Copies between any two layouts and places. `r` has the sizes. */
void move_items(review *v, const request *r, argument from, argument to);

/* The same request with its plain arrays in host memory, and the way back for the results. */
request fetch_arrays(review *v, const request *r);
void store_arrays(review *v, const request *fetched, const request *r);

/* The same request with items that stria_solve() can take, and the way back for X. */
request fetch_items(review *v, const request *r);
void store_answers(review *v, const request *fetched, const request *r);

/* second_look.c. The first needs the arrays fetched, and the second the items too. */

bool is_doubtful(const review *v, const request *r, int64_t t);
void take_second_look(review *v, const request *r, int64_t t);

#endif
