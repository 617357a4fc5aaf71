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
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

Py_ssize_t bytes_in(stria_matrix a)
{
    return a.rows * a.cols * (Py_ssize_t)stria_type_size(a.type);
}
