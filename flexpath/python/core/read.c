/* Reading a step's variables. Even an inquiry may wait, for one that is derived. */
#include "core.h"

/* The arguments of the calls that read. Each takes those up to the last that it needs. */
enum {
    STEP,
    NAME,
    BLOCK,   /* its number, or None for the global array */
    ELEMENT, /* (dtype, kind, type) */
    SHAPE,   /* of the array or the block */
    INDEX,
    INTO, /* None for a copy, True for a view, or an array to fill */
};

/* An array on which ranks disagree has a name all the same; reading it is what fails. */
PyObject *name_at(handle *self, PyObject *const *args, Py_ssize_t count)
{
    size_t index = check_count(count, 2) ? PyLong_AsSize_t(args[1]) : 0;
    cairn_variable variable = {0};

    if (PyErr_Occurred() || !enter_step(self, args[STEP]))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_inquire_at(self->subscriber, index, &variable));

    return handle_leave(self, succeeded(variable.name ? CAIRN_OK : status) ? str_of(variable.name)
                                                                           : NULL);
}

typedef PyObject *reading(handle *self, const char *name, PyObject *const *args);

static PyObject *in_step(handle *self, PyObject *const *args, reading *read)
{
    const char *name = text_of(args[NAME], "a variable's name");

    return name && enter_step(self, args[STEP]) ? handle_leave(self, read(self, name, args)) : NULL;
}

/* The numbers or text of a value, or the type of records. */
static PyObject *content_of(handle *self, const char *name, const cairn_variable *variable)
{
    size_t count = variable->value && variable->ndims ? variable->shape[0] : 1;
    const cairn_type *type;

    if (variable->kind == CAIRN_RECORD)
        return succeeded(WITHOUT_GIL(self, cairn_inquire_type(self->subscriber, name, &type)))
                   ? type_object(type)
                   : NULL;
    if (!variable->value || variable->kind == CAIRN_STRING)
        return str_of(variable->value);
    return PyBytes_FromStringAndSize(variable->value,
                                     (Py_ssize_t)(count * cairn_kind_size(variable->kind)));
}

/* Takes the references, of which any may be NULL. It is several times as fast as Py_BuildValue. */
static PyObject *pack(PyObject *const *items, size_t count)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);

    for (size_t i = 0; i < count; i++) {
        if (tuple && items[i]) {
            PyTuple_SET_ITEM(tuple, i, items[i]);
        } else {
            Py_XDECREF(items[i]);
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

static cairn_status find_variable(handle *self, const char *name, cairn_variable *it, bool *bools)
{
    cairn_status status = cairn_inquire(self->subscriber, name, it);

    *bools =
        status == CAIRN_OK && it->kind == CAIRN_UINT8 && cairn_holds_bools(self->subscriber, name);
    return status;
}

static PyObject *describe(handle *self, const char *name, PyObject *const *args)
{
    cairn_variable it;
    PyObject *content;
    bool bools;

    (void)args;
    if (!succeeded(WITHOUT_GIL(self, find_variable(self, name, &it, &bools))) ||
        !(content = content_of(self, name, &it)))
        return NULL;

    PyObject *facts[] = {
        PyLong_FromLong(it.form),
        PyLong_FromLong(bools ? CAIRN_BOOL : it.kind),
        it.form == CAIRN_RANK_ARRAY ? Py_NewRef(Py_None) : tuple_of(it.shape, it.ndims),
        PyLong_FromSize_t(it.ndims),
        PyLong_FromSize_t(it.block_count),
        PyLong_FromUnsignedLongLong(it.step),
        content,
    };

    return pack(facts, COUNT(facts));
}

static cairn_status find_block(handle *self, const char *name, size_t index,
                               cairn_variable *variable, cairn_block *block)
{
    cairn_status status = cairn_inquire(self->subscriber, name, variable);

    return status == CAIRN_OK ? cairn_inquire_block(self->subscriber, name, index, block) : status;
}

static PyObject *describe_block(handle *self, const char *name, PyObject *const *args)
{
    size_t index = PyLong_AsSize_t(args[BLOCK]);
    cairn_variable variable;
    cairn_block block = {0};

    if (PyErr_Occurred() ||
        !succeeded(WITHOUT_GIL(self, find_block(self, name, index, &variable, &block))))
        return NULL;
    return Py_BuildValue("iNN", block.rank, tuple_of(block.start, variable.ndims),
                         tuple_of(block.count, variable.ndims));
}

/* What is asked for. The library refuses elements or dimensions that are not the variable's, so
 * nothing is written past a result even if a derivation has changed since the inquiry. */
typedef struct request {
    const char *name;
    cairn_selection selection;
    PyObject *dtype;
    size_t element; /* bytes */
    size_t shape[CAIRN_MAX_DIMS];
} request;

static bool read_request(const char *name, PyObject *const *args, request *out)
{
    cairn_selection *chosen = &out->selection;

    if (!PyTuple_Check(args[ELEMENT]) || PyTuple_GET_SIZE(args[ELEMENT]) != 3 ||
        !PyTuple_Check(args[SHAPE]) || PyTuple_GET_SIZE(args[SHAPE]) > CAIRN_MAX_DIMS) {
        PyErr_BadArgument();
        return false;
    }
    *chosen = (cairn_selection){.ndims = (size_t)PyTuple_GET_SIZE(args[SHAPE]),
                                .in_block = args[BLOCK] != Py_None};
    chosen->block = chosen->in_block ? PyLong_AsSize_t(args[BLOCK]) : 0;
    for (size_t d = 0; d < chosen->ndims; d++)
        out->shape[d] = PyLong_AsSize_t(PyTuple_GET_ITEM(args[SHAPE], d));
    if (!as_type(PyTuple_GET_ITEM(args[ELEMENT], 2), (void *)&chosen->type))
        return false;
    if (!chosen->type)
        chosen->kind = (cairn_kind)PyLong_AsLong(PyTuple_GET_ITEM(args[ELEMENT], 1));
    out->name = name;
    out->dtype = PyTuple_GET_ITEM(args[ELEMENT], 0);
    out->element = chosen->type ? cairn_type_size(chosen->type) : cairn_kind_size(chosen->kind);
    return !PyErr_Occurred();
}

static bool fetch(handle *self, const request *ask, void *data)
{
    return succeeded(
        WITHOUT_GIL(self, cairn_get_selection(self->subscriber, ask->name, &ask->selection, data)));
}

static memory *fetch_copy(handle *self, const request *ask, size_t bytes)
{
    memory *copy = memory_new(bytes);

    if (copy && !fetch(self, ask, copy->data))
        Py_CLEAR(copy);
    return copy;
}

static memory *fetch_view(handle *self, const request *ask, size_t bytes)
{
    cairn_view *view = NULL;

    if (succeeded(WITHOUT_GIL(
            self, cairn_view_selection(self->subscriber, ask->name, &ask->selection, &view))))
        return memory_of_view(view, bytes);
    if (view)
        cairn_view_release(view);
    return NULL;
}

static PyObject *fetch_array(handle *self, const request *ask, const size_t *shape, size_t ndims,
                             bool as_view)
{
    size_t bytes = ask->element;

    for (size_t d = 0; d < ndims; d++) {
        if (__builtin_mul_overflow(bytes, shape[d], &bytes))
            return raise_error("Limit", "the selection of \"%s\" is too large for any memory",
                               ask->name);
    }

    memory *data = (as_view ? fetch_view : fetch_copy)(self, ask, bytes);

    return data ? memory_as_array(data, ask->dtype, shape, ndims) : NULL;
}

/* Whether the library can fill a buffer in place. */
static bool suits(const Py_buffer *out, const selection *box, request *ask, size_t *space)
{
    Py_ssize_t strides[CAIRN_MAX_DIMS] = {0};

    if ((size_t)out->ndim != box->ndims || (size_t)out->itemsize != ask->element)
        return false;
    for (size_t d = 0; d < box->ndims; d++) {
        if ((size_t)out->shape[d] != box->shape[d])
            return false;
        if (box->axis[d] >= 0)
            strides[box->axis[d]] = out->strides[d];
    }
    return layout_of(ask->selection.ndims, box->count, strides, ask->element, space,
                     &ask->selection.memory);
}

static PyObject *fetch_into(handle *self, request *ask, const selection *box, PyObject *array)
{
    size_t space[CAIRN_MAX_DIMS];
    PyObject *result = Py_None;
    Py_buffer out;

    if (PyObject_GetBuffer(array, &out, PyBUF_STRIDED) < 0)
        return NULL;
    if (suits(&out, box, ask, space))
        result = fetch(self, ask, out.buf) ? array : NULL;
    ask->selection.memory = (cairn_memory){0};
    PyBuffer_Release(&out);
    return Py_XNewRef(result);
}

/* Gives None, and fetches nothing, if the index or the array to fill needs Python's help. */
static PyObject *read_box(handle *self, const char *name, PyObject *const *args)
{
    selection box;
    request ask;

    if (!read_request(name, args, &ask) ||
        !select_index(name, ask.selection.ndims, ask.shape, args[INDEX], &box))
        return NULL;
    if (box.advanced)
        return Py_NewRef(Py_None);
    ask.selection.start = box.start;
    ask.selection.count = box.count;
    ask.selection.stride = box.strided ? box.stride : NULL;
    if (args[INTO] == Py_None || args[INTO] == Py_True)
        return fetch_array(self, &ask, box.shape, box.ndims, args[INTO] == Py_True);
    return fetch_into(self, &ask, &box, args[INTO]);
}

/* The index is an array of size_t, with a row for each point, and at least one. */
static PyObject *read_points(handle *self, const char *name, PyObject *const *args)
{
    Py_buffer points;
    request ask;

    if (!read_request(name, args, &ask) ||
        PyObject_GetBuffer(args[INDEX], &points, PyBUF_C_CONTIGUOUS) < 0)
        return NULL;
    ask.selection.points = points.buf;
    ask.selection.point_count = (size_t)points.shape[0];

    PyObject *result = fetch_array(self, &ask, &ask.selection.point_count, 1, false);

    PyBuffer_Release(&points);
    return result;
}

/* The record lasts only as long as the step, so a function reads it while nobody can end that. */
static PyObject *read_record(handle *self, const char *name, PyObject *const *args)
{
    size_t block = PyLong_AsSize_t(args[BLOCK]);
    const cairn_type *type;
    const void *record;

    if (PyErr_Occurred() || !as_type(args[BLOCK + 1], (void *)&type) ||
        !succeeded(
            WITHOUT_GIL(self, cairn_get_record(self->subscriber, name, block, type, &record))))
        return NULL;

    /* As if still in the library, for a signal handler that closes the subscriber. */
    call frame = {.owner = self};

    call_push(&frame);

    PyObject *value =
        PyObject_CallFunction(args[BLOCK + 2], "N", PyLong_FromVoidPtr((void *)record));

    call_pop();
    return value;
}

PyObject *inquire(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, NAME + 1) ? in_step(self, args, describe) : NULL;
}

PyObject *inquire_block(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, BLOCK + 1) ? in_step(self, args, describe_block) : NULL;
}

PyObject *get(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, INTO + 1) ? in_step(self, args, read_box) : NULL;
}

PyObject *get_points(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, INDEX + 1) ? in_step(self, args, read_points) : NULL;
}

PyObject *get_record(handle *self, PyObject *const *args, Py_ssize_t count)
{
    return check_count(count, BLOCK + 3) ? in_step(self, args, read_record) : NULL;
}
