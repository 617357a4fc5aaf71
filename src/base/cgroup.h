/* The limits that control groups set on this process, as containers and batch systems use them.
 * `root` is the folder that holds proc/ and sys/: "", but for tests. INT64_MAX is no limit. */
#ifndef STRIA_BASE_CGROUP_H
#define STRIA_BASE_CGROUP_H

#include <stdint.h>

/* The bytes that it can still take before it is throttled or killed. */
int64_t cgroup_free_bytes(const char *root);

/* Its share of processor time, in processors, rounded up. */
int64_t cgroup_cores(const char *root);

/* The number after `key` on the first line of a file that starts with it, or NO_NUMBER. */
enum { NO_NUMBER = -1 };
int64_t read_kernel_number(const char *folder, const char *name, const char *key);

#endif
