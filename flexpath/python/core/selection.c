/* NumPy's basic indexes: integers, slices, one ellipsis, and None. */
#include "core.h"

typedef struct walk {
    const cairn_variable *variable;
    selection *chosen;
    size_t axis;                 /* the next one of the variable */
    int axis_of[CAIRN_MAX_DIMS]; /* for each axis of the result; -1 for a new one */
} walk;

/* Until the box is known, a stride is the slice's step. */
static bool add_to_result(walk *state, int axis, size_t length, Py_ssize_t step)
{
    selection *chosen = state->chosen;

    if (chosen->ndims == CAIRN_MAX_DIMS) {
        raise_error("OutOfRange", "a result has at most %d dimensions", CAIRN_MAX_DIMS);
        return false;
    }
    state->axis_of[chosen->ndims] = axis;
    chosen->shape[chosen->ndims] = length;
    chosen->strides[chosen->ndims++] = step;
    chosen->sparse |= step != 1;
    return true;
}

static void add_to_box(walk *state, size_t start, size_t count)
{
    state->chosen->start[state->axis] = start;
    state->chosen->count[state->axis++] = count;
}

static bool take_whole(walk *state, size_t axes)
{
    for (; axes > 0; axes--) {
        size_t length = state->variable->shape[state->axis];

        if (!add_to_result(state, (int)state->axis, length, 1))
            return false;
        add_to_box(state, 0, length);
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
    Py_ssize_t last = length > 0 ? first + (length - 1) * step : first;

    if (!add_to_result(state, (int)state->axis, (size_t)length, length > 1 ? step : 1))
        return false;
    if (length == 0)
        add_to_box(state, 0, 0);
    else
        add_to_box(state, (size_t)Py_MIN(first, last), (size_t)Py_ABS(last - first) + 1);
    return true;
}

static bool take_integer(walk *state, PyObject *item, Py_ssize_t limit)
{
    Py_ssize_t at = PyNumber_AsSsize_t(item, NULL);

    if (PyErr_Occurred() || PyBool_Check(item)) {
        raise_error("WrongType",
                    "\"%s\" takes integers, slices, ... and None as indexes, not %.80R; fetch a "
                    "box, and index that",
                    state->variable->name, item);
        return false;
    }
    if (at < -limit || at >= limit) {
        raise_error("OutOfRange", "index %S lies outside dimension %zu of \"%s\", of length %zd",
                    item, state->axis, state->variable->name, limit);
        return false;
    }
    add_to_box(state, (size_t)(at < 0 ? at + limit : at), 1);
    return true;
}

static bool take_items(walk *state, PyObject *const *items, size_t count)
{
    const cairn_variable *variable = state->variable;
    size_t named = 0, ellipses = 0;
    bool ok = true;

    for (size_t i = 0; i < count; i++) {
        ellipses += items[i] == Py_Ellipsis;
        named += items[i] != Py_Ellipsis && items[i] != Py_None;
    }
    if (named > variable->ndims || ellipses > 1) {
        raise_error("OutOfRange", "\"%s\" takes at most %zu indexes and one ellipsis",
                    variable->name, variable->ndims);
        return false;
    }
    for (size_t i = 0; ok && i < count; i++) {
        if (items[i] == Py_Ellipsis) {
            ok = take_whole(state, variable->ndims - named);
        } else if (items[i] == Py_None) {
            ok = add_to_result(state, -1, 1, 1);
        } else {
            Py_ssize_t limit = (Py_ssize_t)Py_MIN(variable->shape[state->axis], PY_SSIZE_T_MAX);

            ok = (PySlice_Check(items[i]) ? take_slice : take_integer)(state, items[i], limit);
        }
    }
    return ok && take_whole(state, variable->ndims - state->axis);
}

bool select_index(const cairn_variable *variable, PyObject *index, selection *chosen)
{
    walk state = {.variable = variable, .chosen = chosen};
    Py_ssize_t box_strides[CAIRN_MAX_DIMS] = {0};
    Py_ssize_t bytes = (Py_ssize_t)cairn_kind_size(variable->kind);
    bool many = PyTuple_Check(index);

    chosen->ndims = 0;
    chosen->offset = 0;
    chosen->sparse = false;
    if (!take_items(&state, many ? PySequence_Fast_ITEMS(index) : &index,
                    many ? (size_t)PyTuple_GET_SIZE(index) : 1))
        return false;
    for (size_t d = state.axis; d-- > 0;) {
        box_strides[d] = bytes;
        if (__builtin_mul_overflow(bytes, chosen->count[d], &bytes)) {
            raise_error("Limit", "the selection of \"%s\" is too large for any memory",
                        variable->name);
            return false;
        }
    }
    chosen->bytes = (size_t)bytes;
    chosen->sparse &= bytes > 0;
    for (size_t d = 0; chosen->sparse && d < chosen->ndims; d++) {
        chosen->strides[d] *= state.axis_of[d] < 0 ? 0 : box_strides[state.axis_of[d]];
        if (chosen->strides[d] < 0)
            chosen->offset -= chosen->strides[d] * (Py_ssize_t)(chosen->shape[d] - 1);
    }
    return true;
}
