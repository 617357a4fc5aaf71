/* Matrices that are not arrays: files, and functions that give a block at a time. */
#include "binding.h"

#include "stria/io.h"

static void destroy_reader(void *reader)
{
    stria_reader_destroy(reader);
}

static const handle_kind reader_kind = {"stria reader", destroy_reader};
static const handle_kind source_kind = {"stria source", free};

int to_reader(PyObject *capsule, void *reader)
{
    return unwrap(&reader_kind, capsule, reader);
}

int to_source(PyObject *given, void *source)
{
    stria_source *a = source;
    const stria_source *made = NULL;

    *a = (stria_source){.size = sizeof *a};
    if (PyTuple_Check(given)) {
        if (!to_matrix(given, &a->matrix))
            return 0;
        a->type = a->matrix.type;
        a->n = a->matrix.cols;
        return 1;
    }
    if (!unwrap(&source_kind, given, &made))
        return 0;
    *a = *made;
    return 1;
}

/* The function returns the block's bytes, column after column. A view of the block itself could
 * outlive it, in a traceback. */
static stria_status fill(void *function, int64_t row, int64_t col, stria_matrix block)
{
    const size_t element = stria_type_size(block.type);
    const size_t column = (size_t)block.rows * element;
    char *data = block.data;

    if (!call_back(function, data, column * (size_t)block.cols, "(LLLL)", row, col, block.rows,
                   block.cols))
        return STRIA_CANCELLED;
    for (size_t j = (size_t)block.cols; j-- > 1;)
        memmove(data + j * (size_t)block.col_stride * element, data + j * column, column);
    return STRIA_OK;
}

static PyObject *function_source(PyObject *Py_UNUSED(module), PyObject *args)
{
    stria_source a = {.size = sizeof a, .fill = fill};

    if (!PyArg_ParseTuple(args, "iLO", &a.type, &a.n, &a.fill_data))
        return NULL;
    return wrap_copy(&source_kind, &a, sizeof a, NULL);
}

static PyObject *shape_of(const stria_array *a)
{
    PyObject *shape = PyTuple_New(a->axes);

    for (int i = 0; shape && i < a->axes; i++) {
        PyObject *length = PyLong_FromLongLong(a->shape[i]);

        if (!length || PyTuple_SetItem(shape, i, length) != 0)
            Py_CLEAR(shape);
    }
    return shape;
}

/* The result is (reader, type, shape, whether it is by columns, note). */
static PyObject *reader_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const char *path = NULL;
    stria_reader *reader = NULL;
    stria_read_options o = {.size = sizeof o};
    PyObject *partner = NULL;
    stria_array a = {.size = sizeof a};

    if (!PyArg_ParseTuple(args, "O&O&(iiii)OL", to_context, &wrapper, to_path, &path, &o.decimal,
                          &o.thousands, &o.header, &o.labels, &partner, &o.rhs_rows) ||
        (partner != Py_None && !to_reader(partner, &o.partner)) || !begin_call(wrapper))
        return NULL;

    stria_status status = stria_reader_open(wrapper->context, path, &o, &reader);
    if (status == STRIA_OK)
        status = stria_reader_describe(reader, &a);
    if (!end_call(wrapper)) {
        stria_reader_destroy(reader);
        return NULL;
    }
    return reply(wrapper, status,
                 Py_BuildValue("NiNNN", wrap(&reader_kind, reader, wrapper, NULL), a.type,
                               shape_of(&a), PyBool_FromLong(a.order == STRIA_ORDER_COLUMNS),
                               text_of(a.note)));
}

static PyObject *reader_read(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_reader *reader = NULL;
    stria_matrix a;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_reader, &reader, to_matrix,
                          &a) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_reader_read(reader, a));
}

static PyObject *reader_source(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    PyObject *capsule = NULL;
    stria_reader *reader = NULL;
    stria_type type = STRIA_DOUBLE;
    int64_t cols = 0;
    stria_source a = {.size = sizeof a};

    if (!PyArg_ParseTuple(args, "O&OiL", to_context, &wrapper, &capsule, &type, &cols) ||
        !to_reader(capsule, &reader) || !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_reader_columns(reader, type, cols, &a);
    return end_call(wrapper)
               ? reply(wrapper, status, wrap_copy(&source_kind, &a, sizeof a, capsule))
               : NULL;
}

PyMethodDef source_methods[] = {
    {"function_source", function_source, METH_VARARGS, NULL},
    {"reader_open", reader_open, METH_VARARGS, NULL},
    {"reader_read", reader_read, METH_VARARGS, NULL},
    {"reader_source", reader_source, METH_VARARGS, NULL},
    {0},
};
