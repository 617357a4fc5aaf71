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

/* In the order of the fields of stria.Report. */
static PyObject *figures_of(const stria_report *r)
{
    return Py_BuildValue("siiNLLLLddddddNNNNiLLLLdL", stria_status_name(r->status), r->device,
                         r->precision, PyBool_FromLong(r->equilibrated), r->n, r->right_hand_sides,
                         r->refinement_steps, r->zero_pivot, r->backward_error, r->forward_error,
                         r->rcond, r->rcond_equilibrated, r->pivot_growth, r->log_abs_det,
                         PyComplex_FromDoubles(r->det_sign[0], r->det_sign[1]), text_of(r->method),
                         text_of(r->fallback), PyBool_FromLong(r->residual_checked), r->tier,
                         r->traffic.read, r->traffic.written, r->traffic.to_gpu,
                         r->traffic.from_gpu, r->io_wait_seconds, r->resumed_columns);
}

static PyObject *end_with_figures(channel *s, stria_status status, const stria_report *report)
{
    return end_call(s) ? reply(s, status, figures_of(report)) : NULL;
}

/* The result is (factors, type, figures). `source` is what the factors go on reading, or NULL. */
static PyObject *end_with_factors(channel *s, stria_status status, stria_factors *factors,
                                  PyObject *source, const stria_report *report)
{
    if (!end_call(s)) {
        stria_factors_destroy(factors);
        return NULL;
    }

    const stria_type type = stria_factors_type(factors);
    return reply(
        s, status,
        Py_BuildValue("NiN", wrap(&factors_kind, factors, s, source), type, figures_of(report)));
}

/* The result is the column of the first zero pivot. */
static PyObject *lu_factor(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_matrix a;
    int64_t *pivots = NULL;
    int64_t zero_pivot = 0;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_channel, &s, to_matrix, &a, to_address, &pivots) ||
        !begin_call(s))
        return NULL;

    const stria_status status = stria_lu_factor(s->context, a, pivots, &zero_pivot);
    return end_call(s) ? reply(s, status, PyLong_FromLongLong(zero_pivot)) : NULL;
}

static PyObject *lu_solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_operation operation = STRIA_PLAIN;
    stria_matrix lu;
    stria_matrix b;
    const int64_t *pivots = NULL;

    if (!PyArg_ParseTuple(args, "O&iO&O&O&", to_channel, &s, &operation, to_matrix, &lu, to_address,
                          &pivots, to_matrix, &b) ||
        !begin_call(s))
        return NULL;
    return end_and_reply(s, stria_lu_solve(s->context, operation, lu, pivots, b));
}

static PyObject *solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_source a;
    stria_matrix b;
    stria_matrix x;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O&O&", to_channel, &s, to_source, &a, to_matrix, &b, to_matrix,
                          &x) ||
        !begin_call(s))
        return NULL;
    return end_with_figures(s, stria_solve_source(s->context, STRIA_PLAIN, &a, b, x, &report),
                            &report);
}

static PyObject *factorize(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_matrix a;
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&", to_channel, &s, to_matrix, &a) || !begin_call(s))
        return NULL;

    const stria_status status = stria_factorize(s->context, a, &factors, &report);
    return end_with_factors(s, status, factors, NULL, &report);
}

static PyObject *factorize_source(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    PyObject *given = NULL;
    stria_source a;
    const char *path = NULL;
    int resume = 0;
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&OO&p", to_channel, &s, &given, to_path, &path, &resume) ||
        !to_source(given, &a) || !begin_call(s))
        return NULL;

    const stria_status status =
        stria_factorize_source(s->context, &a, path, resume ? STRIA_RESUME : 0, &factors, &report);
    return end_with_factors(s, status, factors, given, &report);
}

static PyObject *factors_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    PyObject *given = NULL;
    stria_source a;
    const char *path = NULL;
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O", to_channel, &s, to_path, &path, &given) ||
        (given != Py_None && !to_source(given, &a)) || !begin_call(s))
        return NULL;

    const stria_status status =
        stria_factors_open(s->context, path, given != Py_None ? &a : NULL, &factors, &report);
    return end_with_factors(s, status, factors, given, &report);
}

/* Without `b` it inverts. */
static PyObject *factors_solve(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_factors *factors = NULL;
    stria_operation operation = STRIA_PLAIN;
    stria_matrix b;
    stria_matrix x;
    stria_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&iO&O&", to_channel, &s, to_factors, &factors, &operation,
                          to_matrix, &b, to_matrix, &x) ||
        !begin_call(s))
        return NULL;
    return end_with_figures(s,
                            b.type ? stria_factors_solve(factors, operation, b, x, &report)
                                   : stria_factors_inverse(factors, x, &report),
                            &report);
}

static PyObject *check_rounding(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_matrix b;
    double rcond = NAN;

    if (!PyArg_ParseTuple(args, "O&O&d", to_channel, &s, to_matrix, &b, &rcond) || !begin_call(s))
        return NULL;
    return end_and_reply(s, stria_check_rounding(s->context, b, rcond));
}

static PyObject *factors_determinant(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_factors *factors = NULL;
    double sign[2] = {NAN, NAN};
    double log_abs = NAN;

    if (!PyArg_ParseTuple(args, "O&O&", to_channel, &s, to_factors, &factors))
        return NULL;

    const stria_status status = stria_factors_determinant(factors, sign, &log_abs);
    return reply(s, status, Py_BuildValue("Nd", PyComplex_FromDoubles(sign[0], sign[1]), log_abs));
}

PyMethodDef dense_methods[] = {
    {"lu_factor", lu_factor, METH_VARARGS, NULL},
    {"lu_solve", lu_solve, METH_VARARGS, NULL},
    {"solve", solve, METH_VARARGS, NULL},
    {"factorize", factorize, METH_VARARGS, NULL},
    {"factorize_source", factorize_source, METH_VARARGS, NULL},
    {"factors_open", factors_open, METH_VARARGS, NULL},
    {"factors_solve", factors_solve, METH_VARARGS, NULL},
    {"check_rounding", check_rounding, METH_VARARGS, NULL},
    {"factors_determinant", factors_determinant, METH_VARARGS, NULL},
    {0},
};
