/* <stria/batched.h>. */
#include "binding.h"

/* The device, the count of failures, and the index and the info of the gravest. */
static PyObject *reply_with_tally(context_wrapper *wrapper, stria_status status,
                                  const stria_batch_report *report)
{
    if (!end_call(wrapper))
        return NULL;
    return reply(wrapper, status,
                 Py_BuildValue("iLLi", (int)report->device, (long long)report->failures,
                               (long long)report->gravest_failure, (int)report->gravest_info));
}

static PyObject *batch_solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_batch a;
    stria_batch b;
    stria_batch x;
    int checks = 0;
    stria_batch_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&p", to_context, &wrapper, to_batch, &a, to_batch, &b,
                          to_batch, &x, to_address, &report.info, to_address,
                          &report.backward_error, to_address, &report.rcond, &checks) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = (checks ? stria_batch_solve_checked
                                        : stria_batch_solve)(wrapper->context, a, b, x, &report);
    return reply_with_tally(wrapper, status, &report);
}

static PyObject *batch_factor(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_batch a;
    int32_t *pivots = NULL;
    stria_batch_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O&O&", to_context, &wrapper, to_batch, &a, to_address, &pivots,
                          to_address, &report.info) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_batch_factor(wrapper->context, a, pivots, &report));
}

static PyObject *batch_cholesky(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_triangle half = STRIA_LOWER;
    stria_batch a;
    stria_batch_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&iO&O&", to_context, &wrapper, &half, to_batch, &a, to_address,
                          &report.info) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_batch_cholesky(wrapper->context, half, a, &report));
}

static PyObject *batch_substitute(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_operation operation = STRIA_PLAIN;
    stria_batch lu;
    stria_batch b;
    stria_batch x;
    const int32_t *pivots = NULL;

    if (!PyArg_ParseTuple(args, "O&iO&O&O&O&", to_context, &wrapper, &operation, to_batch, &lu,
                          to_address, &pivots, to_batch, &b, to_batch, &x) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(
        wrapper, stria_batch_substitute(wrapper->context, operation, lu, pivots, b, x, NULL));
}

static PyObject *batch_determinant(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_batch a;
    void *signs = NULL;
    double *log_abs = NULL;
    stria_batch_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O&O&O&", to_context, &wrapper, to_batch, &a, to_address,
                          &signs, to_address, &log_abs, to_address, &report.info) ||
        !begin_call(wrapper))
        return NULL;
    return reply_with_tally(
        wrapper, stria_batch_determinant_checked(wrapper->context, a, signs, log_abs, &report),
        &report);
}

PyMethodDef batched_methods[] = {
    {"batch_solve", batch_solve, METH_VARARGS, NULL},
    {"batch_factor", batch_factor, METH_VARARGS, NULL},
    {"batch_cholesky", batch_cholesky, METH_VARARGS, NULL},
    {"batch_substitute", batch_substitute, METH_VARARGS, NULL},
    {"batch_determinant", batch_determinant, METH_VARARGS, NULL},
    {0},
};
