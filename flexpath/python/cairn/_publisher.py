"""Publishing."""

import math
from types import TracebackType
from typing import Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._channel import Channel, Name, Setting
from ._errors import Invalid, WrongType
from ._group import Communicator
from ._numbers import Array, Sizes, carrier, plain
from ._waiting import SLICE, keep_trying

_NOT_OPEN = "this step is not open; put inside `with publisher.step() as step:`"


class Draft:
    """A step that is being written. It is published when its `with` ends without an exception."""

    __slots__ = ("_handle", "_publisher", "_timeout")

    def __init__(self, publisher: "Publisher", timeout: float) -> None:
        self._publisher = publisher
        self._timeout = timeout
        self._handle: _core.Publisher | None = None

    def __enter__(self) -> Self:
        handle, timeout = self._publisher._handle, self._timeout
        if handle.begin(timeout if timeout < SLICE else SLICE):
            keep_trying(handle.begin, timeout, self._publisher._patience)
        self._handle = handle
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        handle, self._handle = self._handle, None
        if handle and raised is None:
            handle.end()

    def put(
        self,
        name: str,
        data: ArrayLike,
        shape: Sizes | None = None,
        start: Sizes | None = None,
        per_rank: bool = False,
    ) -> None:
        """Copies an array, a number or a text into the step.

        With `shape` and `start`, the array is one block of a global array; with neither, it is all
        of it. With `per_rank`, it is a block of an array that has no global shape.
        """
        handle = self._handle
        if handle is None:
            raise Invalid(_NOT_OPEN)
        if type(data) is ndarray and handle.put(name, data, shape, start, bool(per_rank)):
            return
        if not isinstance(data, str):
            if not handle.put(name, plain(name, data), shape, start, bool(per_rank)):
                raise WrongType(f'"{name}" cannot be read as an array of numbers')
        elif shape is None and start is None and not per_rank:
            handle.put_text(name, data, False)
        else:
            raise Invalid(f'"{name}" is a text, so it takes no shape, start or per_rank')

    def borrow(
        self,
        name: str,
        count: Sizes,
        dtype: DTypeLike = float,
        shape: Sizes | None = None,
        start: Sizes | None = None,
        per_rank: bool = False,
    ) -> Array:
        """Gives an array of shape `count`, not cleared, that is put when the step ends.

        It stays yours after that, and writing to it no longer reaches the step.
        """
        if self._handle is None:
            raise Invalid(_NOT_OPEN)
        try:
            element = np.dtype(dtype)
            lengths = np.broadcast_shapes(count)
        except (TypeError, ValueError) as error:
            raise Invalid(f'"{name}" cannot be {count!r} of {dtype!r}: {error}') from error
        element = carrier(name, element)
        memory = self._handle.allocate(math.prod(lengths) * element.itemsize)
        array: Array = ndarray(lengths, element, memory)
        self._handle.put_later(name, array, shape, start, bool(per_rank))
        return array

    def put_attribute(self, name: str, data: ArrayLike) -> None:
        """Puts numbers or a text in this step and every later one."""
        if self._handle is None:
            raise Invalid(_NOT_OPEN)
        self._publisher.put_attribute(name, data)


class Publisher(Channel[_core.Publisher]):
    """This rank's part in publishing a channel. It is for one thread at a time."""

    def step(self, timeout: float | None = None) -> Draft:
        """The next step, for `with`. Entering it waits only if the store has no room."""
        return Draft(self, self._timeout if timeout is None else self._limit(timeout))

    def put_attribute(self, name: str, data: ArrayLike) -> None:
        """Puts numbers or a text in the open step, or else the next, and in every later one."""
        if isinstance(data, str):
            self._handle.put_text(name, data, True)
            return
        numbers = plain(name, data)
        if numbers.ndim > 1:
            raise Invalid(f'the attribute "{name}" takes one dimension, not {numbers.ndim}')
        self._handle.put_attribute(name, numbers)


def publish(name: Name, comm: Communicator | None = None, **settings: Setting) -> Publisher:
    """Claims a channel's name, on every rank of `comm`, or alone. It needs no subscriber."""
    return Publisher(_core.Publisher, name, comm, settings)
