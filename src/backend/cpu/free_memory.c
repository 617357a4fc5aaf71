/* How much more host memory this process can use before it is refused, swapped out or killed. */
#include "backend/cpu/cpu.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { KIBIBYTE = 1024, UNKNOWN = -1 };

/* Where one version of cgroups keeps its figures. */
typedef struct cgroup_layout {
    const char *controller; /* the middle field of its line in /proc/self/cgroup */
    const char *root, *limit, *usage;
    const char *cache_keys[2]; /* in memory.stat: file cache, which counts as used but gives way */
} cgroup_layout;

/* The number after `key` on the first line of a file that starts with it, or UNKNOWN. */
static int64_t read_number(const char *folder, const char *name, const char *key)
{
    char text[PATH_MAX];
    int64_t number = UNKNOWN;

    if (snprintf(text, sizeof text, "%s/%s", folder, name) >= (int)sizeof text)
        return UNKNOWN;
    FILE *file = fopen(text, "re");
    if (!file)
        return UNKNOWN;
    while (fgets(text, sizeof text, file))
        if (strncmp(text, key, strlen(key)) == 0) {
            char *end = NULL;
            const int64_t value = strtoll(text + strlen(key), &end, 10);
            number = end == text + strlen(key) ? UNKNOWN : value;
            break;
        }
    (void)fclose(file);
    return number;
}

static int64_t system_room(void)
{
    const int64_t available = read_number("/proc", "meminfo", "MemAvailable:");

    if (available == UNKNOWN)
        return (int64_t)sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return available * KIBIBYTE;
}

static int64_t rlimit_room(int resource, const char *usage_key)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur -
           greatest(read_number("/proc/self", "status", usage_key), 0) * KIBIBYTE;
}

static int64_t group_room(const cgroup_layout *layout, const char *folder)
{
    const int64_t limit = read_number(folder, layout->limit, "");

    if (limit == UNKNOWN || limit > INT64_MAX / 2) /* "max" in version 2, nearly 2^63 in 1 */
        return INT64_MAX;

    int64_t used = read_number(folder, layout->usage, "");
    for (int i = 0; i < 2; i++)
        used -= greatest(read_number(folder, "memory.stat", layout->cache_keys[i]), 0);
    return limit - greatest(used, 0);
}

/* Every group up to the root sets a limit. In a container, only the root may be visible. */
static int64_t hierarchy_room(const cgroup_layout *layout, const char *group)
{
    char folder[PATH_MAX];
    int64_t room = INT64_MAX;

    if (snprintf(folder, sizeof folder, "%s%s", layout->root, group) >= (int)sizeof folder)
        return room;
    while (strlen(folder) >= strlen(layout->root)) {
        room = least(room, group_room(layout, folder));
        *strrchr(folder, '/') = '\0';
    }
    return room;
}

static int64_t cgroup_room(void)
{
    static const cgroup_layout layouts[] = {
        {"::",
         "/sys/fs/cgroup",
         "memory.max",
         "memory.current",
         {"active_file ", "inactive_file "}},
        {":memory:",
         "/sys/fs/cgroup/memory",
         "memory.limit_in_bytes",
         "memory.usage_in_bytes",
         {"total_active_file ", "total_inactive_file "}},
    };
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX];
    int64_t room = INT64_MAX;

    if (!file)
        return room;
    while (fgets(line, sizeof line, file)) {
        const char *fields = line + strcspn(line, ":");

        line[strcspn(line, "\n")] = '\0';
        for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
            const size_t skipped = strlen(layouts[i].controller);
            if (strncmp(fields, layouts[i].controller, skipped) == 0)
                room = least(room, hierarchy_room(&layouts[i], fields + skipped));
        }
    }
    (void)fclose(file);
    return room;
}

int64_t cpu_free_bytes(backend *self)
{
    const int64_t by_rlimits =
        least(rlimit_room(RLIMIT_AS, "VmSize:"), rlimit_room(RLIMIT_DATA, "VmData:"));

    (void)self;
    return greatest(least(least(system_room(), cgroup_room()), by_rlimits), 0);
}
