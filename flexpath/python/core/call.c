/* The GIL. No thread holds it while it waits in the library, and the library calls back with none
 * of its own locks held, so neither can wait for the other. */
#include "core.h"

static _Thread_local call *innermost;

/* The library may yet call back on this thread, so the exception is put by until it returns. */
static void interrupt(call *frame)
{
    if (frame->interruption[0])
        PyErr_Clear();
    else
        PyErr_Fetch(&frame->interruption[0], &frame->interruption[1], &frame->interruption[2]);
}

/* Runs Python's signal handlers. */
static bool is_interrupted(void *unused)
{
    call *frame = innermost;
    PyThreadState *thread = frame ? frame->thread : NULL;

    (void)unused;
    if (!thread)
        return false;
    frame->thread = NULL;
    PyEval_RestoreThread(thread);
    if (PyErr_CheckSignals() < 0)
        interrupt(frame);
    frame->abandoned = frame->owner && frame->owner->closing && !frame->owner->shutting;
    frame->thread = PyEval_SaveThread();
    return frame->interruption[0] || frame->abandoned;
}

void call_push(call *frame)
{
    frame->outer = innermost;
    innermost = frame;
}

void call_pop(void)
{
    innermost = innermost->outer;
}

void call_begin(call *frame)
{
    call_push(frame);
    cairn_set_interrupt_check(is_interrupted, NULL);
    frame->thread = PyEval_SaveThread();
}

cairn_status call_end(cairn_status status)
{
    call *frame = innermost;

    innermost = frame->outer;
    PyEval_RestoreThread(frame->thread);
    if (frame->interruption[0])
        PyErr_Restore(frame->interruption[0], frame->interruption[1], frame->interruption[2]);
    else if (frame->abandoned && status == CAIRN_TIMED_OUT)
        raise_error("Invalid", "this %s has been closed", frame->owner->noun);
    return status;
}

static int raise_now(void *error)
{
    PyErr_Restore(Py_NewRef(Py_TYPE(error)), error, PyException_GetTraceback(error));
    return -1;
}

bool took_effect(cairn_status status)
{
    PyObject *kind, *error, *traceback;

    if (status != CAIRN_OK || !PyErr_Occurred())
        return succeeded(status);
    PyErr_Fetch(&kind, &error, &traceback);
    PyErr_NormalizeException(&kind, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    Py_XDECREF(kind);
    Py_XDECREF(traceback);
    return Py_AddPendingCall(raise_now, error) == 0 || raise_now(error) == 0;
}

static bool at_once(void *unused)
{
    (void)unused;
    return true;
}

void call_hurry(void)
{
    cairn_set_interrupt_check(at_once, NULL);
}

bool callback_begin(call *frame, handle *owner)
{
    if (!Py_IsInitialized())
        return false;
    *frame = (call){owner, innermost, .is_callback = true, .state = PyGILState_Ensure()};
    innermost = frame;
    return true;
}

void callback_end(call *frame)
{
    if (PyErr_Occurred() && frame->outer && frame->outer->thread)
        interrupt(frame->outer);
    else if (PyErr_Occurred())
        PyErr_WriteUnraisable(NULL);
    innermost = frame->outer;
    PyGILState_Release(frame->state);
}

const call *call_within(const handle *owner)
{
    const call *frame = innermost;

    while (frame && frame->owner != owner)
        frame = frame->outer;
    return frame;
}

PyObject *in_call(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyBool_FromLong(innermost != NULL);
}
