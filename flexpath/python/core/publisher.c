/* A publisher's calls. Arrays come as buffers, and cairn._numbers converts what is not plain. */
#include "core.h"

enum {
    LONG_COPY = 32 << 10, /* bytes; a shorter one is not worth letting go of the GIL */
};

/* Ctrl-C may come before the first line of __exit__, so a step that this thread has left open is
 * taken to have been interrupted. */
static bool was_interrupted(const handle *self)
{
    return self->draft && self->drafter == PyThread_get_thread_ident();
}

static cairn_status close_publisher(handle *self)
{
    if (was_interrupted(self))
        (void)cairn_cancel_step(self->publisher);
    return self->failure[0] ? cairn_publisher_abort(self->publisher, self->failure)
                            : cairn_publisher_close(self->publisher);
}

static PyObject *publish(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    opening as;
    handle *self = read_opening(args, &as) ? handle_new(type, "channel", close_publisher) : NULL;

    (void)keywords;
    if (!self)
        return NULL;
    return handle_opened(
        self, WITHOUT_GIL(NULL, cairn_publish(as.name, &as.group, as.settings, &self->publisher)));
}

/* 0 unless the elements are numbers in this machine's own form. */
static cairn_kind kind_of(const Py_buffer *buffer)
{
    const char *format = buffer->format;
    int width = __builtin_ctzl((unsigned long)buffer->itemsize | 16);

    if (format[0] == 'Z')
        return format[1] == 'f' ? CAIRN_COMPLEX64 : format[1] == 'd' ? CAIRN_COMPLEX128 : 0;
    if (!format[0] || format[1])
        return 0;
    if (format[0] == 'd' || format[0] == 'f')
        return format[0] == 'd' ? CAIRN_FLOAT64 : CAIRN_FLOAT32;
    if (strchr("bhilq", format[0]))
        return CAIRN_INT8 + width;
    if (strchr("BHILQ", format[0]))
        return CAIRN_UINT8 + width;
    if (format[0] == '?')
        return CAIRN_BOOL;
    return format[0] == 'g' ? CAIRN_LONG_DOUBLE : 0;
}

/* An array of Python's, and the library's description of it. */
typedef struct block {
    const char *name;
    Py_buffer buffer;
    cairn_array array;
    size_t shape[CAIRN_MAX_DIMS], start[CAIRN_MAX_DIMS], space[CAIRN_MAX_DIMS];
} block;

/* The arguments of the calls that put. */
enum {
    NAME,
    DATA,
    TYPE,
    SHAPE,
    START,
    PER_RANK,
    JOINED,
    BLOCK_ARGUMENTS
};

static bool refuse(const char *class_name, const block *it, const char *why)
{
    return raise_error(class_name, "\"%s\" %s", it->name, why);
}

static bool read_place(PyObject *given, const char *what, const block *it, size_t *sizes)
{
    return read_sizes(given, it->array.ndims, sizes) ||
           raise_error("Invalid",
                       "the block of \"%s\" has %zu dimensions, so its %s takes as many integers "
                       "from 0 up, not %.200R",
                       it->name, it->array.ndims, what, given);
}

static bool place_block(PyObject *const *args, block *it)
{
    bool shaped = args[SHAPE] != Py_None, started = args[START] != Py_None;
    int per_rank = PyObject_IsTrue(args[PER_RANK]), joined = PyObject_IsTrue(args[JOINED]);
    size_t ndims = it->array.ndims;
    const size_t *own = ndims ? (const size_t *)it->buffer.shape : it->shape;

    if (per_rank < 0 || joined < 0)
        return false;
    if (per_rank + joined + (shaped || started) > 1)
        return refuse("Invalid", it, "takes only one of per_rank, joined, and a shape or start");
    if (started && !shaped)
        return refuse("Invalid", it, "has a start, so it needs a shape");
    if ((shaped && !read_place(args[SHAPE], "shape", it, it->shape)) ||
        (started && !read_place(args[START], "start", it, it->start)))
        return false;
    if (shaped && !started && memcmp(own, it->shape, ndims * sizeof *own) != 0)
        return refuse("Invalid", it, "has another shape than its block, so it needs a start");
    it->array.shape = per_rank || joined ? NULL : shaped ? it->shape : own;
    it->array.start = started ? it->start : NULL;
    it->array.count = per_rank || joined || started ? own : NULL;
    it->array.joined = joined;
    return true;
}

static PyObject *done_or_raise(cairn_status status)
{
    return took_effect(status) ? Py_NewRef(Py_True) : NULL;
}

static PyObject *put_block(handle *self, PyObject *const *args, block *it)
{
    const cairn_array *array = &it->array;
    const void *data = it->buffer.buf;

    if (!place_block(args, it))
        return NULL;
    if (array->ndims == 0 && array->kind && array->shape && args[SHAPE] == Py_None)
        return done_or_raise(cairn_put_value(self->publisher, it->name, array->kind, data));
    if (it->buffer.len < LONG_COPY)
        return done_or_raise(cairn_put_array(self->publisher, it->name, array, data));
    return done_or_raise(
        WITHOUT_GIL(self, cairn_put_array(self->publisher, it->name, array, data)));
}

/* NumPy cannot take an array back, nor the views made of it. So the user never gets the step's own
 * memory: the block's place is reserved now, and filled when the step ends. */
static PyObject *lend_block(handle *self, PyObject *const *args, block *it)
{
    void *data;

    if (!place_block(args, it) || (!self->loans && !(self->loans = PyList_New(0))) ||
        !succeeded(cairn_borrow_array(self->publisher, it->name, &it->array, &data)))
        return NULL;

    PyObject *loan =
        Py_BuildValue("NN", PyMemoryView_FromObject(args[DATA]), PyLong_FromVoidPtr(data));
    bool noted = loan && PyList_Append(self->loans, loan) == 0;

    Py_XDECREF(loan);
    return noted ? Py_NewRef(Py_True) : NULL;
}

static PyObject *put_numbers_attribute(handle *self, PyObject *const *args, block *it)
{
    size_t count = (size_t)(it->buffer.len / it->buffer.itemsize);

    (void)args;
    return done_or_raise(
        cairn_put_attribute(self->publisher, it->name, it->array.kind, count, it->buffer.buf));
}

typedef PyObject *block_use(handle *self, PyObject *const *args, block *it);

static PyObject *use_block(handle *self, PyObject *const *args, block *it, block_use *use)
{
    const Py_buffer *buffer = &it->buffer;
    cairn_array *array = &it->array;

    array->ndims = (size_t)buffer->ndim;
    array->kind = array->type ? 0 : kind_of(buffer);
    if (array->ndims > CAIRN_MAX_DIMS)
        return raise_error("Limit", "\"%s\" has over %d dimensions", it->name, CAIRN_MAX_DIMS);
    if ((!array->kind && !array->type) ||
        !layout_of(array->ndims, (const size_t *)buffer->shape, buffer->strides,
                   (size_t)buffer->itemsize, it->space, &array->memory))
        return Py_NewRef(Py_False);
    return handle_enter(self) ? handle_leave(self, use(self, args, it)) : NULL;
}

/* Gives False, and does nothing, if the elements need converting or packing. */
static PyObject *with_block(handle *self, PyObject *const *args, Py_ssize_t count, block_use *use)
{
    block it;

    it.array = (cairn_array){0};
    if (!check_count(count, BLOCK_ARGUMENTS) || !as_type(args[TYPE], (void *)&it.array.type) ||
        !(it.name = text_of(args[NAME], "a variable's name")))
        return NULL;
    if (PyObject_GetBuffer(args[DATA], &it.buffer,
                           it.array.type ? PyBUF_STRIDES : PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return Py_NewRef(Py_False);
    }

    PyObject *result = use_block(self, args, &it, use);

    PyBuffer_Release(&it.buffer);
    return result;
}

static PyObject *put(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return with_block(self, args, count, put_block);
}

static PyObject *put_later(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return with_block(self, args, count, lend_block);
}

static PyObject *put_attribute(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return with_block(self, args, count, put_numbers_attribute);
}

static PyObject *put_text(handle *self, PyObject *args)
{
    const char *name, *text;
    int as_attribute;

    if (!PyArg_ParseTuple(args, "O&O&p", as_text, &name, as_text, &text, &as_attribute) ||
        !handle_enter(self))
        return NULL;

    cairn_status status = as_attribute
                              ? cairn_put_attribute(self->publisher, name, CAIRN_STRING, 1, text)
                              : cairn_put_string(self->publisher, name, text);

    return handle_leave(self, none_or_raise(status));
}

static PyObject *put_record(handle *self, PyObject *args)
{
    const cairn_type *type;
    const void *record;
    const char *name;

    if (!PyArg_ParseTuple(args, "O&O&O&", as_text, &name, as_type, &type, as_address, &record) ||
        !handle_enter(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_put_record(self->publisher, name, type, record));

    return handle_leave(self, none_or_raise(status));
}

static cairn_status cancel_step(handle *self)
{
    self->in_step = false;
    Py_CLEAR(self->draft);
    Py_CLEAR(self->loans);
    return WITHOUT_GIL(self, cairn_cancel_step(self->publisher));
}

static PyObject *begin_step(handle *self, PyObject *draft, double timeout)
{
    if (self->in_step && !was_interrupted(self))
        return raise_error("Invalid", "the last step is still open, or raised an exception; a part "
                                      "of a step is never published, so close the publisher");
    if ((self->in_step && !succeeded(cancel_step(self))) ||
        !took_effect(WITHOUT_GIL(self, cairn_begin_step(self->publisher, timeout))))
        return NULL;
    self->in_step = true;
    self->draft = Py_NewRef(draft);
    self->drafter = PyThread_get_thread_ident();
    return Py_NewRef(Py_None);
}

static PyObject *begin(handle *self, PyObject *const *args, Py_ssize_t count)
{
    double timeout;

    if (!check_count(count, 2) || !as_timeout(args[1], &timeout) || !handle_enter(self))
        return NULL;
    return handle_leave(self, begin_step(self, args[0], timeout));
}

static bool enter_draft(handle *self, PyObject *draft)
{
    if (!handle_enter(self))
        return false;
    if (self->draft == draft)
        return true;
    return handle_leave(self, raise_error("Invalid", "this step is not open: it was dropped when "
                                                     "another was begun inside it"));
}

/* A step that is not to be repeated stays open, so that no other can follow it. */
static PyObject *abandon(handle *self, PyObject *args)
{
    PyObject *draft;
    int repeatable;

    if (!PyArg_ParseTuple(args, "Op", &draft, &repeatable))
        return NULL;
    if (self->draft == draft && !repeatable)
        Py_CLEAR(self->draft);
    if (self->draft != draft || self->closing)
        return Py_NewRef(Py_None);
    return handle_enter(self) ? handle_leave(self, none_or_raise(cancel_step(self))) : NULL;
}

static void collect_loans(handle *self)
{
    for (Py_ssize_t i = 0; self->loans && i < PyList_GET_SIZE(self->loans); i++) {
        PyObject *loan = PyList_GET_ITEM(self->loans, i);
        const Py_buffer *filled = PyMemoryView_GET_BUFFER(PyTuple_GET_ITEM(loan, 0));
        void *place = PyLong_AsVoidPtr(PyTuple_GET_ITEM(loan, 1));
        PyThreadState *thread = PyEval_SaveThread();

        if (filled->len > 0)
            memcpy(place, filled->buf, (size_t)filled->len);
        PyEval_RestoreThread(thread);
    }
    Py_CLEAR(self->loans);
}

static PyObject *end(handle *self, PyObject *draft)
{
    if (!enter_draft(self, draft))
        return NULL;
    collect_loans(self);

    cairn_status status = WITHOUT_GIL(self, cairn_end_step(self->publisher));

    self->in_step = false;
    Py_CLEAR(self->draft);
    return handle_leave(self, none_if_done(status));
}

static PyObject *step_number(handle *self, PyObject *unused)
{
    (void)unused;
    if (!handle_enter(self))
        return NULL;
    return handle_leave(self, PyLong_FromUnsignedLongLong(cairn_publisher_step(self->publisher)));
}

static PyObject *is_wanted(handle *self, PyObject *const *args, Py_ssize_t count)
{
    size_t box[2][CAIRN_MAX_DIMS];
    cairn_want it;

    if (!check_count(count, 2) || !read_want(args[0], args[1], box, &it) || !handle_enter(self))
        return NULL;
    return handle_leave(self, PyBool_FromLong(cairn_is_wanted(self->publisher, it.name, it.ndims,
                                                              it.start, it.count)));
}

static PyObject *await_subscribers(handle *self, PyObject *args)
{
    Py_ssize_t count;
    double timeout;

    if (!PyArg_ParseTuple(args, "nO&", &count, as_timeout, &timeout) || !handle_enter(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(
        self, cairn_await_subscribers(self->publisher, (size_t)Py_MAX(count, 0), timeout));

    return handle_leave(self, none_or_raise(status));
}

static PyMethodDef methods[] = {
    METHOD("begin", begin, METH_FASTCALL),
    METHOD("end", end, METH_O),
    METHOD("abandon", abandon, METH_VARARGS),
    METHOD("put", put, METH_FASTCALL),
    METHOD("put_later", put_later, METH_FASTCALL),
    METHOD("put_attribute", put_attribute, METH_FASTCALL),
    METHOD("put_text", put_text, METH_VARARGS),
    METHOD("put_record", put_record, METH_VARARGS),
    METHOD("step_number", step_number, METH_NOARGS),
    METHOD("is_wanted", is_wanted, METH_FASTCALL),
    METHOD("await_subscribers", await_subscribers, METH_VARARGS),
    METHOD("report", report, METH_NOARGS),
    METHOD("evict", evict, METH_VARARGS),
    METHOD("watch", watch, METH_O),
    {0},
};

PyTypeObject publisher_type = {
    TYPE_HEAD("Publisher"),
    .tp_base = &handle_type,
    .tp_new = publish,
    .tp_methods = methods,
};
