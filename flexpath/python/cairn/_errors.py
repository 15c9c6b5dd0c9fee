"""One exception for each of the library's statuses, and the exceptions of functions it calls."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import format_exception, format_exception_only, walk_tb


class Error(Exception):
    """Any failure in Cairn. Its text says why, with names and numbers."""


class TimedOut(Error, TimeoutError):
    """The call may be repeated."""


class Invalid(Error, ValueError):
    """A wrong argument, or a call at the wrong time."""


class OutOfRange(Invalid, IndexError):
    """An index lies outside its array."""


class NotFound(Error, KeyError):
    """There is no such variable, or no block covers a part of the selection."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would put the sentence in quotes.


class WrongType(Error, TypeError):
    """The data, or the variable, is not of a kind that the call takes."""


class NoMemory(Error, MemoryError):
    """Memory ran out."""


class Limit(Error):
    """A limit was reached."""


class SystemFailure(Error):
    """A system call failed."""


class Corrupt(Error):
    """A log or a message is malformed."""


class InUse(Error):
    """The name has a live publisher, or another thread is using the channel."""


class Denied(Error):
    """The key was refused."""


class Unreachable(Error):
    """The publisher lives, but cannot be reached."""


class PeerLost(Error):
    """A rank has died."""


class Unsupported(Error):
    """This release, or this machine, cannot do that."""


class Fault(Error):
    """A snippet or a function has failed. A Python function's exception is its `__cause__`."""


class Evicted(Error):
    """The publisher has sent this subscriber away."""


_CLASSES = {kind.__name__.upper(): kind for kind in Error.__subclasses__()} | {
    "OUTOFRANGE": OutOfRange,
    "SYSTEM": SystemFailure,
}


# By its class and where it was raised: the first that no Fault has named yet, and the latest.
_first: dict[object, tuple[str, BaseException]] = {}
_latest: dict[object, tuple[str, BaseException]] = {}
_shown: set[object] = set()


def summary(error: BaseException) -> bytes:
    """One short line, for the library."""
    text = format_exception_only(error)
    line = next(line for line in text if not line.startswith(" ")).strip().split("\n")[0]
    return line[:90].replace("\0", " ").encode(errors="backslashreplace")


def note(error: BaseException) -> bytes:
    """Keeps an exception that no caller is there to catch, and shows it if it is a new one."""
    reason = summary(error)
    place = type(error), *((frame.f_code, line) for frame, line in walk_tb(error.__traceback__))
    _latest[place] = reason.decode(), error
    _first.setdefault(place, _latest[place])
    if place not in _shown:
        _shown.add(place)
        show("a function that it called has raised an exception", error)
    return reason


@contextmanager
def noting() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        note(error)


def show(what: str, error: BaseException) -> None:
    if sys.stderr:
        print(f"cairn: {what}\n{''.join(format_exception(error))}", end="", file=sys.stderr)


def _cause_of(message: str) -> BaseException | None:
    for raised in _first, _latest:
        for place, (reason, error) in list(raised.items()):
            if reason in message:
                _first.pop(place, None)
                _latest.pop(place, None)
                return error
    return None


def make(name: str, message: str) -> Error:
    """The exception for a status such as CAIRN_NOT_FOUND, or for a class's name."""
    error = _CLASSES.get(name.removeprefix("CAIRN_").replace("_", "").upper(), Error)(message)
    if isinstance(error, Fault):
        error.__cause__ = _cause_of(message)
    return error
