/* The module, its errors, and conversions of texts and sizes. */
#include "core.h"

#include <stdarg.h>

static PyObject *raise_by(const char *key, PyObject *message)
{
    PyObject *errors = message ? PyImport_ImportModule("cairn._errors") : NULL;
    PyObject *error = errors ? PyObject_CallMethod(errors, "make", "sO", key, message) : NULL;

    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

bool succeeded(cairn_status status)
{
#define STATUS_NAME(name, text) #name,
    static const char *const names[] = {CAIRN_STATUS_MAP(STATUS_NAME)};

    if (PyErr_Occurred())
        return false;
    if (status != CAIRN_OK)
        raise_by(status < COUNT(names) ? names[status] : "", str_of(cairn_last_error()));
    return status == CAIRN_OK;
}

PyObject *raise_error(const char *class_name, const char *format, ...)
{
    va_list arguments;

    PyErr_Clear();
    va_start(arguments, format);

    PyObject *message = PyUnicode_FromFormatV(format, arguments);

    va_end(arguments);
    return raise_by(class_name, message);
}

bool check_count(Py_ssize_t given, Py_ssize_t wanted)
{
    if (given != wanted)
        PyErr_Format(PyExc_TypeError, "%zd arguments are needed, not %zd", wanted, given);
    return given == wanted;
}

const char *text_of(PyObject *object, const char *what)
{
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);

    if (text && strlen(text) == (size_t)size)
        return text;
    if (PyUnicode_Check(object))
        raise_error("Invalid", "%s must be valid Unicode without NUL, not %.80R", what, object);
    else
        raise_error("WrongType", "%s must be a str, not %.80R", what, object);
    return NULL;
}

PyObject *str_of(const char *text)
{
    if (!text)
        return Py_NewRef(Py_None);
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

PyObject *list_of(const void *parts, size_t count,
                  PyObject *(*describe)(const void *parts, size_t index))
{
    PyObject *list = PyList_New((Py_ssize_t)count);

    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = describe(parts, i);

        if (item)
            PyList_SET_ITEM(list, i, item);
        else
            Py_CLEAR(list);
    }
    return list;
}

PyObject *tuple_of(const size_t *sizes, size_t count)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);

    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *size = PyLong_FromSize_t(sizes[i]);

        if (size)
            PyTuple_SET_ITEM(tuple, i, size);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

bool read_sizes(PyObject *given, size_t count, size_t *sizes)
{
    PyObject *tuple = PySequence_Check(given) ? PySequence_Tuple(given) : PyTuple_Pack(1, given);
    bool ok = tuple && (size_t)PyTuple_GET_SIZE(tuple) == count;

    for (size_t d = 0; ok && d < count; d++) {
        Py_ssize_t size = PyNumber_AsSsize_t(PyTuple_GET_ITEM(tuple, d), PyExc_OverflowError);

        sizes[d] = (size_t)size;
        ok = size >= 0;
    }
    Py_XDECREF(tuple);
    if (!ok)
        PyErr_Clear();
    return ok;
}

int as_text(PyObject *object, void *text)
{
    return (*(const char **)text = text_of(object, "a name or a text")) != NULL;
}

int as_optional_text(PyObject *object, void *text)
{
    *(const char **)text = NULL;
    return object == Py_None || as_text(object, text);
}

int as_timeout(PyObject *object, void *seconds)
{
    double given = object == Py_None ? CAIRN_WAIT : PyFloat_AsDouble(object);

    *(double *)seconds = given;
    if (object == Py_None || given >= 0)
        return 1;
    raise_error("Invalid", "a timeout is a number of seconds from 0 up, not %.80R", object);
    return 0;
}

int as_address(PyObject *object, void *pointer)
{
    *(void **)pointer = object == Py_None ? NULL : PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

static PyObject *version(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return str_of(cairn_version());
}

static PyMethodDef functions[] = {
    METHOD("version", version, METH_NOARGS),
    METHOD("in_call", in_call, METH_NOARGS),
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cairn._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void)
{
    PyTypeObject *types[] = {&handle_type,  &publisher_type, &subscriber_type, &node_type,
                             &overlay_type, &memory_type,    &type_type,       &topics_type};
    PyMethodDef *tables[] = {memory_functions, type_functions, monitor_functions, derive_functions};
    PyObject *module = PyModule_Create(&definition);

    handle_watch_forks();
    for (size_t i = 0; module && i < COUNT(types); i++) {
        if (PyModule_AddType(module, types[i]) < 0)
            Py_CLEAR(module);
    }
    for (size_t i = 0; module && i < COUNT(tables); i++) {
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            Py_CLEAR(module);
    }
    return module;
}
