"""What publishers and subscribers share: opening with settings, and closing."""

import os
import re
import sys
import threading
import weakref
from traceback import format_exception
from types import TracebackType
from typing import Generic, Self, TypeAlias, TypeVar

from . import _core
from ._errors import Error, Invalid, WrongType
from ._group import Communicator, Group
from ._waiting import aside, seconds

Name: TypeAlias = str | bytes | os.PathLike[str]
Setting: TypeAlias = str | float | bool | None
H = TypeVar("H", bound=_core.Handle)


def _spell(key: str, value: Setting) -> str:
    text = ("on" if value else "off") if isinstance(value, bool) else str(value)
    if re.search("[,;=\0]", key + text):
        raise Invalid(f"the setting {key} takes one value, not {value!r}")
    return text


def _path(name: Name) -> bytes:
    try:
        path = os.fsencode(name)
    except (TypeError, UnicodeError) as error:
        raise WrongType(f"a channel's name is a path, not {name!r}") from error
    if b"\0" in path:
        raise Invalid(f"a channel's name cannot hold NUL, as {name!r} does")
    return path


def _close(handle: _core.Handle) -> None:
    # A read may be stuck on a stopped publisher, and a subscriber has nothing to save. It is then
    # closed when its last user lets go of it.
    if not handle.abandon():
        aside(handle.close)


def _show_early(raised: BaseException) -> None:
    if sys.stderr:
        text = "".join(format_exception(raised))
        print(f"{text}cairn: this exception waits until every rank has closed", file=sys.stderr)


class Channel(Generic[H]):
    """One end of a channel. It closes after `with`, when it is collected, or at exit."""

    def __init__(
        self, kind: type[H], name: Name, comm: Communicator | None, settings: dict[str, Setting]
    ) -> None:
        texts = {k.lower(): _spell(k, v) for k, v in settings.items() if v is not None}
        group = None if comm is None else Group(comm)
        rank, size = (group.rank, group.size) if group else (0, 1)
        pairs = ",".join(f"{key}={text}" for key, text in texts.items())
        self._handle = kind(_path(name), pairs, group, rank, size)
        self._is_parallel = size > 1
        weakref.finalize(self, _close, self._handle)
        self._timeout = seconds(texts.get("timeout") or _core.setting("timeout"))
        self._patience = seconds(texts.get("patience") or _core.setting("patience"))

    def _limit(self, timeout: float | None) -> float:
        if timeout is None:
            return self._timeout
        if not timeout >= 0:
            raise Invalid(f"a timeout is a number of seconds from 0 up, not {timeout!r}")
        return timeout

    def close(self) -> None:
        """Leaves the channel, on every rank. A publisher first saves the steps that are unread."""
        _close(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        # Other ranks may be waiting for this one in calls of their own, and so never close.
        reminder = threading.Timer(min(self._patience, 1), _show_early, [raised])
        if raised is not None and self._is_parallel:
            reminder.start()
        try:
            self.close()
        except Error as error:
            if raised is None:
                raise
            raised.add_note(f"cairn: {error}")
        finally:
            reminder.cancel()
