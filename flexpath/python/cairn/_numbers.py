"""NumPy's types, and the library's kinds of number."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import WrongType

Array: TypeAlias = NDArray[Any]
Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | Array
_Item: TypeAlias = SupportsIndex | slice | EllipsisType | None
Index: TypeAlias = _Item | tuple[_Item, ...]

# By cairn_kind, which counts from 1.
_CODES = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "g", "c8", "c16", "U")
DTYPES: dict[int, np.dtype[Any]] = {kind: np.dtype(code) for kind, code in enumerate(_CODES, 1)}

# A channel has neither booleans nor half precision. These hold each of their values exactly.
_CARRIERS: dict[str, np.dtype[Any]] = {
    **{dtype.name: dtype for dtype in DTYPES.values() if dtype.kind != "U"},
    "bool": np.dtype("u1"),
    "float16": np.dtype("f4"),
}


def carrier(name: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which elements of `dtype` travel."""
    if dtype.name not in _CARRIERS:
        raise WrongType(f'"{name}" has elements of {dtype}, which a channel cannot carry')
    return _CARRIERS[dtype.name]


def plain(name: str, data: ArrayLike) -> Array:
    """The same elements, row-major, aligned, and in this machine's byte order."""
    if isinstance(data, np.ndarray) and np.any(getattr(data, "mask", False)):
        raise WrongType(f'"{name}" has masked elements; put its filled() and its mask apart')
    try:
        array = np.asarray(data)
    except (TypeError, ValueError) as error:
        raise WrongType(f'"{name}" is not an array of numbers: {error}') from error
    dtype = carrier(name, array.dtype)
    return np.require(array, dtype, ["C", "A"]).view(dtype)
