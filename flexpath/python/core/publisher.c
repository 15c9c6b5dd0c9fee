/* A publisher's calls. Numbers come as buffers, and cairn._numbers converts what is not plain. */
#include "core.h"

enum {
    LONG_COPY = 32 << 10, /* bytes; a shorter one is not worth letting go of the GIL */
};

/* 0 unless the elements are numbers in this machine's own form. */
static cairn_kind kind_of(const Py_buffer *buffer)
{
    const char *format = buffer->format;
    int width = __builtin_ctzl((unsigned long)buffer->itemsize | 16);

    if (format[0] == 'Z')
        return format[1] == 'f' ? CAIRN_COMPLEX64 : format[1] == 'd' ? CAIRN_COMPLEX128 : 0;
    if (!format[0] || format[1])
        return 0;
    if (strchr("bhilq", format[0]))
        return CAIRN_INT8 + width;
    if (strchr("BHILQ", format[0]))
        return CAIRN_UINT8 + width;
    if (format[0] == 'g')
        return CAIRN_LONG_DOUBLE;
    return format[0] == 'f' ? CAIRN_FLOAT32 : format[0] == 'd' ? CAIRN_FLOAT64 : 0;
}

/* Gives the kind of a row-major buffer, which must then be released; or 0, with no exception. */
static cairn_kind open_numbers(PyObject *object, Py_buffer *buffer)
{
    if (PyObject_GetBuffer(object, buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return 0;
    }

    cairn_kind kind = kind_of(buffer);

    if (!kind)
        PyBuffer_Release(buffer);
    return kind;
}

/* Reads one size for each dimension of a block. For one dimension, an integer will do. */
static bool read_sizes(PyObject *given, const char *what, const char *name, size_t ndims,
                       size_t *sizes)
{
    PyObject *tuple = PySequence_Check(given) ? PySequence_Tuple(given) : PyTuple_Pack(1, given);
    bool ok = tuple && (size_t)PyTuple_GET_SIZE(tuple) == ndims;

    for (size_t d = 0; ok && d < ndims; d++) {
        Py_ssize_t size = PyNumber_AsSsize_t(PyTuple_GET_ITEM(tuple, d), PyExc_OverflowError);

        sizes[d] = (size_t)size;
        ok = size >= 0;
    }
    Py_XDECREF(tuple);
    if (!ok)
        raise_error("Invalid",
                    "the block of \"%s\" has %zu dimensions, so its %s takes as many integers "
                    "from 0 up, not %.200R",
                    name, ndims, what, given);
    return ok;
}

/* Where a block lies, as cairn_put takes it. */
typedef struct placement {
    const char *name;
    size_t ndims;
    const size_t *shape, *start, *count;
    size_t shape_space[CAIRN_MAX_DIMS], start_space[CAIRN_MAX_DIMS];
} placement;

enum {
    NAME,
    DATA,
    SHAPE,
    START,
    PER_RANK,
    BLOCK_ARGUMENTS
};

static bool refuse(const char *class_name, const char *name, const char *why)
{
    raise_error(class_name, "\"%s\" %s", name, why);
    return false;
}

static bool place_block(PyObject *const *args, const Py_buffer *block, placement *place)
{
    bool shaped = args[SHAPE] != Py_None, started = args[START] != Py_None;
    bool per_rank = args[PER_RANK] == Py_True;
    const char *name = place->name = text_of(args[NAME], "a variable's name");
    size_t ndims = place->ndims = (size_t)block->ndim;

    if (!name)
        return false;
    if (ndims > CAIRN_MAX_DIMS)
        return refuse("Limit", name, "has over " Py_STRINGIFY(CAIRN_MAX_DIMS) " dimensions");
    if (per_rank && (shaped || started))
        return refuse("Invalid", name, "is per rank, so it takes no shape or start");
    if (started && !shaped)
        return refuse("Invalid", name, "has a start, so it needs a shape");
    if ((shaped && !read_sizes(args[SHAPE], "shape", name, ndims, place->shape_space)) ||
        (started && !read_sizes(args[START], "start", name, ndims, place->start_space)))
        return false;

    const size_t *own = ndims ? (const size_t *)block->shape : place->shape_space;

    if (shaped && !started && memcmp(own, place->shape_space, ndims * sizeof *own) != 0)
        return refuse("Invalid", name, "has another shape than its block, so it needs a start");
    place->shape = per_rank ? NULL : shaped ? place->shape_space : own;
    place->start = started ? place->start_space : NULL;
    place->count = per_rank || started ? own : NULL;
    return true;
}

static PyObject *put_block(handle *self, PyObject *const *args, const Py_buffer *block,
                           cairn_kind kind)
{
    placement at;

    if (!place_block(args, block, &at))
        return NULL;

    PyThreadState *thread = block->len >= LONG_COPY ? PyEval_SaveThread() : NULL;
    bool value = at.ndims == 0 && args[SHAPE] == Py_None && args[PER_RANK] != Py_True;
    cairn_status status = value ? cairn_put_value(self->publisher, at.name, kind, block->buf)
                                : cairn_put(self->publisher, at.name, kind, at.ndims, at.shape,
                                            at.start, at.count, block->buf);

    if (thread)
        PyEval_RestoreThread(thread);
    return status == CAIRN_OK ? Py_NewRef(Py_True) : raise_status(status);
}

/* NumPy cannot take an array back, nor the views made of it. So the user never gets the step's own
 * memory: the block's place is reserved now, and filled when the step ends. */
static PyObject *lend_block(handle *self, PyObject *const *args, const Py_buffer *block,
                            cairn_kind kind)
{
    placement at;
    void *data;

    if (!place_block(args, block, &at) || (!self->loans && !(self->loans = PyList_New(0))))
        return NULL;

    cairn_status status =
        cairn_borrow(self->publisher, at.name, kind, at.ndims, at.shape, at.start, at.count, &data);

    if (status != CAIRN_OK)
        return raise_status(status);

    PyObject *loan =
        Py_BuildValue("NN", PyMemoryView_FromObject(args[DATA]), PyLong_FromVoidPtr(data));
    bool noted = loan && PyList_Append(self->loans, loan) == 0;

    Py_XDECREF(loan);
    return noted ? Py_NewRef(Py_True) : NULL;
}

static PyObject *put_numbers_attribute(handle *self, PyObject *const *args, const Py_buffer *block,
                                       cairn_kind kind)
{
    const char *name = text_of(args[NAME], "an attribute's name");

    if (!name)
        return NULL;
    return none_or_raise(cairn_put_attribute(self->publisher, name, kind,
                                             (size_t)(block->len / block->itemsize), block->buf));
}

/* Gives False, and does nothing, if the numbers need converting. */
static PyObject *with_numbers(handle *self, PyObject *const *args,
                              PyObject *(*use)(handle *, PyObject *const *, const Py_buffer *,
                                               cairn_kind))
{
    Py_buffer block;

    if (!handle_enter(self))
        return NULL;

    cairn_kind kind = open_numbers(args[DATA], &block);
    PyObject *result = kind ? use(self, args, &block, kind) : Py_NewRef(Py_False);

    if (kind)
        PyBuffer_Release(&block);
    return handle_leave(self, result);
}

static PyObject *put(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, BLOCK_ARGUMENTS) ? with_numbers(self, args, put_block) : NULL;
}

static PyObject *put_later(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, BLOCK_ARGUMENTS) ? with_numbers(self, args, lend_block) : NULL;
}

static PyObject *put_attribute(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, 2) ? with_numbers(self, args, put_numbers_attribute) : NULL;
}

static PyObject *put_text(handle *self, PyObject *const *args, Py_ssize_t count)
{
    const char *name = check_count(count, 3) ? text_of(args[NAME], "a variable's name") : NULL;
    const char *text = name ? text_of(args[DATA], "a text") : NULL;

    if (!text || !handle_enter(self))
        return NULL;

    cairn_status status = args[2] == Py_True
                              ? cairn_put_attribute(self->publisher, name, CAIRN_STRING, 1, text)
                              : cairn_put_string(self->publisher, name, text);

    return handle_leave(self, none_or_raise(status));
}

static PyObject *begin(handle *self, PyObject *seconds)
{
    double timeout = PyFloat_AsDouble(seconds);

    if (PyErr_Occurred() || !handle_enter(self))
        return NULL;
    if (self->in_step)
        return handle_leave(self,
                            raise_error("Invalid", "the last step is still open, or raised an "
                                                   "exception; a part of a step is never "
                                                   "published, so close the publisher"));

    PyThreadState *thread = PyEval_SaveThread();
    cairn_status status = cairn_begin_step(self->publisher, timeout);

    PyEval_RestoreThread(thread);
    self->in_step = status == CAIRN_OK;
    return handle_leave(self, waited(status));
}

static void collect_loans(handle *self)
{
    for (Py_ssize_t i = 0; self->loans && i < PyList_GET_SIZE(self->loans); i++) {
        PyObject *loan = PyList_GET_ITEM(self->loans, i);
        const Py_buffer *block = PyMemoryView_GET_BUFFER(PyTuple_GET_ITEM(loan, 0));
        void *place = PyLong_AsVoidPtr(PyTuple_GET_ITEM(loan, 1));
        PyThreadState *thread = PyEval_SaveThread();

        memcpy(place, block->buf, (size_t)block->len);
        PyEval_RestoreThread(thread);
    }
    Py_CLEAR(self->loans);
}

static PyObject *end(handle *self, PyObject *unused)
{
    (void)unused;
    if (!handle_enter(self))
        return NULL;
    collect_loans(self);

    PyThreadState *thread = PyEval_SaveThread();
    cairn_status status = cairn_end_step(self->publisher);

    PyEval_RestoreThread(thread);
    self->in_step = false;
    return handle_leave(self, none_or_raise(status));
}

static PyObject *allocate(PyObject *unused, PyObject *bytes)
{
    size_t size = PyLong_AsSize_t(bytes);

    (void)unused;
    if (PyErr_Occurred())
        return raise_error("Limit", "an array cannot have %R bytes", bytes);
    return (PyObject *)memory_new(size);
}

static PyMethodDef methods[] = {
    {"begin", (PyCFunction)begin, METH_O, NULL}, {"end", (PyCFunction)end, METH_NOARGS, NULL},
    {"allocate", allocate, METH_O, NULL},        FAST_METHOD("put", put),
    FAST_METHOD("put_later", put_later),         FAST_METHOD("put_attribute", put_attribute),
    FAST_METHOD("put_text", put_text),           {0},
};

PyTypeObject publisher_type = {
    .ob_base = {.ob_base = {.ob_refcnt = 1}},
    .tp_name = "cairn._core.Publisher",
    .tp_base = &handle_type,
    .tp_methods = methods,
};
