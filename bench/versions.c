/* The versions of the libraries that the peers come from, as loaded at run time. */
#include "bench.h"

#include <cblas.h>
#include <stdio.h>
#include <string.h>

#ifdef STRIA_BENCH_GPU
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>
#endif
#ifdef STRIA_BENCH_CVODE
#include <sundials/sundials_version.h>
#endif

enum { VERSION_LENGTH = 64 };

/* The kernels matter as much as the version: an old OpenBLAS may not recognize a new CPU. */
static void describe_openblas(char *text)
{
    char version[16] = "";

    (void)sscanf(openblas_get_config(), "OpenBLAS %15s", version);
    (void)snprintf(text, VERSION_LENGTH, "OpenBLAS %s for %s", version, openblas_get_corename());
}

static void describe_compiler(char *text)
{
#ifdef __clang__
    (void)snprintf(text, VERSION_LENGTH, "Clang %d.%d", __clang_major__, __clang_minor__);
#else
    (void)snprintf(text, VERSION_LENGTH, "GCC %d.%d", __GNUC__, __GNUC_MINOR__);
#endif
}

#ifdef STRIA_BENCH_GPU
/* The three libraries' functions differ only in the type of the status that they return. */
#define DESCRIBE_CUDA_LIBRARY(function, name, get_property)                                        \
    static void function(char *text)                                                               \
    {                                                                                              \
        int major = 0;                                                                             \
        int minor = 0;                                                                             \
        int patch = 0;                                                                             \
                                                                                                   \
        (void)get_property(MAJOR_VERSION, &major);                                                 \
        (void)get_property(MINOR_VERSION, &minor);                                                 \
        (void)get_property(PATCH_LEVEL, &patch);                                                   \
        (void)snprintf(text, VERSION_LENGTH, "%s %d.%d.%d", name, major, minor, patch);            \
    }

DESCRIBE_CUDA_LIBRARY(describe_cusolver, "cuSOLVER", cusolverGetProperty)
DESCRIBE_CUDA_LIBRARY(describe_cublas, "cuBLAS", cublasGetProperty)
DESCRIBE_CUDA_LIBRARY(describe_cusparse, "cuSPARSE", cusparseGetProperty)
#endif

#ifdef STRIA_BENCH_CVODE
static void describe_sundials(char *text)
{
    char version[32] = "";

    (void)SUNDIALSGetVersion(version, sizeof version);
    (void)snprintf(text, VERSION_LENGTH, "SUNDIALS %s", version);
}
#endif

/* A peer comes from each library whose keyword occurs in its name, in either case. */
static const struct {
    const char *keyword;
    void (*describe)(char *text);
} libraries[] = {
#ifdef STRIA_BENCH_CVODE
    {"CVODE", describe_sundials},
#endif
#ifdef STRIA_BENCH_GPU
    {"cuSOLVER", describe_cusolver}, {"cuBLAS", describe_cublas},   {"cuSPARSE", describe_cusparse},
#endif
    {"LAPACK", describe_openblas},   {"C loop", describe_compiler},
};

void print_peer_name(const char *name)
{
    int found = 0;

    printf("%s", name);
    for (int i = 0; i < COUNT_OF(libraries); i++) {
        char version[VERSION_LENGTH];

        if (!strcasestr(name, libraries[i].keyword))
            continue;
        libraries[i].describe(version);
        printf("%s%s", found++ ? ", " : " (", version);
    }
    if (found)
        printf(")");
}
