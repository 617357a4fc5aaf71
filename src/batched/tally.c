#include "batched/tally.h"

#include "backend/queue.h"
#include "batched/operations.h"

static failed_item item_in_key(uint64_t key, int64_t offset)
{
    return (failed_item){offset + index_in_key(key), (int32_t)(uint32_t)key};
}

static tally add_keys(tally found, failure_keys keys, int64_t offset)
{
    const failed_item gravest = item_in_key(keys.gravest, offset);

    if (keys.count == 0)
        return found;
    if (found.failures == 0)
        found.first = item_in_key(keys.first, offset);
    if (found.failures == 0 || gravity_of(gravest.info) > gravity_of(found.gravest.info))
        found.gravest = gravest;
    found.failures += (int64_t)keys.count;
    return found;
}

tally add_failures(const batch_work *w, tally before, batch info, int64_t offset, int32_t *failed)
{
    const int64_t count = info.count * info.rows;
    const view counted = reserve(w->q.backend, &w->memory->failure_keys, STRIA_INT64,
                                 sizeof(failure_keys) / sizeof(int64_t), 1, "a batch's failures");
    tally found = before;

    for (int64_t first = 0; first < count && counted.data; first += MOST_COUNTED) {
        failure_keys keys = {0};

        count_failures(w->q, (const int32_t *)info.data + first, least(count - first, MOST_COUNTED),
                       counted.data, failed);
        download(w->q, counted, packed(&keys, STRIA_INT64, counted.rows, 1));
        found = add_keys(found, keys, offset + first);
    }
    return found;
}
