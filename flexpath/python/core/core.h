/* What the files of the extension module cairn._core share. Everything here needs the GIL. */
#ifndef PYTHON_CORE_H
#define PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cairn/channel.h>

#define FAST_METHOD(name, function)                                                                \
    {                                                                                              \
        name, (PyCFunction)(void (*)(void))(function), METH_FASTCALL, NULL                         \
    }

/* module.c. Both functions raise a subclass of cairn.Error, and return NULL. */
PyObject *raise_status(cairn_status status);
PyObject *raise_error(const char *class_name, const char *format, ...);

static inline PyObject *none_or_raise(cairn_status status)
{
    return status == CAIRN_OK ? Py_NewRef(Py_None) : raise_status(status);
}

bool check_count(Py_ssize_t given, Py_ssize_t wanted);
/* The UTF-8 of a str, which lasts as long as that does. `what` names it in an error. */
const char *text_of(PyObject *object, const char *what);
PyObject *str_of(const char *text);
PyObject *tuple_of(const size_t *sizes, size_t count);

/* handle.c: a publisher or a subscriber, guarded against threads, closing and fork. */
typedef struct handle {
    PyObject ob_base;
    cairn_publisher *publisher;
    cairn_subscriber *subscriber;
    unsigned generation; /* of the process that opened it */
    bool busy;           /* a thread is between handle_enter and handle_leave */
    bool fetching;       /* and it waits for data, which no slice of time bounds */
    bool closing;
    bool in_step;
    uint64_t step;   /* a subscriber's current one */
    PyObject *loans; /* a publisher's: (memory, its place in the open step) */
} handle;

extern PyTypeObject handle_type, publisher_type, subscriber_type;

void handle_watch_forks(void);
/* Claims the handle for this thread, which may then let go of the GIL; or raises. */
bool handle_enter(handle *self);

static inline PyObject *handle_leave(handle *self, PyObject *result)
{
    self->busy = false;
    return result;
}

/* The outcome of a wait for a step: None, or the library's sentence if time ran out. */
PyObject *waited(cairn_status status);

/* memory.c: what an array that we return lies in. It lasts until its last user has gone. */
typedef struct memory {
    PyObject ob_base;
    void *data;
    size_t size, capacity;
    cairn_view *view; /* if it is read-only, and the library's */
} memory;

extern PyTypeObject memory_type;

memory *memory_new(size_t size);
/* Takes over `view`, even if it fails. */
memory *memory_of_view(cairn_view *view, size_t size);
/* Freed memory is kept for reuse only while a channel is open. */
void memory_count_channels(int change);

/* selection.c: a NumPy index, as a box to fetch and the way to find the result in that box. */
typedef struct selection {
    size_t start[CAIRN_MAX_DIMS], count[CAIRN_MAX_DIMS];
    size_t bytes;
    size_t ndims; /* of the result */
    size_t shape[CAIRN_MAX_DIMS];
    bool sparse; /* the result is not the whole box in order, so these two are needed */
    Py_ssize_t offset, strides[CAIRN_MAX_DIMS];
} selection;

bool select_index(const cairn_variable *variable, PyObject *index, selection *chosen);

#endif
