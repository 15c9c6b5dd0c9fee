/* Derivations, and Python functions that serve as such. */
#include "core.h"

#include <cairn/derive.h>

/* The tuple is in the order of the structure's members. None gives NULL. */
static bool read_derivation(PyObject *given, cairn_derivation *space,
                            const cairn_derivation **derivation)
{
    int transpose, whole;

    *space = (cairn_derivation){0};
    *derivation = given == Py_None ? NULL : space;
    if (given == Py_None)
        return true;
    if (!PyArg_ParseTuple(given, "O&O&O&O&O&iO&O&ppi", as_optional_text, &space->from,
                          as_optional_text, &space->with, as_optional_text, &space->where,
                          as_optional_text, &space->snippet, as_optional_text, &space->function,
                          &space->kind, as_type, &space->type, as_type, &space->output, &transpose,
                          &whole, &space->place))
        return false;
    space->transpose = transpose;
    space->whole = whole;
    return true;
}

PyObject *derive(handle *self, PyObject *args)
{
    const cairn_derivation *derivation;
    cairn_derivation space;
    const char *name;
    PyObject *given;

    if (!PyArg_ParseTuple(args, "O&O", as_text, &name, &given) ||
        !read_derivation(given, &space, &derivation) || !handle_enter(self))
        return NULL;

    cairn_status status = WITHOUT_GIL(self, cairn_derive(self->subscriber, name, derivation));

    return handle_leave(self, none_or_raise(status));
}

static PyObject *deploy(PyObject *module, PyObject *args)
{
    const char *channel, *subscriber, *name, *settings;
    const cairn_derivation *derivation;
    cairn_derivation space;
    PyObject *given;

    (void)module;
    if (!PyArg_ParseTuple(args, "yO&O&Os", &channel, as_optional_text, &subscriber, as_text, &name,
                          &given, &settings) ||
        !read_derivation(given, &space, &derivation))
        return NULL;
    return none_or_raise(
        WITHOUT_GIL(NULL, cairn_channel_deploy(channel, subscriber, name, derivation, settings)));
}

static PyObject *describe_elements(const void *all, size_t index)
{
    const cairn_elements *it = (const cairn_elements *)all + index;

    return Py_BuildValue("NniN", PyLong_FromVoidPtr((void *)it->data), (Py_ssize_t)it->count,
                         it->bools ? CAIRN_BOOL : it->kind, type_object(it->type));
}

static PyObject *describe_input(const cairn_input *input)
{
    PyObject *shape = input->shape ? tuple_of(input->shape, input->ndims) : Py_NewRef(Py_None);
    PyObject *start = input->start ? tuple_of(input->start, input->ndims) : Py_NewRef(Py_None);

    return Py_BuildValue("NNnNNNKiN", PyLong_FromVoidPtr((void *)input),
                         PyLong_FromVoidPtr((void *)input->data), (Py_ssize_t)input->rows, shape,
                         start, tuple_of(input->extent, input->ndims),
                         (unsigned long long)input->step, input->rank,
                         list_of(input->with, input->with_count, describe_elements));
}

/* The function fills the output and gives None, or else why it failed. */
static const char *run_function(const cairn_input *input, void *output, void *function)
{
    static _Thread_local char reason[400];
    call frame;

    if (!callback_begin(&frame, NULL))
        return "Python has exited";

    PyObject *answer =
        PyObject_CallFunction(function, "NN", describe_input(input), PyLong_FromVoidPtr(output));
    bool failed = answer != Py_None;

    snprintf(reason, sizeof reason, "%s",
             answer && PyBytes_Check(answer) ? PyBytes_AS_STRING(answer) : "it was interrupted");
    Py_XDECREF(answer);
    callback_end(&frame);
    return failed ? reason : NULL;
}

/* The library keeps the function for as long as the process lasts, and so do we. */
static PyObject *register_derivation(PyObject *module, PyObject *args)
{
    cairn_deriver deriver = {.run = run_function};
    const char *name;

    (void)module;
    if (!PyArg_ParseTuple(args, "O&OiO&iO&O&", as_text, &name, &deriver.arg, &deriver.input_kind,
                          as_type, &deriver.input_type, &deriver.kind, as_type, &deriver.type,
                          as_type, &deriver.output) ||
        !succeeded(cairn_register_derivation(name, &deriver)))
        return NULL;
    Py_INCREF(args);
    return Py_NewRef(Py_None);
}

static PyObject *allocate_output(PyObject *module, PyObject *args)
{
    const cairn_input *input;
    Py_ssize_t size;

    (void)module;
    if (!PyArg_ParseTuple(args, "O&n", as_address, &input, &size))
        return NULL;

    void *place = cairn_input_allocate(input, 1, (size_t)size);

    return place ? PyLong_FromVoidPtr(place)
                 : raise_error("Limit", "the result would pass the setting snippet_memory");
}

PyMethodDef derive_functions[] = {
    METHOD("deploy", deploy, METH_VARARGS),
    METHOD("register_derivation", register_derivation, METH_VARARGS),
    METHOD("allocate_output", allocate_output, METH_VARARGS),
    {0},
};
