/* Queries, and the reasons for a link's codec. */
#include "core.h"

#include <cairn/query.h>

/* `shape` is None for a per-rank array. With no slice, `chosen` has the array's own shape. */
static bool read_slice(const char *name, PyObject *shape, PyObject *index, selection *chosen,
                       cairn_query *query)
{
    size_t bounds[CAIRN_MAX_DIMS], ndims = PyTuple_Check(shape) ? (size_t)PyTuple_Size(shape) : 0;

    if (shape == Py_None && index != Py_Ellipsis)
        return raise_error("WrongType", "\"%s\" is a per-rank array, so it has no slice", name);
    if (shape == Py_None)
        return true;
    if (!read_sizes(shape, ndims, bounds) || !select_index(name, ndims, bounds, index, chosen))
        return false;
    if (chosen->advanced)
        return raise_error("Invalid", "a query takes integers and forward slices, not %.80R",
                           index);
    if (index != Py_Ellipsis) {
        query->ndims = ndims;
        query->start = chosen->start;
        query->count = chosen->count;
        query->stride = chosen->stride;
    }
    return true;
}

/* The tuple is in the order of the structure's members. */
static bool read_query(PyObject *given, cairn_query *query)
{
    int compare, only_changed, ranged, picture;

    if (!PyArg_ParseTuple(given, "O&O&ppdpddnddnp", as_optional_text, &query->where,
                          as_optional_text, &query->with, &compare, &only_changed,
                          &query->tolerance, &ranged, &query->low, &query->high, &query->bins,
                          &query->bins_from, &query->bins_to, &query->most_listed, &picture))
        return false;
    query->compare = compare;
    query->only_changed = only_changed;
    query->ranged = ranged;
    query->picture = picture;
    return true;
}

static PyObject *words_of(const void *words, size_t count)
{
    return words ? PyByteArray_FromStringAndSize(words, (Py_ssize_t)(count * sizeof(uint64_t)))
                 : Py_NewRef(Py_None);
}

static PyObject *describe(const cairn_query *query, const cairn_answer *answer,
                          const selection *chosen)
{
    size_t selected = 1;

    for (size_t d = 0; d < answer->ndims; d++)
        selected *= answer->shape[d];
    return Py_BuildValue(
        "(nnddddd)(Ndd)(NddN)NNN", (Py_ssize_t)answer->count, (Py_ssize_t)answer->nans, answer->min,
        answer->max, answer->sum, answer->mean, answer->variance,
        words_of(answer->bins, query->bins), answer->bins_from, answer->bins_to,
        answer->compared ? PyLong_FromUnsignedLongLong(answer->earlier) : Py_NewRef(Py_None),
        answer->greatest_change, answer->rms_change,
        answer->shape ? tuple_of(chosen->shape, chosen->ndims) : Py_NewRef(Py_None),
        words_of(answer->places, answer->listed), words_of(answer->values, answer->listed),
        words_of(answer->picture, selected));
}

PyObject *ask(handle *self, PyObject *args)
{
    PyObject *step, *shape, *index, *given;
    cairn_query query = {0};
    selection chosen = {0};
    cairn_answer answer;
    const char *name;

    if (!PyArg_ParseTuple(args, "OO&OOO", &step, as_text, &name, &shape, &index, &given) ||
        !read_query(given, &query) || !read_slice(name, shape, index, &chosen, &query) ||
        !enter_step(self, step))
        return NULL;

    bool done = succeeded(WITHOUT_GIL(self, cairn_ask(self->subscriber, name, &query, &answer)));

    return handle_leave(self, done ? describe(&query, &answer, &chosen) : NULL);
}

PyObject *explain(handle *self, PyObject *unused)
{
    char text[4096];

    (void)unused;
    if (!handle_enter(self))
        return NULL;

    cairn_node *node = cairn_subscriber_node(self->subscriber);
    cairn_status status =
        WITHOUT_GIL(self, (cairn_explain_reduction(node, text, sizeof text), CAIRN_OK));

    return handle_leave(self, succeeded(status) ? str_of(text) : NULL);
}
