/* Python programs, Cairn's or a peer's. This is a library, which steps.py loads and runs. Each side
 * is a generator in the script, which is resumed once for each step. */
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include "peer.h"

static PyObject *side;

static PyObject *must(PyObject *result)
{
    if (!result) {
        PyErr_Print();
        bench_fail("the Python program failed, or ended early");
    }
    return result;
}

static void open_side(bench_rank *rank)
{
    PyOS_AfterFork_Child();

    PyObject *script = must(PyImport_ImportModule("steps"));
    PyObject *memory = must(PyMemoryView_FromMemory(
        (char *)rank->array, (Py_ssize_t)bench_bytes(&rank->box), PyBUF_WRITE));

    side = must(PyObject_CallMethod(script, "start", "iN", rank->publishes, memory));
}

static void send_step(bench_rank *rank)
{
    PyObject *result;

    PyIter_Send(side, Py_True, &result);
    Py_DECREF(must(result));
    if (rank->step == 0)
        bench_await_consumed(rank, 1);
}

static void receive(bench_rank *rank)
{
    PyObject *array = must(PyIter_Next(side));
    Py_buffer data;

    if (PyObject_GetBuffer(array, &data, PyBUF_SIMPLE) != 0 ||
        (size_t)data.len != bench_bytes(&rank->box))
        bench_fail("%s: the Python program gave no array of the right size", rank->test->name);
    bench_consume(rank, data.buf);
    PyBuffer_Release(&data);
    Py_DECREF(array);
}

static void close_side(bench_rank *rank)
{
    PyObject *result;
    PySendResult outcome = PyIter_Send(side, Py_False, &result);

    must(result);
    if (outcome != PYGEN_RETURN)
        bench_fail("%s: a step arrived after the last", rank->test->name);
}

const bench_driver bench_peer = {open_side, NULL, send_step, receive, close_side, NULL};
