/* stria._core: the C interface, call for call. Conventions and array types are left to Python.
 *
 * A function takes a context wrapper first, and returns (status, message, result). It trusts the
 * addresses that it is given, and borrows its callbacks: the package keeps both alive. */
#ifndef STRIA_PYTHON_BINDING_H
#define STRIA_PYTHON_BINDING_H

#include <Python.h>

#include "stria/stria.h"

#include <stdbool.h>

/* The headers of Python 3.12 make these return a borrowed reference, which crashes on 3.11. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE

typedef struct handle handle;

/* A context, and the call that is running on it. The GIL guards every field. */
typedef struct context_wrapper {
    stria_context *context;
    PyObject *capsule;
    pid_t process;
    bool limits_memory;
    int64_t bytes_in_use; /* of host memory, by live objects */
    bool busy;
    handle *deferred_frees; /* dropped during the call, and destroyed after it */

    PyThreadState *released;
    PyObject *progress; /* or None */
    double last_signal_check;
} context_wrapper;

/* One kind of the library's objects. Python holds each in a capsule of that name. */
typedef struct handle_kind {
    const char *name;
    void (*destroy)(void *object);
} handle_kind;

extern const handle_kind model_kind;

/* context.c */

/* Brackets a call of the library, which runs without the GIL. Each is false if it leaves an
 * exception, such as one that a callback raised. */
bool begin_call(context_wrapper *wrapper);
bool end_call(context_wrapper *wrapper);

/* Takes over `result`, which is NULL if making it failed. */
PyObject *reply(const context_wrapper *wrapper, stria_status status, PyObject *result);
PyObject *end_and_reply(context_wrapper *wrapper, stria_status status);

/* A capsule that owns `object`, or None for NULL. It keeps alive the wrapper whose context the
 * object uses, and `parent`. Either may be NULL. */
PyObject *wrap(const handle_kind *kind, void *object, context_wrapper *wrapper, PyObject *parent);
PyObject *wrap_copy(const handle_kind *kind, const void *object, size_t size, PyObject *parent);
int unwrap(const handle_kind *kind, PyObject *capsule, void *object);

/* Calls Python from within the library, with arguments as for Py_BuildValue(). If `result` is
 * given, the function returns `size` bytes for it. False means that the call has to end. */
bool call_back(PyObject *function, void *result, size_t size, const char *format, ...);

/* convert.c. Those named to_ are for the "O&" of PyArg_ParseTuple(), and take None for nothing. */

int to_context(PyObject *capsule, void *wrapper);
int to_address(PyObject *integer, void *pointer);
int to_path(PyObject *bytes, void *path);
int to_model(PyObject *capsule, void *model);
PyObject *text_of(const char *text);
Py_ssize_t bytes_in(stria_matrix a);
bool copy_bytes(PyObject *bytes, void *result, size_t size); /* there must be so many */

/* A field of a report, under its name in Python. The value is NULL if making it failed. */
typedef struct report_field {
    const char *name;
    PyObject *value;
} report_field;

/* Takes over the values of a list that ends with {0}. */
PyObject *dict_of(const report_field *fields);

/* views.c */

int to_matrix(PyObject *view, void *matrix);
int to_batch(PyObject *view, void *batch);

/* sources.c */

int to_source(PyObject *given, void *source); /* a view, or a capsule */
int to_reader(PyObject *capsule, void *reader);

extern PyMethodDef context_methods[], view_methods[], dense_methods[], cholesky_methods[],
    lstsq_methods[], batched_methods[], source_methods[], model_methods[], ode_methods[],
    cells_methods[];

#endif
