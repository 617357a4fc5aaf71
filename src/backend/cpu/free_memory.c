/* How much more host memory this process can use before it is refused, swapped out or killed. */
#include "backend/cpu/cpu.h"

#include "base/cgroup.h"

#include <sys/resource.h>
#include <unistd.h>

enum { KIBIBYTE = 1024 };

static int64_t system_free_bytes(void)
{
    const int64_t available = read_kernel_number("/proc", "meminfo", "MemAvailable:");

    if (available == NO_NUMBER)
        return (int64_t)sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return available * KIBIBYTE;
}

static int64_t rlimit_free_bytes(int resource, const char *usage_key)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur -
           greatest(read_kernel_number("/proc/self", "status", usage_key), 0) * KIBIBYTE;
}

int64_t cpu_free_bytes(backend *self)
{
    const int64_t by_rlimits =
        least(rlimit_free_bytes(RLIMIT_AS, "VmSize:"), rlimit_free_bytes(RLIMIT_DATA, "VmData:"));

    (void)self;
    return greatest(least(least(system_free_bytes(), cgroup_free_bytes("")), by_rlimits), 0);
}
