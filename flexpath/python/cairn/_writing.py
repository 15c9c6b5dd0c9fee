"""Python's values, as records in C's memory."""

import struct
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._errors import WrongType
from ._numbers import Array, Kind, fit
from ._types import POINTER, Field, Layout

_Lengths: TypeAlias = dict[str, int]
_MISSING = object()


def _getter(layout: Layout, record: object) -> Callable[[str, object], Any]:
    if isinstance(record, Mapping):
        return record.get
    if isinstance(record, np.void):
        return {name: record[name] for name in record.dtype.names or ()}.get
    if type(record) is tuple and len(record) == len(layout.fields):
        return dict(zip(layout.fields, record, strict=True)).get
    return lambda name, missing: getattr(record, name, missing)


def _measure(extent: int | str, count: int, lengths: _Lengths) -> None:
    needed = lengths.setdefault(extent, count) if isinstance(extent, str) else extent
    if count != needed:
        why = f', as "{extent}" is' if isinstance(extent, str) else ""
        raise ValueError(f"its length is {count}, and not {needed}{why}")


def _flatten(value: object, extents: list[int | str], lengths: _Lengths) -> list[Any]:
    items: list[Any] = [value]
    for extent in extents:
        for item in items:
            if isinstance(item, str | bytes | Mapping):
                raise TypeError(f"a list is needed, not a {type(item).__name__}")
            _measure(extent, len(item), lengths)
        items = [inner for item in items for inner in item]
    return items


def _encode(text: str | bytes) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    return bytes(memoryview(text))


def _chars(text: str | bytes, extent: int | str, lengths: _Lengths) -> bytes:
    data = _encode(text)
    data = data if isinstance(extent, str) else data.ljust(extent, b"\0")
    _measure(extent, len(data), lengths)
    return data


class Writer:
    """Builds a record, which lasts as long as the writer. It points into the arrays it is given."""

    def __init__(self) -> None:
        self._held: list[object] = []
        self._placed: dict[tuple[int, int], int] = {}
        # Records that have their place; None marks where one of them and all that it owns is done.
        self._pending: list[tuple[Layout, object, int | None]] = []
        self._pointers: deque[tuple[Layout, object, int]] = deque()

    def allocate(self, size: int) -> int:
        """Gives the address of zeros."""
        return self.keep(bytearray(size))

    def keep(self, data: Array | bytes | bytearray) -> int:
        self._held.append(data)
        return _core.address_of(data)

    def write(self, layout: Layout, record: object, address: int | None = None) -> int:
        """Gives its address. Pointers come last, so that they find the elements of arrays."""
        address = self._place(layout, record, address)
        self._fill_pending()
        while self._pointers:
            layout, record, slot = self._pointers.popleft()
            target = self._placed.get((id(record), layout.id)) or self._place(layout, record, None)
            _point(slot, target)
            self._fill_pending()
        return address

    def _place(self, layout: Layout, record: object, address: int | None) -> int:
        address = address or self.allocate(layout.size)
        self._held.append(record)
        self._placed.setdefault((id(record), layout.id), address)
        self._pending.append((layout, record, address))
        return address

    def _fill_pending(self) -> None:
        owners: set[tuple[int, int]] = set()
        while self._pending:
            layout, record, address = self._pending.pop()
            key = id(record), layout.id
            if address is None:
                owners.remove(key)
                continue
            if key in owners:
                raise WrongType(f'a record of "{layout.name}" holds itself, and not by a pointer')
            owners.add(key)
            self._pending.append((layout, record, None))
            self._fill(layout, record, address)

    def _fill(self, layout: Layout, record: object, address: int) -> None:
        raw, get = _core.memory_at(address, layout.size), _getter(layout, record)
        name, lengths = "", dict[str, int]()
        try:
            for name, field in layout.fields.items():
                value = get(name, _MISSING)
                if value is _MISSING:
                    if name not in layout.lengths:
                        raise ValueError(f"this {type(record).__name__} does not have it")
                elif field.scalar:
                    field.scalar.pack_into(raw, field.offset, value)
                else:
                    self._run(field, 0, value, address + field.offset, lengths)
            for name, count in lengths.items():
                if (given := get(name, count)) != count:
                    raise ValueError(f"it is {given}, but its arrays have {count} elements")
                self._element(layout.fields[name], count, address + layout.fields[name].offset)
        except (TypeError, ValueError, ArithmeticError, struct.error) as error:
            raise WrongType(f'the field "{name}" of "{layout.name}": {error}') from error

    def _run(self, field: Field, depth: int, value: object, slot: int, lengths: _Lengths) -> None:
        if depth == len(field.runs):
            (self._pointer if field.pointer else self._element)(field, value, slot)
            return
        run, size = field.runs[depth], field.slot_size(depth)
        is_last = depth == len(field.runs) - 1 and not field.pointer
        if is_last and field.kind == Kind.CHAR:
            rows = _flatten(value, run.extents[:-1], lengths)
            data = b"".join(_chars(row, run.extents[-1], lengths) for row in rows)
            self._store(np.frombuffer(data, np.uint8), slot, run.indirect)
        elif is_last and field.dtype is not None and (not field.inner or type(value) is np.ndarray):
            array = fit(value, field.dtype)
            if array.ndim != len(run.extents) and array.shape != (0,):
                raise ValueError(f"it has {array.ndim} dimensions, and not {len(run.extents)}")
            for extent, count in zip(run.extents, array.shape, strict=False):
                _measure(extent, count, lengths)
            self._store(array, slot, run.indirect)
        elif items := _flatten(value, run.extents, lengths):
            if run.indirect:
                slot = _point(slot, self.allocate(len(items) * size))
            for index, item in enumerate(items):
                self._run(field, depth + 1, item, slot + index * size, lengths)

    def _store(self, array: Array, slot: int, indirect: bool = False) -> None:
        if array.size and indirect:
            _point(slot, self.keep(array))
        elif array.size:
            copy_to(slot, array)

    def _pointer(self, field: Field, value: object, slot: int) -> None:
        if value is not None and field.inner and field.kind == Kind.RECORD:
            self._pointers.append((field.inner, value, slot))
        elif value is not None:
            self._element(field, value, _point(slot, self.allocate(field.size)))

    def _element(self, field: Field, value: Any, slot: int) -> None:  # noqa: ANN401
        if field.inner and field.kind == Kind.RECORD:
            self._place(field.inner, value, slot)
        elif field.scalar:
            field.scalar.pack_into(_core.memory_at(slot, field.size), 0, value)
        elif field.kind == Kind.CHAR:
            _core.memory_at(slot, 1)[:] = _chars(value, 1, {})
        elif field.dtype is not None:
            if field.inner and isinstance(value, str):
                if value not in field.inner.values:
                    raise ValueError(f"{value!r} is none of {', '.join(field.inner.values)}")
                value = field.inner.values[value]
            self._store(fit(value, field.dtype).reshape(()), slot)
        elif value is not None:
            if b"\0" in (text := _encode(value)):
                raise ValueError("a string cannot hold NUL")
            _point(slot, self.keep(text + b"\0"))


def _point(slot: int, target: int) -> int:
    POINTER.pack_into(_core.memory_at(slot, POINTER.size), 0, target)
    return target


def copy_to(address: int, array: Array) -> None:
    """The array is packed."""
    _core.memory_at(address, array.nbytes)[:] = array.reshape(-1).view(np.uint8).data
