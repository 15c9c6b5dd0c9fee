"""One exception for each of the library's statuses."""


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


class Evicted(Error):
    """The publisher has sent this subscriber away."""


_CLASSES = {kind.__name__.upper(): kind for kind in Error.__subclasses__()} | {
    "OUTOFRANGE": OutOfRange,
    "SYSTEM": SystemFailure,
}


def make(name: str, message: str) -> Error:
    """The exception for a status such as CAIRN_NOT_FOUND, or for a class's name."""
    return _CLASSES.get(name.removeprefix("CAIRN_").replace("_", "").upper(), Error)(message)
