/* Getting the host's arguments of a request to a GPU and back. */
#ifndef STRIA_BATCHED_STAGING_H
#define STRIA_BATCHED_STAGING_H

#include "batched/workspace.h"

typedef struct stage {
    queue q;
    backend *host;
    batch_memory *memory;
} stage;

/* Bytes of the back end's memory that each item of the request needs. */
int64_t staged_item_bytes(const backend *engine, const batch_request *r);

/* The same request in the back end's memory, with its inputs. */
batch_request stage_request(const stage *s, const batch_request *r);

/* Stores the outputs of `staged` in the request that it was made from. */
void unstage_request(const stage *s, const batch_request *staged, const batch_request *r);

#endif
