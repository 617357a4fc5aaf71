/* System calls that go wrong on request. The linker sends the library's calls here first. */
#ifndef STRIA_TESTS_FAULTS_H
#define STRIA_TESTS_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum fault_kind {
    FAULT_NONE,
    FAULT_READ,      /* pread() fails */
    FAULT_EARLY_END, /* it finds the end of the file */
    FAULT_WRITE,     /* pwrite() or fallocate() finds the disk full */
    FAULT_FLUSH,     /* fdatasync() or rename() fails */
    FAULT_THREAD,    /* pthread_create() fails */
    FAULT_KILL,      /* the process is killed at a call that changes a file, halfway if it can be */
    FAULT_DRIBBLE    /* every read and write is interrupted, or moves only a few bytes */
} fault_kind;

/* The k-th call of that kind from now on goes wrong, counting from 1. */
void plan_fault(fault_kind kind, int64_t k);

/* Whether it has. No fault is planned afterwards. */
bool end_fault(void);

/* How often a file's first bytes were written while other writes had not reached the disk. */
int64_t early_headers(void);

#endif
