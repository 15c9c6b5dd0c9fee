"""Subscribing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike

from . import _core
from ._channel import Channel, Name, Setting
from ._errors import Invalid, NotFound, OutOfRange, WrongType
from ._group import Communicator
from ._numbers import DTYPES, Array, Index
from ._waiting import SLICE, aside, keep_trying

Form = Literal["global array", "per-rank array", "value", "attribute"]
_FORMS: tuple[Form, ...] = ("global array", "per-rank array", "value", "attribute")


@dataclass(frozen=True, slots=True)
class Block:
    """What one put added to an array."""

    rank: int
    start: tuple[int, ...]
    shape: tuple[int, ...]
    _variable: "Variable" = field(repr=False, compare=False)
    _index: int = field(repr=False)

    def read(self) -> Array:
        """Fetches a copy."""
        return self._fetch(False)

    def view(self) -> Array:
        """Gives the block read-only; on one host, without a copy."""
        return self._fetch(True)

    def _fetch(self, as_view: bool) -> Array:
        variable, step = self._variable, self._variable._step
        get = partial(step._handle.get_block, step.number, variable.name, self._index, as_view)
        return ndarray(self.shape, variable.dtype, get() if step._at_hand() else aside(get))


class Variable:
    """An array, value or attribute of one step. Indexing fetches a copy of that part alone."""

    __slots__ = ("_facts", "_step", "name")

    def __init__(self, step: "Step", name: str) -> None:
        self._facts = step._handle.inquire(step.number, name)
        self._step = step
        self.name = name

    def __bool__(self) -> bool:
        raise WrongType(f'"{self.name}" is a variable, and not its data; use .value')

    def __eq__(self, other: object) -> bool:
        return self is other if isinstance(other, Variable) or other is None else bool(self)

    __hash__ = object.__hash__

    @property
    def form(self) -> Form:
        return _FORMS[self._facts[0]]

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._facts[1]]

    @property
    def shape(self) -> tuple[int, ...]:
        if self._facts[2] is None:
            raise WrongType(f'"{self.name}" is a per-rank array; only its blocks have a shape')
        return self._facts[2]

    @property
    def written(self) -> int:
        """The number of the step that put it: an earlier one, if that was before we joined."""
        return self._facts[4]

    @property
    def blocks(self) -> list[Block]:
        """By rank, and within a rank in the order that they were put."""
        inquire = partial(self._step._handle.inquire_block, self._step.number, self.name)
        return [Block(*inquire(index), self, index) for index in range(self._facts[3])]

    @property
    def value(self) -> Any:  # noqa: ANN401
        """All of it: a str, a NumPy number, or an array. An attribute of one number is that."""
        stored = self._facts[5]
        if stored is None:
            return self[()]
        if isinstance(stored, str):
            return stored
        numbers = np.frombuffer(stored, self.dtype)
        return numbers[0] if len(numbers) == 1 else numbers.copy()

    def __getitem__(self, index: Index) -> Any:  # noqa: ANN401
        if self._facts[5] is not None:
            return self._index_value(index)
        array = self._fetch(index, False)
        if array.ndim or index is ... or (type(index) is tuple and any(i is ... for i in index)):
            return array
        return array[()]

    def view(self, index: Index = ...) -> Array:
        """Gives a part, such as numpy.s_[10:20], read-only; on one host, often without a copy."""
        return self._fetch(index, True)

    def _fetch(self, index: Index, as_view: bool) -> Array:
        step = self._step
        if step._at_hand():
            found = step._handle.get(step.number, self.name, index, as_view)
        else:
            found = aside(partial(step._handle.get, step.number, self.name, index, as_view))
        shape, memory, offset, strides = found
        if strides is None:
            return ndarray(shape, DTYPES[self._facts[1]], memory)
        array: Array = ndarray(shape, self.dtype, memory, offset, strides)
        return array if as_view else array.copy()

    def _index_value(self, index: Any) -> Any:  # noqa: ANN401
        try:
            return np.reshape(self.value, self.shape)[index]
        except IndexError as error:
            raise OutOfRange(f'"{self.name}" has no element {index!r}: {error}') from error

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise Invalid(f'"{self.name}" is copied when it is read; ask for its view()')
        return np.asarray(self[...], dtype)

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __repr__(self) -> str:
        shape = "" if self._facts[2] is None else f" {self.shape}"
        return f"<cairn.Variable {self.name!r}: {self.form}{shape} of {self.dtype.name}>"


class Step:
    """The current step: its variables by name. It can be read until the subscriber goes on."""

    __slots__ = ("_handle", "_local", "_subscriber", "number")

    def __init__(self, subscriber: "Subscriber", number: int, local: bool) -> None:
        self._subscriber = subscriber
        self._handle = subscriber._handle
        self._local = local
        self.number = number

    def _at_hand(self) -> bool:
        """Whether a read has no peer to wait for. The first step that is read makes connections."""
        subscriber = self._subscriber
        if subscriber._first_read is None:
            subscriber._first_read = self.number
        return self._local and subscriber._first_read != self.number

    def __getitem__(self, name: str) -> Variable:
        return Variable(self, name)

    def __contains__(self, name: str) -> bool:
        try:
            self._handle.inquire(self.number, name)
        except NotFound:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        count = self._handle.about(self.number)[1]
        return iter([self._handle.name_at(self.number, index) for index in range(count)])

    @property
    def missed(self) -> int:
        """How many steps just before this one were gone when the subscriber joined."""
        return self._handle.about(self.number)[0]

    @property
    def publisher_ranks(self) -> int:
        return self._handle.about(self.number)[2]

    @property
    def run(self) -> str:
        """The id of the publisher's run."""
        return self._handle.about(self.number)[3]

    @property
    def transport(self) -> str:
        """The way to publisher rank 0, such as "shm"; or "log"."""
        return self._handle.about(self.number)[4]

    def finish(self) -> None:
        """Lets go of the step now. One that is not finished at closing stays unread."""
        self._handle.finish(self.number)

    def __repr__(self) -> str:
        return f"<cairn.Step {self.number}>"


class Subscriber(Channel[_core.Subscriber]):
    """This rank's part in reading a channel: an iterator of steps, for one thread at a time."""

    _first_read: int | None = None

    def next_step(self, timeout: float | None = None) -> Step | None:
        """Finishes the current step, and waits for the next. None after the last."""
        limit = self._timeout if timeout is None else self._limit(timeout)
        found = self._handle.next(limit if limit < SLICE else SLICE)
        if isinstance(found, str):
            found = keep_trying(self._handle.next, limit, self._patience)
        return None if found is None else Step(self, found[0], found[1])

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Step:
        step = self.next_step()
        if step is None:
            raise StopIteration
        return step


def subscribe(name: Name, comm: Communicator | None = None, **settings: Setting) -> Subscriber:
    """Subscribes on every rank of `comm`, or alone. It does not wait for the publisher."""
    return Subscriber(_core.Subscriber, name, comm, settings)
