#include "host_entries.h"

#include "bench.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, MOST_THREADS = 64 };
enum { CHUNK_BYTES = 256 << 20, TIMED_CHUNKS = 12 };

void *allocate_pages(int64_t bytes)
{
    const size_t whole = (size_t)(bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, whole);

    if (memory)
        (void)madvise(memory, whole, MADV_HUGEPAGE);
    return memory;
}

typedef struct share {
    stria_matrix a;
    entries source;
    int64_t first, begin, end;
    pthread_t thread;
    bool has_thread;
} share;

static void *generate_share(void *argument)
{
    const share s = *(const share *)argument;

    for (int64_t j = s.begin; j < s.end; j++)
        for (int64_t i = 0; i < s.a.rows; i++)
            store(s.a, i, j, entry(s.source, i, s.first + j));
    return NULL;
}

void generate_columns(stria_matrix a, int64_t first, entries source)
{
    share shares[MOST_THREADS];
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    const int count = cores < MOST_THREADS ? cores : MOST_THREADS;

    for (int t = 0; t < count; t++) {
        share *s = &shares[t];

        *s = (share){a, source, first, a.cols * t / count, .end = a.cols * (t + 1) / count};
        s->has_thread = pthread_create(&s->thread, NULL, generate_share, s) == 0;
    }
    for (int t = 0; t < count; t++)
        if (shares[t].has_thread)
            (void)pthread_join(shares[t].thread, NULL);
        else
            generate_share(&shares[t]);
}

/* Direct I/O takes whole pages, so what is left over of each chunk goes with the next. */
static double write_chunks(int file, char *buffer, entries source, int64_t n, int64_t width)
{
    const int64_t column_bytes = n * (int64_t)stria_type_size(source.type);
    int64_t held = FILE_HEADER_BYTES;
    double seconds = 0;

    memset(buffer, ' ', FILE_HEADER_BYTES);
    for (int64_t first = 0; first < n; first += width) {
        const int64_t cols = first + width < n ? width : n - first;

        generate_columns(stria_view(buffer + held, source.type, n, cols, 1, n), first, source);
        held += cols * column_bytes;
        memset(buffer + held, 0, PAGE);

        const int64_t bytes = (held + (first + cols == n ? PAGE - 1 : 0)) / PAGE * PAGE;
        const double start = now();
        if (write(file, buffer, (size_t)bytes) != bytes)
            return 0;
        seconds += now() - start;
        held %= PAGE;
        memmove(buffer, buffer + bytes, (size_t)held);
    }

    const double start = now();
    return fdatasync(file) ? 0 : (double)n * (double)column_bytes / (seconds + now() - start);
}

double write_entries(const char *path, entries source, int64_t n, bool direct)
{
    const int64_t column_bytes = n * (int64_t)stria_type_size(source.type);
    const int64_t width = CHUNK_BYTES / column_bytes + 1;
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | (direct ? O_DIRECT : 0), 0600);
    char *buffer = allocate_pages(width * column_bytes + 2 * (int64_t)PAGE);
    double rate = 0;

    /* Writes that lengthen a file are slower than the disk is. */
    if (file >= 0)
        (void)fallocate(file, 0, 0, FILE_HEADER_BYTES + n * column_bytes);
    if (file >= 0 && buffer)
        rate = write_chunks(file, buffer, source, n, width);
    if (file >= 0)
        (void)close(file);
    free(buffer);
    return rate;
}

double direct_read_rate(const char *path)
{
    const int file = open(path, O_RDONLY | O_DIRECT);
    char *buffer = allocate_pages(CHUNK_BYTES);
    ssize_t got = CHUNK_BYTES;
    double bytes = 0;

    if (buffer)
        memset(buffer, 0, CHUNK_BYTES);

    const double start = now();
    for (int i = 0; file >= 0 && buffer && got == CHUNK_BYTES && i < TIMED_CHUNKS; i++) {
        got = read(file, buffer, CHUNK_BYTES);
        bytes += (double)got;
    }

    const double seconds = now() - start;
    if (file >= 0)
        (void)close(file);
    free(buffer);
    return got < 0 ? 0 : bytes / seconds;
}
