"""What channels and nodes share: opening with settings, and closing."""

import atexit
import os
import re
import threading
import weakref
from collections.abc import Mapping
from types import TracebackType
from typing import Generic, Self, TypeAlias, TypeVar

from . import _core
from ._errors import Error, Invalid, WrongType, show, summary
from ._group import Communicator, Group

Name: TypeAlias = str | bytes | os.PathLike[str]
Setting: TypeAlias = str | float | bool | None
H = TypeVar("H", bound=_core.Handle)
C = TypeVar("C", _core.Publisher, _core.Subscriber)


def _spell(key: str, value: Setting) -> str:
    text = ("on" if value else "off") if isinstance(value, bool) else str(value)
    if re.search("[,;=\0]", key + text):
        raise Invalid(f"the setting {key} takes one value, not {value!r}")
    return f"{key.lower()}={text}"


def spell(settings: Mapping[str, Setting]) -> str:
    return ",".join(_spell(key, value) for key, value in settings.items() if value is not None)


def path(name: Name) -> bytes:
    try:
        encoded = os.fsencode(name)
    except (TypeError, UnicodeError) as error:
        raise WrongType(f"a channel's or an overlay's name is a path, not {name!r}") from error
    if b"\0" in encoded:
        raise Invalid(f"a name cannot hold NUL, as {name!r} does")
    return encoded


# What is open, in the order of opening. Nodes close first, since their handlers may publish.
_nodes: dict[_core.Handle, None] = {}
_channels: dict[_core.Handle, None] = {}


def _close(handle: _core.Handle) -> None:
    try:
        handle.close()
    finally:
        if handle.is_closed():
            _nodes.pop(handle, None)
            _channels.pop(handle, None)


@atexit.register
def _close_all() -> None:
    for handle in [*reversed(_nodes), *reversed(_channels)]:
        try:
            _close(handle)
        except (Error, KeyboardInterrupt) as error:
            show("closing at exit has failed", error)


def _collect(handle: _core.Handle) -> None:
    # Garbage may be collected in the middle of a call that closing would have to wait for.
    if _core.in_call():
        threading.Thread(target=_close, args=(handle,), daemon=True).start()
    else:
        _close(handle)


class Opened(Generic[H]):
    _handle: H

    def close(self) -> None:
        """Closes it, as the end of its `with` does. Closing again does nothing."""
        _close(self._handle)

    def _leave_for(self, raised: BaseException) -> None:
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if raised is None:
            self.close()
            return
        try:
            self._leave_for(raised)
        except Error as error:
            raised.add_note(f"cairn: {error}")


class Serving(Opened[H]):
    """It works until it is closed, or until exit, even if nothing refers to it."""

    def __init__(self, handle: H) -> None:
        self._handle = handle
        _nodes[handle] = None


class Channel(Opened[C]):
    """One end of a channel. It closes after `with`, when it is collected, or at exit."""

    def __init__(
        self,
        kind: type[C],
        name: Name,
        comm: Communicator | None,
        settings: Mapping[str, Setting],
        more: object = None,
    ) -> None:
        group = None if comm is None else Group(comm)
        rank, size = (group.rank, group.size) if group else (0, 1)
        self._handle: C = kind(path(name), spell(settings), group, rank, size, more)
        _channels[self._handle] = None
        weakref.finalize(self, _collect, self._handle).atexit = False

    def _leave_for(self, raised: BaseException) -> None:
        # Other ranks may be waiting for this one in calls of their own, and so never close.
        orderly = isinstance(raised, SystemExit) and not raised.code
        if not orderly and not isinstance(raised, GeneratorExit):
            self._handle.give_up(summary(raised))
        self.close()
