"""What channels and nodes share: opening with settings, and closing."""

import os
import re
import weakref
from collections.abc import Mapping
from types import TracebackType
from typing import Generic, Self, TypeAlias, TypeVar

from . import _core
from ._closing import channels, close, collect, nodes, watch_exits
from ._errors import Error, Invalid, WrongType
from ._group import Communicator, Group
from ._once import once

Name: TypeAlias = str | bytes | os.PathLike[str]
Setting: TypeAlias = str | os.PathLike[str] | float | bool | None
H = TypeVar("H", bound=_core.Handle)
C = TypeVar("C", _core.Publisher, _core.Subscriber)


def _spell(key: str, value: Setting) -> str:
    text = ("on" if value else "off") if isinstance(value, bool) else str(value)
    if key.lower() == "key" and not re.search('["\0]', text):
        return f'key="{text}"'
    if re.search("[,;=\0]", key + text):
        raise Invalid(f"the setting {key} takes one value, not {value!r}")
    return f"{key.lower()}={text}"


def spell(settings: Mapping[str, Setting]) -> str:
    return ",".join(_spell(key, value) for key, value in settings.items() if value is not None)


def path(name: Name) -> bytes:
    try:
        encoded = os.fsencode(name)
    except (TypeError, UnicodeError) as error:
        raise WrongType(f"what is opened is named by a path, not {name!r}") from error
    if b"\0" in encoded:
        raise Invalid(f"a name cannot hold NUL, as {name!r} does")
    return encoded


class Opened(Generic[H]):
    _handle: H

    def close(self) -> None:
        """Closes it, as the end of its `with` does. Closing again does nothing."""
        close(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            close(self._handle, raised)
        except Error as error:
            if raised is None:
                raise
            raised.add_note(f"cairn: {error}")


class Serving(Opened[H]):
    """It works until it is closed, or until exit, even if nothing refers to it."""

    def __init__(self, handle: H) -> None:
        self._handle = handle
        nodes[handle] = None
        watch_exits()


class Channel(Opened[C]):
    """One end of a channel. It closes after `with`, when it is collected, or at exit."""

    def _open(
        self,
        kind: type[C],
        name: Name,
        comm: Communicator | None,
        settings: Mapping[str, Setting],
        more: object = None,
    ) -> Self:
        group = None if comm is None else Group(comm)
        rank, size = (group.rank, group.size) if group else (0, 1)
        opened: list[_core.Handle] = []
        weakref.finalize(self, collect, opened).atexit = False
        watch_exits()
        self._handle: C = once(kind, path(name), spell(settings), group, rank, size, more)
        opened += [self._handle]
        channels[self._handle] = None
        return self
