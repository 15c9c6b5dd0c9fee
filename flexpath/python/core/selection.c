/* NumPy's basic indexes and strides, in the library's terms. */
#include "core.h"

typedef struct walk {
    const char *name;
    const size_t *shape;
    size_t axis; /* the next one of the array */
    selection *chosen;
} walk;

static bool add_to_result(walk *state, int axis, size_t length)
{
    selection *chosen = state->chosen;

    if (chosen->ndims == CAIRN_MAX_DIMS) {
        raise_error("OutOfRange", "a result has at most %d dimensions", CAIRN_MAX_DIMS);
        return false;
    }
    chosen->axis[chosen->ndims] = axis;
    chosen->shape[chosen->ndims++] = length;
    return true;
}

static void add_to_box(walk *state, size_t start, size_t count, size_t stride)
{
    selection *chosen = state->chosen;

    chosen->start[state->axis] = start;
    chosen->count[state->axis] = count;
    chosen->stride[state->axis++] = stride;
    chosen->strided |= stride > 1;
}

static bool take_whole(walk *state, size_t axes)
{
    for (; axes > 0; axes--) {
        size_t length = state->shape[state->axis];

        if (!add_to_result(state, (int)state->axis, length))
            return false;
        add_to_box(state, 0, length, 1);
    }
    return true;
}

static bool take_slice(walk *state, PyObject *slice, Py_ssize_t limit)
{
    Py_ssize_t first, stop, step;

    if (PySlice_Unpack(slice, &first, &stop, &step) < 0) {
        raise_error("Invalid", "a slice takes integers, and a step other than 0, not %R", slice);
        return false;
    }

    Py_ssize_t length = PySlice_AdjustIndices(limit, &first, &stop, step);

    if (!add_to_result(state, (int)state->axis, (size_t)length))
        return false;
    state->chosen->advanced |= length > 1 && step < 0;
    add_to_box(state, length ? (size_t)first : 0, (size_t)length, length > 1 ? (size_t)step : 1);
    return true;
}

static bool take_integer(walk *state, PyObject *item, Py_ssize_t limit)
{
    Py_ssize_t at = PyNumber_AsSsize_t(item, NULL);

    if (at < -limit || at >= limit) {
        raise_error("OutOfRange", "index %S lies outside dimension %zu of \"%s\", of length %zd",
                    item, state->axis, state->name, limit);
        return false;
    }
    add_to_box(state, (size_t)(at < 0 ? at + limit : at), 1, 1);
    return true;
}

static bool take_item(walk *state, PyObject *item, size_t unnamed)
{
    if (item == Py_Ellipsis)
        return take_whole(state, unnamed);
    if (item == Py_None)
        return add_to_result(state, -1, 1);

    Py_ssize_t limit = (Py_ssize_t)Py_MIN(state->shape[state->axis], PY_SSIZE_T_MAX);

    return (PySlice_Check(item) ? take_slice : take_integer)(state, item, limit);
}

bool select_index(const char *name, size_t ndims, const size_t *shape, PyObject *index,
                  selection *chosen)
{
    walk state = {name, shape, 0, chosen};
    bool many = PyTuple_Check(index);
    PyObject *const *items = many ? PySequence_Fast_ITEMS(index) : &index;
    size_t count = many ? (size_t)PyTuple_GET_SIZE(index) : 1, named = 0, ellipses = 0;

    chosen->ndims = 0;
    chosen->strided = chosen->advanced = false;
    for (size_t i = 0; i < count; i++) {
        if (items[i] == Py_Ellipsis)
            ellipses++;
        else if (PySlice_Check(items[i]) || PyLong_CheckExact(items[i]))
            named++;
        else if (items[i] != Py_None)
            return chosen->advanced = true;
    }
    if (named > ndims || ellipses > 1) {
        raise_error("OutOfRange", "\"%s\" takes at most %zu indexes and one ellipsis", name, ndims);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!take_item(&state, items[i], ndims - named))
            return false;
    }
    return take_whole(&state, ndims - state.axis);
}

/* From the fastest dimension on, each stride says how long the one before it is in memory. */
static bool nests(size_t ndims, const size_t *count, const Py_ssize_t *strides, size_t element,
                  size_t *space, cairn_memory *layout)
{
    size_t unit = element, inner = 0;

    layout->shape = NULL;
    for (size_t i = 0; i < ndims; i++) {
        size_t d = layout->column_major ? i : ndims - 1 - i;
        size_t packed = i == 0 ? element : unit * count[inner];
        size_t stride = count[d] > 1 ? (size_t)strides[d] : packed;

        if (stride != packed) {
            if (i == 0 || strides[d] < 0 || stride < packed || stride % unit != 0)
                return false;
            space[inner] = stride / unit;
            layout->shape = space;
        }
        space[d] = count[d];
        unit = stride;
        inner = d;
    }
    return true;
}

bool layout_of(size_t ndims, const size_t *count, const Py_ssize_t *strides, size_t element,
               size_t *space, cairn_memory *layout)
{
    *layout = (cairn_memory){0};
    for (size_t d = 0; d < ndims; d++) {
        if (count[d] == 0)
            return true;
    }
    if (nests(ndims, count, strides, element, space, layout))
        return true;
    layout->column_major = true;
    return nests(ndims, count, strides, element, space, layout);
}
