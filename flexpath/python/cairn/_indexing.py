"""The NumPy indexes that are more than integers and forward slices, as what the library takes."""

import math
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from . import _core
from ._errors import Invalid, OutOfRange, WrongType
from ._numbers import Array, DType, Shape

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


class Picked:
    """An index with lists or masks, and three ways to fetch it: by points, planes or its hull.

    A plane is what the rest of the index selects for one entry of the lists.
    """

    def __init__(self, name: str, items: _Items, shape: Shape) -> None:
        self._ranges = {axis: range(length) for axis, length in enumerate(shape)}
        self._lists: dict[int, Array] = {}
        # The index with one item for each list, which is the number of its dimension.
        self._items: list[int | slice | EllipsisType | None] = []
        for axis, item in items:
            if isinstance(item, int | np.ndarray):
                for own, chosen in enumerate(_lists(name, axis, item, shape), axis):
                    self._lists[own] = chosen
                    self._items.append(own)
            else:
                self._items.append(item)
                if isinstance(item, slice):
                    self._ranges[axis] = _range(item, shape[axis])
        try:
            self._common = np.broadcast_shapes(*(chosen.shape for chosen in self._lists.values()))
        except ValueError as error:
            raise OutOfRange(f'the lists that index "{name}" differ in shape: {error}') from error
        self.planes = math.prod(self._common)
        self.plane_size = math.prod(
            len(part) for axis, part in self._ranges.items() if axis not in self._lists
        )

    def _line(self, axis: int) -> Array:
        return np.broadcast_to(self._lists[axis], self._common).ravel()

    def _with(self, lists: Mapping[int, Any], whole_slices: bool = False) -> tuple[Any, ...]:
        return tuple(
            lists[item]
            if isinstance(item, int)
            else slice(None)
            if whole_slices and isinstance(item, slice)
            else item
            for item in self._items
        )

    def points(self) -> Array:
        """The indexes of the elements: the result's shape, and then one for each dimension.

        NumPy knows where each belongs, so it is made to index arrays that hold them.
        """
        ranges, lists = self._ranges, self._lists
        zeros = np.zeros(self._common, np.intp)
        order = np.arange(zeros.size).reshape(self._common)

        def along(axis: int) -> Array:
            whole = ranges[axis]
            line = (
                self._line(axis)
                if axis in lists
                else np.arange(whole.start, whole.stop, whole.step)
            )
            thin = [len(line) if other == axis else 1 for other in ranges]
            full = [thin[other] if other in lists else len(ranges[other]) for other in ranges]
            index = self._with({own: order if own == axis else zeros for own in lists}, True)
            found: Array = np.broadcast_to(line.reshape(thin), full)[index]
            return found

        return np.stack([along(axis) for axis in ranges], -1)

    def hull(self) -> tuple[int, Index, Index]:
        """The box round all the planes: how many it holds, its index, and theirs within it."""
        spans = {axis: slice(int(at.min()), int(at.max()) + 1) for axis, at in self._lists.items()}
        box = tuple(item for item in self._with(spans) if item is not None)
        within = {axis: at - spans[axis].start for axis, at in self._lists.items()}
        return math.prod(s.stop - s.start for s in spans.values()), box, self._with(within, True)

    def by_planes(self, dtype: DType, fetch: Callable[[Index, Array], Array]) -> Array:
        """`fetch` fills the array that it is given, or else gives another."""
        lengths = [1 if axis in self._lists else len(part) for axis, part in self._ranges.items()]
        plane = np.broadcast_to(0, lengths)[self._with(dict.fromkeys(self._lists, 0), True)].shape
        memory = _core.allocate(self.planes * self.plane_size * dtype.itemsize)
        planes: Array = np.ndarray((self.planes, *plane), dtype, memory)
        lines = [self._line(axis).tolist() for axis in self._lists]
        for number, at in enumerate(zip(*lines, strict=True)):
            place = planes[number, ...]
            found = fetch(self._with(dict(zip(self._lists, at, strict=True))), place)
            if found is not place:
                place[...] = found
        # As in NumPy, lists that are side by side keep their place, and others come first.
        places = [place for place, item in enumerate(self._items) if isinstance(item, int)]
        before = min(self._lists) + self._items[: places[0]].count(None)
        first = before if places[-1] - places[0] < len(places) else 0
        axes = range(len(self._common))
        return np.moveaxis(planes.reshape(self._common + plane), axes, [first + n for n in axes])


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
