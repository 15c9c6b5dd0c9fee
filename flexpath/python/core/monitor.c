/* Watching and evicting a publisher's subscribers. */
#include "core.h"

#include <cairn/monitor.h>
#include <cairn/stage.h>

/* In the order of the fields of cairn.SubscriberStatus. */
static PyObject *describe_status(const void *all, size_t index)
{
    const cairn_subscriber_status *it = (const cairn_subscriber_status *)all + index;
    const size_t counts[] = {it->every, it->finished, it->missed, it->lag, it->queued, it->bytes};

    return Py_BuildValue("(KsiNNN)NdNN", (unsigned long long)it->id,
                         cairn_subscriber_state_name(it->state), it->ranks,
                         str_of(it->subscription), str_of(it->peer), str_of(it->flow),
                         tuple_of(counts, COUNT(counts)), it->stalled_seconds,
                         str_of(it->transport), str_of(it->why));
}

static PyObject *describe_report(cairn_status status, cairn_channel_report *const *report)
{
    cairn_channel_report *it = *report;
    PyObject *result = NULL;

    if (succeeded(status))
        result =
            Py_BuildValue("(NiNKKK)N", str_of(it->run), it->ranks, PyBool_FromLong(it->partial),
                          (unsigned long long)it->step, (unsigned long long)it->memory_bytes,
                          (unsigned long long)it->log_bytes,
                          list_of(it->subscribers, it->subscriber_count, describe_status));
    cairn_channel_report_free(it);
    return result;
}

PyObject *report(handle *self, PyObject *unused)
{
    cairn_channel_report *made = NULL;

    (void)unused;
    if (!handle_visit(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_report_publisher(self->publisher, &made));

    return handle_end_visit(self, describe_report(status, &made));
}

static PyObject *report_channel(PyObject *module, PyObject *path)
{
    const char *name = PyBytes_AsString(path);
    cairn_channel_report *made = NULL;

    (void)module;
    return name ? describe_report(WITHOUT_GIL(NULL, cairn_report_channel(name, &made)), &made)
                : NULL;
}

PyObject *evict(handle *self, PyObject *args)
{
    const char *reason;
    long long id;

    if (!PyArg_ParseTuple(args, "LO&", &id, as_optional_text, &reason) || !handle_visit(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_evict(self->publisher, (uint64_t)id, reason));

    return handle_end_visit(self, none_or_raise(status));
}

static PyObject *evict_from(PyObject *module, PyObject *args)
{
    const char *name, *reason;
    long long id;

    (void)module;
    if (!PyArg_ParseTuple(args, "yLO&", &name, &id, as_optional_text, &reason))
        return NULL;
    return none_or_raise(WITHOUT_GIL(NULL, cairn_channel_evict(name, (uint64_t)id, reason)));
}

static void run_watcher(cairn_subscriber_change change, const cairn_subscriber_status *subscriber,
                        void *arg)
{
    call frame;

    if (!callback_begin(&frame, (handle *)PyTuple_GET_ITEM(arg, 0)))
        return;
    Py_XDECREF(PyObject_CallFunction(PyTuple_GET_ITEM(arg, 1), "iN", change,
                                     describe_status(subscriber, 0)));
    callback_end(&frame);
}

PyObject *watch(handle *self, PyObject *function)
{
    if (!handle_enter(self))
        return NULL;
    self->watched = true;

    PyObject *arg = handle_keep(self, PyTuple_Pack(2, self, function));
    cairn_subscriber_watcher *watcher = function == Py_None ? NULL : run_watcher;
    cairn_status status =
        arg ? WITHOUT_GIL(self, cairn_watch_subscribers(self->publisher, watcher, arg)) : CAIRN_OK;

    return handle_leave(self, none_or_raise(status));
}

/* The site is a number that stands for a line of the program. */
static PyObject *hint(PyObject *module, PyObject *args)
{
    const void *site;
    int phase;

    (void)module;
    if (!PyArg_ParseTuple(args, "iO&", &phase, as_address, &site))
        return NULL;
    cairn_hint(phase, site);
    return Py_NewRef(Py_None);
}

PyMethodDef monitor_functions[] = {
    METHOD("hint", hint, METH_VARARGS),
    METHOD("report", report_channel, METH_O),
    METHOD("evict", evict_from, METH_VARARGS),
    {0},
};
