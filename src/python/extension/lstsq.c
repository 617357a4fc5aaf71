/* <stria/lstsq.h>. */
#include "binding.h"

/* Those of stria.LstsqReport. */
static PyObject *report_fields(const stria_lstsq_report *r)
{
    return dict_of((report_field[]){
        {"status", text_of(stria_status_name(r->status))},
        {"device", PyLong_FromLongLong(r->device)},
        {"rows", PyLong_FromLongLong(r->rows)},
        {"cols", PyLong_FromLongLong(r->cols)},
        {"right_hand_sides", PyLong_FromLongLong(r->right_hand_sides)},
        {"rank", PyLong_FromLongLong(r->rank)},
        {"refinement_steps", PyLong_FromLongLong(r->refinement_steps)},
        {"residual_norm", PyFloat_FromDouble(r->residual_norm)},
        {"forward_error", PyFloat_FromDouble(r->forward_error)},
        {"rcond", PyFloat_FromDouble(r->rcond)},
        {"rcond_equilibrated", PyFloat_FromDouble(r->rcond_equilibrated)},
        {"method", text_of(r->method)},
        {"fallback", text_of(r->fallback)},
        {"matrix_streamed", PyBool_FromLong(r->matrix_streamed)},
        {"passes", PyLong_FromLongLong(r->passes)},
        {0},
    });
}

static PyObject *lstsq(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_source a;
    stria_matrix b;
    stria_matrix x;
    stria_lstsq_options o = {.size = sizeof o};
    stria_lstsq_report report = {.size = sizeof report};

    if (!PyArg_ParseTuple(args, "O&O&O&O&dO&O&", to_context, &wrapper, to_source, &a, to_matrix, &b,
                          to_matrix, &x, &o.rank_tolerance, to_address, &o.residual_norms,
                          to_matrix, &o.triangle) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_lstsq_source(wrapper->context, &a, b.rows, b, x, &o, &report);
    return end_call(wrapper) ? reply(wrapper, status, report_fields(&report)) : NULL;
}

PyMethodDef lstsq_methods[] = {
    {"lstsq", lstsq, METH_VARARGS, NULL},
    {0},
};
