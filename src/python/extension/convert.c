/* Arguments that many calls take. */
#include "binding.h"

int to_address(PyObject *integer, void *pointer)
{
    *(void **)pointer = integer == Py_None ? NULL : PyLong_AsVoidPtr(integer);
    return !PyErr_Occurred();
}

int to_path(PyObject *bytes, void *path)
{
    *(char **)path = NULL;
    return bytes == Py_None || PyBytes_AsStringAndSize(bytes, path, NULL) == 0;
}

int to_model(PyObject *capsule, void *model)
{
    return unwrap(&model_kind, capsule, model);
}

/* A message may quote a file's name in any encoding, or be cut within a character. */
PyObject *text_of(const char *text)
{
    if (!text)
        return Py_NewRef(Py_None);
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

Py_ssize_t bytes_in(stria_matrix a)
{
    return a.rows * a.cols * (Py_ssize_t)stria_type_size(a.type);
}

PyObject *dict_of(const report_field *fields)
{
    PyObject *dict = PyDict_New();

    for (const report_field *f = fields; f->name; f++) {
        if (dict && (!f->value || PyDict_SetItemString(dict, f->name, f->value) < 0))
            Py_CLEAR(dict);
        Py_XDECREF(f->value);
    }
    return dict;
}

bool copy_bytes(PyObject *bytes, void *result, size_t size)
{
    char *data = NULL;
    Py_ssize_t length = 0;

    if (PyBytes_AsStringAndSize(bytes, &data, &length) < 0)
        return false;
    if ((size_t)length != size) {
        PyErr_Format(PyExc_ValueError, "there are %zd bytes, not %zu", length, size);
        return false;
    }
    memcpy(result, data, size);
    return true;
}
