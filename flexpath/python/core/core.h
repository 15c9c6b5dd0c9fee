/* What the files of the extension module cairn._core share. Everything here needs the GIL. */
#ifndef PYTHON_CORE_H
#define PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cairn/arrays.h>
#include <cairn/overlay.h>
#include <cairn/topics.h>
#include <cairn/wants.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define METHOD(name, function, flags)                                                              \
    {                                                                                              \
        name, (PyCFunction)(void (*)(void))(function), flags, NULL                                 \
    }
#define TYPE_HEAD(name) .ob_base = {.ob_base = {.ob_refcnt = 1}}, .tp_name = "cairn._core." name

/* module.c */

/* Raises the subclass of cairn.Error with that name, and returns NULL. */
PyObject *raise_error(const char *class_name, const char *format, ...);
/* Raises for a failure, unless an exception is under way already; which is a failure too. */
bool succeeded(cairn_status status);

static inline PyObject *none_or_raise(cairn_status status)
{
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

bool check_count(Py_ssize_t given, Py_ssize_t wanted);
/* The UTF-8 of a str, which lasts as long as that does. `what` names it in an error. */
const char *text_of(PyObject *object, const char *what);
/* NULL gives None. */
PyObject *str_of(const char *text);
/* A list of what `describe` gives for each index. */
PyObject *list_of(const void *parts, size_t count,
                  PyObject *(*describe)(const void *parts, size_t index));
PyObject *tuple_of(const size_t *sizes, size_t count);
/* Reads a sequence of `count` sizes, or one size alone. It raises nothing. */
bool read_sizes(PyObject *given, size_t count, size_t *sizes);

/* Converters, for "O&". None gives NULL, or CAIRN_WAIT. */
int as_text(PyObject *object, void *text);
int as_optional_text(PyObject *object, void *text);
int as_timeout(PyObject *object, void *seconds);
int as_address(PyObject *object, void *pointer);

/* handle.c: something that is open, guarded against threads, closing and fork. */

typedef struct handle {
    PyObject ob_base;
    union {
        void *object; /* NULL once it is closed */
        cairn_publisher *publisher;
        cairn_subscriber *subscriber;
        cairn_node *node;
        cairn_overlay *overlay;
        cairn_topics *topics;
    };
    const char *noun;
    cairn_status (*close)(struct handle *self); /* called without the GIL */
    PyObject *kept;                             /* a list of what the library points to */
    unsigned generation;                        /* of the process that opened it */
    unsigned users;                             /* calls between entering and leaving */
    bool busy;                                  /* one of them must be alone */
    bool closing;                               /* it takes no new users */
    bool shutting;                              /* the library is closing it */
    bool last_user_closes;
    char failure[400]; /* why it gives up, and so closes without waiting for others */

    /* Of channels. */
    bool watched;
    bool in_step;
    bool untold;           /* a subscriber's caller has not been given the current step */
    PyObject *receipt;     /* borrowed: it has been given, with this, and has not used it yet */
    PyObject *draft;       /* what stands for a publisher's open step, unless that has failed */
    unsigned long drafter; /* the thread that began it */
    uint64_t step;         /* a subscriber's current one */
    PyObject *loans;       /* a publisher's: (memory, its place in the open step) */
} handle;

extern PyTypeObject handle_type, publisher_type, subscriber_type, node_type, overlay_type,
    topics_type;

void handle_watch_forks(void);
handle *handle_new(PyTypeObject *type, const char *noun, cairn_status (*close)(handle *));
/* Gives the handle, or drops it if opening has failed. */
PyObject *handle_opened(handle *self, cairn_status status);
/* Keeps an object until the handle has closed. It takes the reference, and lends it back. */
PyObject *handle_keep(handle *self, PyObject *object);

/* Each keeps the handle open until its leave, or raises. The first pair is for calls that one
 * thread at a time may make. */
bool handle_enter(handle *self);
PyObject *handle_leave(handle *self, PyObject *result);
bool handle_share(handle *self);
PyObject *handle_unshare(handle *self, PyObject *result);
/* As sharing, for calls that the handle's own callbacks may make even as it closes. */
bool handle_visit(handle *self);
PyObject *handle_end_visit(handle *self, PyObject *result);

/* call.c: calls into the library, and calls back from it. They nest, on each thread's stack. */

typedef struct call {
    handle *owner; /* or NULL */
    struct call *outer;
    PyThreadState *thread; /* while it is in the library, without the GIL */
    PyObject *interruption[3];
    bool abandoned; /* its owner is being closed */
    bool is_callback;
    PyGILState_STATE state;
} call;

/* Evaluates a status while other threads run. Its waits end with Ctrl-C, or when `handle` is
 * closed, and an exception is then under way, whatever the status. */
#define WITHOUT_GIL(handle, status) (call_begin(&(call){.owner = (handle)}), call_end(status))
void call_begin(call *frame);
cairn_status call_end(cairn_status status);
/* The same frame, for a call that keeps the GIL. */
void call_push(call *frame);
void call_pop(void);

/* For a call that must not be made twice. If it has succeeded, an exception that came meanwhile is
 * raised only when Python next looks for signals. */
bool took_effect(cairn_status status);
/* Makes the waits of the call in hand end as soon as they can. */
void call_hurry(void);

static inline PyObject *none_if_done(cairn_status status)
{
    return took_effect(status) ? Py_NewRef(Py_None) : NULL;
}

/* Takes the GIL on any thread. It fails once the interpreter has gone. */
bool callback_begin(call *frame, handle *owner);
/* An exception that is under way interrupts the call that led here, or else is shown. */
void callback_end(call *frame);

/* The innermost of this thread's calls and callbacks for a handle, or NULL. */
const call *call_within(const handle *owner);
PyObject *in_call(PyObject *module, PyObject *unused);

/* channel.c */

typedef struct opening {
    const char *name, *settings;
    cairn_group group;
    PyObject *more; /* what only one side takes */
} opening;

bool read_opening(PyObject *args, opening *out);

/* Reads a name, and a box as (start, count) or None. `space` holds the box. */
bool read_want(PyObject *name, PyObject *box, size_t space[2][CAIRN_MAX_DIMS], cairn_want *want);

/* subscriber.c. Each call that reads takes the number of the step that it means, so that an object
 * left over from one step can never give another's data. */

bool enter_step(handle *self, PyObject *number);

/* read.c */

typedef PyObject *fast_method(handle *self, PyObject *const *args, Py_ssize_t count);
fast_method name_at, inquire, inquire_block, get, get_points, get_record;

/* memory.c: what an array that we return lies in. It lasts until its last user has gone. */

typedef struct memory {
    PyObject ob_base;
    void *data;
    size_t size, capacity;
    cairn_view *view; /* if it is read-only, and the library's */
} memory;

extern PyTypeObject memory_type;
extern PyMethodDef memory_functions[];

memory *memory_new(size_t size);
/* Takes over `view`, even if it fails. */
memory *memory_of_view(cairn_view *view, size_t size);
/* A NumPy array in `data`, whose reference it takes. */
PyObject *memory_as_array(memory *data, PyObject *dtype, const size_t *shape, size_t ndims);
/* Freed memory is kept for reuse only while a handle is open. */
void memory_count_handles(int change);

/* selection.c */

/* A NumPy index, as the elements that it selects and the shape that they are given. */
typedef struct selection {
    size_t start[CAIRN_MAX_DIMS], count[CAIRN_MAX_DIMS], stride[CAIRN_MAX_DIMS];
    bool strided;
    bool advanced; /* it has lists, masks or backward slices, and the rest is not set */
    size_t ndims;  /* of the result */
    size_t shape[CAIRN_MAX_DIMS];
    int axis[CAIRN_MAX_DIMS]; /* of the array, for each of the result's; -1 for a new one */
} selection;

bool select_index(const char *name, size_t ndims, const size_t *shape, PyObject *index,
                  selection *chosen);
/* Describes elements that are `strides` apart as a box in a larger array, whose shape it writes in
 * `space`. False if they are no such box. */
bool layout_of(size_t ndims, const size_t *count, const Py_ssize_t *strides, size_t element,
               size_t *space, cairn_memory *layout);

/* types.c */

extern PyTypeObject type_type;
extern PyMethodDef type_functions[];

/* An object with a type that equals this one. NULL gives None. */
PyObject *type_object(const cairn_type *type);
int as_type(PyObject *object, void *type);

/* events.c */

/* These take a tuple of the handle and a Python function. */
cairn_event_function run_action;
cairn_hangup_action run_hangup;
PyObject *submit(handle *self, PyObject *args);

/* monitor.c */

extern PyMethodDef monitor_functions[];

PyObject *report(handle *self, PyObject *unused);
PyObject *evict(handle *self, PyObject *args);
PyObject *watch(handle *self, PyObject *function);

/* derive.c */

extern PyMethodDef derive_functions[];

PyObject *derive(handle *self, PyObject *args);

/* query.c */

PyObject *ask(handle *self, PyObject *args);
PyObject *explain(handle *self, PyObject *unused);

#endif
