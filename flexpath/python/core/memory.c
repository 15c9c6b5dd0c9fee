/* The memory under the arrays that we return. First touch of fresh pages costs several times the
 * copy into them, and malloc gives large blocks back to the kernel, so a few are kept for reuse. */
#include "core.h"

#include <sys/mman.h>

enum {
    SPARES = 8,
    LARGE = 128 << 10,
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
};

typedef struct spare {
    void *data;
    size_t capacity;
} spare;

static spare spares[SPARES]; /* the most recently freed is last */
static size_t spare_count;
static int open_handles;

static void *take_spare(size_t index)
{
    void *data = spares[index].data;

    memmove(&spares[index], &spares[index + 1], (--spare_count - index) * sizeof *spares);
    return data;
}

void memory_count_handles(int change)
{
    open_handles += change;
    while (open_handles == 0 && spare_count > 0)
        free(take_spare(0));
}

static void find_room(memory *self)
{
    size_t size = self->size, grain = size >= 2 * HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;

    for (size_t i = spare_count; size >= LARGE && i-- > 0;) {
        if (spares[i].capacity >= size && spares[i].capacity / 2 < size) {
            self->capacity = spares[i].capacity;
            self->data = take_spare(i);
            return;
        }
    }
    /* So that sizes which keep changing do not pile up. */
    if (size >= LARGE && spare_count > 0 && spares[0].capacity < size)
        free(take_spare(0));
    self->capacity = (size / grain + 1) * grain;
    self->data = size < LARGE ? malloc(self->capacity) : aligned_alloc(grain, self->capacity);
    if (self->data && grain == HUGE_PAGE)
        madvise(self->data, self->capacity, MADV_HUGEPAGE);
}

memory *memory_new(size_t size)
{
    memory *self = (memory *)PyType_GenericAlloc(&memory_type, 0);

    if (!self)
        return NULL;
    self->size = size;
    if (size <= PY_SSIZE_T_MAX)
        find_room(self);
    if (self->data)
        return self;
    Py_DECREF(self);
    raise_error("NoMemory", "there is no memory for an array of %zu bytes", size);
    return NULL;
}

memory *memory_of_view(cairn_view *view, size_t size)
{
    memory *self = (memory *)PyType_GenericAlloc(&memory_type, 0);

    if (!self) {
        cairn_view_release(view);
        return NULL;
    }
    self->view = view;
    self->data = (void *)cairn_view_data(view);
    self->size = size;
    return self;
}

PyObject *memory_as_array(memory *data, PyObject *dtype, const size_t *shape, size_t ndims)
{
    static PyObject *ndarray;

    if (!ndarray) {
        PyObject *numpy = PyImport_ImportModule("numpy");

        ndarray = numpy ? PyObject_GetAttrString(numpy, "ndarray") : NULL;
        Py_XDECREF(numpy);
    }

    PyObject *args[] = {ndarray ? tuple_of(shape, ndims) : NULL, dtype, (PyObject *)data};
    PyObject *array = args[0] ? PyObject_Vectorcall(ndarray, args, COUNT(args), NULL) : NULL;

    Py_XDECREF(args[0]);
    Py_DECREF(data);
    return array;
}

static void memory_dealloc(memory *self)
{
    if (self->view) {
        cairn_view_release(self->view);
    } else if (self->data && self->size >= LARGE && open_handles > 0) {
        if (spare_count == SPARES)
            free(take_spare(0));
        spares[spare_count++] = (spare){self->data, self->capacity};
    } else {
        free(self->data);
    }
    Py_TYPE(self)->tp_free(self);
}

static int memory_export(memory *self, Py_buffer *buffer, int flags)
{
    return PyBuffer_FillInfo(buffer, (PyObject *)self, self->data, (Py_ssize_t)self->size,
                             self->view != NULL, flags);
}

static PyBufferProcs as_buffer = {.bf_getbuffer = (getbufferproc)memory_export};

PyTypeObject memory_type = {
    TYPE_HEAD("Memory"),
    .tp_basicsize = sizeof(memory),
    .tp_dealloc = (destructor)memory_dealloc,
    .tp_as_buffer = &as_buffer,
};

/* With these, cairn._records reads and builds structures that hold pointers. */

static PyObject *allocate(PyObject *module, PyObject *bytes)
{
    size_t size = PyLong_AsSize_t(bytes);

    (void)module;
    if (PyErr_Occurred())
        return raise_error("Limit", "an array cannot have %R bytes", bytes);
    return (PyObject *)memory_new(size);
}

static PyObject *copy_at(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    const void *address;

    if (!check_count(count, 2) || !as_address(args[0], (void *)&address))
        return NULL;

    memory *copy = (memory *)allocate(module, args[1]);

    if (copy && copy->size > 0)
        memcpy(copy->data, address, copy->size);
    return (PyObject *)copy;
}

static PyObject *memory_at(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    Py_ssize_t size = check_count(count, 2) ? PyLong_AsSsize_t(args[1]) : 0;
    char *address;

    (void)module;
    if (PyErr_Occurred() || !as_address(args[0], (void *)&address))
        return NULL;
    return PyMemoryView_FromMemory(address, size, PyBUF_WRITE);
}

static PyObject *text_at(PyObject *module, PyObject *address)
{
    const char *text;

    (void)module;
    return as_address(address, (void *)&text) ? str_of(text) : NULL;
}

static PyObject *address_of(PyObject *module, PyObject *object)
{
    Py_buffer buffer;

    (void)module;
    if (PyObject_GetBuffer(object, &buffer, PyBUF_C_CONTIGUOUS) < 0)
        return NULL;

    PyObject *address = PyLong_FromVoidPtr(buffer.buf);

    PyBuffer_Release(&buffer);
    return address;
}

PyMethodDef memory_functions[] = {
    METHOD("allocate", allocate, METH_O),          METHOD("copy_at", copy_at, METH_FASTCALL),
    METHOD("memory_at", memory_at, METH_FASTCALL), METHOD("text_at", text_at, METH_O),
    METHOD("address_of", address_of, METH_O),      {0},
};
