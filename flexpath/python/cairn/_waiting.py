"""Waits that Ctrl-C can interrupt. Python handles a signal only between calls into the library."""

import contextlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar, cast

from ._errors import TimedOut

T = TypeVar("T")

# The longest stay in the library. A publisher keeps pace with its subscribers only if this is
# twice its pause, which is a millisecond for each MB of a step.
SLICE = 0.25

_UNITS = {"": 1, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600}


def seconds(setting: str) -> float:
    """The value of a time that the library has accepted."""
    match = re.fullmatch(r"([\d.].*?)\s*(us|ms|s|m|min|h|)", setting.strip().lower())
    if not match:
        return float("inf")
    number, unit = match.groups()
    return (float.fromhex(number) if "x" in number else float(number)) * _UNITS[unit]


def keep_trying(attempt: Callable[[float], T | str], timeout: float, patience: float) -> T:
    """Goes on with a wait whose first slice has run out, and speaks as the library's waits do.

    An attempt that runs out of time gives the library's sentence on what it waited for.
    """
    start = time.monotonic() - min(timeout, SLICE)
    remark = max(patience, 1e-3)
    while True:
        left = start + min(timeout, remark) - time.monotonic()
        outcome = attempt(max(0, min(left, SLICE)))
        if not isinstance(outcome, str):
            return outcome
        what = outcome.split("waiting for ", 1)[-1]
        waited = time.monotonic() - start
        if waited >= timeout:
            raise TimedOut(f"timed out after {timeout:.3g} s of waiting for {what}")
        if waited >= remark:
            if sys.stderr:
                print(f"cairn: waiting {waited:.3g} s so far for {what}", file=sys.stderr)
            remark = 12 * waited


_Outcome: TypeAlias = tuple[Any, Exception | None]
_Jobs: TypeAlias = SimpleQueue[tuple[Callable[[], Any], SimpleQueue[_Outcome]] | None]

_idle: list[_Jobs] = []
os.register_at_fork(after_in_child=_idle.clear)


def _serve(jobs: _Jobs) -> None:
    while job := jobs.get():
        try:
            job[1].put((job[0](), None))
        except Exception as error:
            job[1].put((None, error))
        del job


def _take(answer: SimpleQueue[_Outcome]) -> _Outcome:
    while True:
        # A signal that came just before the wait, or to another thread, does not end it.
        with contextlib.suppress(Empty):
            return answer.get(timeout=SLICE)


def aside(call: Callable[[], T]) -> T:
    """Makes a call that cannot be sliced on another thread. After Ctrl-C it goes on there."""
    if threading.current_thread() is not threading.main_thread() or sys.is_finalizing():
        return call()
    if _idle:
        jobs = _idle.pop()
    else:
        jobs = SimpleQueue()
        try:
            threading.Thread(target=_serve, args=(jobs,), name="cairn", daemon=True).start()
        except RuntimeError:  # No thread can start while the interpreter exits.
            return call()
    answer: SimpleQueue[_Outcome] = SimpleQueue()
    jobs.put((call, answer))
    try:
        result, error = _take(answer)
    except BaseException:
        jobs.put(None)
        raise
    _idle.append(jobs)
    if error:
        raise error
    return cast(T, result)
