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
static int open_channels;

static void *take_spare(size_t index)
{
    void *data = spares[index].data;

    memmove(&spares[index], &spares[index + 1], (--spare_count - index) * sizeof *spares);
    return data;
}

void memory_count_channels(int change)
{
    open_channels += change;
    while (open_channels == 0 && spare_count > 0)
        free(take_spare(0));
}

static void allocate(memory *self)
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
        allocate(self);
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

static void memory_dealloc(memory *self)
{
    if (self->view) {
        cairn_view_release(self->view);
    } else if (self->data && self->size >= LARGE && open_channels > 0) {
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
    .ob_base = {.ob_base = {.ob_refcnt = 1}},
    .tp_name = "cairn._core.Memory",
    .tp_basicsize = sizeof(memory),
    .tp_dealloc = (destructor)memory_dealloc,
    .tp_as_buffer = &as_buffer,
};
