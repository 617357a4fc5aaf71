#include "out_of_core/faults.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { SECTOR_BYTES = 512, DRIBBLE_BYTES = 99 };

static _Atomic fault_kind planned;
static _Atomic int64_t countdown, unflushed, early;

void plan_fault(fault_kind kind, int64_t k)
{
    planned = kind;
    countdown = k;
    unflushed = early = 0;
}

bool end_fault(void)
{
    planned = FAULT_NONE;
    return countdown <= 0;
}

int64_t early_headers(void)
{
    return early;
}

static bool strikes(fault_kind kind)
{
    return planned == kind && --countdown == 0;
}

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static bool is_interrupted(void)
{
    return planned == FAULT_DRIBBLE && --countdown % 3 == 0;
}

static size_t portion(size_t bytes)
{
    return planned == FAULT_DRIBBLE && bytes > DRIBBLE_BYTES ? DRIBBLE_BYTES : bytes;
}

static void die_if_planned(void)
{
    if (strikes(FAULT_KILL))
        (void)raise(SIGKILL);
}

/* The linker's names for a call and for its stand-in. */
#define REAL(name) __asm__("__real_" #name)
#define WRAP(name) __asm__("__wrap_" #name)

ssize_t real_pread(int file, void *data, size_t bytes, off_t offset) REAL(pread);
ssize_t faulty_pread(int file, void *data, size_t bytes, off_t offset) WRAP(pread);
ssize_t real_pwrite(int file, const void *data, size_t bytes, off_t offset) REAL(pwrite);
ssize_t faulty_pwrite(int file, const void *data, size_t bytes, off_t offset) WRAP(pwrite);
int faulty_fdatasync(int file) WRAP(fdatasync);
int skipped_fsync(int file) WRAP(fsync);
int real_fallocate(int file, int mode, off_t offset, off_t bytes) REAL(fallocate);
int faulty_fallocate(int file, int mode, off_t offset, off_t bytes) WRAP(fallocate);
int real_rename(const char *from, const char *to) REAL(rename);
int faulty_rename(const char *from, const char *to) WRAP(rename);
int real_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data)
    REAL(pthread_create);
int faulty_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data)
    WRAP(pthread_create);

ssize_t faulty_pread(int file, void *data, size_t bytes, off_t offset)
{
    if (strikes(FAULT_READ))
        return fail_with(EIO);
    if (is_interrupted())
        return fail_with(EINTR);
    return strikes(FAULT_EARLY_END) ? 0 : real_pread(file, data, portion(bytes), offset);
}

ssize_t faulty_pwrite(int file, const void *data, size_t bytes, off_t offset)
{
    if (strikes(FAULT_WRITE))
        return fail_with(ENOSPC);
    if (is_interrupted())
        return fail_with(EINTR);
    if (strikes(FAULT_KILL)) {
        (void)real_pwrite(file, data, bytes / 2 / SECTOR_BYTES * SECTOR_BYTES, offset);
        (void)raise(SIGKILL);
    }
    early += offset == 0 && unflushed > 0;
    unflushed++;
    return real_pwrite(file, data, portion(bytes), offset);
}

/* The page cache outlives a process, so these tests need not wait for the disk. */
int faulty_fdatasync(int file)
{
    (void)file;
    die_if_planned();
    if (strikes(FAULT_FLUSH))
        return fail_with(EIO);
    unflushed = 0;
    return 0;
}

int skipped_fsync(int file)
{
    (void)file;
    return 0;
}

int faulty_fallocate(int file, int mode, off_t offset, off_t bytes)
{
    die_if_planned();
    return strikes(FAULT_WRITE) ? fail_with(ENOSPC) : real_fallocate(file, mode, offset, bytes);
}

int faulty_rename(const char *from, const char *to)
{
    die_if_planned();
    return strikes(FAULT_FLUSH) ? fail_with(EIO) : real_rename(from, to);
}

int faulty_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data)
{
    return strikes(FAULT_THREAD) ? EAGAIN : real_create(thread, how, run, data);
}
