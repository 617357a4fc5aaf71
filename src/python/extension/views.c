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
    static PyObject *name;

    if (!name)
        name = PyUnicode_InternFromString("__array_struct__");

    PyObject *capsule = name ? PyObject_GetAttr(array, name) : NULL;
    const array_interface *found = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    PyObject *address = found ? PyLong_FromVoidPtr(found->data) : NULL;

    Py_XDECREF(capsule);
    return address;
}

enum { MOST_AXES = 64 }; /* as in NumPy */

typedef struct strided_shape {
    Py_ssize_t axes, lengths[MOST_AXES], strides[MOST_AXES];
} strided_shape;

/* Fills the lengths and the strides. A vector becomes a column. False if the library takes no such
 * strides. */
static bool read_axes(PyObject *shape, PyObject *strides, Py_ssize_t unit, Py_ssize_t size,
                      strided_shape *found)
{
    const Py_ssize_t axes = PyTuple_Size(shape);

    found->axes = axes == 1 ? 2 : axes;
    found->lengths[0] = found->lengths[1] = found->strides[0] = found->strides[1] = 1;
    if (axes < 0 || axes > MOST_AXES)
        return false;
    for (Py_ssize_t i = 0; i < axes; i++) {
        const Py_ssize_t length = PyLong_AsSsize_t(PyTuple_GetItem(shape, i));
        const Py_ssize_t bytes = PyLong_AsSsize_t(PyTuple_GetItem(strides, i)) * unit;

        if (length > 1 && (bytes < 0 || bytes % size))
            return false;
        found->lengths[i] = length;
        found->strides[i] = length > 1 ? bytes / size : 1;
    }
    return !PyErr_Occurred();
}

/* Whether it is a matrix as BLAS has them, by rows or by columns. */
static bool is_blas_matrix(const strided_shape *a)
{
    const Py_ssize_t rows = a->lengths[0];
    const Py_ssize_t cols = a->lengths[1];
    const Py_ssize_t down = a->strides[0];
    const Py_ssize_t across = a->strides[1];

    if (rows <= 1 || cols <= 1)
        return (down && across) || !rows || !cols;
    return (across == 1 && down >= cols) || (down == 1 && across >= rows);
}

/* The arguments are the array, its address, its type, its shape, its strides, the bytes in a unit
 * of those, and whether it has to suit BLAS. None if it has no such view. */
static PyObject *view(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count)
{
    enum { ARRAY, ADDRESS, TYPE, SHAPE, STRIDES, UNIT, FOR_BLAS, ARGUMENTS };
    strided_shape found;

    if (count != ARGUMENTS)
        return PyErr_Format(PyExc_TypeError, "view() takes %d arguments", ARGUMENTS);

    const size_t size = stria_type_size((stria_type)PyLong_AsLong(args[TYPE]));
    if (!size || (uintptr_t)PyLong_AsVoidPtr(args[ADDRESS]) % size ||
        !read_axes(args[SHAPE], args[STRIDES], PyLong_AsSsize_t(args[UNIT]), (Py_ssize_t)size,
                   &found) ||
        (args[FOR_BLAS] == Py_True && !is_blas_matrix(&found)))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);

    PyObject *made = PyTuple_New(SHAPE + 2 * found.axes);
    for (Py_ssize_t i = 0; made && i < SHAPE; i++)
        PyTuple_SetItem(made, i, Py_NewRef(args[i]));
    for (Py_ssize_t i = 0; made && i < found.axes; i++) {
        PyTuple_SetItem(made, SHAPE + i, PyLong_FromSsize_t(found.lengths[i]));
        PyTuple_SetItem(made, SHAPE + found.axes + i, PyLong_FromSsize_t(found.strides[i]));
    }
    if (PyErr_Occurred())
        Py_CLEAR(made);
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
    {"view", (PyCFunction)(void (*)(void))view, METH_FASTCALL, NULL},
    {0},
};
