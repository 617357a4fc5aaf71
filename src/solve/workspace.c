#include "solve/workspace.h"

#include "backend/queue.h"

static const char small_purpose[] = "working vectors";

view room_for(queue q, workspace *w, room_id id, stria_type type, int64_t rows, int64_t cols)
{
    return reserve(q.backend, &w->rooms[id], type, rows, cols,
                   id == ROOM_FACTORS ? "the factors" : small_purpose);
}

view host_room_for(queue q, workspace *w, room_id id, stria_type type, int64_t rows, int64_t cols)
{
    return reserve_on_host(q, w->cpu, &w->rooms[id], type, rows, cols,
                           id == ROOM_CACHE ? "the factors" : small_purpose);
}

mirror mirror_for(queue q, workspace *w, mirror_id id, stria_type type, int64_t rows, int64_t cols)
{
    const view shared = reserve(q.backend, &w->mirrors[id], type, rows, cols, small_purpose);

    if (q.backend == w->cpu)
        return (mirror){shared, shared};
    return (mirror){
        shared, reserve_on_host(q, w->cpu, &w->host_sides[id], type, rows, cols, small_purpose)};
}

/* On the CPU the two sides are one. */
bool fetch_mirror(queue q, mirror m)
{
    if (m.host.data != m.shared.data)
        download(q, m.shared, m.host);
    else
        sync_queue(q);
    return !failed(q);
}

void publish_mirror(queue q, mirror m)
{
    if (m.host.data != m.shared.data)
        upload(q, m.host, m.shared);
}

int64_t workspace_bytes(const workspace *w, const backend *owner)
{
    int64_t bytes = 0;

    for (int id = 0; id < ROOM_COUNT; id++)
        bytes += held_on(&w->rooms[id], owner);
    for (int id = 0; id < MIRROR_COUNT; id++)
        bytes += held_on(&w->mirrors[id], owner) + held_on(&w->host_sides[id], owner);
    return bytes;
}

void clear_workspace(workspace *w)
{
    for (int id = 0; id < ROOM_COUNT; id++)
        release(&w->rooms[id]);
    for (int id = 0; id < MIRROR_COUNT; id++) {
        release(&w->mirrors[id]);
        release(&w->host_sides[id]);
    }
}
