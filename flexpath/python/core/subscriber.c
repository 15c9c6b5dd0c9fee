/* A subscriber's calls. Each that reads takes the number of the step that it means, so that an
 * object left over from one step can never give another's data. */
#include "core.h"

/* The arguments of the calls that read. */
enum {
    STEP,
    NAME,
    INDEX,
    AS_VIEW,
};

static bool enter_step(handle *self, PyObject *number)
{
    uint64_t step = PyLong_AsUnsignedLongLong(number);

    if (PyErr_Occurred() || !handle_enter(self))
        return false;
    if (self->in_step && self->step == step)
        return true;
    return handle_leave(
        self, raise_error("Invalid", "step %S has been finished; read it before going on", number));
}

/* Gives the step's number and whether it is on this host, None at the end of the stream, or the
 * library's sentence if time ran out. */
static PyObject *next(handle *self, PyObject *seconds)
{
    double timeout = PyFloat_AsDouble(seconds);
    cairn_step_info info;

    if (PyErr_Occurred() || !handle_enter(self))
        return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    cairn_status status = cairn_next_step(self->subscriber, timeout);

    PyEval_RestoreThread(thread);
    if (status == CAIRN_OK)
        status = cairn_inquire_step(self->subscriber, &info);
    self->in_step = status == CAIRN_OK;
    if (status != CAIRN_OK)
        return handle_leave(self, waited(status == CAIRN_END ? CAIRN_OK : status));
    self->step = info.number;

    bool local = strcmp(info.transport, "shm") == 0 || strcmp(info.transport, "log") == 0;

    return handle_leave(
        self, Py_BuildValue("KO", (unsigned long long)info.number, local ? Py_True : Py_False));
}

static PyObject *finish(handle *self, PyObject *number)
{
    if (!enter_step(self, number))
        return NULL;
    self->in_step = false;
    return handle_leave(self, none_or_raise(cairn_finish_step(self->subscriber)));
}

static PyObject *describe_step(handle *self)
{
    cairn_step_info info;
    cairn_status status = cairn_inquire_step(self->subscriber, &info);

    if (status != CAIRN_OK)
        return raise_status(status);
    return Py_BuildValue("Kniss", (unsigned long long)info.missed, (Py_ssize_t)info.variable_count,
                         info.publisher_ranks, info.run, info.transport);
}

static PyObject *about(handle *self, PyObject *number)
{
    return enter_step(self, number) ? handle_leave(self, describe_step(self)) : NULL;
}

/* An array on which ranks disagree has a name all the same; reading it is what fails. */
static PyObject *name_at(handle *self, PyObject *const *args, Py_ssize_t count)
{
    size_t index = check_count(count, 2) ? PyLong_AsSize_t(args[1]) : 0;
    cairn_variable variable = {0};

    if (PyErr_Occurred() || !enter_step(self, args[STEP]))
        return NULL;

    cairn_status status = cairn_inquire_at(self->subscriber, index, &variable);

    return handle_leave(self, variable.name ? str_of(variable.name) : raise_status(status));
}

static PyObject *value_of(const cairn_variable *variable)
{
    size_t count = variable->value && variable->ndims ? variable->shape[0] : 1;

    if (!variable->value)
        return Py_NewRef(Py_None);
    if (variable->kind == CAIRN_STRING)
        return str_of(variable->value);
    return PyBytes_FromStringAndSize(variable->value,
                                     (Py_ssize_t)(count * cairn_kind_size(variable->kind)));
}

static PyObject *describe(handle *self, PyObject *const *args, const cairn_variable *variable)
{
    PyObject *shape = variable->form == CAIRN_RANK_ARRAY
                          ? Py_NewRef(Py_None)
                          : tuple_of(variable->shape, variable->ndims);

    (void)self, (void)args;
    return Py_BuildValue("iiNnKN", variable->form, variable->kind, shape,
                         (Py_ssize_t)variable->block_count, (unsigned long long)variable->step,
                         value_of(variable));
}

static bool find_block(handle *self, const char *name, PyObject *number, size_t *index,
                       cairn_block *block)
{
    *index = PyLong_AsSize_t(number);
    if (PyErr_Occurred())
        return false;

    cairn_status status = cairn_inquire_block(self->subscriber, name, *index, block);

    if (status != CAIRN_OK)
        raise_status(status);
    return status == CAIRN_OK;
}

static PyObject *describe_block(handle *self, PyObject *const *args, const cairn_variable *variable)
{
    cairn_block block;
    size_t index;

    if (!find_block(self, variable->name, args[INDEX], &index, &block))
        return NULL;
    return Py_BuildValue("iNN", block.rank, tuple_of(block.start, variable->ndims),
                         tuple_of(block.count, variable->ndims));
}

/* Fetches a box or, if that is NULL, a block. */
static PyObject *fetch(handle *self, const cairn_variable *variable, const selection *box,
                       size_t block, size_t bytes, bool as_view)
{
    cairn_subscriber *in = self->subscriber;
    const char *name = variable->name;
    cairn_kind kind = variable->kind;
    memory *copy = as_view ? NULL : memory_new(bytes);
    cairn_view *view = NULL;
    cairn_status status;

    if (!as_view && !copy)
        return NULL;
    self->fetching = true;

    PyThreadState *thread = PyEval_SaveThread();

    if (box && as_view)
        status = cairn_view_box(in, name, kind, variable->ndims, box->start, box->count, &view);
    else if (box)
        status = cairn_get(in, name, kind, variable->ndims, box->start, box->count, copy->data);
    else if (as_view)
        status = cairn_view_block(in, name, kind, block, &view);
    else
        status = cairn_get_block(in, name, kind, block, copy->data);
    PyEval_RestoreThread(thread);
    self->fetching = false;
    if (status == CAIRN_OK)
        return (PyObject *)(as_view ? memory_of_view(view, bytes) : copy);
    Py_XDECREF(copy);
    return raise_status(status);
}

static PyObject *strides_of(const selection *box)
{
    PyObject *tuple = box->sparse ? PyTuple_New((Py_ssize_t)box->ndims) : Py_NewRef(Py_None);

    for (size_t d = 0; tuple && box->sparse && d < box->ndims; d++) {
        PyObject *stride = PyLong_FromSsize_t(box->strides[d]);

        if (stride)
            PyTuple_SET_ITEM(tuple, d, stride);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* Gives what numpy.ndarray takes: shape, memory, offset and strides. */
static PyObject *read_box(handle *self, PyObject *const *args, const cairn_variable *variable)
{
    selection box;

    if (variable->form != CAIRN_GLOBAL_ARRAY)
        return raise_error("WrongType", "\"%s\" is not a global array; read its %s", variable->name,
                           variable->form == CAIRN_RANK_ARRAY ? "blocks" : "value");
    if (!select_index(variable, args[INDEX], &box))
        return NULL;

    PyObject *data = fetch(self, variable, &box, 0, box.bytes, args[AS_VIEW] == Py_True);

    if (!data)
        return NULL;
    return Py_BuildValue("NNnN", tuple_of(box.shape, box.ndims), data, box.offset,
                         strides_of(&box));
}

static PyObject *read_block(handle *self, PyObject *const *args, const cairn_variable *variable)
{
    cairn_block block;
    size_t index;

    if (!find_block(self, variable->name, args[INDEX], &index, &block))
        return NULL;
    return fetch(self, variable, NULL, index, block.elements * cairn_kind_size(variable->kind),
                 args[AS_VIEW] == Py_True);
}

static PyObject *with_variable(handle *self, PyObject *const *args,
                               PyObject *(*use)(handle *, PyObject *const *,
                                                const cairn_variable *))
{
    const char *name = text_of(args[NAME], "a variable's name");
    cairn_variable variable;

    if (!name || !enter_step(self, args[STEP]))
        return NULL;

    cairn_status status = cairn_inquire(self->subscriber, name, &variable);

    variable.name = name;
    return handle_leave(self,
                        status == CAIRN_OK ? use(self, args, &variable) : raise_status(status));
}

static PyObject *inquire(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, 2) ? with_variable(self, args, describe) : NULL;
}

static PyObject *inquire_block(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, 3) ? with_variable(self, args, describe_block) : NULL;
}

static PyObject *get(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, 4) ? with_variable(self, args, read_box) : NULL;
}

static PyObject *get_block(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, 4) ? with_variable(self, args, read_block) : NULL;
}

static PyMethodDef methods[] = {
    {"next", (PyCFunction)next, METH_O, NULL},
    {"finish", (PyCFunction)finish, METH_O, NULL},
    {"about", (PyCFunction)about, METH_O, NULL},
    FAST_METHOD("name_at", name_at),
    FAST_METHOD("inquire", inquire),
    FAST_METHOD("inquire_block", inquire_block),
    FAST_METHOD("get", get),
    FAST_METHOD("get_block", get_block),
    {0},
};

PyTypeObject subscriber_type = {
    .ob_base = {.ob_base = {.ob_refcnt = 1}},
    .tp_name = "cairn._core.Subscriber",
    .tp_base = &handle_type,
    .tp_methods = methods,
};
