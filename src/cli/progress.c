#include "cli/progress.h"

#include "cli/matrix_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    bool is_wanted, is_drawn;
    char stage[32];
    double stage_began, next_drawing;
    double first_fraction; /* of this stage: a resumed one starts late */
    double bytes, flops;   /* in the matrix, and in factoring it; or 0 */
    const char *overall_stage;
    double overall_fraction, overall_span;
} bar;

void clear_progress_bar(void)
{
    if (bar.is_drawn)
        (void)fputs("\r\033[K", stderr);
    bar.is_drawn = false;
}

void yield_terminal(void)
{
    clear_progress_bar();
    bar.is_wanted &= !isatty(STDOUT_FILENO);
}

/* `speed` is the part of the stage that a second does. */
static void describe_pace(char *text, size_t size, double fraction, double speed)
{
    const long seconds = (long)fmin((1 - fraction) / speed, 1e9) + 1;
    const bool is_a_pass = strcmp(bar.stage, "measure") == 0 || strcmp(bar.stage, "staging") == 0 ||
                           strcmp(bar.stage, "reading") == 0;
    char rate[sizeof(phrase) + 8] = "";

    if (bar.flops > 0 && strcmp(bar.stage, "factor") == 0)
        (void)snprintf(rate, sizeof rate, "  %.1f GFLOP/s", 1e-9 * bar.flops * speed);
    else if (bar.bytes > 0 && is_a_pass)
        (void)snprintf(rate, sizeof rate, "  %s/s", format_size(bar.bytes * speed).text);
    if (seconds < 3600)
        (void)snprintf(text, size, "%s  %ld:%02ld left", rate, seconds / 60, seconds % 60);
    else
        (void)snprintf(text, size, "%s  %ld:%02ld:%02ld left", rate, seconds / 3600,
                       seconds / 60 % 60, seconds % 60);
}

static void draw(double fraction, double elapsed)
{
    static const char full[] = "########################";
    const int width = (int)sizeof full - 1;
    char pace[160] = "";

    if (fraction > bar.first_fraction && elapsed > 0.25)
        describe_pace(pace, sizeof pace, fraction, (fraction - bar.first_fraction) / elapsed);
    (void)fprintf(stderr, "\r%-10s [%-*.*s] %3.0f%%%s\033[K", bar.stage, width,
                  (int)(fraction * width), full, 100 * fraction, pace);
    bar.is_drawn = true;
}

static void update_bar(const char *stage, double fraction)
{
    const double now = seconds_now();

    if (strcmp(stage, bar.stage) != 0) {
        (void)snprintf(bar.stage, sizeof bar.stage, "%s", stage);
        bar.stage_began = now;
        bar.first_fraction = fraction;
    }

    /* At zero the work may be waiting for the user's typing. */
    if (now >= bar.next_drawing && fraction > 0) {
        draw(fraction, now - bar.stage_began);
        bar.next_drawing = now + 0.1;
    }
}

static int on_progress(void *data, const char *stage, double fraction)
{
    (void)data;
    heard_progress(stage);
    if (bar.is_wanted && bar.overall_stage)
        update_bar(bar.overall_stage, bar.overall_fraction + bar.overall_span * fraction);
    else if (bar.is_wanted)
        update_bar(stage, fraction);
    return was_asked_to_stop();
}

void set_overall_progress(const char *stage, double first, double span)
{
    bar.overall_stage = stage;
    bar.overall_fraction = first;
    bar.overall_span = span;
}

void set_progress_scale(int64_t n, stria_type type)
{
    const double elements = (double)n * (double)n;

    bar.bytes = elements * (double)stria_type_size(type);
    bar.flops = (parts_of(type) == 2 ? 8 : 2) * elements * (double)n / 3;
}

void watch_progress(stria_options *options, bool is_quiet)
{
    const char *terminal = getenv("TERM");

    catch_signals();
    bar.is_wanted =
        !is_quiet && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.next_drawing = seconds_now() + 0.5; /* a short run shows none */
    options->progress = on_progress;
}
