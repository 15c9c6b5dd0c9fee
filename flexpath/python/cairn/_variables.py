"""A step's variables and their blocks, which fetch what they are asked for and no more."""

import copy
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import Fault, Invalid, NotFound, OutOfRange, WrongType
from ._indexing import Index, Picked, forwards, items_of
from ._numbers import Array, DType, Kind, Shape
from ._query import Answer, Query, answer_of, spell_query
from ._reading import Record, read
from ._types import ELEMENTS, Element, Type, check_fields, dtype_of, element_of, layout, layout_of

if TYPE_CHECKING:
    from ._subscriber import Subscriber

Form = Literal["global array", "per-rank array", "value", "attribute"]
_FORMS: tuple[Form, ...] = ("global array", "per-rank array", "value", "attribute")
_ELEMENTS = ELEMENTS | {Kind.STRING: (np.dtype("U"), Kind.STRING, None)}

# Each fetch costs about as much as naming this many points, or as copying this many bytes.
_POINTS_PER_FETCH = 512
_BYTES_PER_FETCH = 64 << 10
_BYTES_PER_POINT = 64  # Fetching so many that are not wanted is cheaper than naming a point.


def _names_in(index: object) -> list[str]:
    names = [index] if isinstance(index, str) else index if isinstance(index, list) else []
    return names if all(isinstance(name, str) for name in names) else []


def _unwrap(array: Array, index: Index) -> Any:  # noqa: ANN401
    """As NumPy does, it gives one element as a number, unless the index has an ellipsis."""
    items = index if isinstance(index, tuple) else (index,)
    return array if array.ndim or any(item is ... for item in items) else array[()]


class _Indexed:
    """A global array, or one block."""

    __slots__ = ("_casts", "_element", "_handle", "_sent", "_step", "_subscriber", "name")
    _casts: tuple[DType, ...]  # What NumPy converts numbers to, in turn, once they are fetched.
    _element: Element
    _handle: _core.Subscriber
    _sent: _core.Type | None
    _step: int
    _subscriber: "Subscriber"  # It closes when nothing refers to it.
    name: str

    @property
    def shape(self) -> Shape:
        raise NotImplementedError

    def _fetch(self, index: Index, into: Array | Literal[True] | None) -> Array:
        raise NotImplementedError

    def _cast(self, array: Array) -> Array:
        for dtype in self._casts:
            array = array.astype(dtype)
        return array

    def _get(self, block: int | None, index: Index, into: Array | Literal[True] | None) -> Array:
        if not self._casts:
            return self._get_as_sent(block, index, into)
        array = self._cast(self._get_as_sent(block, index, True))
        array.flags.writeable = into is not True
        return array

    def _get_as_sent(
        self, block: int | None, index: Index, into: Array | Literal[True] | None
    ) -> Array:
        shape = self.shape
        if self._element[0].hasobject:
            raise WrongType(f'"{self.name}" holds pointers; read it with record()')
        what = self._step, self.name, block, self._element, shape
        array = self._handle.get(*what, index, into)
        if array is not None:
            return array
        items = items_of(self.name, index, shape)
        if not any(isinstance(item, np.ndarray) for _, item in items):
            index, turns = forwards(items, shape)
            array = self._handle.get(*what, index, into is True or None)
            assert array is not None
            return array[turns] if array.ndim else array
        array = self._pick(block, Picked(self.name, items, shape))
        array.flags.writeable = into is not True
        return array

    def _pick(self, block: int | None, picked: Picked) -> Array:
        dtype, size = self._element[0], picked.planes * picked.plane_size
        plane_bytes = picked.plane_size * dtype.itemsize
        if size and plane_bytes < _BYTES_PER_FETCH:
            planes, box, within = picked.hull()
            if (planes - picked.planes) * plane_bytes <= size * _BYTES_PER_POINT:
                # What lies between the planes may be in no block, or may fail to convert.
                with suppress(NotFound, Invalid, WrongType, Fault):
                    return np.asarray(self._get_as_sent(block, box, True)[within])
        if size and (picked.plane_size >= _POINTS_PER_FETCH or plane_bytes >= _BYTES_PER_FETCH):
            return picked.by_planes(dtype, lambda at, into: self._get_as_sent(block, at, into))
        chosen, what = picked.points(), (self._step, self.name, block, self._element, self.shape)
        if not size:
            return np.empty(chosen.shape[:-1], dtype)
        array = self._handle.get_points(*what, chosen.reshape(size, -1))
        return array.reshape(chosen.shape[:-1])

    @property
    def dtype(self) -> DType:
        return self._casts[-1] if self._casts else self._element[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise WrongType(f'"{self.name}" has no dimensions, and so no length')
        return self.shape[0]

    @property
    def type(self) -> Type | None:
        """Of its records, if it has any."""
        core = self._element[2]
        return core and Type._of(layout_of(core))

    def __getitem__(self, index: Index) -> Any:  # noqa: ANN401
        """Fetches a copy of a part, or of one field or a list of fields."""
        if names := _names_in(index):
            records = self.fields(*names).read()
            return records[index] if isinstance(index, str) else records
        return _unwrap(self._fetch(index, None), index)

    def read(self, index: Index = ..., out: Array | None = None) -> Array:
        """Fetches a copy of a part, such as numpy.s_[10:20], into `out` or else a new array."""
        if out is None:
            return self._fetch(index, None)
        if not isinstance(out, np.ndarray) or not out.flags.writeable:
            raise Invalid(f'"{self.name}" can be read only into an array that is writable')
        if out.dtype.names != self.dtype.names or not np.can_cast(self.dtype, out.dtype, "equiv"):
            raise WrongType(f'"{self.name}" has elements of {self.dtype}, and not of {out.dtype}')
        array = self._fetch(index, out if out.dtype == self.dtype and out.flags.aligned else None)
        if array.shape != out.shape:
            raise Invalid(f'that part of "{self.name}" is {array.shape}, and not {out.shape}')
        if array is not out:
            out[...] = array
        return out

    def view(self, index: Index = ...) -> Array:
        """Gives a part read-only; on one host, often without a copy."""
        return self._fetch(index, True)

    def fields(self, *names: str) -> Self:
        """The same records with only these fields, which are then all that is fetched."""
        for name in names:
            if name not in (self.dtype.names or ()):
                others = ", ".join(self.dtype.names or ["none"])
                raise NotFound(f'"{self.name}" has no field "{name}"; it has {others}')
        return self.astype([(name, self.dtype[name]) for name in dict.fromkeys(names)])

    def astype(self, dtype: DTypeLike | Type) -> Self:
        """The same, converted when it is fetched: numbers as NumPy does, records by field name."""
        element, other = element_of(self.name, dtype), copy.copy(self)
        if element[2] and self._sent:
            check_fields(self.name, layout_of(element[2]), layout_of(self._sent))
            other._element = element
        elif isinstance(dtype, Type) or element[2] or self.dtype.kind not in "biufc":
            raise WrongType(
                f'"{self.name}" has elements of {self.dtype}, which cannot be {dtype!r}'
            )
        else:
            other._casts += (dtype_of(dtype),)
        return other

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise Invalid(f'"{self.name}" is copied when it is read; ask for its view()')
        return np.asarray(self.read(), dtype)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.read())


class Block(_Indexed):
    """What one put added to an array. Indexes count from its start."""

    __slots__ = ("_number", "_shape", "rank", "start")

    def __init__(self, whole: "Variable", number: int) -> None:
        self._handle, self._step, self.name = whole._handle, whole._step, whole.name
        self._subscriber, self._element, self._number = whole._subscriber, whole._element, number
        self._casts, self._sent = whole._casts, whole._sent
        self.rank, self.start, self._shape = self._handle.inquire_block(
            self._step, self.name, number
        )

    def __bool__(self) -> bool:
        return True

    @property
    def shape(self) -> Shape:
        return self._shape

    def _fetch(self, index: Index, into: Array | Literal[True] | None) -> Array:
        return self._get(self._number, index, into)

    def record(self, type: Type | None = None) -> Record:  # noqa: A002
        """Fetches what put_record was given, converted by field name if there is a `type`."""
        if self._element[2] is None or self.shape:
            raise WrongType(f'"{self.name}" is not a single record; index it')
        wanted = layout_of(self._element[2]) if type is None else layout(type)
        return self._handle.get_record(
            self._step, self.name, self._number, wanted.core, lambda at: read(wanted, at, {})
        )

    def __repr__(self) -> str:
        return f"<cairn.Block of {self.name!r}: {self.shape} at {self.start}, rank {self.rank}>"


class Variable(_Indexed):
    """An array, value or attribute of one step. Indexing fetches a copy of that part alone."""

    __slots__ = ("_facts",)

    def __init__(self, subscriber: "Subscriber", step: int, name: str) -> None:
        self._handle = subscriber._handle
        self._facts = facts = self._handle.inquire(step, name)
        self._subscriber, self._step, self.name = subscriber, step, name
        self._element = _ELEMENTS.get(facts[1]) or layout_of(facts[6]).element
        self._casts, self._sent = (), self._element[2]

    def __bool__(self) -> bool:
        raise WrongType(f'"{self.name}" is a variable, and not its data; use .value')

    def __eq__(self, other: object) -> bool:
        return self is other if isinstance(other, Variable) or other is None else bool(self)

    __hash__ = object.__hash__

    @property
    def form(self) -> Form:
        return _FORMS[self._facts[0]]

    @property
    def shape(self) -> Shape:
        if self._facts[2] is None:
            raise WrongType(f'"{self.name}" is a per-rank array; only its blocks have a shape')
        shape: Shape = self._facts[2]
        return shape

    @property
    def ndim(self) -> int:
        return self._facts[3]

    @property
    def written(self) -> int:
        """The number of the step that put it: an earlier one, if that was before we joined."""
        return self._facts[5]

    @property
    def blocks(self) -> list[Block]:
        """By rank, and within a rank in the order that they were put."""
        return [Block(self, number) for number in range(self._facts[4])]

    @property
    def value(self) -> Any:  # noqa: ANN401
        """All of it: a str, a NumPy number, an array, or a record that only one put gave."""
        _, kind, shape, ndims, blocks, _, stored = self._facts
        if isinstance(stored, str):
            return stored
        if isinstance(stored, bytes):
            numbers = self._cast(np.frombuffer(stored, self._element[0]))
            return numbers[0] if len(numbers) == 1 else numbers.copy()
        if (kind, shape, ndims, blocks) == (Kind.RECORD, None, 0, 1):
            return Block(self, 0).record()
        return self[()]

    def ask(self, index: Index = ..., **query: Unpack[Query]) -> Answer:
        """Answers a query about the array, or a slice of it, where its blocks are."""
        found = self._handle.ask(self._step, self.name, self._facts[2], index, spell_query(query))
        return answer_of(found)

    def __getitem__(self, index: Index) -> Any:  # noqa: ANN401
        facts = self._facts
        if facts[0] == 0 and not self._casts:  # The usual case goes straight to the library.
            array = self._handle.get(
                self._step, self.name, None, self._element, facts[2], index, None
            )
            if array is not None:
                return array if array.ndim else _unwrap(array, index)
        return super().__getitem__(index)

    def _fetch(self, index: Index, into: Array | Literal[True] | None) -> Array:
        if self.form in ("global array", "per-rank array"):
            return self._get(None, index, into)
        try:
            array = np.asarray(np.reshape(self.value, self.shape)[index])
        except IndexError as error:
            raise OutOfRange(f'"{self.name}" has no element {index!r}: {error}') from error
        array.flags.writeable = into is not True
        return array

    def __repr__(self) -> str:
        shape = "" if self._facts[2] is None else f" {self.shape}"
        return f"<cairn.Variable {self.name!r}: {self.form}{shape} of {self.dtype}>"
