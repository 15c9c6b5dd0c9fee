/* A node's calls. Stones pass as addresses, and last as long as their node. */
#include "core.h"

static cairn_status close_node(handle *self)
{
    return cairn_node_close(self->node);
}

static PyObject *open_node(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    const char *settings;
    handle *self =
        PyArg_ParseTuple(args, "s", &settings) ? handle_new(type, "node", close_node) : NULL;

    (void)keywords;
    return self ? handle_opened(self, WITHOUT_GIL(NULL, cairn_node_open(settings, &self->node)))
                : NULL;
}

static PyObject *contact(handle *self, PyObject *unused)
{
    const char *text;

    (void)unused;
    if (!handle_share(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_node_contact(self->node, &text));

    return handle_unshare(self, succeeded(status) ? str_of(text) : NULL);
}

static PyObject *created(handle *self, cairn_status status, cairn_stone *const *stone)
{
    return handle_unshare(self, took_effect(status) ? PyLong_FromVoidPtr(*stone) : NULL);
}

/* A Python function gets a thread of its own. So neither the node's progress nor a submit waits for
 * it or for the GIL, and Ctrl-C never lands in the middle of an event. */
static PyObject *create(handle *self, PyObject *args)
{
    cairn_action_spec spec = {0};
    cairn_stone *stone;
    const char *name;
    PyObject *code;

    if (!PyArg_ParseTuple(args, "O&iO&O&Os", as_optional_text, &name, &spec.kind, as_type,
                          &spec.input, as_type, &spec.output, &code, &spec.settings) ||
        !handle_share(self))
        return NULL;
    if (PyUnicode_Check(code)) {
        spec.source = text_of(code, "a snippet");
    } else {
        spec.function = run_action;
        spec.arg = handle_keep(self, PyTuple_Pack(2, self, code));
        spec.settings = NULL;
        spec.workers = 1;
    }
    if (!spec.source && !spec.arg)
        return handle_unshare(self, NULL);
    return created(self, WITHOUT_GIL(self, cairn_stone_create(self->node, name, &spec, 1, &stone)),
                   &stone);
}

static PyObject *split(handle *self, PyObject *given)
{
    cairn_stone *stone;
    const char *name;

    if (!as_optional_text(given, (void *)&name) || !handle_share(self))
        return NULL;
    return created(self, WITHOUT_GIL(self, cairn_split_create(self->node, name, &stone)), &stone);
}

static PyObject *bridge(handle *self, PyObject *args)
{
    const char *far, *target;
    cairn_stone *stone;

    if (!PyArg_ParseTuple(args, "O&O&", as_text, &far, as_text, &target) || !handle_share(self))
        return NULL;
    return created(self, WITHOUT_GIL(self, cairn_bridge_create(self->node, far, target, &stone)),
                   &stone);
}

static void free_host(PyObject *capsule)
{
    cairn_host_free(PyCapsule_GetPointer(capsule, NULL));
}

/* A host that lasts as long as the handle. */
static cairn_host *keep_host(handle *self)
{
    cairn_host *host;

    if (!succeeded(cairn_host_create(&host)))
        return NULL;
    return handle_keep(self, PyCapsule_New(host, NULL, free_host)) ? host : NULL;
}

static PyObject *define(handle *self, PyObject *args)
{
    const char *name, *text;
    const cairn_type *type;
    cairn_stone *stone;
    PyObject *types;

    if (!PyArg_ParseTuple(args, "O&O&O!", as_optional_text, &name, as_text, &text, &PyList_Type,
                          &types) ||
        !handle_share(self))
        return NULL;

    cairn_host *host = keep_host(self);

    for (Py_ssize_t i = 0; host && i < PyList_GET_SIZE(types); i++) {
        if (!as_type(PyList_GET_ITEM(types, i), (void *)&type) ||
            !succeeded(cairn_host_add_type(host, type)))
            host = NULL;
    }
    if (!host)
        return handle_unshare(self, NULL);
    return created(
        self, WITHOUT_GIL(self, cairn_stone_define(self->node, name, text, host, &stone)), &stone);
}

static PyObject *link_stones(handle *self, PyObject *args)
{
    cairn_stone *from, *to;
    int errors;

    if (!PyArg_ParseTuple(args, "O&O&p", as_address, &from, as_address, &to, &errors) ||
        !handle_share(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, (errors ? cairn_link_errors : cairn_link)(from, to));

    return handle_unshare(self, none_if_done(status));
}

static PyObject *set(handle *self, PyObject *args)
{
    const char *name, *value;
    cairn_stone *stone;

    if (!PyArg_ParseTuple(args, "O&O&O&", as_address, &stone, as_text, &name, as_text, &value) ||
        !handle_share(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_stone_set(stone, name, value));

    return handle_unshare(self, none_or_raise(status));
}

static PyObject *on_hangup(handle *self, PyObject *args)
{
    PyObject *function;
    cairn_stone *stone;

    if (!PyArg_ParseTuple(args, "O&O", as_address, &stone, &function) || !handle_share(self))
        return NULL;

    PyObject *arg = handle_keep(self, PyTuple_Pack(2, self, function));

    if (arg)
        WITHOUT_GIL(self, (cairn_stone_on_hangup(stone, run_hangup, arg), CAIRN_OK));
    return handle_unshare(self, none_or_raise(CAIRN_OK));
}

/* An exception ends the wait, too. */
static bool is_met(void *condition)
{
    call frame;

    if (!callback_begin(&frame, NULL))
        return true;

    PyObject *answer = PyObject_CallNoArgs(condition);
    bool met = !answer || PyObject_IsTrue(answer) != 0;

    Py_XDECREF(answer);
    callback_end(&frame);
    return met;
}

static PyObject *wait_until(handle *self, PyObject *args)
{
    PyObject *condition;
    double timeout;

    if (!PyArg_ParseTuple(args, "OO&", &condition, as_timeout, &timeout) || !handle_share(self))
        return NULL;

    cairn_status status =
        WITHOUT_GIL(self, cairn_node_wait(self->node, is_met, condition, timeout));

    return handle_unshare(self, none_or_raise(status));
}

static PyObject *drain(handle *self, PyObject *seconds)
{
    double timeout;

    if (!as_timeout(seconds, &timeout) || !handle_share(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_node_drain(self->node, timeout));

    return handle_unshare(self, none_or_raise(status));
}

static PyMethodDef node_methods[] = {
    METHOD("contact", contact, METH_NOARGS), METHOD("create", create, METH_VARARGS),
    METHOD("split", split, METH_O),          METHOD("bridge", bridge, METH_VARARGS),
    METHOD("define", define, METH_VARARGS),  METHOD("link", link_stones, METH_VARARGS),
    METHOD("set", set, METH_VARARGS),        METHOD("on_hangup", on_hangup, METH_VARARGS),
    METHOD("submit", submit, METH_VARARGS),  METHOD("wait", wait_until, METH_VARARGS),
    METHOD("drain", drain, METH_O),          {0},
};

PyTypeObject node_type = {
    TYPE_HEAD("Node"),
    .tp_base = &handle_type,
    .tp_new = open_node,
    .tp_methods = node_methods,
};

/* A node of an overlay */

static cairn_status leave(handle *self)
{
    return cairn_overlay_leave(self->overlay);
}

static cairn_host *host_with(handle *self, PyObject *functions)
{
    cairn_host *host = keep_host(self);
    PyObject *key, *function;

    for (Py_ssize_t at = 0; host && PyDict_Next(functions, &at, &key, &function);) {
        const char *name = text_of(key, "a function's name");
        PyObject *arg = name ? handle_keep(self, PyTuple_Pack(2, self, function)) : NULL;

        if (!arg || !succeeded(cairn_host_add_action(host, name, run_action, arg)))
            host = NULL;
    }
    return host;
}

static PyObject *join(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    cairn_overlay_spec spec = {0};
    const char *name, *node;
    PyObject *functions;
    handle *self;

    (void)keywords;
    if (!PyArg_ParseTuple(args, "yO&O!s", &name, as_optional_text, &node, &PyDict_Type, &functions,
                          &spec.settings) ||
        !(self = handle_new(type, "overlay", leave)))
        return NULL;
    spec.host = host_with(self, functions);
    return handle_opened(
        self, spec.host ? WITHOUT_GIL(NULL, cairn_overlay_join(name, node, &spec, &self->overlay))
                        : CAIRN_INVALID);
}

static PyObject *source(handle *self, PyObject *given)
{
    const char *name = text_of(given, "a source's name");
    const cairn_type *type;
    cairn_stone *stone;

    if (!name || !handle_share(self))
        return NULL;
    if (!succeeded(WITHOUT_GIL(self, cairn_overlay_source(self->overlay, name, &stone, &type))))
        return handle_unshare(self, NULL);
    return handle_unshare(self, Py_BuildValue("NN", PyLong_FromVoidPtr(stone), type_object(type)));
}

static PyObject *end(handle *self, PyObject *given)
{
    const char *name = text_of(given, "a source's name");

    if (!name || !handle_share(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_overlay_end(self->overlay, name));

    return handle_unshare(self, none_if_done(status));
}

static PyObject *wait_for_end(handle *self, PyObject *seconds)
{
    double timeout;

    if (!as_timeout(seconds, &timeout) || !handle_share(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_overlay_wait(self->overlay, timeout));

    return handle_unshare(self, none_or_raise(status));
}

static PyMethodDef overlay_methods[] = {
    METHOD("source", source, METH_O),
    METHOD("end", end, METH_O),
    METHOD("submit", submit, METH_VARARGS),
    METHOD("wait", wait_for_end, METH_O),
    {0},
};

PyTypeObject overlay_type = {
    TYPE_HEAD("Overlay"),
    .tp_base = &handle_type,
    .tp_new = join,
    .tp_methods = overlay_methods,
};
