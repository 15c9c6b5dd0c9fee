/* A member of a topic service. A map passes as a list of (name, kind, array or str) on its way in,
 * and of (name, kind, shape, memory or str) on its way out. */
#include "core.h"

static cairn_status close_topics(handle *self)
{
    return cairn_topics_close(self->topics);
}

static PyObject *open_topics(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    const char *name, *settings;
    handle *self = PyArg_ParseTuple(args, "ys", &name, &settings)
                       ? handle_new(type, "topic service", close_topics)
                       : NULL;

    (void)keywords;
    if (!self)
        return NULL;
    return handle_opened(self, WITHOUT_GIL(NULL, cairn_topics_open(name, settings, &self->topics)));
}

/* A topic is a capsule, so it is not removed while a call has it. */
static void remove_topic(PyObject *capsule)
{
    handle *self = PyCapsule_GetContext(capsule);

    if (!self->closing)
        cairn_topic_remove(PyCapsule_GetPointer(capsule, NULL));
    Py_DECREF(self);
}

static PyObject *add(handle *self, PyObject *args)
{
    PyObject *capsule = NULL;
    cairn_topic *topic = NULL;
    const char *name;
    double ttl, timeout;

    if (!PyArg_ParseTuple(args, "O&dO&", as_text, &name, &ttl, as_timeout, &timeout) ||
        !handle_share(self))
        return NULL;
    if (succeeded(WITHOUT_GIL(self, cairn_topic_add(self->topics, name, ttl, timeout, &topic))))
        capsule = PyCapsule_New(topic, NULL, remove_topic);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(self));
    else
        cairn_topic_remove(topic);
    return handle_unshare(self, capsule);
}

static int as_topic(PyObject *capsule, void *topic)
{
    return (*(void **)topic = PyCapsule_GetPointer(capsule, NULL)) != NULL;
}

static PyObject *await_subscriptions(handle *self, PyObject *args)
{
    cairn_topic *topic;
    Py_ssize_t count;
    double timeout;

    if (!PyArg_ParseTuple(args, "O&nO&", as_topic, &topic, &count, as_timeout, &timeout) ||
        !handle_share(self))
        return NULL;

    cairn_status status =
        WITHOUT_GIL(self, cairn_topic_await(topic, count > 0 ? (size_t)count : 0, timeout));

    return handle_unshare(self, none_or_raise(status));
}

static bool read_entry(PyObject *given, cairn_entry *entry, Py_buffer *buffer)
{
    PyObject *value;

    if (!PyArg_ParseTuple(given, "O&iO", as_text, &entry->name, &entry->kind, &value))
        return false;
    if (entry->kind == CAIRN_STRING)
        return (entry->data = text_of(value, "a text in an event")) != NULL;
    if (PyObject_GetBuffer(value, buffer, PyBUF_ND) < 0)
        return false;
    entry->data = buffer->buf;
    entry->ndims = (size_t)buffer->ndim;
    entry->shape = (const size_t *)buffer->shape;
    return true;
}

/* The first `split` of the entries are the header. */
static PyObject *publish(handle *self, PyObject *args)
{
    PyObject *given, *result = NULL;
    cairn_topic *topic;
    Py_ssize_t split;
    double timeout;

    if (!PyArg_ParseTuple(args, "O&O!nO&", as_topic, &topic, &PyList_Type, &given, &split,
                          as_timeout, &timeout) ||
        !handle_visit(self))
        return NULL;

    size_t count = (size_t)PyList_GET_SIZE(given), ready = 0;
    cairn_entry *entries = PyMem_Calloc(count + 1, sizeof *entries);
    Py_buffer *buffers = PyMem_Calloc(count + 1, sizeof *buffers);

    if (!entries || !buffers)
        PyErr_NoMemory();
    while (entries && buffers && ready < count &&
           read_entry(PyList_GET_ITEM(given, ready), &entries[ready], &buffers[ready]))
        ready++;
    if (!PyErr_Occurred()) {
        cairn_map header = {entries, (size_t)split},
                  body = {entries + split, count - (size_t)split};

        result = none_if_done(WITHOUT_GIL(self, cairn_topic_publish(topic, header, body, timeout)));
    }
    while (ready > 0)
        PyBuffer_Release(&buffers[--ready]);
    PyMem_Free(buffers);
    PyMem_Free(entries);
    return handle_end_visit(self, result);
}

static PyObject *describe_entry(const void *entries, size_t index)
{
    const cairn_entry *entry = (const cairn_entry *)entries + index;
    bool is_text = entry->kind == CAIRN_STRING;
    PyObject *value = is_text ? str_of(entry->data) : (PyObject *)memory_new(entry->bytes);

    if (value && !is_text && entry->bytes)
        memcpy(((memory *)value)->data, entry->data, entry->bytes);
    return Py_BuildValue("NiNN", str_of(entry->name), entry->kind,
                         tuple_of(entry->shape, entry->ndims), value);
}

/* `arg` is a tuple of the handle and a Python function. */
static void run_listener(const cairn_message *message, void *arg)
{
    call frame;

    if (!callback_begin(&frame, (handle *)PyTuple_GET_ITEM(arg, 0)))
        return;
    Py_XDECREF(PyObject_CallFunction(
        PyTuple_GET_ITEM(arg, 1), "NKKNN", str_of(message->topic),
        (unsigned long long)message->publisher, (unsigned long long)message->number,
        list_of(message->header.entries, message->header.count, describe_entry),
        list_of(message->body.entries, message->body.count, describe_entry)));
    if (PyErr_Occurred())
        cairn_topics_break();
    callback_end(&frame);
}

static PyObject *subscribe(handle *self, PyObject *args)
{
    cairn_subscription_spec spec = {.listener = run_listener};
    cairn_subscription *made;
    PyObject *function;
    double timeout;

    if (!PyArg_ParseTuple(args, "O&OiO&O&", as_text, &spec.pattern, &function, &spec.delivery,
                          as_optional_text, &spec.filter, as_timeout, &timeout) ||
        !handle_share(self))
        return NULL;
    spec.arg = handle_keep(self, PyTuple_Pack(2, self, function));
    if (!spec.arg || !took_effect(WITHOUT_GIL(
                         self, cairn_topics_subscribe(self->topics, &spec, timeout, &made))))
        return handle_unshare(self, NULL);
    return handle_unshare(self, PyLong_FromVoidPtr(made));
}

static PyObject *unsubscribe(handle *self, PyObject *address)
{
    cairn_subscription *subscription;

    if (self->closing)
        return Py_NewRef(Py_None);
    if (!as_address(address, (void *)&subscription) || !handle_share(self))
        return NULL;
    WITHOUT_GIL(self, (cairn_subscription_close(subscription), CAIRN_OK));
    return handle_unshare(self, none_or_raise(CAIRN_OK));
}

static PyObject *process(handle *self, PyObject *seconds)
{
    double timeout;

    if (!as_timeout(seconds, &timeout) || !handle_share(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_topics_process(self->topics, timeout));

    return handle_unshare(self, none_or_raise(status));
}

static void add_row(const cairn_topic_info *info, void *rows)
{
    call frame;

    if (!callback_begin(&frame, NULL))
        return;

    PyObject *row = Py_BuildValue("NNn", str_of(info->name), str_of(info->publisher),
                                  (Py_ssize_t)info->subscriptions);

    if (row)
        PyList_Append(rows, row);
    Py_XDECREF(row);
    callback_end(&frame);
}

static PyObject *list(handle *self, PyObject *args)
{
    const char *pattern;
    double timeout;

    if (!PyArg_ParseTuple(args, "O&O&", as_text, &pattern, as_timeout, &timeout) ||
        !handle_share(self))
        return NULL;

    PyObject *rows = PyList_New(0);

    if (rows && !succeeded(WITHOUT_GIL(
                    self, cairn_topics_list(self->topics, pattern, add_row, rows, timeout))))
        Py_CLEAR(rows);
    return handle_unshare(self, rows);
}

#define COUNT_FORMAT(name) "sK"
#define COUNT_PAIR(name) #name, (unsigned long long)now.name,

static PyObject *counts(handle *self, PyObject *unused)
{
    cairn_topic_counts now;

    (void)unused;
    if (!handle_share(self))
        return NULL;
    cairn_topics_count(self->topics, &now);
    return handle_unshare(self, Py_BuildValue("{" CAIRN_TOPIC_COUNTS(COUNT_FORMAT) "sN}",
                                              CAIRN_TOPIC_COUNTS(COUNT_PAIR) "has_directory",
                                              PyBool_FromLong(now.has_directory)));
}

static PyMethodDef methods[] = {
    METHOD("add", add, METH_VARARGS),
    METHOD("await_subscriptions", await_subscriptions, METH_VARARGS),
    METHOD("publish", publish, METH_VARARGS),
    METHOD("subscribe", subscribe, METH_VARARGS),
    METHOD("unsubscribe", unsubscribe, METH_O),
    METHOD("process", process, METH_O),
    METHOD("list", list, METH_VARARGS),
    METHOD("counts", counts, METH_NOARGS),
    {0},
};

PyTypeObject topics_type = {
    TYPE_HEAD("Topics"),
    .tp_base = &handle_type,
    .tp_new = open_topics,
    .tp_methods = methods,
};
