/* Contexts, the lives of the objects that use them, and the GIL. */
#include "binding.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL to look for Ctrl-C may mean waiting 5 ms for another thread. */
#define SIGNAL_SECONDS 0.1

/* Of host memory, for the next call. */
enum { MOST_KEPT_BYTES = 256 << 20 };

struct handle {
    const handle_kind *kind;
    void *object;
    context_wrapper *owner;
    PyObject *parent;
    handle *next_deferred;
};

static const char context_name[] = "stria context";

/* Exit unloads BLAS and CUDA, so the calls of daemon threads have to end before it. */
static int running_calls;
static atomic_bool is_exiting;
static pthread_t exiting_thread;

static bool must_leave(void)
{
    return is_exiting && !pthread_equal(exiting_thread, pthread_self());
}

/* A child of fork() leaves its parent's objects alone: it has neither their threads nor CUDA. */
static bool is_inherited(const context_wrapper *wrapper)
{
    return wrapper && wrapper->process != getpid();
}

/* What a trim leaves belongs to live objects, and does not count. */
static void limit_kept_memory(context_wrapper *wrapper)
{
    if (!wrapper->limits_memory ||
        stria_held_memory(wrapper->context, STRIA_DEVICE_CPU) - wrapper->bytes_in_use <=
            MOST_KEPT_BYTES ||
        is_inherited(wrapper))
        return;
    stria_trim(wrapper->context);
    wrapper->bytes_in_use = stria_held_memory(wrapper->context, STRIA_DEVICE_CPU);
}

static void destroy_handle(handle *h)
{
    if (!is_inherited(h->owner))
        h->kind->destroy(h->object);
    if (h->owner) {
        h->owner->bytes_in_use = 0; /* unknown until the next trim */
        limit_kept_memory(h->owner);
    }
    Py_XDECREF(h->parent);
    if (h->owner)
        Py_DECREF(h->owner->capsule);
    free(h);
}

/* The collector may run on any thread, and within a callback. */
static void drop_handle(PyObject *capsule)
{
    handle *h = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));

    if (h->owner && h->owner->busy) {
        h->next_deferred = h->owner->deferred_frees;
        h->owner->deferred_frees = h;
    } else {
        destroy_handle(h);
    }
}

PyObject *wrap(const handle_kind *kind, void *object, context_wrapper *wrapper, PyObject *parent)
{
    if (!object)
        return Py_NewRef(Py_None);

    handle *h = malloc(sizeof *h);
    PyObject *capsule = h ? PyCapsule_New(h, kind->name, drop_handle) : PyErr_NoMemory();
    if (!h || !capsule) {
        kind->destroy(object);
        free(h);
        return NULL;
    }
    *h = (handle){.kind = kind, .object = object, .owner = wrapper, .parent = Py_XNewRef(parent)};
    if (wrapper)
        Py_INCREF(wrapper->capsule);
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

int to_context(PyObject *capsule, void *wrapper)
{
    context_wrapper *found = PyCapsule_GetPointer(capsule, context_name);

    if (found && found->busy) {
        PyErr_SetString(PyExc_RuntimeError,
                        "this object is in the middle of another call: it cannot be used from that "
                        "call's callback, nor in a process that was forked during it");
        return 0;
    }
    *(context_wrapper **)wrapper = found;
    return found != NULL;
}

bool begin_call(context_wrapper *wrapper)
{
    if (must_leave()) {
        PyErr_SetNone(PyExc_SystemExit);
        return false;
    }
    wrapper->busy = true;
    wrapper->last_signal_check = 0;
    running_calls++;
    wrapper->released = PyEval_SaveThread();
    return true;
}

bool end_call(context_wrapper *wrapper)
{
    PyEval_RestoreThread(wrapper->released);
    running_calls--;
    wrapper->busy = false;
    while (wrapper->deferred_frees) {
        handle *h = wrapper->deferred_frees;
        wrapper->deferred_frees = h->next_deferred;
        destroy_handle(h);
    }
    limit_kept_memory(wrapper);
    if (must_leave())
        PyErr_SetNone(PyExc_SystemExit);
    return !PyErr_Occurred();
}

PyObject *reply(const context_wrapper *wrapper, stria_status status, PyObject *result)
{
    if (!result)
        return NULL;
    return Py_BuildValue("sNN", stria_status_name(status),
                         text_of(status ? stria_message(wrapper->context) : ""), result);
}

PyObject *end_and_reply(context_wrapper *wrapper, stria_status status)
{
    return end_call(wrapper) ? reply(wrapper, status, Py_NewRef(Py_None)) : NULL;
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

static bool is_time_for_signals(context_wrapper *wrapper)
{
    struct timespec clock;

    (void)clock_gettime(CLOCK_MONOTONIC, &clock);

    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now - wrapper->last_signal_check < SIGNAL_SECONDS)
        return false;
    wrapper->last_signal_check = now;
    return true;
}

static int on_progress(void *data, const char *stage, double fraction)
{
    context_wrapper *wrapper = data;

    if (wrapper->progress == Py_None && !is_time_for_signals(wrapper))
        return 0;
    return !call_back(wrapper->progress, NULL, 0, "(sd)", stage, fraction);
}

static void drop_context(PyObject *capsule)
{
    context_wrapper *wrapper = PyCapsule_GetPointer(capsule, context_name);

    if (!is_inherited(wrapper))
        stria_destroy(wrapper->context);
    free(wrapper);
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *limits_memory)
{
    stria_context *context = stria_create();
    context_wrapper *wrapper = context ? malloc(sizeof *wrapper) : NULL;
    PyObject *capsule =
        wrapper ? PyCapsule_New(wrapper, context_name, drop_context) : PyErr_NoMemory();

    if (!wrapper || !capsule) {
        stria_destroy(context);
        free(wrapper);
        return NULL;
    }
    *wrapper = (context_wrapper){.context = context,
                                 .capsule = capsule,
                                 .process = getpid(),
                                 .limits_memory = limits_memory == Py_True};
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
    context_wrapper *wrapper = NULL;
    stria_options o = {.size = sizeof o};
    PyObject *scratch = NULL;
    PyObject *progress = NULL;
    int is_watched = 0;

    if (!PyArg_ParseTuple(args, "O&(iiiiippLLLLO!O)O&p", to_context, &wrapper, &o.device,
                          &o.pivoting, &o.precision, &o.structure, &o.products, &o.skip_condition,
                          &o.direct_io, &o.stripe_width, &o.memory, &o.gpu_memory, &o.threads,
                          &PyTuple_Type, &scratch, &progress, to_address, &o.stream, &is_watched))
        return NULL;

    const char **folders = folders_of(scratch);
    if (!folders)
        return NULL;
    o.scratch = folders;
    o.progress = is_watched || progress != Py_None ? on_progress : NULL;
    o.progress_data = wrapper;

    const stria_status status = stria_set_options(wrapper->context, &o);
    PyMem_Free(folders);
    if (status == STRIA_OK)
        wrapper->progress = progress;
    return reply(wrapper, status, Py_NewRef(Py_None));
}

static PyObject *gpu_name(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    context_wrapper *wrapper = NULL;

    if (!to_context(capsule, &wrapper) || !begin_call(wrapper))
        return NULL;

    const char *name = stria_gpu_name(wrapper->context);
    return end_call(wrapper) ? reply(wrapper, STRIA_OK, text_of(name)) : NULL;
}

static PyObject *trim(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    context_wrapper *wrapper = NULL;

    if (!to_context(capsule, &wrapper) || !begin_call(wrapper))
        return NULL;
    if (!is_inherited(wrapper))
        stria_trim(wrapper->context);
    return end_and_reply(wrapper, STRIA_OK);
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
    return Py_NewRef(Py_None);
}

static PyObject *after_fork(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    running_calls = 0;
    is_exiting = false;
    return Py_NewRef(Py_None);
}

PyMethodDef context_methods[] = {
    {"create", create, METH_O, NULL},
    {"configure", configure, METH_VARARGS, NULL},
    {"gpu_name", gpu_name, METH_O, NULL},
    {"trim", trim, METH_O, NULL},
    {"shut_down", shut_down, METH_NOARGS, NULL},
    {"after_fork", after_fork, METH_NOARGS, NULL},
    {0},
};
