/* GPU memory, and cuSOLVER as the peer. Everything is on the default stream. */
#include "machine.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    cusolverDnHandle_t handle;
    cusolverDnParams_t params;
    cublasHandle_t blas;
    void *device, *host; /* workspace */
    size_t device_bytes, host_bytes;
} peer;

/* After an error in a kernel nothing more can be measured. */
static void check(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    (void)fprintf(stderr, "stria-bench: CUDA: %s\n", cudaGetErrorString(error));
    exit(3);
}

static void *allocate(int64_t bytes)
{
    void *memory = NULL;

    if (cudaMalloc(&memory, (size_t)bytes) == cudaSuccess)
        return memory;
    (void)cudaGetLastError();
    return NULL;
}

static void release(void *memory)
{
    check(cudaFree(memory));
}

static int64_t free_bytes(void)
{
    size_t unused = 0;
    size_t total = 0;

    check(cudaMemGetInfo(&unused, &total));
    return (int64_t)unused;
}

static void synchronize(void)
{
    check(cudaDeviceSynchronize());
}

static void copy(void *to, const void *from, int64_t bytes)
{
    check(cudaMemcpy(to, from, (size_t)bytes, cudaMemcpyDefault));
}

static void generate(stria_matrix a, entries source)
{
    launch_generate(a, source);
    check(cudaGetLastError());
}

static void multiply(entries source, stria_matrix x, row_sums *host_sums)
{
    const int64_t bytes = x.rows * (int64_t)sizeof *host_sums;
    void *sums = NULL;

    check(cudaMalloc(&sums, (size_t)bytes));
    launch_multiply(source, x, sums);
    check(cudaGetLastError());
    copy(host_sums, sums, bytes);
    release(sums);
}

static void trim(void)
{
    release(peer.device);
    free(peer.host);
    peer.device = peer.host = NULL;
    peer.device_bytes = peer.host_bytes = 0;
}

static bool open_peer(void)
{
    return peer.params || (cusolverDnCreate(&peer.handle) == CUSOLVER_STATUS_SUCCESS &&
                           cusolverDnCreateParams(&peer.params) == CUSOLVER_STATUS_SUCCESS);
}

static bool reserve_workspace(size_t device_bytes, size_t host_bytes)
{
    if (peer.device && device_bytes <= peer.device_bytes && host_bytes <= peer.host_bytes)
        return true;
    trim();
    peer.host = malloc(host_bytes + 1);
    peer.device = peer.host ? allocate((int64_t)device_bytes + 1) : NULL;
    peer.device_bytes = device_bytes;
    peer.host_bytes = host_bytes;
    return peer.device != NULL;
}

static cudaDataType data_type(const dense_system *s)
{
    static const cudaDataType types[] = {[STRIA_FLOAT] = CUDA_R_32F,
                                         [STRIA_DOUBLE] = CUDA_R_64F,
                                         [STRIA_COMPLEX_FLOAT] = CUDA_C_32F,
                                         [STRIA_COMPLEX_DOUBLE] = CUDA_C_64F};
    return types[s->a.type];
}

static bool pin(void *host, int64_t bytes)
{
    return cudaHostRegister(host, (size_t)bytes, cudaHostRegisterDefault) == cudaSuccess;
}

static void unpin(void *host)
{
    check(cudaHostUnregister(host));
}

static bool subtract_product(stria_matrix c_a_b)
{
    static const float narrow[2][2] = {{-1, 0}, {1, 0}};
    static const double wide[2][2] = {{-1, 0}, {1, 0}};
    const bool single = has_float_parts(c_a_b.type);
    const cudaDataType type = data_type(&(dense_system){.a = c_a_b});
    const int m = (int)c_a_b.rows;
    const int k = (int)(c_a_b.cols - m) / 2;
    const size_t column_bytes = (size_t)m * stria_type_size(c_a_b.type);
    const char *a = (const char *)c_a_b.data + (size_t)m * column_bytes;
    const void *alpha = single ? (const void *)narrow[0] : wide[0];
    const void *beta = single ? (const void *)narrow[1] : wide[1];

    return (peer.blas || !cublasCreate(&peer.blas)) &&
           !cublasGemmEx(peer.blas, CUBLAS_OP_N, CUBLAS_OP_T, m, m, k, alpha, a, type, m,
                         a + (size_t)k * column_bytes, type, m, beta, c_a_b.data, type, m,
                         single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
}

static int *short_pivots(const dense_system *s)
{
    return (int *)(s->pivots + s->a.rows);
}

static int *info(const dense_system *s)
{
    return (int *)(s->pivots + 2 * s->a.rows);
}

static bool prepare_factor(const dense_system *s)
{
    size_t device_bytes = 0;
    size_t host_bytes = 0;

    return open_peer() &&
           !cusolverDnXgetrf_bufferSize(peer.handle, peer.params, s->a.rows, s->a.cols,
                                        data_type(s), s->a.data, s->a.col_stride, data_type(s),
                                        &device_bytes, &host_bytes) &&
           reserve_workspace(device_bytes, host_bytes);
}

static bool factor(const dense_system *s)
{
    return !cusolverDnXgetrf(peer.handle, peer.params, s->a.rows, s->a.cols, data_type(s),
                             s->a.data, s->a.col_stride, s->pivoting ? s->pivots : NULL,
                             data_type(s), peer.device, peer.device_bytes, peer.host,
                             peer.host_bytes, info(s));
}

static cublasFillMode_t fill_mode(const dense_system *s)
{
    return s->upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

static bool prepare_cholesky(const dense_system *s)
{
    size_t device_bytes = 0;
    size_t host_bytes = 0;

    return open_peer() &&
           !cusolverDnXpotrf_bufferSize(peer.handle, peer.params, fill_mode(s), s->a.rows,
                                        data_type(s), s->a.data, s->a.col_stride, data_type(s),
                                        &device_bytes, &host_bytes) &&
           reserve_workspace(device_bytes, host_bytes);
}

static bool cholesky(const dense_system *s)
{
    return !cusolverDnXpotrf(peer.handle, peer.params, fill_mode(s), s->a.rows, data_type(s),
                             s->a.data, s->a.col_stride, data_type(s), peer.device,
                             peer.device_bytes, peer.host, peer.host_bytes, info(s));
}

static bool substitute(const dense_system *s)
{
    return !cusolverDnXgetrs(peer.handle, peer.params, CUBLAS_OP_N, s->a.rows, 1, data_type(s),
                             s->a.data, s->a.col_stride, s->pivots, data_type(s), s->x.data,
                             s->x.rows, info(s));
}

/* The low halves of the 64-bit pivots, which come first in memory. */
static bool shorten_pivots(const dense_system *s)
{
    return !cudaMemcpy2D(short_pivots(s), sizeof(int), s->pivots, sizeof *s->pivots, sizeof(int),
                         (size_t)s->a.rows, cudaMemcpyDeviceToDevice);
}

static bool substitute_short(const dense_system *s)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    const int *pivots = short_pivots(s);
    void *a = s->a.data;
    void *x = s->x.data;

    switch (s->a.type) {
    case STRIA_FLOAT:
        return !cusolverDnSgetrs(peer.handle, CUBLAS_OP_N, n, 1, a, ld, pivots, x, n, info(s));
    case STRIA_DOUBLE:
        return !cusolverDnDgetrs(peer.handle, CUBLAS_OP_N, n, 1, a, ld, pivots, x, n, info(s));
    case STRIA_COMPLEX_FLOAT:
        return !cusolverDnCgetrs(peer.handle, CUBLAS_OP_N, n, 1, a, ld, pivots, x, n, info(s));
    default:
        return !cusolverDnZgetrs(peer.handle, CUBLAS_OP_N, n, 1, a, ld, pivots, x, n, info(s));
    }
}

static bool solve(const dense_system *s)
{
    return factor(s) && substitute(s);
}

/* A refinement solver's entry points for the two double-precision types. */
typedef struct refiner {
    __typeof__(cusolverDnDSgesv_bufferSize) *real_size;
    __typeof__(cusolverDnDSgesv) *real_solve;
    __typeof__(cusolverDnZCgesv_bufferSize) *complex_size;
    __typeof__(cusolverDnZCgesv) *complex_solve;
} refiner;

static refiner chosen;

static bool prepare_refiner(const dense_system *s, refiner r)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    size_t bytes = 0;

    chosen = r;
    /* At n = 65,536 these solvers fault, which ends the process's use of the GPU. They take 32-bit
     * sizes, so they are not asked for more elements than those can count. */
    if (has_float_parts(s->a.type) || s->a.col_stride * s->a.cols > INT32_MAX || !open_peer())
        return false;
    const cusolverStatus_t status =
        has_two_parts(s->a.type) ? r.complex_size(peer.handle, n, 1, s->a.data, ld, short_pivots(s),
                                                  s->b.data, n, s->x.data, n, NULL, &bytes)
                                 : r.real_size(peer.handle, n, 1, s->a.data, ld, short_pivots(s),
                                               s->b.data, n, s->x.data, n, NULL, &bytes);
    return !status && reserve_workspace(bytes, 0);
}

static bool prepare_fp32(const dense_system *s)
{
    return prepare_refiner(s, (refiner){cusolverDnDSgesv_bufferSize, cusolverDnDSgesv,
                                        cusolverDnZCgesv_bufferSize, cusolverDnZCgesv});
}

static bool prepare_tf32(const dense_system *s)
{
    return prepare_refiner(s, (refiner){cusolverDnDXgesv_bufferSize, cusolverDnDXgesv,
                                        cusolverDnZYgesv_bufferSize, cusolverDnZYgesv});
}

static bool prepare_fp16(const dense_system *s)
{
    return prepare_refiner(s, (refiner){cusolverDnDHgesv_bufferSize, cusolverDnDHgesv,
                                        cusolverDnZKgesv_bufferSize, cusolverDnZKgesv});
}

static bool refine(const dense_system *s)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    int steps = 0;

    if (has_two_parts(s->a.type))
        return !chosen.complex_solve(peer.handle, n, 1, s->a.data, ld, short_pivots(s), s->b.data,
                                     n, s->x.data, n, peer.device, peer.device_bytes, &steps,
                                     info(s));
    return !chosen.real_solve(peer.handle, n, 1, s->a.data, ld, short_pivots(s), s->b.data, n,
                              s->x.data, n, peer.device, peer.device_bytes, &steps, info(s));
}

const machine gpu_machine = {
    .allocate = allocate,
    .release = release,
    .free_bytes = free_bytes,
    .synchronize = synchronize,
    .copy = copy,
    .generate = generate,
    .multiply = multiply,
    .pin = pin,
    .unpin = unpin,
    .subtract_product = subtract_product,
    .factor = {"cusolverDnXgetrf", prepare_factor, factor},
    .cholesky = {"cusolverDnXpotrf", prepare_cholesky, cholesky},
    .substitutes = {{"cusolverDnXgetrs", NULL, substitute},
                    {"cusolverDn<t>getrs", shorten_pivots, substitute_short}},
    .solve = {"cusolverDnXgetrf + Xgetrs", prepare_factor, solve},
    .other_solvers = {{"cusolverDn gesv, FP32 factors", prepare_fp32, refine},
                      {"cusolverDn gesv, TF32 factors", prepare_tf32, refine},
                      {"cusolverDn gesv, FP16 factors", prepare_fp16, refine}},
    .trim = trim,
};
