/* cuBLAS's and cuSPARSE's batched solvers, on the default stream. */
#include "families/batched.h"

#include <cublas_v2.h>
#include <cusparse.h>
#include <stdlib.h>

enum { PIVOTING_ALGORITHM = 1 };

static struct {
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    void *workspace; /* cuBLAS's pointers to each A and then each x, or cuSPARSE's buffer */
} peer;

static void close_peer(void)
{
    gpu_machine.release(peer.workspace);
    peer.workspace = NULL;
}

static bool open_dense(const batch_system *s)
{
    const int64_t count = s->a.count;
    const int64_t bytes = 2 * count * (int64_t)sizeof(void *);
    void **pointers = malloc((size_t)bytes);

    peer.workspace = pointers ? gpu_machine.allocate(bytes) : NULL;
    for (int64_t t = 0; peer.workspace && t < count; t++) {
        pointers[t] = column_at(s->a, t, 0);
        pointers[count + t] = column_at(s->x, t, 0);
    }
    if (peer.workspace)
        gpu_machine.copy(peer.workspace, pointers, bytes);
    free(pointers);
    return peer.workspace && (peer.blas || !cublasCreate(&peer.blas));
}

static bool run_dense(const batch_system *s)
{
    const int n = (int)s->a.rows;
    const int count = (int)s->a.count;
    void *a = peer.workspace;
    void *x = (void **)peer.workspace + count;
    int *pivots = s->integers;
    int *infos = pivots + (int64_t)n * count;
    int info = 0;

    switch (s->a.type) {
    case STRIA_FLOAT:
        return !cublasSgetrfBatched(peer.blas, n, a, n, pivots, infos, count) &&
               !cublasSgetrsBatched(peer.blas, CUBLAS_OP_N, n, 1, a, n, pivots, x, n, &info, count);
    case STRIA_DOUBLE:
        return !cublasDgetrfBatched(peer.blas, n, a, n, pivots, infos, count) &&
               !cublasDgetrsBatched(peer.blas, CUBLAS_OP_N, n, 1, a, n, pivots, x, n, &info, count);
    case STRIA_COMPLEX_FLOAT:
        return !cublasCgetrfBatched(peer.blas, n, a, n, pivots, infos, count) &&
               !cublasCgetrsBatched(peer.blas, CUBLAS_OP_N, n, 1, a, n, pivots, x, n, &info, count);
    default:
        return !cublasZgetrfBatched(peer.blas, n, a, n, pivots, infos, count) &&
               !cublasZgetrsBatched(peer.blas, CUBLAS_OP_N, n, 1, a, n, pivots, x, n, &info, count);
    }
}

/* With `bytes`, it only asks how much workspace is needed. */
static bool call_tridiagonal(const batch_system *s, size_t *bytes)
{
    const int n = (int)s->a.rows;
    const int count = (int)s->a.count;
    const int how = PIVOTING_ALGORITHM;
    cusparseHandle_t h = peer.sparse;
    void *l = column_at(s->a, 0, 0);
    void *d = column_at(s->a, 0, 1);
    void *u = column_at(s->a, 0, 2);
    void *x = s->x.data;
    void *w = peer.workspace;

    switch (s->a.type) {
    case STRIA_FLOAT:
        return bytes ? !cusparseSgtsvInterleavedBatch_bufferSizeExt(h, how, n, l, d, u, x, count,
                                                                    bytes)
                     : !cusparseSgtsvInterleavedBatch(h, how, n, l, d, u, x, count, w);
    case STRIA_DOUBLE:
        return bytes ? !cusparseDgtsvInterleavedBatch_bufferSizeExt(h, how, n, l, d, u, x, count,
                                                                    bytes)
                     : !cusparseDgtsvInterleavedBatch(h, how, n, l, d, u, x, count, w);
    case STRIA_COMPLEX_FLOAT:
        return bytes ? !cusparseCgtsvInterleavedBatch_bufferSizeExt(h, how, n, l, d, u, x, count,
                                                                    bytes)
                     : !cusparseCgtsvInterleavedBatch(h, how, n, l, d, u, x, count, w);
    default:
        return bytes ? !cusparseZgtsvInterleavedBatch_bufferSizeExt(h, how, n, l, d, u, x, count,
                                                                    bytes)
                     : !cusparseZgtsvInterleavedBatch(h, how, n, l, d, u, x, count, w);
    }
}

static bool open_tridiagonal(const batch_system *s)
{
    size_t bytes = 0;

    if ((!peer.sparse && cusparseCreate(&peer.sparse)) || !call_tridiagonal(s, &bytes))
        return false;
    peer.workspace = gpu_machine.allocate((int64_t)bytes + 1);
    return peer.workspace != NULL;
}

static bool run_tridiagonal(const batch_system *s)
{
    return call_tridiagonal(s, NULL);
}

const batch_peer gpu_dense_peer = {"cuBLAS getrfBatched + getrsBatched", open_dense, run_dense,
                                   close_peer};
const batch_peer gpu_tridiagonal_peer = {"cuSPARSE gtsvInterleavedBatch, pivoting",
                                         open_tridiagonal, run_tridiagonal, close_peer};
