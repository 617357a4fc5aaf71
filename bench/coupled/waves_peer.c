/* Times the ten-wave step as cuBLAS's batched calls take it, by the faster of two routes. */
#include "coupled/gpu_peers.h"
#include "coupled/trial.h"
#include "coupled/waves.h"

#include <stdlib.h>

enum { AREA = WAVES * WAVES, STEPS = 4 };

/* One block of GPU memory, handed out piece by piece. */
static void *take(char **next, int64_t words)
{
    void *piece = *next;

    *next += (words * 8 + 255) / 256 * 256;
    return piece;
}

/* `scratch` has room for three pointers a cell. Returns the block of GPU memory, or NULL. */
static void *open_peer(const trial *t, void *scratch, waves_peer *peer)
{
    const int64_t cells = t->part.cells;
    int64_t *inside = scratch;
    double **pointers = scratch;
    int64_t count = 0;

    for (int64_t cell = 0; cell < cells; cell++)
        if (t->part.mask[cell] != 0)
            inside[count++] = cell;

    char *block = gpu_machine.allocate(
        8 * ((WAVE_STATES + 1) * cells + (2 * AREA + 4 * WAVES) * count) + 4096);
    char *next = block;
    if (!block)
        return NULL;
    *peer = (waves_peer){.run = t->part, .count = (int)count};
    peer->run.states = take(&next, WAVE_STATES * cells);
    peer->run.mask = take(&next, cells);
    peer->cells = take(&next, count);
    peer->matrices = take(&next, AREA * count);
    peer->inverses = take(&next, AREA * count);
    peer->sides = take(&next, WAVES * count);
    peer->answers = take(&next, WAVES * count);
    peer->pointers = take(&next, 3 * count);
    peer->integers = take(&next, (WAVES / 2 + 1) * count);
    gpu_machine.copy((void *)peer->run.mask, t->part.mask, 8 * cells);
    gpu_machine.copy((void *)peer->cells, inside, 8 * count);
    for (int64_t i = 0; i < count; i++) {
        pointers[i] = peer->matrices + i * AREA;
        pointers[count + i] = peer->inverses + i * AREA;
        pointers[2 * count + i] = peer->sides + i * WAVES;
    }
    gpu_machine.copy(peer->pointers, pointers, 3 * count * (int64_t)sizeof *pointers);
    return block;
}

static bool run_peer(void *data)
{
    bool works = true;

    for (int i = 0; i < STEPS && works; i++)
        works = step_waves_peer(data);
    return works;
}

static void measure_route(trial *t, waves_peer *peer, double *after, result *out)
{
    const char *name = peer->inverts ? "assembly + cuBLAS matinvBatched"
                                     : "assembly + cuBLAS getrfBatched + getrsBatched";
    const int64_t bytes = 8 * part_elements(t);

    gpu_machine.copy(peer->run.states, t->start, bytes);
    if (!step_waves_peer(peer)) {
        add_note(out, "%s failed", name);
        return;
    }
    gpu_machine.copy(after, peer->run.states, bytes);

    const double error = error_against_plain(t, after);
    const double seconds =
        median_seconds(&gpu_machine, (timed_work){NULL, run_peer, peer}, t->c->settings->repeats) /
        STEPS;
    add_note(out, "%s: %.4g ms, error %.1e", name, 1e3 * seconds, error);
    if (error < t->example->tolerance && !(out->baseline.name && out->baseline.seconds < seconds))
        out->baseline = (measurement){name, seconds, error, true};
}

void measure_waves_peer(trial *t, result *out)
{
    if (t->c->type != STRIA_DOUBLE || t->part.cells < t->whole.cells)
        return;

    double *after = malloc((size_t)part_elements(t) * sizeof *after);
    waves_peer peer = {0};
    void *block = after ? open_peer(t, after, &peer) : NULL;

    for (int route = 0; block && route < 2; route++) {
        peer.inverts = route == 1;
        measure_route(t, &peer, after, out);
    }
    gpu_machine.release(block);
    free(after);
}
