"""Publishing."""

import math
from collections.abc import Callable
from types import TracebackType
from typing import Any, Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._errors import Invalid, WrongType, noting
from ._group import Communicator
from ._indexing import Box, box_of
from ._monitor import CHANGES, Change, Report, SubscriberStatus, report_of, status_of
from ._numbers import Array, Sizes, fit
from ._once import exit_once, once
from ._opening import Channel, Name, Setting
from ._types import Element, Type, element_of, layout
from ._writing import Writer

_NOT_OPEN = "this step is not open; put inside `with publisher.step() as step:`"


def _array(name: str, data: ArrayLike) -> tuple[Array, Element]:
    if isinstance(data, ndarray) and np.ma.is_masked(data):
        raise WrongType(f'"{name}" has masked elements; put its filled() and its mask apart')
    try:
        array = np.asarray(data)
    except (TypeError, ValueError) as error:
        raise WrongType(f'"{name}" is not an array of numbers: {error}') from error
    return array, element_of(name, array.dtype)


class Draft:
    """A step that is being written. It is published when its `with` ends without an exception."""

    __slots__ = ("_publisher", "_timeout", "_token")

    def __init__(self, publisher: "Publisher", timeout: float | None) -> None:
        self._publisher = publisher
        self._timeout = timeout
        self._token = object()  # The publisher must not hold the step, which holds the publisher.

    def __enter__(self) -> Self:
        once(self._publisher._handle.begin, self._token, self._timeout)
        self._publisher._open_step = self._token
        return self

    @exit_once
    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        handle, self._publisher._open_step = self._publisher._handle, None
        if raised is not None:
            handle.abandon(self._token, isinstance(raised, KeyboardInterrupt))
            return
        try:
            once(handle.end, self._token)
        except KeyboardInterrupt:
            handle.abandon(self._token, True)
            raise

    def _open(self) -> _core.Publisher:
        if self._publisher._open_step is not self._token:
            raise Invalid(_NOT_OPEN)
        return self._publisher._handle

    def put(
        self,
        name: str,
        data: ArrayLike,
        shape: Sizes | None = None,
        start: Sizes | None = None,
        per_rank: bool = False,
        joined: bool = False,
    ) -> None:
        """Copies an array of numbers or records, a number or a text into the step.

        With `shape` and `start`, the array is one block of a global array; with neither, it is all
        of it. With `per_rank`, it is a block of an array that has no global shape. With `joined`,
        the global array has every rank's blocks end to end.
        """
        handle = self._open()
        if type(data) is ndarray and once(
            handle.put, name, data, None, shape, start, per_rank, joined
        ):
            return
        if isinstance(data, str):
            if shape is not None or start is not None or per_rank or joined:
                raise Invalid(f'"{name}" is a text, so it has no place in an array')
            once(handle.put_text, name, data, False)
            return
        array, (dtype, _, core) = _array(name, data)
        suits = array.dtype == dtype and array.flags.aligned
        if suits and once(handle.put, name, array, core, shape, start, per_rank, joined):
            return
        if not once(handle.put, name, fit(array, dtype), core, shape, start, per_rank, joined):
            raise WrongType(f'"{name}" cannot be read as an array')

    def borrow(
        self,
        name: str,
        count: Sizes,
        dtype: DTypeLike | Type = float,
        shape: Sizes | None = None,
        start: Sizes | None = None,
        per_rank: bool = False,
        joined: bool = False,
    ) -> Array:
        """Gives an array of shape `count`, not cleared, that is put when the step ends.

        It stays yours after that, and writing to it no longer reaches the step.
        """
        handle = self._open()
        element, _, core = element_of(name, dtype)
        try:
            lengths = np.broadcast_shapes(count)
        except (TypeError, ValueError) as error:
            raise Invalid(f'"{name}" cannot be {count!r} of {dtype!r}: {error}') from error
        memory = _core.allocate(math.prod(lengths) * element.itemsize)
        array: Array = ndarray(lengths, element, memory)
        once(handle.put_later, name, array, core, shape, start, per_rank, joined)
        return array

    def put_record(self, name: str, type: Type, record: object) -> None:  # noqa: A002
        """Copies one record of any type, and all that it leads to, into the step."""
        writer, wanted = Writer(), layout(type)
        once(self._open().put_record, name, wanted.core, writer.write(wanted, record))

    def put_attribute(self, name: str, data: ArrayLike) -> None:
        """Puts numbers or a text in this step and every later one."""
        self._open()
        self._publisher.put_attribute(name, data)


class Publisher(Channel[_core.Publisher]):
    """This rank's part in publishing a channel. It is for one thread at a time."""

    _open_step: object = None

    def step(self, timeout: float | None = None) -> Draft:
        """The next step, for `with`. Entering it waits only if the store has no room."""
        return Draft(self, timeout)

    @property
    def step_number(self) -> int:
        """That of the open step, or else of the next."""
        return self._handle.step_number()

    def put_attribute(self, name: str, data: ArrayLike) -> None:
        """Puts numbers or a text in the open step, or else the next, and in every later one."""
        if isinstance(data, str):
            self._handle.put_text(name, data, True)
            return
        array, (dtype, _, core) = _array(name, data)
        if core:
            raise WrongType(f'the attribute "{name}" takes numbers or a text, not records')
        if array.ndim > 1:
            raise Invalid(f'the attribute "{name}" takes one dimension, not {array.ndim}')
        self._handle.put_attribute(name, fit(array, dtype), None, None, None, False, False)

    def is_wanted(self, name: str, box: Box | None = None) -> bool:
        """Whether a subscriber that this rank knows of wants any of a variable, or of a box."""
        return self._handle.is_wanted(name, box_of(name, box))

    def await_subscribers(self, count: int = 1, timeout: float | None = None) -> None:
        """Waits until this rank knows of that many."""
        self._handle.await_subscribers(count, timeout)

    def report(self) -> Report:
        """This rank's own figures. Any thread may ask."""
        return report_of(self._handle.report())

    def watch(self, function: Callable[[Change, SubscriberStatus], object] | None) -> None:
        """Calls `function`, on any thread, as subscribers change. It may report and evict."""

        @noting()
        def run(change: int, facts: tuple[Any, ...]) -> None:
            if function is not None:
                function(CHANGES[change], status_of(facts))

        self._handle.watch(None if function is None else run)

    def evict(self, subscriber: int, reason: str | None = None) -> None:
        """Sends the subscriber with that id away. Any thread may do so."""
        self._handle.evict(subscriber, reason)

    def abort(self, reason: str) -> None:
        """In place of closing: saves this rank's steps, and gives all others PeerLost."""
        self._handle.give_up(reason.encode(errors="backslashreplace").lstrip(b"\0") or b"no reason")
        self.close()


def publish(name: Name, comm: Communicator | None = None, **settings: Setting) -> Publisher:
    """Claims a channel's name, on every rank of `comm`, or alone. It needs no subscriber."""
    return Publisher()._open(_core.Publisher, name, comm, settings)
