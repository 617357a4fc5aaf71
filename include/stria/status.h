/* What every call returns. */
#ifndef STRIA_STATUS_H
#define STRIA_STATUS_H

#define STRIA_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases add values inside these groups: classify with stria_status_kind_of(). */
typedef enum stria_status {
    STRIA_OK = 0,

    STRIA_SINGULAR = 100,        /* a pivot is exactly zero; there is no answer */
    STRIA_ILL_CONDITIONED = 101, /* the answer is stored, but none of its digits may be right */
    STRIA_INACCURATE = 102,      /* the answer is stored, but its backward error stayed large */
    STRIA_NON_FINITE = 103,      /* NaN or Inf in the input, or the answer overflows */
    STRIA_NOT_DEFINITE = 104,    /* a matrix said to be positive definite is not; no answer */
    STRIA_UNFINISHED = 110,      /* some system of a stepper did not reach its end time */

    STRIA_BAD_ARGUMENT = 200,
    STRIA_BAD_FILE = 201,    /* an input file is missing or malformed */
    STRIA_UNSUPPORTED = 202, /* well formed, but this build cannot do it */

    STRIA_OUT_OF_MEMORY = 300,
    STRIA_IO_ERROR = 301,     /* a read or write failed: a full disk, for one */
    STRIA_DEVICE_ERROR = 302, /* the GPU is absent or failed */
    STRIA_CANCELLED = 303     /* the progress callback asked to stop */
} stria_status;

/* The groups of statuses. The values are the exit statuses of the `stria` command. */
typedef enum stria_status_kind {
    STRIA_KIND_GOOD = 0,
    STRIA_KIND_NUMERICAL = 1,
    STRIA_KIND_INPUT = 2,
    STRIA_KIND_RESOURCE = 3
} stria_status_kind;

/* The group that a status belongs to. */
STRIA_API stria_status_kind stria_status_kind_of(stria_status status);

/* A stable lower-case name: "ok", "singular", "ill_conditioned", ... */
STRIA_API const char *stria_status_name(stria_status status);

/* The library's version, "major.minor.patch". */
STRIA_API const char *stria_version(void);

#ifdef __cplusplus
}
#endif

#endif
