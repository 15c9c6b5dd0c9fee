/* Events on their way into stones, and out to Python functions. Records pass as addresses. */
#include "core.h"

static PyObject *dict_of(const cairn_attributes *attributes)
{
    PyObject *dict = PyDict_New();
    cairn_attribute next;

    for (size_t i = 0; dict && cairn_attributes_at(attributes, i, &next); i++) {
        PyObject *name = str_of(next.name);
        PyObject *value = next.kind == CAIRN_STRING  ? str_of(next.text)
                          : next.kind == CAIRN_INT64 ? PyLong_FromLongLong(next.integer)
                                                     : PyFloat_FromDouble(next.real);

        if (!name || !value || PyDict_SetItem(dict, name, value) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(name);
        Py_XDECREF(value);
    }
    return dict;
}

static bool set_attribute(cairn_attributes *attributes, PyObject *key, PyObject *value)
{
    const char *name = text_of(key, "an attribute's name"), *text;

    if (!name)
        return false;
    if (PyUnicode_Check(value))
        return as_text(value, (void *)&text) &&
               succeeded(cairn_attributes_set_text(attributes, name, text));

    bool whole = PyIndex_Check(value);
    long long integer = whole ? PyLong_AsLongLong(value) : 0;
    double real = whole ? 0 : PyFloat_AsDouble(value);

    if (PyErr_Occurred())
        return raise_error("WrongType",
                           "the attribute %R takes a str, a float or an int of 64 bits, not %.80R",
                           key, value);
    return succeeded(whole ? cairn_attributes_set_integer(attributes, name, integer)
                           : cairn_attributes_set_real(attributes, name, real));
}

/* The caller frees the list, whatever the outcome. */
static bool read_attributes(PyObject *dict, cairn_attributes **attributes)
{
    PyObject *key, *value;

    if (PyDict_GET_SIZE(dict) > 0 && !succeeded(cairn_attributes_create(NULL, attributes)))
        return false;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, &value);) {
        if (!set_attribute(*attributes, key, value))
            return false;
    }
    return true;
}

PyObject *submit(handle *self, PyObject *args)
{
    cairn_attributes *attributes = NULL;
    const cairn_type *type;
    cairn_stone *stone;
    PyObject *dict, *result = NULL;
    const void *record;
    double timeout;

    if (!PyArg_ParseTuple(args, "O&O&O&O!O&", as_address, &stone, as_type, &type, as_address,
                          &record, &PyDict_Type, &dict, as_timeout, &timeout) ||
        !handle_visit(self))
        return NULL;
    if (read_attributes(dict, &attributes))
        result = none_if_done(
            WITHOUT_GIL(self, cairn_submit_with(stone, type, record, attributes, timeout)));
    cairn_attributes_free(attributes);
    return handle_end_visit(self, result);
}

/* The function gives the value and the address of any output, or else why it failed. */
cairn_status run_action(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    cairn_status status = CAIRN_OK;
    long long value;
    call frame;

    if (!callback_begin(&frame, (handle *)PyTuple_GET_ITEM(arg, 0)))
        return cairn_outcome_fail(outcome, "Python has exited");

    PyObject *answer =
        PyObject_CallFunction(PyTuple_GET_ITEM(arg, 1), "NNN", type_object(cairn_event_type(event)),
                              PyLong_FromVoidPtr((void *)cairn_event_record(event)),
                              dict_of(cairn_event_attributes(event)));

    if (answer && PyBytes_Check(answer))
        status = cairn_outcome_fail(outcome, PyBytes_AS_STRING(answer));
    else if (answer && PyArg_ParseTuple(answer, "LO&", &value, as_address, &outcome->output))
        outcome->value = value;
    else
        status = cairn_outcome_fail(outcome, "it was interrupted");
    Py_XDECREF(answer);
    callback_end(&frame);
    return status;
}

void run_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    call frame;

    (void)bridge;
    if (!callback_begin(&frame, (handle *)PyTuple_GET_ITEM(arg, 0)))
        return;
    Py_XDECREF(PyObject_CallFunction(PyTuple_GET_ITEM(arg, 1), "N",
                                     str_of(status == CAIRN_END ? NULL : why)));
    callback_end(&frame);
}
