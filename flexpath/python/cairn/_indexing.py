"""The NumPy indexes that are more than integers and forward slices, as what the library takes."""

import operator
import sys
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from ._errors import Invalid, OutOfRange, WrongType
from ._numbers import Array, Shape

_Item: TypeAlias = SupportsIndex | slice | EllipsisType | Array | Sequence[Any] | None
Index: TypeAlias = _Item | tuple[_Item, ...]
Box: TypeAlias = SupportsIndex | slice | tuple[SupportsIndex | slice, ...]

# Each item of an index, with the first dimension that it is for.
_Items: TypeAlias = list[tuple[int, int | slice | EllipsisType | Array | None]]


def _plain(name: str, item: object) -> int | slice | EllipsisType | Array | None:
    if item is None or item is ... or isinstance(item, slice):
        return item
    if isinstance(item, SupportsIndex) and not isinstance(item, bool | np.bool_ | np.ndarray):
        return operator.index(item)
    try:
        array = np.asarray(item)
    except (TypeError, ValueError):
        array = np.asarray(None)
    if array.size == 0 and array is not item:
        return array.astype(np.intp)
    if array.dtype.kind in "iu" or (array.dtype.kind == "b" and array.ndim):
        return array if array.ndim else int(array)
    raise WrongType(
        f'"{name}" takes integers, slices, ..., None, lists and masks as indexes, not {item!r:.80}'
    )


def _span(item: object) -> int:
    if isinstance(item, np.ndarray) and item.dtype.kind == "b":
        return item.ndim
    return item is not None and item is not ...


def items_of(name: str, index: Index, shape: Shape) -> _Items:
    given = [_plain(name, item) for item in (index if isinstance(index, tuple) else (index,))]
    unnamed = len(shape) - sum(map(_span, given))
    if unnamed < 0 or sum(item is ... for item in given) > 1:
        raise OutOfRange(f'"{name}" takes at most {len(shape)} indexes and one ellipsis')
    items: _Items = []
    axis = 0
    for item in given:
        items.append((axis, item))
        axis += unnamed if item is ... else _span(item)
    return items


def _range(part: slice, length: int) -> range:
    try:
        chosen = range(length)[part]
    except (TypeError, ValueError) as error:
        raise Invalid(f"a slice takes integers, and a step other than 0, not {part}") from error
    return chosen if len(chosen) > 1 else range(chosen.start, chosen.start + len(chosen))


def forwards(items: _Items, shape: Shape) -> tuple[Index, Index]:
    """An index whose slices all go forwards, and one that turns its result round as needed."""
    index: list[_Item] = []
    turns: list[_Item] = []
    for axis, item in items:
        chosen = _range(item, shape[axis]) if isinstance(item, slice) else range(0)
        backwards = chosen.step < 0
        index.append(slice(chosen[-1], chosen[0] + 1, -chosen.step) if backwards else item)
        if not isinstance(item, int):
            turns.append(... if item is ... else slice(None, None, -1 if backwards else 1))
    return tuple(index), tuple(turns)


def _lists(name: str, axis: int, item: int | Array, shape: Shape) -> tuple[Array, ...]:
    array, length = np.asarray(item), shape[axis]
    if array.dtype.kind == "b":
        if array.shape != shape[axis : axis + array.ndim]:
            raise OutOfRange(f'"{name}" has the shape {shape}, which a mask of {array.shape} lacks')
        return array.nonzero()
    for at in (int(array.min()), int(array.max())) if array.size else ():
        if not -length <= at < length:
            raise OutOfRange(
                f'index {at} lies outside dimension {axis} of "{name}", of length {length}'
            )
    array = array.astype(np.intp)
    return (np.where(array < 0, array + length, array),)


def points(name: str, items: _Items, shape: Shape) -> Array:
    """The indexes of the selected elements: the result's shape, and then one for each dimension.

    NumPy knows where each belongs, so it is made to index arrays that hold them.
    """
    ranges = {axis: range(length) for axis, length in enumerate(shape)}
    lists: dict[int, Array] = {}
    picks: list[Any] = []
    for axis, item in items:
        if isinstance(item, int | np.ndarray):
            for own, chosen in enumerate(_lists(name, axis, item, shape), axis):
                lists[own] = chosen
                picks.append(own)
        elif isinstance(item, slice):
            ranges[axis] = _range(item, shape[axis])
            picks.append(slice(None))
        else:
            picks.append(item)
    try:
        common = np.broadcast_shapes(*(chosen.shape for chosen in lists.values()))
    except ValueError as error:
        raise OutOfRange(f'the lists that index "{name}" differ in shape: {error}') from error
    zeros = np.zeros(common, np.intp)
    order = np.arange(zeros.size).reshape(common)

    def along(axis: int) -> Array:
        whole = ranges[axis]
        if axis in lists:
            line = np.broadcast_to(lists[axis], common).ravel()
        else:
            line = np.arange(whole.start, whole.stop, whole.step)
        thin = [len(line) if other == axis else 1 for other in ranges]
        full = [thin[other] if other in lists else len(ranges[other]) for other in ranges]
        index = [order if at == axis else zeros if isinstance(at, int) else at for at in picks]
        found: Array = np.broadcast_to(line.reshape(thin), full)[tuple(index)]
        return found

    return np.stack([along(axis) for axis in ranges], -1)


def box_of(name: str, box: Box | None) -> tuple[Shape, Shape] | None:
    """The start and count of a box in an array whose shape is not known."""
    if box is None:
        return None
    starts, counts = [], []
    for item in box if isinstance(box, tuple) else (box,):
        plain = _plain(name, item)
        part = slice(plain, plain + 1) if isinstance(plain, int) else plain
        chosen = _range(part, sys.maxsize) if isinstance(part, slice) else None
        if not isinstance(part, slice) or chosen is None or chosen.step != 1:
            raise Invalid(f'a box of "{name}" takes integers and slices with no step, not {item!r}')
        if min(part.start or 0, part.stop or 0) < 0:
            raise Invalid(f'a box of "{name}" cannot count from the end, as {item!r} does')
        starts.append(chosen.start)
        counts.append(len(chosen))
    return tuple(starts), tuple(counts)
