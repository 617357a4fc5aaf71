/* <stria/cholesky.h>. */
#include "binding.h"

static PyObject *cholesky_factor(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_triangle half = STRIA_LOWER;
    stria_matrix a;
    int64_t *bad_pivot = NULL;

    if (!PyArg_ParseTuple(args, "O&iO&O&", to_context, &wrapper, &half, to_matrix, &a, to_address,
                          &bad_pivot) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_cholesky_factor(wrapper->context, half, a, bad_pivot));
}

static PyObject *cholesky_solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_triangle half = STRIA_LOWER;
    stria_matrix factor;
    stria_matrix b;

    if (!PyArg_ParseTuple(args, "O&iO&O&", to_context, &wrapper, &half, to_matrix, &factor,
                          to_matrix, &b) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_cholesky_solve(wrapper->context, half, factor, b));
}

static PyObject *triangular_solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_operation operation = STRIA_PLAIN;
    stria_triangle half = STRIA_LOWER;
    stria_diagonal diagonal = STRIA_NON_UNIT;
    stria_matrix t;
    stria_matrix b;
    int64_t zero_pivot = 0;

    if (!PyArg_ParseTuple(args, "O&iiiO&O&", to_context, &wrapper, &operation, &half, &diagonal,
                          to_matrix, &t, to_matrix, &b) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_triangular_solve(wrapper->context, operation, half,
                                                         diagonal, t, b, &zero_pivot));
}

PyMethodDef cholesky_methods[] = {
    {"cholesky_factor", cholesky_factor, METH_VARARGS, NULL},
    {"cholesky_solve", cholesky_solve, METH_VARARGS, NULL},
    {"triangular_solve", triangular_solve, METH_VARARGS, NULL},
    {0},
};
