/* A result as a line of JSON or of a table. */
#include "bench.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void add_note(result *r, const char *format, ...)
{
    char line[sizeof r->note];
    const size_t used = strlen(r->note);
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (void)snprintf(r->note + used, sizeof r->note - used, "%s%s", used ? "\n    " : "", line);
}

/* JSON has no NaN. */
static void print_number(const char *key, double value)
{
    if (isfinite(value))
        printf(", \"%s\": %.6g", key, value);
    else
        printf(", \"%s\": null", key);
}

static void print_json(const bench_case *c, const result *r)
{
    printf("{\"case\": \"%s\"", c->name);
    print_number("seconds", r->ours.seconds);
    if (r->baseline.name) {
        printf(", \"baseline\": \"");
        print_peer_name(r->baseline.name);
        printf("\"");
        print_number("baseline_seconds", r->baseline.seconds);
        print_number("baseline_error", r->baseline.error);
    }
    if (r->ceiling_seconds > 0)
        print_number("ceiling_seconds", r->ceiling_seconds);
    print_number("flops", r->flops);
    if (c->device == STRIA_DEVICE_GPU)
        printf(", \"extra_gpu_bytes\": %" PRId64, r->extra_bytes);
    print_number("error", r->ours.error);
    printf(", \"correct\": %s}\n", r->ours.correct ? "true" : "false");
}

static void print_row(const bench_case *c, const result *r)
{
    static bool has_heading = false;

    if (!has_heading)
        printf("%-22s %10s %9s %9s %9s %10s %6s  %s\n", "case", "ms", "GF/s", "error", "GPU MiB",
               "peer ms", "ratio", "peer");
    has_heading = true;
    printf("%-22s %10.5g %9.1f %9.1e %9.0f", c->name, 1e3 * r->ours.seconds,
           1e-9 * r->flops / r->ours.seconds, r->ours.error, (double)r->extra_bytes / (1 << 20));
    if (r->baseline.name) {
        printf(" %10.5g %6.2f  ", 1e3 * r->baseline.seconds, r->baseline.seconds / r->ours.seconds);
        print_peer_name(r->baseline.name);
    }
    printf("%s\n", r->ours.correct ? "" : "  WRONG");
}

static void print_queue(FILE *to, const char *name, stria_queue_profile times)
{
    (void)fprintf(to,
                  "    %-10s panels %.3f, swaps %.3f, triangles %.3f, products %.3f, other %.3f, "
                  "idle %.3f ms\n",
                  name, 1e3 * times.panels, 1e3 * times.swaps, 1e3 * times.triangles,
                  1e3 * times.products, 1e3 * times.other, 1e3 * times.idle);
}

void print_result(const bench_case *c, const result *r)
{
    FILE *details = c->settings->json ? stderr : stdout;

    (c->settings->json ? print_json : print_row)(c, r);
    (void)fflush(stdout);
    if (r->ceiling_seconds > 0 && !c->settings->json)
        printf("    the ceiling is %.5g ms\n", 1e3 * r->ceiling_seconds);
    if (r->note[0])
        (void)fprintf(details, "    %s\n", r->note);
    if (r->profile.size) {
        (void)fprintf(details, "    a run with every operation timed takes %.3f ms\n",
                      1e3 * r->profile.seconds);
        print_queue(details, "look-ahead", r->profile.look_ahead);
        print_queue(details, "update", r->profile.update);
    }
    (void)fflush(details);
}
