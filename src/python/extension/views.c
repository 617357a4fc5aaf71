/* Views of arrays. A small call makes three, which in Python would be half of its cost.
 *
 * A view is the tuple (array, address, type, lengths..., strides...), with its strides in elements.
 * The array is there to stay alive. */
#include "binding.h"

/* The start of NumPy's PyArrayInterface, which its array interface protocol fixes. */
typedef struct array_interface {
    int two, dimensions;
    char kind;
    int element_size, flags;
    Py_ssize_t *shape, *strides;
    void *data;
} array_interface;

static PyObject *numpy_address(PyObject *Py_UNUSED(module), PyObject *array)
{
    PyObject *capsule = PyObject_GetAttrString(array, "__array_struct__");
    const array_interface *found = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    PyObject *address = found ? PyLong_FromVoidPtr(found->data) : NULL;

    Py_XDECREF(capsule);
    return address;
}

/* In elements, or -1 if the library takes no such stride. An axis of one element has none. */
static Py_ssize_t stride_of(PyObject *length, PyObject *stride, Py_ssize_t unit, Py_ssize_t size)
{
    const Py_ssize_t bytes = PyLong_AsSsize_t(stride) * unit;

    if (PyLong_AsSsize_t(length) <= 1)
        return 1;
    return bytes < 0 || bytes % size ? -1 : bytes / size;
}

/* The strides are given in units of so many bytes. None if an element is not aligned to its size,
 * or a stride is negative. */
static PyObject *view(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *array = NULL;
    void *data = NULL;
    stria_type type = STRIA_DOUBLE;
    PyObject *shape = NULL;
    PyObject *strides = NULL;
    Py_ssize_t unit = 1;

    if (!PyArg_ParseTuple(args, "OO&iO!O!n", &array, to_address, &data, &type, &PyTuple_Type,
                          &shape, &PyTuple_Type, &strides, &unit))
        return NULL;

    const Py_ssize_t size = (Py_ssize_t)stria_type_size(type);
    const Py_ssize_t axes = PyTuple_Size(shape);
    if (!size || axes != PyTuple_Size(strides) || (uintptr_t)data % (uintptr_t)size)
        Py_RETURN_NONE;

    PyObject *made = PyTuple_New(3 + 2 * axes);
    for (Py_ssize_t i = 0; made && i < 3; i++)
        PyTuple_SetItem(made, i, Py_NewRef(PyTuple_GetItem(args, i)));
    for (Py_ssize_t i = 0; made && i < axes; i++) {
        PyObject *length = PyTuple_GetItem(shape, i);
        const Py_ssize_t stride = stride_of(length, PyTuple_GetItem(strides, i), unit, size);

        PyTuple_SetItem(made, 3 + i, Py_NewRef(length));
        PyTuple_SetItem(made, 3 + axes + i, PyLong_FromSsize_t(stride));
        if (stride < 0 || PyErr_Occurred()) {
            Py_DECREF(made);
            return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
        }
    }
    return made;
}

int to_matrix(PyObject *view, void *matrix)
{
    stria_matrix *a = matrix;
    PyObject *array = NULL;

    *a = (stria_matrix){0};
    return view == Py_None ||
           PyArg_ParseTuple(view, "OO&iLLLL", &array, to_address, &a->data, &a->type, &a->rows,
                            &a->cols, &a->row_stride, &a->col_stride);
}

int to_batch(PyObject *view, void *batch)
{
    stria_batch *a = batch;
    PyObject *array = NULL;

    *a = (stria_batch){0};
    return PyArg_ParseTuple(view, "OO&iLLLLLL", &array, to_address, &a->data, &a->type, &a->count,
                            &a->rows, &a->cols, &a->item_stride, &a->row_stride, &a->col_stride);
}

PyMethodDef view_methods[] = {
    {"numpy_address", numpy_address, METH_O, NULL},
    {"view", view, METH_VARARGS, NULL},
    {0},
};
