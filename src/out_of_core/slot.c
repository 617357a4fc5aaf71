#include "out_of_core/slot.h"

#include "backend/cpu/threads.h"
#include "backend/queue.h"

enum {
    THREAD_BYTES = 16 << 10, /* fewer are moved sooner than a thread starts */
    SHARE_BYTES = 256 << 10 /* few enough to stay in a cache, and to keep the threads evenly busy */
};

static int64_t bytes_in_slot(const slot *s)
{
    return bytes_in(s->parts[0].image) + (s->part_count > 1 ? bytes_in(s->parts[1].image) : 0);
}

/* Cuts the slot's parts into shares, each of which is to take that step. */
static void share_out(slot *s, block_step *step)
{
    const int64_t width = length(s->columns);

    s->shared_step = step;
    s->share_width = greatest(pieces(width, greatest(pieces(bytes_in_slot(s), SHARE_BYTES), 1)), 1);
    s->shares = s->part_count * pieces(width, s->share_width);
    s->taken = 0;
    s->error = 0;
}

/* False if none is left. */
static bool take_share(slot *s)
{
    const int64_t i = s->taken++;

    if (i >= s->shares || s->error)
        return false;

    const int64_t width = length(s->columns);
    const int64_t in_a_part = pieces(width, s->share_width);
    const int64_t begin = i % in_a_part * s->share_width;
    const filed_block share = columns_of_block(
        &s->parts[i / in_a_part], between(begin, least(begin + s->share_width, width)));
    const int error = s->shared_step(&share);

    if (error)
        s->error = error;
    return true;
}

static void *take_shares(void *argument)
{
    while (take_share(argument)) {
    }
    return NULL;
}

static void take_some_shares(const void *job, span range, int thread)
{
    (void)thread;
    for (int64_t i = range.begin; i < range.end; i++)
        take_share((slot *)job);
}

static void lend_a_hand(const void *job, span range, int thread)
{
    (void)range, (void)thread;
    take_shares(*(slot *const *)job);
}

static void take_shares_together(slot *s, backend *cpu)
{
    const queue host = queue_of(cpu, QUEUE_UPDATE);
    const int hands = threads_for(host, s->shares - s->taken, 1);

    parallel_for(host, hands, hands, 1, lend_a_hand, &s);
}

static int read_and_check(const filed_block *b)
{
    const int error = read_block(b);

    return error ? error : check_block(b);
}

/* Direct I/O is bound by the disk, and likes its requests long. Two reads side by side would end
 * together, and leave the disk idle until one of their slots was free again. */
static void *read_in_turn(void *argument)
{
    slot *s = argument;

    (void)pthread_mutex_lock(s->turn);
    s->error = read_block(s->parts);
    (void)pthread_mutex_unlock(s->turn);
    return NULL;
}

/* A file system lets only one thread at a time write a file through the cache. */
static void *write_parts(void *argument)
{
    slot *s = argument;

    for (int i = 0; i < s->part_count && !s->error; i++)
        s->error = write_block(&s->parts[i]);
    return NULL;
}

static void launch(slot *s, void *(*work)(void *slot), bool repays_thread)
{
    s->work = work;
    s->has_thread =
        repays_thread && bytes_in_slot(s) >= THREAD_BYTES && start_thread(&s->thread, work, s);
}

/* When every core computes, a thread that only copies would hold up the one whose core it takes,
 * and so all the others. */
void launch_read(slot *s, bool cores_are_busy)
{
    const filed_block *b = s->parts;
    const bool is_direct = bypasses_cache(b->file);

    share_out(s, is_direct ? check_block : read_and_check);
    launch(s, is_direct ? read_in_turn : take_shares,
           !cores_are_busy || !is_cached(b->file, bytes_in(b->image), b->offset));
}

void launch_write(slot *s, backend *cpu)
{
    share_out(s, record_checksums);
    take_shares_together(s, cpu);
    launch(s, write_parts, true);
}

void finish_slot(slot *s, backend *cpu, queue q)
{
    if (s->work == take_shares) {
        finish_idle_loop(cpu);
        take_shares_together(s, cpu);
    }
    if (s->has_thread)
        (void)pthread_join(s->thread, NULL);
    else
        s->work(s);
    if (s->work == read_in_turn)
        take_shares_together(s, cpu);
    check_file(q, s->work == write_parts ? "write" : "read", s->parts->file->name, s->error);
    s->work = NULL;
}

void offer_to_idle_threads(slot *s, backend *cpu)
{
    if (s->work != take_shares || s->has_thread || s->shares < 2)
        return;
    finish_idle_loop(cpu);
    start_idle_loop(cpu, s->shares, take_some_shares, s);
}
