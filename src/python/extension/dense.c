/* <stria/lu.h>, <stria/solve.h>, and the solvers of <stria/source.h>. */
#include "binding.h"

static void destroy_factors(void *factors)
{
    stria_factors_destroy(factors);
}

static const handle_kind factors_kind = {"stria factors", destroy_factors};

static int to_factors(PyObject *capsule, void *factors)
{
    return unwrap(&factors_kind, capsule, factors);
}

/* Most reports are never read, so one crosses as its bytes, and report_fields() opens it. */
static PyObject *packed_report(const stria_report *report)
{
    return PyBytes_FromStringAndSize((const char *)report, sizeof *report);
}

/* Those of stria.Report. */
static PyObject *report_fields(PyObject *Py_UNUSED(module), PyObject *packed)
{
    stria_report report;
    const stria_report *r = &report;

    if (!copy_bytes(packed, &report, sizeof report))
        return NULL;
    return dict_of((report_field[]){
        {"status", text_of(stria_status_name(r->status))},
        {"device", PyLong_FromLongLong(r->device)},
        {"precision", PyLong_FromLongLong(r->precision)},
        {"equilibrated", PyBool_FromLong(r->equilibrated)},
        {"n", PyLong_FromLongLong(r->n)},
        {"right_hand_sides", PyLong_FromLongLong(r->right_hand_sides)},
        {"refinement_steps", PyLong_FromLongLong(r->refinement_steps)},
        {"zero_pivot", PyLong_FromLongLong(r->zero_pivot)},
        {"backward_error", PyFloat_FromDouble(r->backward_error)},
        {"forward_error", PyFloat_FromDouble(r->forward_error)},
        {"rcond", PyFloat_FromDouble(r->rcond)},
        {"rcond_equilibrated", PyFloat_FromDouble(r->rcond_equilibrated)},
        {"pivot_growth", PyFloat_FromDouble(r->pivot_growth)},
        {"log_abs_det", PyFloat_FromDouble(r->log_abs_det)},
        {"det_sign", PyComplex_FromDoubles(r->det_sign[0], r->det_sign[1])},
        {"method", text_of(r->method)},
        {"fallback", text_of(r->fallback)},
        {"residual_checked", PyBool_FromLong(r->residual_checked)},
        {"tier", PyLong_FromLongLong(r->tier)},
        {"bytes_read", PyLong_FromLongLong(r->traffic.read)},
        {"bytes_written", PyLong_FromLongLong(r->traffic.written)},
        {"bytes_to_gpu", PyLong_FromLongLong(r->traffic.to_gpu)},
        {"bytes_from_gpu", PyLong_FromLongLong(r->traffic.from_gpu)},
        {"io_wait_seconds", PyFloat_FromDouble(r->io_wait_seconds)},
        {"resumed_columns", PyLong_FromLongLong(r->resumed_columns)},
        {0},
    });
}

static PyObject *end_with_report(context_wrapper *wrapper, stria_status status,
                                 const stria_report *report)
{
    return end_call(wrapper) ? reply(wrapper, status, packed_report(report)) : NULL;
}

/* The result is (factors, type, report). `source` is what the factors go on reading, or NULL. */
static PyObject *end_with_factors(context_wrapper *wrapper, stria_status status,
                                  stria_factors *factors, PyObject *source,
                                  const stria_report *report)
{
    if (!end_call(wrapper)) {
        stria_factors_destroy(factors);
        return NULL;
    }

    const stria_type type = stria_factors_type(factors);
    return reply(wrapper, status,
                 Py_BuildValue("NiN", wrap(&factors_kind, factors, wrapper, source), type,
                               packed_report(report)));
}

static PyObject *copy_matrix(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_matrix from;
    stria_matrix to;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_matrix, &from, to_matrix, &to) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_copy_matrix(wrapper->context, from, to));
}

/* The result is the column of the first zero pivot. */
static PyObject *lu_factor(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_matrix a;
    int64_t *pivots = NULL;
    int64_t zero_pivot = 0;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_matrix, &a, to_address,
                          &pivots) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_lu_factor(wrapper->context, a, pivots, &zero_pivot);
    return end_call(wrapper) ? reply(wrapper, status, PyLong_FromLongLong(zero_pivot)) : NULL;
}

static PyObject *lu_solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_operation operation = STRIA_PLAIN;
    stria_matrix lu;
    stria_matrix b;
    const int64_t *pivots = NULL;

    if (!PyArg_ParseTuple(args, "O&iO&O&O&", to_context, &wrapper, &operation, to_matrix, &lu,
                          to_address, &pivots, to_matrix, &b) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_lu_solve(wrapper->context, operation, lu, pivots, b));
}

static PyObject *solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_operation operation = STRIA_PLAIN;
    stria_source a;
    stria_matrix b;
    stria_matrix x;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&iO&O&O&", to_context, &wrapper, &operation, to_source, &a,
                          to_matrix, &b, to_matrix, &x) ||
        !begin_call(wrapper))
        return NULL;
    return end_with_report(
        wrapper, stria_solve_source(wrapper->context, operation, &a, b, x, &report), &report);
}

static PyObject *factorize(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_matrix a;
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&", to_context, &wrapper, to_matrix, &a) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_factorize(wrapper->context, a, &factors, &report);
    return end_with_factors(wrapper, status, factors, NULL, &report);
}

static PyObject *refactorize(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_factors *factors = NULL;
    stria_matrix a;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_factors, &factors, to_matrix,
                          &a) ||
        !begin_call(wrapper))
        return NULL;
    return end_with_report(wrapper, stria_refactorize(factors, a, &report), &report);
}

static PyObject *factorize_source(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    PyObject *given = NULL;
    stria_source a;
    const char *path = NULL;
    int resume = 0;
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&OO&p", to_context, &wrapper, &given, to_path, &path, &resume) ||
        !to_source(given, &a) || !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_factorize_source(
        wrapper->context, &a, path, resume ? STRIA_RESUME : 0, &factors, &report);
    return end_with_factors(wrapper, status, factors, given, &report);
}

static PyObject *factors_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    PyObject *given = NULL;
    stria_source a;
    const char *path = NULL;
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O", to_context, &wrapper, to_path, &path, &given) ||
        (given != Py_None && !to_source(given, &a)) || !begin_call(wrapper))
        return NULL;

    const stria_status status =
        stria_factors_open(wrapper->context, path, given != Py_None ? &a : NULL, &factors, &report);
    return end_with_factors(wrapper, status, factors, given, &report);
}

/* Without `b` it inverts. */
static PyObject *factors_solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_factors *factors = NULL;
    stria_operation operation = STRIA_PLAIN;
    stria_matrix b;
    stria_matrix x;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&iO&O&", to_context, &wrapper, to_factors, &factors, &operation,
                          to_matrix, &b, to_matrix, &x) ||
        !begin_call(wrapper))
        return NULL;
    return end_with_report(wrapper,
                           b.type ? stria_factors_solve(factors, operation, b, x, &report)
                                  : stria_factors_inverse(factors, x, &report),
                           &report);
}

static PyObject *copy_out(PyObject *args, stria_status (*copy)(stria_factors *, stria_matrix))
{
    context_wrapper *wrapper = NULL;
    stria_factors *factors = NULL;
    stria_matrix to;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_factors, &factors, to_matrix,
                          &to) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, copy(factors, to));
}

static PyObject *factors_matrix(PyObject *Py_UNUSED(module), PyObject *args)
{
    return copy_out(args, stria_factors_matrix);
}

static PyObject *factors_cholesky(PyObject *Py_UNUSED(module), PyObject *args)
{
    return copy_out(args, stria_get_cholesky_factor);
}

static PyObject *promote(PyObject *Py_UNUSED(module), PyObject *args)
{
    stria_type a = STRIA_DOUBLE;
    stria_type b = STRIA_DOUBLE;

    if (!PyArg_ParseTuple(args, "ii", &a, &b))
        return NULL;

    const stria_promotion types = stria_promote(a, b);
    return Py_BuildValue("{sisisi}", "matrix", types.matrix, "answer", types.answer,
                         "answer_from_factors", types.answer_from_factors);
}

static PyObject *factors_determinant(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_factors *factors = NULL;
    double sign[2] = {NAN, NAN};
    double log_abs = NAN;

    if (!PyArg_ParseTuple(args, "O&O&", to_context, &wrapper, to_factors, &factors))
        return NULL;

    const stria_status status = stria_factors_determinant(factors, sign, &log_abs);
    return reply(wrapper, status,
                 Py_BuildValue("Nd", PyComplex_FromDoubles(sign[0], sign[1]), log_abs));
}

static PyObject *factors_report(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&", to_context, &wrapper, to_factors, &factors))
        return NULL;

    const stria_status status = stria_factors_report(factors, &report);
    return reply(wrapper, status, packed_report(&report));
}

PyMethodDef dense_methods[] = {
    {"report_fields", report_fields, METH_O, NULL},
    {"copy_matrix", copy_matrix, METH_VARARGS, NULL},
    {"lu_factor", lu_factor, METH_VARARGS, NULL},
    {"lu_solve", lu_solve, METH_VARARGS, NULL},
    {"solve", solve, METH_VARARGS, NULL},
    {"factorize", factorize, METH_VARARGS, NULL},
    {"refactorize", refactorize, METH_VARARGS, NULL},
    {"factorize_source", factorize_source, METH_VARARGS, NULL},
    {"factors_open", factors_open, METH_VARARGS, NULL},
    {"factors_solve", factors_solve, METH_VARARGS, NULL},
    {"factors_report", factors_report, METH_VARARGS, NULL},
    {"factors_matrix", factors_matrix, METH_VARARGS, NULL},
    {"factors_cholesky", factors_cholesky, METH_VARARGS, NULL},
    {"promote", promote, METH_VARARGS, NULL},
    {"factors_determinant", factors_determinant, METH_VARARGS, NULL},
    {0},
};
