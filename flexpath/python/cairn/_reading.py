"""Records in C's memory, as dicts that share none of it."""

import math
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._numbers import Array, DType, Kind
from ._types import POINTER, Field, Layout

Record: TypeAlias = dict[str, Any]


def array_at(address: int, shape: list[int] | tuple[int, ...], dtype: DType) -> Array:
    return np.ndarray(shape, dtype, _core.copy_at(address, math.prod(shape) * dtype.itemsize))


def _follow(address: int) -> int:
    target: int = POINTER.unpack(_core.copy_at(address, POINTER.size))[0]
    return target


def _text(address: int, size: int) -> str:
    return bytes(_core.copy_at(address, size)).split(b"\0")[0].decode(errors="surrogateescape")


def _nest(items: list[Any], shape: list[int]) -> Any:  # noqa: ANN401
    if not shape:
        return items[0]
    for count in reversed(shape[1:]):
        items = [items[at : at + count] for at in range(0, len(items), count or 1)]
    return items


class _Reader:
    """It keeps a list of work, since a linked list may be longer than Python's stack is deep."""

    def __init__(self, root: Layout, address: int, record: Record) -> None:
        self.targets = root.targets
        self.seen = {(address, root.id): record}
        self.pending = [(root, address, record)]

    def fill(self, layout: Layout, address: int, record: Record) -> None:
        raw = _core.copy_at(address, layout.size)
        for name, field in layout.fields.items():
            record[name] = field.scalar and field.scalar.unpack_from(raw, field.offset)[0]
        for name, field in layout.fields.items():
            if not field.scalar:
                record[name] = self.run(field, 0, address + field.offset, record)

    def run(self, field: Field, depth: int, address: int, record: Record) -> Any:  # noqa: ANN401
        if depth == len(field.runs):
            address = _follow(address) if field.pointer else address
            return self.element(field, address) if address else None
        run = field.runs[depth]
        shape = [record[extent] if isinstance(extent, str) else extent for extent in run.extents]
        address = _follow(address) if run.indirect else address
        if depth == len(field.runs) - 1 and not field.pointer:
            if field.kind == Kind.CHAR:
                return self.texts(address, shape, isinstance(run.extents[-1], str))
            if field.dtype is not None and not (field.inner and field.inner.id in self.targets):
                return array_at(address, shape, field.dtype)
        size = field.slot_size(depth)
        slots = range(address, address + math.prod(shape) * size, size) if address else ()
        return _nest([self.run(field, depth + 1, slot, record) for slot in slots], shape)

    def texts(self, address: int, shape: list[int], as_bytes: bool) -> Any:  # noqa: ANN401
        *rows, size = shape
        if not address:
            return [] if rows else b""
        starts = range(address, address + math.prod(shape), size)
        return _nest(
            [bytes(_core.copy_at(at, size)) if as_bytes else _text(at, size) for at in starts], rows
        )

    def element(self, field: Field, address: int) -> Any:  # noqa: ANN401
        if field.inner and field.kind == Kind.RECORD:
            record: Record = {}
            known = self.seen.setdefault((address, field.inner.id), record)
            if known is record:
                self.pending.append((field.inner, address, record))
            return known
        if field.dtype is None:
            return _core.text_at(_follow(address))
        if field.kind == Kind.CHAR:
            return _text(address, 1)
        number = array_at(address, (), field.dtype).item()
        return field.inner.names.get(number, number) if field.inner else number


def read(layout: Layout, address: int, record: Record) -> Record:
    """Fills `record`, and gives it."""
    reader = _Reader(layout, address, record)
    while reader.pending:
        reader.fill(*reader.pending.pop())
    return record
