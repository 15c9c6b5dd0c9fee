/* A subscriber's way from step to step. */
#include "core.h"

/* A rank that gives up does not wait long for the others, to whom it has then died. */
static cairn_status close_subscriber(handle *self)
{
    cairn_status status = cairn_subscriber_close(self->subscriber);

    return self->failure[0] && status == CAIRN_TIMED_OUT ? CAIRN_OK : status;
}

/* `as->more` is a list of (name, box). */
static cairn_status subscribe_to(handle *self, const opening *as)
{
    size_t count = (size_t)PyList_GET_SIZE(as->more), read = 0;
    size_t(*boxes)[2][CAIRN_MAX_DIMS] = calloc(count + 1, sizeof *boxes);
    cairn_want *wants = calloc(count + 1, sizeof *wants);
    cairn_status status = CAIRN_NO_MEMORY;

    for (PyObject *name, *box; boxes && wants && read < count; read++) {
        if (!PyArg_ParseTuple(PyList_GET_ITEM(as->more, read), "OO", &name, &box) ||
            !read_want(name, box, boxes[read], &wants[read]))
            break;
    }
    if (!boxes || !wants)
        PyErr_NoMemory();
    else if (read == count)
        status = WITHOUT_GIL(NULL, cairn_subscribe_to(as->name, &as->group, wants, count,
                                                      as->settings, &self->subscriber));
    free(boxes);
    free(wants);
    return status;
}

static PyObject *subscribe(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    opening as;
    handle *self = read_opening(args, &as) ? handle_new(type, "channel", close_subscriber) : NULL;

    (void)keywords;
    if (!self)
        return NULL;
    if (PyList_Check(as.more))
        return handle_opened(self, subscribe_to(self, &as));
    return handle_opened(self, WITHOUT_GIL(NULL, cairn_subscribe(as.name, &as.group, as.settings,
                                                                 &self->subscriber)));
}

/* Gives the step's number, or None at the end of the stream. Until its receipt is taken, the step
 * is the next one still. */
static PyObject *arrive(handle *self, cairn_status status)
{
    cairn_step_info info;

    if (status == CAIRN_OK)
        status = cairn_inquire_step(self->subscriber, &info);
    self->in_step = status == CAIRN_OK;
    self->step = self->in_step ? info.number : 0;
    self->untold = true;
    self->receipt = NULL;
    if (!succeeded(status == CAIRN_END ? CAIRN_OK : status))
        return NULL;
    return self->in_step ? PyLong_FromUnsignedLongLong(self->step) : Py_NewRef(Py_None);
}

/* Python looks for signals after next(subscriber) too, and drops the result if a handler raises. */
static void drop_receipt(PyObject *receipt)
{
    handle *self = PyCapsule_GetPointer(receipt, NULL);

    if (self->receipt == receipt) {
        self->receipt = NULL;
        self->untold = PyErr_Occurred() != NULL;
    }
    Py_DECREF(self);
}

static PyObject *take_receipt(handle *self, PyObject *unused)
{
    (void)unused;
    self->receipt = PyCapsule_New(self, NULL, drop_receipt);
    if (self->receipt) {
        self->untold = false;
        Py_INCREF(self);
    }
    return self->receipt;
}

static PyObject *next(handle *self, PyObject *seconds)
{
    double timeout;

    if (!as_timeout(seconds, &timeout) || !handle_enter(self))
        return NULL;

    cairn_status status = self->in_step && self->untold
                              ? CAIRN_OK
                              : WITHOUT_GIL(self, cairn_next_step(self->subscriber, timeout));

    return handle_leave(self, arrive(self, status));
}

static PyObject *seek(handle *self, PyObject *args)
{
    PyObject *number;
    double timeout;
    size_t step;

    if (!PyArg_ParseTuple(args, "OO&", &number, as_timeout, &timeout))
        return NULL;
    if (!read_sizes(number, 1, &step))
        return raise_error("Invalid", "a step's number is an integer from 0 up, not %.80R", number);
    if (!handle_enter(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_seek_step(self->subscriber, step, timeout));

    return handle_leave(self, arrive(self, status));
}

static PyObject *kept_steps(handle *self, PyObject *seconds)
{
    uint64_t first, end;
    double timeout;

    if (!as_timeout(seconds, &timeout) || !handle_enter(self))
        return NULL;
    if (!succeeded(WITHOUT_GIL(self, cairn_kept_steps(self->subscriber, timeout, &first, &end))))
        return handle_leave(self, NULL);
    return handle_leave(self, tuple_of((size_t[]){first, end}, 2));
}

bool enter_step(handle *self, PyObject *number)
{
    uint64_t step = PyLong_AsUnsignedLongLong(number);

    if ((step == UINT64_MAX && PyErr_Occurred()) || !handle_enter(self))
        return false;
    if (self->in_step && self->step == step) {
        self->receipt = NULL;
        return true;
    }
    return handle_leave(
        self, raise_error("Invalid", "step %S has been finished; read it before going on", number));
}

static PyObject *finish(handle *self, PyObject *number)
{
    if (!enter_step(self, number))
        return NULL;
    self->in_step = false;
    return handle_leave(self, none_if_done(WITHOUT_GIL(self, cairn_finish_step(self->subscriber))));
}

static PyObject *about(handle *self, PyObject *number)
{
    cairn_step_info info;

    if (!enter_step(self, number))
        return NULL;
    if (!succeeded(cairn_inquire_step(self->subscriber, &info)))
        return handle_leave(self, NULL);
    return handle_leave(self, Py_BuildValue("Kniss", (unsigned long long)info.missed,
                                            (Py_ssize_t)info.variable_count, info.publisher_ranks,
                                            info.run, info.transport));
}

static PyMethodDef methods[] = {
    METHOD("next", next, METH_O),
    METHOD("take_receipt", take_receipt, METH_NOARGS),
    METHOD("seek", seek, METH_VARARGS),
    METHOD("kept_steps", kept_steps, METH_O),
    METHOD("finish", finish, METH_O),
    METHOD("about", about, METH_O),
    METHOD("name_at", name_at, METH_FASTCALL),
    METHOD("inquire", inquire, METH_FASTCALL),
    METHOD("inquire_block", inquire_block, METH_FASTCALL),
    METHOD("get", get, METH_FASTCALL),
    METHOD("get_points", get_points, METH_FASTCALL),
    METHOD("get_record", get_record, METH_FASTCALL),
    METHOD("derive", derive, METH_VARARGS),
    METHOD("ask", ask, METH_VARARGS),
    METHOD("explain", explain, METH_NOARGS),
    {0},
};

PyTypeObject subscriber_type = {
    TYPE_HEAD("Subscriber"),
    .tp_base = &handle_type,
    .tp_new = subscribe,
    .tp_methods = methods,
};
