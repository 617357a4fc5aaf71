/* Contexts, the lives of the objects that use them, and the GIL. */
#include "binding.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL to look for Ctrl-C may mean waiting 5 ms for another thread. */
#define SIGNAL_SECONDS 0.1

struct handle {
    const handle_kind *kind;
    void *object;
    channel *channel;
    PyObject *parent;
    handle *next_orphan;
};

static const char channel_name[] = "stria channel";

/* Exit unloads BLAS and CUDA, so the calls of daemon threads have to end before it. */
static int running_calls;
static atomic_bool is_exiting;
static pthread_t exiting_thread;

static bool must_leave(void)
{
    return is_exiting && !pthread_equal(exiting_thread, pthread_self());
}

/* A child of fork() leaves its parent's objects alone: it has neither their threads nor CUDA. */
static bool is_inherited(const channel *s)
{
    return s && s->process != getpid();
}

static void destroy_handle(handle *h)
{
    if (!is_inherited(h->channel))
        h->kind->destroy(h->object);
    Py_XDECREF(h->parent);
    if (h->channel)
        Py_DECREF(h->channel->capsule);
    free(h);
}

/* The collector may run on any thread, and within a callback. */
static void drop_handle(PyObject *capsule)
{
    handle *h = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));

    if (h->channel && h->channel->busy) {
        h->next_orphan = h->channel->orphans;
        h->channel->orphans = h;
    } else {
        destroy_handle(h);
    }
}

PyObject *wrap(const handle_kind *kind, void *object, channel *s, PyObject *parent)
{
    if (!object)
        Py_RETURN_NONE;

    handle *h = malloc(sizeof *h);
    PyObject *capsule = h ? PyCapsule_New(h, kind->name, drop_handle) : PyErr_NoMemory();
    if (!h || !capsule) {
        kind->destroy(object);
        free(h);
        return NULL;
    }
    *h = (handle){.kind = kind, .object = object, .channel = s, .parent = Py_XNewRef(parent)};
    if (s)
        Py_INCREF(s->capsule);
    return capsule;
}

PyObject *wrap_copy(const handle_kind *kind, const void *object, size_t size, PyObject *parent)
{
    void *copy = malloc(size);

    return copy ? wrap(kind, memcpy(copy, object, size), NULL, parent) : PyErr_NoMemory();
}

int unwrap(const handle_kind *kind, PyObject *capsule, void *object)
{
    const handle *h = PyCapsule_GetPointer(capsule, kind->name);

    if (h)
        *(void **)object = h->object;
    return h != NULL;
}

int to_channel(PyObject *capsule, void *s)
{
    channel *found = PyCapsule_GetPointer(capsule, channel_name);

    if (found && found->busy) {
        PyErr_SetString(PyExc_RuntimeError,
                        "this object is in the middle of another call: it cannot be used from that "
                        "call's callback, nor in a process that was forked during it");
        return 0;
    }
    *(channel **)s = found;
    return found != NULL;
}

bool begin_call(channel *s)
{
    if (must_leave()) {
        PyErr_SetNone(PyExc_SystemExit);
        return false;
    }
    s->busy = true;
    s->signals_heard = 0;
    running_calls++;
    s->released = PyEval_SaveThread();
    return true;
}

bool end_call(channel *s)
{
    PyEval_RestoreThread(s->released);
    running_calls--;
    s->busy = false;
    while (s->orphans) {
        handle *h = s->orphans;
        s->orphans = h->next_orphan;
        destroy_handle(h);
    }
    if (must_leave())
        PyErr_SetNone(PyExc_SystemExit);
    return !PyErr_Occurred();
}

PyObject *reply(const channel *s, stria_status status, PyObject *result)
{
    if (!result)
        return NULL;
    return Py_BuildValue("sNN", stria_status_name(status),
                         text_of(status ? stria_message(s->context) : ""), result);
}

PyObject *end_and_reply(channel *s, stria_status status)
{
    return end_call(s) ? reply(s, status, Py_NewRef(Py_None)) : NULL;
}

static bool copy_bytes(PyObject *bytes, void *result, size_t size)
{
    char *data = NULL;
    Py_ssize_t length = 0;

    if (PyBytes_AsStringAndSize(bytes, &data, &length) < 0)
        return false;
    if ((size_t)length != size) {
        PyErr_Format(PyExc_ValueError, "a callback gave %zd bytes, not %zu", length, size);
        return false;
    }
    memcpy(result, data, size);
    return true;
}

/* An exception stays set on the calling thread, where end_call() finds it. */
bool call_back(PyObject *function, void *result, size_t size, const char *format, ...)
{
    const PyGILState_STATE gil = PyGILState_Ensure();
    bool may_go_on = !must_leave() && !PyErr_Occurred() && PyErr_CheckSignals() == 0;

    if (may_go_on && function != Py_None) {
        va_list values;

        va_start(values, format);
        PyObject *arguments = Py_VaBuildValue(format, values);
        va_end(values);

        PyObject *answer = arguments ? PyObject_CallObject(function, arguments) : NULL;
        may_go_on = answer && (!result || copy_bytes(answer, result, size));
        Py_XDECREF(answer);
        Py_XDECREF(arguments);
    }
    PyGILState_Release(gil);
    return may_go_on;
}

static bool is_time_for_signals(channel *s)
{
    struct timespec clock;

    (void)clock_gettime(CLOCK_MONOTONIC, &clock);

    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now - s->signals_heard < SIGNAL_SECONDS)
        return false;
    s->signals_heard = now;
    return true;
}

static int on_progress(void *data, const char *stage, double fraction)
{
    channel *s = data;

    if (s->progress == Py_None && !is_time_for_signals(s))
        return 0;
    return !call_back(s->progress, NULL, 0, "(sd)", stage, fraction);
}

static void drop_channel(PyObject *capsule)
{
    channel *s = PyCapsule_GetPointer(capsule, channel_name);

    if (!is_inherited(s))
        stria_destroy(s->context);
    free(s);
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    stria_context *context = stria_create();
    channel *s = context ? malloc(sizeof *s) : NULL;
    PyObject *capsule = s ? PyCapsule_New(s, channel_name, drop_channel) : PyErr_NoMemory();

    if (!s || !capsule) {
        stria_destroy(context);
        free(s);
        return NULL;
    }
    *s = (channel){.context = context, .capsule = capsule, .process = getpid()};
    return capsule;
}

/* A list of paths that ends with NULL, for PyMem_Free(). */
static const char **folders_of(PyObject *paths)
{
    const Py_ssize_t count = PyTuple_Size(paths);
    const char **folders = PyMem_Calloc((size_t)count + 1, sizeof *folders);

    if (!folders)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; folders && i < count; i++)
        if (!to_path(PyTuple_GetItem(paths, i), &folders[i])) {
            PyMem_Free(folders);
            return NULL;
        }
    return folders;
}

/* Progress makes the host wait for the GPU at each stripe, so only a watched call has it. */
static PyObject *configure(PyObject *Py_UNUSED(module), PyObject *args)
{
    channel *s = NULL;
    stria_options o = {.size = sizeof o};
    PyObject *scratch = NULL;
    PyObject *progress = NULL;
    int is_watched = 0;

    if (!PyArg_ParseTuple(args, "O&(iiippLLLO!O)O&p", to_channel, &s, &o.device, &o.pivoting,
                          &o.precision, &o.skip_condition, &o.direct_io, &o.stripe_width, &o.memory,
                          &o.gpu_memory, &PyTuple_Type, &scratch, &progress, to_address, &o.stream,
                          &is_watched))
        return NULL;

    const char **folders = folders_of(scratch);
    if (!folders)
        return NULL;
    o.scratch = folders;
    o.progress = is_watched || progress != Py_None ? on_progress : NULL;
    o.progress_data = s;

    const stria_status status = stria_set_options(s->context, &o);
    PyMem_Free(folders);
    if (status == STRIA_OK)
        s->progress = progress;
    return reply(s, status, Py_NewRef(Py_None));
}

static PyObject *gpu_name(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    channel *s = NULL;

    if (!to_channel(capsule, &s) || !begin_call(s))
        return NULL;

    const char *name = stria_gpu_name(s->context);
    return end_call(s) ? reply(s, STRIA_OK, text_of(name)) : NULL;
}

static PyObject *trim(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    channel *s = NULL;

    if (!to_channel(capsule, &s) || !begin_call(s))
        return NULL;
    if (!is_inherited(s))
        stria_trim(s->context);
    return end_and_reply(s, STRIA_OK);
}

/* Cancels the calls of all other threads, now and later, and waits for them. */
static PyObject *shut_down(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    exiting_thread = pthread_self();
    is_exiting = true;
    while (running_calls > 0) {
        PyThreadState *released = PyEval_SaveThread();

        (void)usleep(1000);
        PyEval_RestoreThread(released);
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *after_fork(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    running_calls = 0;
    is_exiting = false;
    Py_RETURN_NONE;
}

PyMethodDef channel_methods[] = {
    {"create", create, METH_NOARGS, NULL},
    {"configure", configure, METH_VARARGS, NULL},
    {"gpu_name", gpu_name, METH_O, NULL},
    {"trim", trim, METH_O, NULL},
    {"shut_down", shut_down, METH_NOARGS, NULL},
    {"after_fork", after_fork, METH_NOARGS, NULL},
    {0},
};
