#include "cli/signals.h"

#include "base/words.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Any thread may get the signal. */
static atomic_int stop_signal;
static atomic_long stop_second;
static atomic_bool is_opening; /* a file, as far as the last report of progress tells */
static bool is_stop_held;

static void die_by(int number)
{
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void give_up_waiting(int number)
{
    (void)number;
    die_by(stop_signal);
}

/* Some programs send a signal twice at once. One that comes later means that stopping is stuck. So
 * does silence while a file is opened: HDF5 can loop for ever in a damaged one. */
static void ask_to_stop(int number)
{
    const long second = (long)time(NULL);

    if (!atomic_exchange(&stop_signal, number))
        stop_second = second;
    else if (stop_second && second > stop_second + 1)
        die_by(number);
    if (is_opening) {
        (void)signal(SIGALRM, give_up_waiting);
        alarm(1);
    }
}

void pass_on_signal(void)
{
    if (stop_signal)
        die_by(stop_signal);
}

void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction stopping = {.sa_handler = ask_to_stop};

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;

        /* One that is ignored, as under nohup, stays so. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &stopping, NULL);
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on a file's size then fails the write */
}

void heard_progress(const char *stage)
{
    is_opening = strcmp(stage, "scanning") == 0;
    if (stop_signal)
        alarm(0);
}

bool was_asked_to_stop(void)
{
    return stop_signal && !is_stop_held;
}

void hold_stop(bool holds)
{
    is_stop_held = holds;
}
