"""Closing: when asked, and when the program, thread or child that has left something open ends."""

import atexit
import os
import sys
import threading
from functools import cache
from traceback import walk_stack
from types import FrameType

from . import _core
from ._errors import Error, show, summary

# What is open, in the order of opening. Nodes close first, since their handlers may publish.
nodes: dict[_core.Handle, None] = {}
channels: dict[_core.Handle, None] = {}

_thread = threading.local()
_child_frames: dict[int, FrameType] = {}  # By process: where multiprocessing calls its target.


def close(handle: _core.Handle, raised: BaseException | None = None) -> None:
    """`raised` is what has ended its use."""
    orderly = isinstance(raised, GeneratorExit) or (
        isinstance(raised, SystemExit) and not raised.code
    )
    # Other ranks may be waiting for this one in calls of their own, and so never close. A node
    # depends on nobody, and drains unless the user will not wait.
    if raised and not orderly and (handle in channels or isinstance(raised, KeyboardInterrupt)):
        handle.give_up(summary(raised))
    try:
        handle.close()
    finally:
        if handle.is_closed():
            nodes.pop(handle, None)
            channels.pop(handle, None)


def _uncaught() -> BaseException | None:
    """What is ending this thread, this child of multiprocessing, or the program."""
    if error := getattr(_thread, "uncaught", None):
        return RuntimeError(f"its thread has raised {error}")
    frame = _child_frames.get(os.getpid())
    if frame and (status := frame.f_locals.get("exitcode")):
        return ChildProcessError(f"its process ends with status {status}")
    # Prompts and test runners also set this, and go on.
    last: BaseException | None = getattr(sys, "last_value", None)
    trace = last.__traceback__ if last and not hasattr(sys, "ps1") else None
    return last if trace and trace.tb_frame.f_back is None and not sys.flags.inspect else None


def collect(opened: list[_core.Handle]) -> None:
    for handle in opened:
        # Garbage may be collected in the middle of a call that closing would have to wait for.
        if _core.in_call():
            threading.Thread(target=close, args=(handle, _uncaught()), daemon=True).start()
        else:
            close(handle, _uncaught())


@atexit.register
def _close_all(raised: BaseException | None = None) -> None:
    raised = raised or _uncaught()
    for handle in [*reversed(nodes), *reversed(channels)]:
        try:
            close(handle, raised)
        except (Error, KeyboardInterrupt) as error:
            show("closing at exit has failed", error)


def _other_threads() -> list[threading.Thread]:
    ours = threading.current_thread(), threading.main_thread()
    return [
        it for it in threading.enumerate() if it.is_alive() and not it.daemon and it not in ours
    ]


def _close_after_threads(raised: BaseException | None) -> None:
    while others := _other_threads():
        others[0].join()
    _close_all(raised)


def _end_process() -> None:
    """A child may get here with its target's exception under way, and its threads at work."""
    if _other_threads():
        threading.Thread(target=_close_after_threads, args=(sys.exception(),), daemon=False).start()
    else:
        _close_all(sys.exception())


@cache
def _watch_process(pid: int, started: object) -> None:
    """A forked child runs no atexit functions, and forgets earlier finalizers as it starts."""
    from multiprocessing import util

    util.Finalize(None, _end_process, exitpriority=100)
    top = sys._current_frames().get(threading.main_thread().ident or 0)
    for frame, _ in walk_stack(top) if started else ():
        if frame.f_code.co_qualname == "BaseProcess._bootstrap":
            _child_frames.setdefault(pid, frame)


@cache
def _watch_threads() -> None:
    earlier = threading.excepthook

    def hook(facts: threading.ExceptHookArgs) -> None:
        # Only the text is kept: the exception holds the channels that are about to be collected.
        if facts.exc_value and not isinstance(facts.exc_value, SystemExit):
            _thread.uncaught = summary(facts.exc_value).decode()
        earlier(facts)

    threading.excepthook = hook


def watch_exits() -> None:
    _watch_threads()
    if multiprocessing := sys.modules.get("multiprocessing"):
        _watch_process(os.getpid(), multiprocessing.parent_process())
