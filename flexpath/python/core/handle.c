/* Opening and closing, and the rule that one thread at a time is inside a channel. */
#include "core.h"

#include <pthread.h>
#include <time.h>

static unsigned generation;

static void count_fork(void)
{
    generation++;
}

void handle_watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

bool handle_enter(handle *self)
{
    if (self->generation != generation)
        raise_error("Invalid", "this channel belongs to the parent of this forked process");
    else if (self->closing)
        raise_error("Invalid", "this channel has been closed");
    else if (self->busy)
        raise_error("InUse", "another thread, or a read that was interrupted, is using this "
                             "channel; it is for one thread at a time");
    else
        return self->busy = true;
    return false;
}

PyObject *waited(cairn_status status)
{
    return status == CAIRN_TIMED_OUT ? str_of(cairn_last_error()) : none_or_raise(status);
}

/* Calls a method of a cairn._group.Group, and copies the bytes that it returns to `out`, unless
 * that is NULL. An exception is left for the caller of the opening call. */
static int call_group(PyObject *group, const char *method, const void *in, size_t size, void *out)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *bytes =
        PyErr_Occurred() ? NULL : PyObject_CallMethod(group, method, "y#", in, (Py_ssize_t)size);
    const char *data = bytes ? PyBytes_AsString(bytes) : NULL;

    if (data && out)
        memcpy(out, data, (size_t)PyBytes_GET_SIZE(bytes));
    Py_XDECREF(bytes);
    PyGILState_Release(state);
    return data ? 0 : -1;
}

static int gather(void *context, const void *mine, size_t size, void *all)
{
    return call_group(context, "gather", mine, size, all);
}

static int broadcast(void *context, void *data, size_t size)
{
    return call_group(context, "broadcast", data, size, data);
}

static PyObject *handle_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    cairn_group group = {.gather = gather, .broadcast = broadcast};
    const char *name, *settings;
    PyObject *context;

    (void)keywords;
    if (!PyArg_ParseTuple(args, "ysOii", &name, &settings, &context, &group.rank, &group.size))
        return NULL;
    group.context = context;

    handle *self = (handle *)type->tp_alloc(type, 0);

    if (!self)
        return NULL;
    self->generation = generation;

    PyThreadState *thread = PyEval_SaveThread();
    cairn_status status = type == &publisher_type
                              ? cairn_publish(name, &group, settings, &self->publisher)
                              : cairn_subscribe(name, &group, settings, &self->subscriber);

    PyEval_RestoreThread(thread);
    if (status == CAIRN_OK) {
        memory_count_channels(1);
        return (PyObject *)self;
    }
    if (!PyErr_Occurred())
        raise_status(status);
    Py_DECREF(self);
    return NULL;
}

static cairn_status shut(handle *self)
{
    if (self->generation != generation || (!self->publisher && !self->subscriber))
        return CAIRN_OK;
    self->busy = true;

    PyThreadState *thread = PyEval_SaveThread();
    cairn_status status = self->publisher ? cairn_publisher_close(self->publisher)
                                          : cairn_subscriber_close(self->subscriber);

    PyEval_RestoreThread(thread);
    self->publisher = NULL;
    self->subscriber = NULL;
    self->busy = false;
    Py_CLEAR(self->loans);
    memory_count_channels(-1);
    return status;
}

/* A thread that is waiting for a step leaves within one slice of its wait, and cannot return. */
static PyObject *handle_close(handle *self, PyObject *unused)
{
    (void)unused;
    self->closing = true;
    while (self->busy && self->generation == generation) {
        PyThreadState *thread = PyEval_SaveThread();

        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    return none_or_raise(shut(self));
}

static PyObject *handle_abandon(handle *self, PyObject *unused)
{
    (void)unused;
    self->closing = true;
    return PyBool_FromLong(self->fetching);
}

static void handle_dealloc(handle *self)
{
    (void)shut(self);
    Py_XDECREF(self->loans);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"close", (PyCFunction)handle_close, METH_NOARGS, NULL},
    {"abandon", (PyCFunction)handle_abandon, METH_NOARGS, NULL},
    {0},
};

PyTypeObject handle_type = {
    .ob_base = {.ob_base = {.ob_refcnt = 1}},
    .tp_name = "cairn._core.Handle",
    .tp_basicsize = sizeof(handle),
    .tp_new = handle_new,
    .tp_dealloc = (destructor)handle_dealloc,
    .tp_methods = methods,
};
