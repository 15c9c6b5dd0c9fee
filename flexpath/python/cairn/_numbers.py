"""NumPy's types, and the library's kinds."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]
Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | Array


class Kind(IntEnum):
    """The values of cairn_kind that are not numbers."""

    STRING = 14
    RECORD = 15
    BOOL = 16
    CHAR = 17
    ENUM = 18


# By cairn_kind, which counts from 1.
_CODES = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "g", "c8", "c16")
DTYPES: dict[int, DType] = {kind: np.dtype(code) for kind, code in enumerate(_CODES, 1)}

# The library has no half precision. Single precision holds each of its values exactly.
_KINDS = {(dtype.kind, dtype.itemsize): kind for kind, dtype in DTYPES.items()}
_KINDS["f", 2] = _KINDS["f", 4]


def kind_of(dtype: DType) -> int | None:
    """The kind in which numbers of `dtype` travel."""
    return _KINDS.get((dtype.kind, dtype.itemsize))


def fit(value: object, dtype: DType) -> Array:
    """The same elements as a packed array of `dtype`. Only a narrower real may differ from them.

    It raises TypeError, ValueError or ArithmeticError if they cannot be had.
    """
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise TypeError("it has masked elements; give its filled() and its mask apart")
    array = np.asarray(value)
    if array.dtype == dtype:
        return np.require(array, dtype, ["C", "A"]).view(dtype)
    if dtype.names:
        records = np.zeros(array.shape, dtype)
        for name in dtype.names:
            if name not in (array.dtype.names or ()):
                raise ValueError(f'it has no field "{name}"')
            records[name] = fit(array[name], dtype[name].base)
        return records
    if dtype.kind == "S" and array.dtype.kind in "SU":
        array = np.char.encode(array) if array.dtype.kind == "U" else array
    elif dtype.kind in "iu" and array.dtype.kind == "f" and array is not value:
        array = np.array(value, object)  # NumPy makes reals of a list of large and small integers.
    elif array.dtype.kind not in {"c": "biufc", "S": ""}.get(dtype.kind, "biuf"):
        raise TypeError(f"it has elements of {array.dtype}, and not of {dtype}")
    with np.errstate(over="raise", invalid="ignore"):
        converted = array.astype(dtype, order="C")
    if dtype.kind not in "fc" and not np.array_equal(converted, array):
        raise ValueError(f"not all of its elements fit in {dtype}")
    return converted
