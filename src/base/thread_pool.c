#include "base/thread_pool.h"

#include "base/clock.h"
#include "base/cores.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    SPINS = 500, /* a thread with nothing to do spins, then yields, then sleeps */
    TURNS_PER_YIELD =
        32, /* a system call takes more from a core's other hyperthread than a pause */
    STACK_BYTES = 1 << 20
};

/* The calls of fork() that led to this process. Asking for its number would be a system call. */
static int forks;

static void count_fork(void)
{
    forks++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    (void)pthread_atfork(NULL, NULL, count_fork);
}

/* One loop under way. A thread claims grains by lowering `unclaimed`. Only then may it read the
 * loop, which stays as it is until it has lowered `unfinished` too. */
typedef struct job_slot {
    _Alignas(APART_BYTES) _Atomic int64_t unclaimed;
    _Atomic int64_t least_claim;
    _Atomic int64_t front, back; /* the grains between them have not been taken */
    parallel_loop loop;
    _Alignas(APART_BYTES) _Atomic int64_t unfinished;
} job_slot;

struct thread_pool {
    job_slot slots[PRIORITY_COUNT];
    int size;    /* with the caller, who is thread 0 */
    int started; /* fewer than size - 1 if the system refused some */
    int forks;   /* when it was made */
    double awake_seconds;
    atomic_int numbered, sleepers;
    atomic_bool stopping;
    sem_t alarm;
    pthread_t workers[];
};

/* The caller works from the front and the others from the back, so that from one job to the next
 * it comes back to the same data. */
static void do_grains(job_slot *slot, int64_t claim, int thread)
{
    const int64_t first = thread == 0 ? atomic_fetch_add(&slot->front, claim)
                                      : atomic_fetch_sub(&slot->back, claim) - claim;
    const parallel_loop *loop = &slot->loop;

    loop->task(loop->job,
               between(first * loop->grain, least((first + claim) * loop->grain, loop->count)),
               thread);
}

/* Does one range of the job, if any is left. Ranges shrink as the work runs out, so that the
 * threads finish together. */
static bool take_range(const thread_pool *pool, job_slot *slot, int thread)
{
    int64_t left = slot->unclaimed;
    int64_t claim = 0;

    do {
        if (left == 0)
            return false;
        claim = least(greatest(left / (2 * (int64_t)pool->size), slot->least_claim), left);
    } while (!atomic_compare_exchange_weak(&slot->unclaimed, &left, left - claim));

    do_grains(slot, claim, thread);
    slot->unfinished -= claim;
    return true;
}

static bool help(thread_pool *pool, int thread)
{
    for (job_slot *slot = pool->slots; slot < pool->slots + PRIORITY_COUNT; slot++)
        if (take_range(pool, slot, thread))
            return true;
    return false;
}

void relax(int64_t turn)
{
    if (turn >= SPINS && turn % TURNS_PER_YIELD == 0)
        (void)sched_yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static void wake_one(thread_pool *pool)
{
    int sleepers = pool->sleepers;

    while (sleepers > 0)
        if (atomic_compare_exchange_weak(&pool->sleepers, &sleepers, sleepers - 1)) {
            (void)sem_post(&pool->alarm);
            return;
        }
}

/* Waking is slow for the waker, so each thread that wakes passes it on to two more. A thread that
 * falls asleep just as a job is posted misses that job, which the others then do. */
static void *work(void *shared)
{
    thread_pool *pool = shared;
    const int thread = ++pool->numbered;
    double idle_since = 0;

    for (int64_t turn = 0; !pool->stopping; turn++) {
        if (help(pool, thread)) {
            turn = 0;
        } else if (turn <= SPINS) {
            idle_since = turn == SPINS ? seconds_now() : 0;
            relax(turn);
        } else if (turn % TURNS_PER_YIELD || seconds_now() - idle_since < pool->awake_seconds) {
            relax(turn);
        } else {
            pool->sleepers++;
            (void)sem_wait(&pool->alarm);
            wake_one(pool);
            wake_one(pool);
            turn = 0;
        }
    }
    return NULL;
}

bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    cpu_set_t cores;
    sigset_t all;
    sigset_t before;

    if (pthread_attr_init(&attributes) != 0)
        return false;
    (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (unbound_cores(&cores))
        (void)pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    (void)sigfillset(&all);
    (void)sigdelset(&all, SIGSEGV);
    (void)sigdelset(&all, SIGBUS);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);

    const bool started = pthread_create(thread, &attributes, run, argument) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    (void)pthread_attr_destroy(&attributes);
    return started;
}

thread_pool *create_pool(int size, double awake_seconds)
{
    const int64_t bytes = (int64_t)(sizeof(thread_pool) + (size_t)size * sizeof(pthread_t));
    thread_pool *pool =
        size > 1 ? aligned_alloc(APART_BYTES, (size_t)round_up(bytes, APART_BYTES)) : NULL;

    if (!pool)
        return NULL;
    *pool = (thread_pool){.size = size, .forks = forks, .awake_seconds = awake_seconds};
    (void)sem_init(&pool->alarm, 0, 0);
    while (pool->started < size - 1 && start_thread(&pool->workers[pool->started], work, pool))
        pool->started++;
    return pool;
}

int pool_size(const thread_pool *pool)
{
    return pool && pool->forks == forks ? pool->size : 1;
}

void destroy_pool(thread_pool *pool)
{
    if (pool_size(pool) > 1) {
        pool->stopping = true;
        for (int i = 0; i < pool->started; i++)
            (void)sem_post(&pool->alarm);
        for (int i = 0; i < pool->started; i++)
            (void)pthread_join(pool->workers[i], NULL);
        (void)sem_destroy(&pool->alarm);
    }
    free(pool);
}

/* Returns the grains that are kept for the caller: one claim's, or none. */
static int64_t post(thread_pool *pool, parallel_loop loop, bool keeps_a_claim)
{
    job_slot *slot = &pool->slots[loop.priority];
    const int64_t grains = pieces(loop.count, loop.grain);
    const int64_t least_claim = loop.threads < pool->size ? pieces(grains, loop.threads) : 1;
    const int64_t kept = keeps_a_claim ? least_claim : 0;

    slot->loop = loop;
    slot->front = 0;
    slot->back = grains;
    slot->least_claim = least_claim;
    slot->unfinished = grains - kept;
    slot->unclaimed = grains - kept;
    wake_one(pool);
    return kept;
}

void pool_start(thread_pool *pool, parallel_loop loop)
{
    post(pool, loop, false);
}

/* Only the caller of an outer loop may help other loops: any other has its own next loop waiting.
 */
void pool_finish(thread_pool *pool, loop_priority priority)
{
    job_slot *slot = &pool->slots[priority];

    for (int64_t turn = 0; slot->unfinished > 0; turn++)
        if (priority == PRIORITY_OUTER ? help(pool, slot->loop.caller)
                                       : take_range(pool, slot, slot->loop.caller))
            turn = 0;
        else
            relax(turn);
}

/* The caller claims a range before any other thread can. */
void pool_run(thread_pool *pool, parallel_loop loop)
{
    if (!pool) {
        loop.task(loop.job, between(0, loop.count), loop.caller);
        return;
    }
    do_grains(&pool->slots[loop.priority], post(pool, loop, true), loop.caller);
    pool_finish(pool, loop.priority);
}
