#include "base/cgroup.h"

#include "base/span.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows `key` on the first line of a file that starts with it, or "". */
static const char *read_entry(const char *folder, const char *name, const char *key,
                              char line[PATH_MAX])
{
    FILE *file =
        snprintf(line, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? fopen(line, "re") : NULL;
    bool found = false;

    if (!file)
        return "";
    while (!found && fgets(line, PATH_MAX, file))
        found = strncmp(line, key, strlen(key)) == 0;
    (void)fclose(file);
    return found ? line + strlen(key) : "";
}

int64_t read_kernel_number(const char *folder, const char *name, const char *key)
{
    char line[PATH_MAX];
    const char *text = read_entry(folder, name, key, line);
    char *end = NULL;
    const int64_t number = strtoll(text, &end, 10);

    return end == text ? NO_NUMBER : number;
}

/* What the group in `folder` allows by itself, in version 1 or 2 of cgroups. */
typedef int64_t limit_fn(const char *folder, int version);

static int64_t memory_limit(const char *folder, const char *name)
{
    const int64_t limit = read_kernel_number(folder, name, "");

    /* None is "max" in version 2, and nearly 2^63 in version 1. */
    return limit == NO_NUMBER || limit > INT64_MAX / 2 ? INT64_MAX : limit;
}

static int64_t free_bytes_in(const char *folder, int version)
{
    /* File cache counts as used, but gives way. */
    static const char *const cache_keys[][2] = {{"total_active_file ", "total_inactive_file "},
                                                {"active_file ", "inactive_file "}};
    const int64_t limit = version == 1 ? memory_limit(folder, "memory.limit_in_bytes")
                                       : least(memory_limit(folder, "memory.max"),
                                               memory_limit(folder, "memory.high"));
    if (limit == INT64_MAX)
        return limit;

    int64_t used =
        read_kernel_number(folder, version == 1 ? "memory.usage_in_bytes" : "memory.current", "");
    for (int i = 0; i < 2; i++)
        used -= greatest(read_kernel_number(folder, "memory.stat", cache_keys[version - 1][i]), 0);
    return limit - greatest(used, 0);
}

/* A group may run for `quota` microseconds in each `period`. None is "max", or -1. */
static int64_t cores_in(const char *folder, int version)
{
    char line[PATH_MAX];
    char *rest = NULL;
    const int64_t quota = strtoll(
        read_entry(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", "", line), &rest, 10);

    if (quota <= 0)
        return INT64_MAX;

    const int64_t period = version == 1 ? read_kernel_number(folder, "cpu.cfs_period_us", "")
                                        : strtoll(rest, NULL, 10);
    return period > 0 ? pieces(quota, period) : INT64_MAX;
}

/* Every group up to the top sets a limit. In a container, only the top may be visible. */
static int64_t least_above(const char *top, const char *group, limit_fn *limit, int version)
{
    char folder[PATH_MAX];
    int64_t found = INT64_MAX;

    if (snprintf(folder, sizeof folder, "%s%s", top, group) >= (int)sizeof folder)
        return found;
    while (strlen(folder) >= strlen(top)) {
        found = least(found, limit(folder, version));
        *strrchr(folder, '/') = '\0';
    }
    return found;
}

static bool is_listed(const char *word, char *list)
{
    while (list)
        if (strcmp(strsep(&list, ","), word) == 0)
            return true;
    return false;
}

/* A line of /proc/self/cgroup is "number:controllers:group". Version 2 names no controllers. */
static int64_t least_limit(const char *root, const char *controller, limit_fn *limit)
{
    char line[PATH_MAX];
    char top[PATH_MAX];
    int64_t found = INT64_MAX;

    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return found;
    while (fgets(line, sizeof line, file)) {
        char *group = line;

        line[strcspn(line, "\n")] = '\0';
        (void)strsep(&group, ":");

        char *controllers = strsep(&group, ":");
        if (!group)
            continue;

        const int version = controllers[0] ? 1 : 2;
        (void)snprintf(top, sizeof top, "%s/sys/fs/cgroup/%s", root,
                       version == 1 ? controller : ".");
        if (version == 2 || is_listed(controller, controllers))
            found = least(found, least_above(top, group, limit, version));
    }
    (void)fclose(file);
    return found;
}

int64_t cgroup_free_bytes(const char *root)
{
    return least_limit(root, "memory", free_bytes_in);
}

int64_t cgroup_cores(const char *root)
{
    return least_limit(root, "cpu", cores_in);
}
