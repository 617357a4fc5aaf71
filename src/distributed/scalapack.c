#include "distributed/scalapack.h"

/* ScaLAPACK has no header. */
typedef void getrf_fn(const int *m, const int *n, void *a, const int *ia, const int *ja,
                      const int *a_layout, int *pivots, int *info);
typedef void getrs_fn(const char *operation, const int *n, const int *nrhs, const void *a,
                      const int *ia, const int *ja, const int *a_layout, const int *pivots, void *b,
                      const int *ib, const int *jb, const int *b_layout, int *info,
                      size_t operation_length);
typedef void potrf_fn(const char *half, const int *n, void *a, const int *ia, const int *ja,
                      const int *a_layout, int *info, size_t half_length);
typedef void trsm_fn(const char *side, const char *half, const char *operation, const char *unit,
                     const int *m, const int *n, const void *alpha, const void *a, const int *ia,
                     const int *ja, const int *a_layout, void *b, const int *ib, const int *jb,
                     const int *b_layout);

potrf_fn pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_;
trsm_fn pstrsm_, pdtrsm_, pctrsm_, pztrsm_;
getrf_fn psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_;
getrs_fn psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_;

int Csys2blacs_handle(MPI_Comm ranks);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridexit(int context);

static const int first = 1;
static const char letters[] = "NTC"; /* by stria_operation */

/* An array descriptor: dense, the context, the size, the block's, the first place, and the ld. */
typedef struct descriptor {
    int fields[9];
} descriptor;

static descriptor describe(blacs b, const grid *g, view own, int64_t cols, int64_t block_cols)
{
    return (descriptor){{1, b.context, (int)g->rows.n, (int)cols, (int)g->rows.block,
                         (int)block_cols, 0, 0, (int)leading_dimension(own)}};
}

blacs open_blacs(const grid *g)
{
    const int handle = Csys2blacs_handle(g->ranks);
    blacs b = {handle, handle};

    Cblacs_gridinit(&b.context, "Row", g->rows.places, g->cols.places);
    return b;
}

void close_blacs(blacs b)
{
    Cblacs_gridexit(b.context);
    Cfree_blacs_system_handle(b.handle);
}

void scalapack_lu(blacs b, const grid *g, view own, int *pivots)
{
    static getrf_fn *const routines[] = {psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_};
    const descriptor a = describe(b, g, own, g->cols.n, g->cols.block);
    const int n = (int)g->rows.n;
    int info = 0;

    routines[own.type - STRIA_FLOAT](&n, &n, own.data, &first, &first, a.fields, pivots, &info);
}

int scalapack_cholesky(blacs b, const grid *g, view own)
{
    static potrf_fn *const routines[] = {pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_};
    const descriptor a = describe(b, g, own, g->cols.n, g->cols.block);
    const int n = (int)g->rows.n;
    int info = 0;

    routines[own.type - STRIA_FLOAT]("L", &n, own.data, &first, &first, a.fields, &info, 1);
    return info;
}

static void solve_with_triangle(blacs b, const grid *g, const char *half, stria_operation operation,
                                view own, view rhs)
{
    static trsm_fn *const routines[] = {pstrsm_, pdtrsm_, pctrsm_, pztrsm_};
    static const float narrow_one[2] = {1, 0};
    static const double wide_one[2] = {1, 0};
    const descriptor a = describe(b, g, own, g->cols.n, g->cols.block);
    const descriptor x = describe(b, g, rhs, rhs.cols, rhs.cols);
    const int n = (int)g->rows.n;
    const int count = (int)rhs.cols;

    routines[own.type - STRIA_FLOAT]("L", half, &letters[operation], "N", &n, &count,
                                     is_single(own.type) ? (const void *)narrow_one : wide_one,
                                     own.data, &first, &first, a.fields, rhs.data, &first, &first,
                                     x.fields);
}

static void solve_with_lu(blacs b, const grid *g, stria_operation operation, view own,
                          const int *pivots, view rhs)
{
    static getrs_fn *const routines[] = {psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_};
    const descriptor a = describe(b, g, own, g->cols.n, g->cols.block);
    const descriptor x = describe(b, g, rhs, rhs.cols, rhs.cols);
    const int n = (int)g->rows.n;
    const int count = (int)rhs.cols;
    int info = 0;

    routines[own.type - STRIA_FLOAT](&letters[operation], &n, &count, own.data, &first, &first,
                                     a.fields, pivots, rhs.data, &first, &first, x.fields, &info,
                                     1);
}

void scalapack_substitute(blacs b, const grid *g, stria_structure structure,
                          stria_operation operation, view own, const int *pivots, view rhs)
{
    if (structure == STRIA_STRUCTURE_DEFINITE) {
        solve_with_triangle(b, g, "L", STRIA_PLAIN, own, rhs);
        solve_with_triangle(b, g, "L", STRIA_CONJUGATE_TRANSPOSE, own, rhs);
    } else if (structure == STRIA_STRUCTURE_GENERAL) {
        solve_with_lu(b, g, operation, own, pivots, rhs);
    } else {
        solve_with_triangle(b, g, structure == STRIA_STRUCTURE_UPPER ? "U" : "L", operation, own,
                            rhs);
    }
}
