/* The module, its errors, and conversions of texts and sizes. */
#include "core.h"

#include <stdarg.h>

static PyObject *raise_by(PyObject *key, PyObject *message)
{
    PyObject *errors = key && message ? PyImport_ImportModule("cairn._errors") : NULL;
    PyObject *error = errors ? PyObject_CallMethod(errors, "make", "OO", key, message) : NULL;

    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    Py_XDECREF(key);
    return NULL;
}

PyObject *raise_status(cairn_status status)
{
#define STATUS_NAME(name, text) #name,
    static const char *const names[] = {CAIRN_STATUS_MAP(STATUS_NAME)};
    bool known = status < sizeof names / sizeof *names;

    return raise_by(PyUnicode_FromString(known ? names[status] : ""), str_of(cairn_last_error()));
}

PyObject *raise_error(const char *class_name, const char *format, ...)
{
    va_list arguments;

    PyErr_Clear();
    va_start(arguments, format);

    PyObject *message = PyUnicode_FromFormatV(format, arguments);

    va_end(arguments);
    return raise_by(PyUnicode_FromString(class_name), message);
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
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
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

static PyObject *version(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return str_of(cairn_version());
}

static PyObject *setting(PyObject *module, PyObject *name)
{
    const char *wanted = text_of(name, "a setting's name");
    cairn_setting_info info;

    (void)module;
    for (size_t i = 0; wanted && cairn_setting_at(i, &info); i++) {
        if (strcmp(info.name, wanted) == 0)
            return str_of(info.value);
    }
    return raise_error("NotFound", "there is no setting %R", name);
}

static PyMethodDef functions[] = {
    {"version", version, METH_NOARGS, NULL},
    {"setting", setting, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cairn._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void)
{
    PyTypeObject *types[] = {&handle_type, &publisher_type, &subscriber_type, &memory_type};
    PyObject *module = PyModule_Create(&definition);

    handle_watch_forks();
    for (size_t i = 0; module && i < sizeof types / sizeof *types; i++) {
        if (PyModule_AddType(module, types[i]) < 0)
            Py_CLEAR(module);
    }
    return module;
}
