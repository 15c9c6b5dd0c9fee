/* Types of records. There is one object for each description that is in use. */
#include "core.h"

#include <cairn/codec.h>
#include <cairn/schema.h>

enum {
    REMEMBERED = 4096
};

typedef struct type_holder {
    PyObject ob_base;
    cairn_type *type;
} type_holder;

static PyObject *copy_type(const cairn_type *type)
{
    type_holder *self = (type_holder *)PyType_GenericAlloc(&type_type, 0);
    size_t size;
    const void *description = cairn_type_description(type, &size);

    if (self && !succeeded(cairn_type_from_description(description, size, &self->type)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

PyObject *type_object(const cairn_type *type)
{
    static PyObject *by_id;

    if (!type)
        return Py_NewRef(Py_None);
    if (!by_id && !(by_id = PyDict_New()))
        return NULL;
    if (PyDict_GET_SIZE(by_id) == REMEMBERED)
        PyDict_Clear(by_id);

    PyObject *id = PyLong_FromUnsignedLongLong(cairn_type_id(type));
    PyObject *object = id ? Py_XNewRef(PyDict_GetItem(by_id, id)) : NULL;

    if (id && !object && (object = copy_type(type)) && PyDict_SetItem(by_id, id, object) < 0)
        Py_CLEAR(object);
    Py_XDECREF(id);
    return object;
}

int as_type(PyObject *object, void *type)
{
    bool given = Py_IS_TYPE(object, &type_type);

    *(const cairn_type **)type = given ? ((type_holder *)object)->type : NULL;
    if (!given && object != Py_None)
        raise_error("WrongType", "a cairn.Type is needed, not %.80R", object);
    return given || object == Py_None;
}

static PyObject *made(cairn_status status, cairn_type *const *type)
{
    PyObject *object = succeeded(status) ? type_object(*type) : NULL;

    cairn_type_release(*type);
    return object;
}

static PyObject *parse_type(PyObject *module, PyObject *args)
{
    const char *text, *name;
    const cairn_type *found;
    cairn_schema *schema;
    cairn_type *last = NULL;

    (void)module;
    if (!PyArg_ParseTuple(args, "O&O&", as_text, &text, as_optional_text, &name))
        return NULL;
    if (!name)
        return made(cairn_type_parse(text, &last), &last);
    if (!succeeded(cairn_schema_parse(text, NULL, &schema)))
        return NULL;

    PyObject *object =
        succeeded(cairn_schema_find(schema, name, &found)) ? type_object(found) : NULL;

    cairn_schema_free(schema);
    return object;
}

/* Each field is (name, kind, offset, shape, type). */
static PyObject *create_type(PyObject *module, PyObject *args)
{
    PyObject *given, *object = NULL;
    cairn_type *type = NULL;
    const char *name;
    Py_ssize_t size;

    (void)module;
    if (!PyArg_ParseTuple(args, "O&nO!", as_text, &name, &size, &PyList_Type, &given))
        return NULL;

    size_t count = (size_t)PyList_GET_SIZE(given), read = 0;
    cairn_field *fields = calloc(count + 1, sizeof *fields);

    if (!fields)
        return PyErr_NoMemory();
    for (cairn_field *field = fields; read < count; field++, read++) {
        if (!PyArg_ParseTuple(PyList_GET_ITEM(given, read), "O&inzO&", as_text, &field->name,
                              &field->kind, &field->offset, &field->shape, as_type, &field->type))
            break;
    }
    if (read == count)
        object = made(cairn_type_create(name, (size_t)size, fields, count, &type), &type);
    free(fields);
    return object;
}

static PyObject *describe_dimension(const void *dimensions, size_t index)
{
    const cairn_dimension *dimension = (const cairn_dimension *)dimensions + index;
    PyObject *extent =
        dimension->length ? str_of(dimension->length->name) : PyLong_FromSize_t(dimension->count);

    return Py_BuildValue("NN", extent, PyBool_FromLong(dimension->indirect));
}

static PyObject *describe_field(const void *type, size_t index)
{
    const cairn_field *field = cairn_type_fields(type, &(size_t){0}) + index;
    const cairn_shape *shape = cairn_field_shape(type, field);

    return Py_BuildValue("NinNNNN", str_of(field->name), field->kind, (Py_ssize_t)field->offset,
                         type_object(field->type),
                         list_of(shape->dimensions, shape->rank, describe_dimension),
                         PyBool_FromLong(shape->pointer), PyBool_FromLong(field->fallback != NULL));
}

static PyObject *describe_enumerator(const void *enumerators, size_t index)
{
    const cairn_enumerator *enumerator = (const cairn_enumerator *)enumerators + index;

    return Py_BuildValue("NL", str_of(enumerator->name), (long long)enumerator->value);
}

static PyObject *fields(type_holder *self, PyObject *unused)
{
    size_t count;

    (void)unused;
    cairn_type_fields(self->type, &count);
    return list_of(self->type, count, describe_field);
}

static PyObject *enumerators(type_holder *self, PyObject *unused)
{
    size_t count;
    const cairn_enumerator *all = cairn_type_enumerators(self->type, &count);

    (void)unused;
    return list_of(all, count, describe_enumerator);
}

static PyObject *facts(type_holder *self, PyObject *unused)
{
    const cairn_type *type = self->type;

    (void)unused;
    return Py_BuildValue("KNni", (unsigned long long)cairn_type_id(type),
                         str_of(cairn_type_name(type)), (Py_ssize_t)cairn_type_size(type),
                         cairn_type_kind(type));
}

static PyObject *text(type_holder *self, PyObject *unused)
{
    char *written = NULL;
    PyObject *result = succeeded(cairn_type_text(self->type, &written)) ? str_of(written) : NULL;

    (void)unused;
    free(written);
    return result;
}

static void type_dealloc(type_holder *self)
{
    cairn_type_release(self->type);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    METHOD("fields", fields, METH_NOARGS),
    METHOD("enumerators", enumerators, METH_NOARGS),
    METHOD("facts", facts, METH_NOARGS),
    METHOD("text", text, METH_NOARGS),
    {0},
};

PyTypeObject type_type = {
    TYPE_HEAD("Type"),
    .tp_basicsize = sizeof(type_holder),
    .tp_dealloc = (destructor)type_dealloc,
    .tp_methods = methods,
};

PyMethodDef type_functions[] = {
    METHOD("parse_type", parse_type, METH_VARARGS),
    METHOD("create_type", create_type, METH_VARARGS),
    {0},
};
