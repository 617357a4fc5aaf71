#include "backend/cpu/team.h"

#include "backend/clock.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/tuning.h"

#include <cblas.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Only a program that uses OpenMP has it. */
int omp_in_parallel(void) __attribute__((weak));

/* In the order in which a free thread looks at them. */
typedef enum board_id { BOARD_PAIR, BOARD_PANEL, BOARD_UPDATE, BOARD_COUNT } board_id;

typedef struct job_offer {
    task_fn *task;
    const void *job;
    int64_t count, grain;
} job_offer;

/* One job on offer. A thread claims grains by lowering `unclaimed`. Only then may it read the
 * offer, which stays as it is until it has lowered `unfinished` too. */
typedef struct board {
    _Alignas(2 * CACHE_LINE_BYTES) _Atomic int64_t unclaimed;
    _Atomic int64_t least_claim;
    _Atomic int64_t front, back; /* the grains between them have not been taken */
    job_offer offer;
    _Alignas(2 * CACHE_LINE_BYTES) _Atomic int64_t unfinished;
} board;

struct team {
    board boards[BOARD_COUNT];
    int size;    /* with the caller, who is thread 0 */
    int started; /* fewer than size - 1 if the system refused some */
    pid_t process;
    atomic_int numbered, sleepers;
    atomic_bool dismissed;
    sem_t alarm;
    pthread_t workers[];
};

/* The caller works from the front and the others from the back, so that from one job to the next
 * it comes back to the same data. */
static void do_grains(board *b, int64_t claim, int thread)
{
    const int64_t first = thread == 0 ? atomic_fetch_add(&b->front, claim)
                                      : atomic_fetch_sub(&b->back, claim) - claim;
    const job_offer *o = &b->offer;

    o->task(o->job, between(first * o->grain, least((first + claim) * o->grain, o->count)), thread);
}

/* Does one range of the job, if any is left. Ranges shrink as the work runs out, so that the
 * threads finish together. */
static bool take_range(const team *t, board *b, int thread)
{
    int64_t left = b->unclaimed;
    int64_t claim = 0;

    do {
        if (left == 0)
            return false;
        claim = least(greatest(left / (2 * (int64_t)t->size), b->least_claim), left);
    } while (!atomic_compare_exchange_weak(&b->unclaimed, &left, left - claim));

    do_grains(b, claim, thread);
    b->unfinished -= claim;
    return true;
}

static bool help(team *t, int thread)
{
    for (board *b = t->boards; b < t->boards + BOARD_COUNT; b++)
        if (take_range(t, b, thread))
            return true;
    return false;
}

/* One turn of a wait. After the first few, it offers the core to whoever else wants it. */
static void relax(int64_t turn)
{
    if (turn >= TEAM_SPINS)
        (void)sched_yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static void wake_one(team *t)
{
    int sleepers = t->sleepers;

    while (sleepers > 0)
        if (atomic_compare_exchange_weak(&t->sleepers, &sleepers, sleepers - 1)) {
            (void)sem_post(&t->alarm);
            return;
        }
}

/* Waking is slow for the waker, so each thread that wakes passes it on to two more. A thread that
 * falls asleep just as a job is posted misses that job, which the others then do. */
static void *work(void *shared)
{
    team *t = shared;
    const int thread = ++t->numbered;
    double idle_since = 0;

    for (int64_t turn = 0; !t->dismissed; turn++) {
        if (help(t, thread)) {
            turn = 0;
        } else if (turn <= TEAM_SPINS) {
            idle_since = turn == TEAM_SPINS ? seconds_now() : 0;
            relax(turn);
        } else if (seconds_now() - idle_since < 1e-6 * TEAM_AWAKE_MICROSECONDS) {
            relax(turn);
        } else {
            t->sleepers++;
            (void)sem_wait(&t->alarm);
            wake_one(t);
            wake_one(t);
            turn = 0;
        }
    }
    return NULL;
}

/* The program's signals are not for these threads. */
static void start_workers(team *t)
{
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t before;

    if (pthread_attr_init(&attributes) != 0)
        return;
    (void)pthread_attr_setstacksize(&attributes, TEAM_STACK_BYTES);
    (void)sigfillset(&all);
    (void)sigdelset(&all, SIGSEGV);
    (void)sigdelset(&all, SIGBUS);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    while (t->started < t->size - 1 &&
           pthread_create(&t->workers[t->started], &attributes, work, t) == 0)
        t->started++;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    (void)pthread_attr_destroy(&attributes);
}

/* NULL if there is no room for one. */
static team *team_of(backend *self)
{
    cpu_backend *cpu = cpu_of(self);

    /* A child of fork() has the parent's team, but none of its threads. */
    if (cpu->team && (cpu->team->size != cpu->threads || cpu->team->process != getpid()))
        team_dismiss(self);
    if (cpu->team)
        return cpu->team;

    team *t = cpu_allocate(self, (int64_t)(sizeof *t + (size_t)cpu->threads * sizeof(pthread_t)));
    if (!t)
        return NULL;
    *t = (team){.size = cpu->threads, .process = getpid()};
    (void)sem_init(&t->alarm, 0, 0);
    start_workers(t);
    return cpu->team = t;
}

void team_dismiss(backend *self)
{
    team *t = cpu_of(self)->team;

    if (t && t->process == getpid()) {
        t->dismissed = true;
        for (int i = 0; i < t->started; i++)
            (void)sem_post(&t->alarm);
        for (int i = 0; i < t->started; i++)
            (void)pthread_join(t->workers[i], NULL);
        (void)sem_destroy(&t->alarm);
    }
    free(t);
    cpu_of(self)->team = NULL;
}

void team_review(backend *self)
{
    cpu_backend *cpu = cpu_of(self);
    cpu_set_t allowed;

    if (!cpu->cores)
        cpu->cores =
            sched_getaffinity(0, sizeof allowed, &allowed) ? CPU_SETSIZE : CPU_COUNT(&allowed);
    if (omp_in_parallel && omp_in_parallel())
        cpu->threads = 1;
    else
        cpu->threads = (int)greatest(least(openblas_get_num_threads(), cpu->cores), 1);
}

int team_capacity(queue q)
{
    return cpu_of(q.backend)->threads;
}

int team_size(queue q, int64_t work, int64_t share)
{
    if (q.id == QUEUE_PANEL)
        share *= THREAD_LOOK_AHEAD;
    return work < 2 * share ? 1 : (int)least(work / share, team_capacity(q));
}

/* Returns when the job is done. The poster claims a range before any other thread can. Only that
 * of a pair may then help other jobs: any other has the work of its own queue waiting. */
static void run_job(team *t, board *b, job_offer offer, int64_t least_claim, int thread)
{
    const int64_t grains = pieces(offer.count, offer.grain);
    const bool may_help = b == &t->boards[BOARD_PAIR];

    b->offer = offer;
    b->front = 0;
    b->back = grains;
    b->least_claim = least_claim;
    b->unfinished = grains - least_claim;
    b->unclaimed = grains - least_claim;
    wake_one(t);
    do_grains(b, least_claim, thread);
    for (int64_t turn = 0; b->unfinished > 0; turn++)
        if (may_help ? help(t, thread) : take_range(t, b, thread))
            turn = 0;
        else
            relax(turn);
}

void team_run(queue q, int threads, int64_t count, int64_t grain, task_fn *task, const void *job)
{
    const int thread = cpu_of(q.backend)->runners[q.id];
    team *t = threads > 1 && count > grain ? team_of(q.backend) : NULL;

    if (t)
        run_job(t, &t->boards[q.id == QUEUE_PANEL ? BOARD_PANEL : BOARD_UPDATE],
                (job_offer){task, job, count, grain},
                threads < t->size ? pieces(pieces(count, grain), threads) : 1, thread);
    else
        task(job, between(0, count), thread);
}

void team_run_pair(backend *self, task_fn *task, const void *job)
{
    team *t = cpu_of(self)->threads > 1 ? team_of(self) : NULL;

    if (t)
        run_job(t, &t->boards[BOARD_PAIR], (job_offer){task, job, 2, 1}, 1, 0);
    else
        task(job, between(0, 2), 0);
}
