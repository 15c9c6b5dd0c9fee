/* The life of a handle: nothing is closed while a thread is using it, nor used afterwards. */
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

handle *handle_new(PyTypeObject *type, const char *noun, cairn_status (*close)(handle *))
{
    handle *self = (handle *)type->tp_alloc(type, 0);

    if (!self)
        return NULL;
    self->noun = noun;
    self->close = close;
    self->generation = generation;
    self->kept = PyList_New(0);
    if (!self->kept)
        Py_CLEAR(self);
    return self;
}

PyObject *handle_opened(handle *self, cairn_status status)
{
    if (self->object)
        memory_count_handles(1);
    if (took_effect(status))
        return (PyObject *)self;
    if (!self->object)
        Py_CLEAR(self->kept);
    Py_DECREF(self);
    return NULL;
}

PyObject *handle_keep(handle *self, PyObject *object)
{
    bool kept = object && PyList_Append(self->kept, object) == 0;

    Py_XDECREF(object);
    return kept ? object : NULL;
}

static cairn_status close_object(handle *self)
{
    if (self->failure[0] && !Py_IS_TYPE(self, &publisher_type))
        call_hurry();

    cairn_status status = self->close(self);

    cairn_set_interrupt_check(NULL, NULL);
    return status;
}

static PyObject *shut(handle *self)
{
    if (self->generation != generation || !self->object)
        return Py_NewRef(Py_None);
    self->closing = self->shutting = true;
    self->users++;

    cairn_status status = WITHOUT_GIL(self, close_object(self));
    PyObject *result = none_or_raise(status);

    self->object = NULL;
    self->users--;
    /* A node that has failed to close may have left a handler running, so that keeps all. */
    if (status != CAIRN_OK && PyList_GET_SIZE(self->kept) > 0)
        self->kept = NULL;
    Py_CLEAR(self->kept);
    Py_CLEAR(self->loans);
    memory_count_handles(-1);
    return result;
}

/* For where no exception can be raised, and one may be under way. */
static void shut_quietly(handle *self)
{
    PyObject *kind, *value, *traceback;

    PyErr_Fetch(&kind, &value, &traceback);

    PyObject *result = shut(self);

    if (!result)
        PyErr_WriteUnraisable(NULL);
    Py_XDECREF(result);
    PyErr_Restore(kind, value, traceback);
}

bool handle_share(handle *self)
{
    if (self->generation != generation)
        raise_error("Invalid", "this %s belongs to the parent of this forked process", self->noun);
    else if (self->closing)
        raise_error("Invalid", "this %s has been closed", self->noun);
    else
        return ++self->users;
    return false;
}

PyObject *handle_unshare(handle *self, PyObject *result)
{
    if (--self->users == 0 && self->last_user_closes)
        shut_quietly(self);
    return result;
}

/* The library does not free what it is calling back from. */
static bool is_calling_back(const handle *self)
{
    const call *own = call_within(self);

    return own && own->is_callback && self->generation == generation;
}

bool handle_visit(handle *self)
{
    return is_calling_back(self) || handle_share(self);
}

PyObject *handle_end_visit(handle *self, PyObject *result)
{
    return is_calling_back(self) ? result : handle_unshare(self, result);
}

bool handle_enter(handle *self)
{
    if (self->watched && is_calling_back(self))
        return raise_error("Invalid", "a watcher may only report and evict");
    if (!handle_share(self))
        return false;
    if (!self->busy)
        return self->busy = true;
    return handle_unshare(self, raise_error("InUse",
                                            "another call is using this %s; it is for one thread "
                                            "at a time",
                                            self->noun));
}

PyObject *handle_leave(handle *self, PyObject *result)
{
    self->busy = false;
    return handle_unshare(self, result);
}

/* Threads that are waiting leave at their next interrupt check. A signal handler may have come in
 * the middle of this thread's own wait, which cannot leave until the handler returns. */
static PyObject *handle_close(handle *self, PyObject *unused)
{
    (void)unused;
    if (is_calling_back(self))
        return raise_error("Invalid", "a %s cannot be closed by one of its own functions",
                           self->noun);
    self->closing = true;
    if (call_within(self)) {
        self->last_user_closes = true;
        return Py_NewRef(Py_None);
    }
    while (self->users > 0 && self->object && self->generation == generation) {
        PyThreadState *thread = PyEval_SaveThread();

        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    return shut(self);
}

static PyObject *give_up(handle *self, PyObject *reason)
{
    const char *text = PyBytes_AsString(reason);

    if (text && !self->closing)
        snprintf(self->failure, sizeof self->failure, "%s", text);
    return none_or_raise(CAIRN_OK);
}

static PyObject *is_closed(handle *self, PyObject *unused)
{
    (void)unused;
    return PyBool_FromLong(!self->object);
}

static void handle_dealloc(handle *self)
{
    shut_quietly(self);
    Py_XDECREF(self->kept);
    Py_XDECREF(self->loans);
    Py_XDECREF(self->draft);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    METHOD("close", handle_close, METH_NOARGS),
    METHOD("give_up", give_up, METH_O),
    METHOD("is_closed", is_closed, METH_NOARGS),
    {0},
};

PyTypeObject handle_type = {
    TYPE_HEAD("Handle"),
    .tp_basicsize = sizeof(handle),
    .tp_dealloc = (destructor)handle_dealloc,
    .tp_methods = methods,
};
