/* What a publisher and a subscriber have in common. */
#include "core.h"

/* Calls a method of a cairn._group.Group, and copies the bytes that it returns to `out`, unless
 * that is NULL. After an exception the ranks are out of step, so it calls no more. */
static int call_group(PyObject *group, const char *method, const void *in, size_t size, void *out)
{
    call frame;

    if (!callback_begin(&frame, NULL))
        return -1;

    PyObject *bytes = frame.outer->interruption[0]
                          ? NULL
                          : PyObject_CallMethod(group, method, "y#", in, (Py_ssize_t)size);
    const char *data = bytes ? PyBytes_AsString(bytes) : NULL;

    if (data && out)
        memcpy(out, data, (size_t)PyBytes_GET_SIZE(bytes));
    Py_XDECREF(bytes);
    callback_end(&frame);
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

bool read_opening(PyObject *args, opening *out)
{
    *out = (opening){.group = {.gather = gather, .broadcast = broadcast}, .more = Py_None};
    return PyArg_ParseTuple(args, "ysOii|O", &out->name, &out->settings, &out->group.context,
                            &out->group.rank, &out->group.size, &out->more);
}

bool read_want(PyObject *name, PyObject *box, size_t space[2][CAIRN_MAX_DIMS], cairn_want *want)
{
    PyObject *start, *count;

    *want = (cairn_want){.name = text_of(name, "a variable's name")};
    if (!want->name || box == Py_None)
        return want->name;
    if (!PyArg_ParseTuple(box, "O!O", &PyTuple_Type, &start, &count))
        return false;
    want->ndims = (size_t)PyTuple_GET_SIZE(start);
    want->start = space[0];
    want->count = space[1];
    if (want->ndims > CAIRN_MAX_DIMS || !read_sizes(start, want->ndims, space[0]) ||
        !read_sizes(count, want->ndims, space[1]))
        return raise_error("Limit", "the box of \"%s\" is too large", want->name);
    return true;
}
