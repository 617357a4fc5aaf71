#include "base/cores.h"

#include "base/cgroup.h"
#include "base/thread_pool.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct openmp {
    int (*place_count)(void);
    int (*place_size)(int place);
    void (*place_members)(int place, int *members);
} openmp;

static int name_openmp(struct dl_phdr_info *library, size_t size, void *name)
{
    const char *path = library->dlpi_name;

    (void)size;
    return (strstr(path, "/libgomp") || strstr(path, "/libomp") || strstr(path, "/libiomp")) &&
           snprintf(name, PATH_MAX, "%s", path) > 0;
}

/* Python's packages load private copies of the runtime. Only the first saw every processor. */
static bool find_openmp(openmp *found)
{
    char name[PATH_MAX];
    void *library = dl_iterate_phdr(name_openmp, name)
                        ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)
                        : RTLD_DEFAULT;

    found->place_count = __extension__(int (*)(void)) dlsym(library, "omp_get_num_places");
    found->place_size = __extension__(int (*)(int)) dlsym(library, "omp_get_place_num_procs");
    found->place_members =
        __extension__(void (*)(int, int *)) dlsym(library, "omp_get_place_proc_ids");
    return found->place_count && found->place_size && found->place_members;
}

static void add_place(const openmp *runtime, int place, cpu_set_t *cores)
{
    int members[CPU_SETSIZE];
    const int size = runtime->place_size(place);

    if (size > CPU_SETSIZE)
        return;
    runtime->place_members(place, members);
    for (int i = 0; i < size; i++)
        CPU_SET((size_t)members[i], cores);
}

bool unbound_cores(cpu_set_t *cores)
{
    openmp runtime;
    cpu_set_t own;

    if (!(getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
          getenv("KMP_AFFINITY")) ||
        !find_openmp(&runtime))
        return false;

    const int places = runtime.place_count();
    CPU_ZERO(cores);
    if (places > 0)
        add_place(&runtime, 0, cores);
    if (sched_getaffinity(0, sizeof own, &own) || !CPU_EQUAL(&own, cores))
        return false;
    for (int place = 1; place < places; place++)
        add_place(&runtime, place, cores);
    return true;
}

/* The quota is read once, as that takes longer than a small solve. */
int usable_cores(void)
{
    static _Atomic int64_t quota;
    cpu_set_t cores;
    const bool known = unbound_cores(&cores) || sched_getaffinity(0, sizeof cores, &cores) == 0;

    if (!quota)
        quota = cgroup_cores("");
    return (int)least(known ? CPU_COUNT(&cores) : CPU_SETSIZE, quota);
}
