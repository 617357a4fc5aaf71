#include "adapters/sundials/solver.h"

#include <sundials/sundials_version.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Not any negative code will do: CVODE takes one that it does not know, from a solve, as success.
 */
#if SUNDIALS_VERSION_MAJOR >= 7
enum { FATAL = SUN_ERR_EXT_FAIL };
#else
enum { FATAL = SUNLS_PACKAGE_FAIL_UNREC };
#endif

static int code_for(solver *self, stria_status status)
{
    if (status == STRIA_OK)
        self->last_code = 0;
    else if (stria_status_kind_of(status) == STRIA_KIND_NUMERICAL)
        self->last_code = SUNLS_LUFACT_FAIL;
    else
        self->last_code = FATAL;
    return self->last_code;
}

stria_status check_size(solver *self, int64_t rows, int64_t cols)
{
    if (rows == self->n && cols == self->n)
        return STRIA_OK;
    return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                      "the matrix is %" PRId64 " x %" PRId64 ", but y has %" PRId64 " elements",
                      rows, cols, self->n);
}

/* A vector with memory on a device may have a stale copy on the host. One that is spread over
 * ranks has the length of the whole, and the array of a part. */
static bool is_host_array(N_Vector v)
{
    if (!v || !v->ops->nvgetarraypointer || !v->ops->nvgetlength || v->ops->nvgetdevicearraypointer)
        return false;

    const N_Vector_ID kind = N_VGetVectorID(v);
    return kind == SUNDIALS_NVEC_SERIAL || kind == SUNDIALS_NVEC_OPENMP ||
           kind == SUNDIALS_NVEC_PTHREADS ||
           (kind == SUNDIALS_NVEC_CUSTOM && !v->ops->nvgetcommunicator);
}

static stria_status check_vector(solver *self, const char *name, N_Vector v)
{
    if (!is_host_array(v))
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "%s is not a vector that is one array in host memory", name);
    if (N_VGetLength(v) != self->n)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "%s has %" PRId64 " elements, but y had %" PRId64, name,
                          (int64_t)N_VGetLength(v), self->n);
    return STRIA_OK;
}

static stria_status check_matrix(solver *self, SUNMatrix a)
{
    if (self->arguments != STRIA_OK)
        return self->arguments;
    if (!a)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "the matrix is NULL");
    return self->kind->check(self, a);
}

static SUNLinearSolver_Type get_type(SUNLinearSolver outer)
{
    (void)outer;
    return SUNLINEARSOLVER_DIRECT;
}

static SUNLinearSolver_ID get_id(SUNLinearSolver outer)
{
    (void)outer;
    return SUNLINEARSOLVER_CUSTOM;
}

static int initialize(SUNLinearSolver outer)
{
    solver *self = outer->content;

    self->zero_pivot = 0;
    return code_for(self, self->arguments);
}

static int set_up(SUNLinearSolver outer, SUNMatrix a)
{
    solver *self = outer->content;
    stria_status status = check_matrix(self, a);

    self->zero_pivot = 0;
    if (status == STRIA_OK && self->n > 0)
        status = self->kind->factor(self, a);
    self->is_factored = status == STRIA_OK;
    return code_for(self, status);
}

static stria_status substitute(solver *self, SUNMatrix a, N_Vector x, N_Vector b)
{
    if (check_matrix(self, a) || check_vector(self, "x", x) || check_vector(self, "b", b))
        return STRIA_BAD_ARGUMENT;
    if (!self->is_factored)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "there are no factors to solve with: no setup has succeeded");
    if (self->n == 0)
        return STRIA_OK;

    sunrealtype *answer = N_VGetArrayPointer(x);
    const sunrealtype *given = N_VGetArrayPointer(b);
    if (!answer || !given)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "%s has no data", answer ? "b" : "x");
    memmove(answer, given, (size_t)self->n * sizeof *answer);
    return self->kind->substitute(self, a, answer);
}

static int solve(SUNLinearSolver outer, SUNMatrix a, N_Vector x, N_Vector b, sunrealtype tolerance)
{
    (void)tolerance;
    return code_for(outer->content, substitute(outer->content, a, x, b));
}

static sunindextype last_flag(SUNLinearSolver outer)
{
    const solver *self = outer->content;

    return (sunindextype)(self->last_code > 0 && self->zero_pivot ? self->zero_pivot
                                                                  : self->last_code);
}

static int destroy(SUNLinearSolver outer)
{
    solver *self = outer->content;

    if (self) {
        stria_destroy(self->context);
        free(self->integers);
    }
    free(self);
    SUNLinSolFreeEmpty(outer);
    return 0;
}

/* The table of operations has another layout in each major version. */
static bool has_own_sundials(void)
{
    int major = 0;
    int minor = 0;
    int patch = 0;
    char label[64];

    (void)SUNDIALSGetVersionNumber(&major, &minor, &patch, label, sizeof label);
    return major == SUNDIALS_VERSION_MAJOR;
}

SUNLinearSolver new_solver(const solver_kind *kind, N_Vector y, SUNMatrix a, int64_t block_size,
                           SUNContext sundials)
{
    SUNLinearSolver outer = sundials && has_own_sundials() ? SUNLinSolNewEmpty(sundials) : NULL;

    if (!outer)
        return NULL;
    outer->ops->gettype = get_type;
    outer->ops->getid = get_id;
    outer->ops->initialize = initialize;
    outer->ops->setup = set_up;
    outer->ops->solve = solve;
    outer->ops->lastflag = last_flag;
    outer->ops->free = destroy;

    const int64_t n = is_host_array(y) ? N_VGetLength(y) : 0;
    solver *self = outer->content = malloc(sizeof *self);
    if (self)
        *self = (solver){.kind = kind,
                         .context = stria_create(),
                         .n = n,
                         .block_size = block_size,
                         .integers = calloc((size_t)n + 1, sizeof(int64_t))};
    if (!self || !self->context || !self->integers) {
        destroy(outer);
        return NULL;
    }
    self->arguments = check_vector(self, "y", y);
    self->arguments = check_matrix(self, a);
    return outer;
}

stria_context *stria_sundials_context(SUNLinearSolver linear_solver)
{
    if (!linear_solver || linear_solver->ops->setup != set_up)
        return NULL;
    return ((solver *)linear_solver->content)->context;
}
