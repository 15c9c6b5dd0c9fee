"""Types of records: from C declarations or NumPy's dtypes, and what their fields are."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from struct import Struct
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import NotFound, WrongType
from ._numbers import DTYPES, DType, Kind, kind_of

POINTER = Struct("P")

# The elements of an array: NumPy's type, and the library's kind or type.
Element: TypeAlias = tuple[DType, int, _core.Type | None]
ELEMENTS: dict[int, Element] = {kind: (dtype, kind, None) for kind, dtype in DTYPES.items()}
# Bools are put as such, and read as bytes.
ELEMENTS[Kind.BOOL] = np.dtype(bool), kind_of(np.dtype("u1")) or 0, None


@dataclass(frozen=True, slots=True)
class Run:
    """Dimensions whose elements lie side by side. Each is a count, or the field that holds one."""

    indirect: bool
    extents: list[int | str]


class Field:
    def __init__(self, facts: "_core._Field") -> None:
        self.name, self.kind, self.offset, core, dimensions, self.pointer, self.has_default = facts
        self.inner = core and layout_of(core)
        self.runs: list[Run] = []
        for extent, indirect in dimensions:
            if indirect or not self.runs:
                self.runs.append(Run(indirect, []))
            self.runs[-1].extents.append(extent)
        plain = DTYPES.get(self.kind) if not self.runs and not self.pointer else None
        # The quick way for one integer, float or double.
        self.scalar = Struct(_code(plain)) if plain and plain.char not in "gFD" else None

    @cached_property
    def dtype(self) -> DType | None:
        """Of one element, if that holds no pointers."""
        if self.inner:
            return self.inner.dtype
        codes: dict[int, str] = {Kind.BOOL: "?", Kind.CHAR: "S1"}
        return np.dtype(codes[self.kind]) if self.kind in codes else DTYPES.get(self.kind)

    @cached_property
    def size(self) -> int:
        """Of one element."""
        return self.inner.size if self.inner else getattr(self.dtype, "itemsize", POINTER.size)

    def slot_size(self, depth: int) -> int:
        """Of what one of its runs is an array of."""
        return POINTER.size if self.pointer or depth < len(self.runs) - 1 else self.size

    def format(self) -> tuple[DType, tuple[int, ...]] | None:
        """As a field of a dtype."""
        if self.pointer or any(run.indirect for run in self.runs) or self.dtype is None:
            return None
        shape = tuple(int(extent) for run in self.runs for extent in run.extents)
        if self.kind == Kind.CHAR and shape:
            return np.dtype(f"S{shape[-1]}"), shape[:-1]
        return self.dtype, shape


def _code(dtype: DType) -> str:
    codes = {"i": "bhiq", "u": "BHIQ", "f": "  fd"}[dtype.kind]
    return "=" + codes[dtype.itemsize.bit_length() - 1]


class Layout:
    """A structure or an enum. Its parts are found on demand, since they may lead back to it."""

    def __init__(self, core: _core.Type) -> None:
        self.core = core
        self.id, self.name, self.size, self.kind = core.facts()

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {facts[0]: Field(facts) for facts in self.core.fields()}

    @cached_property
    def lengths(self) -> set[str]:
        """The fields that hold the lengths of arrays."""
        runs = (run for field in self.fields.values() for run in field.runs)
        return {extent for run in runs for extent in run.extents if isinstance(extent, str)}

    @cached_property
    def values(self) -> dict[str, int]:
        return dict(self.core.enumerators())

    @cached_property
    def names(self) -> dict[int, str]:
        return {value: name for name, value in reversed(self.values.items())}

    @cached_property
    def dtype(self) -> DType | None:
        if self.kind != Kind.RECORD:
            return DTYPES[self.kind]
        formats = [form for field in self.fields.values() if (form := field.format())]
        if len(formats) < len(self.fields):
            return None
        names, offsets = list(self.fields), [field.offset for field in self.fields.values()]
        facts = {"names": names, "formats": formats, "offsets": offsets, "itemsize": self.size}
        dtype: DType = np.dtype(facts, align=True)  # type: ignore[call-overload]
        return dtype

    @cached_property
    def element(self) -> Element:
        return np.dtype(object) if self.dtype is None else self.dtype, Kind.RECORD, self.core

    @cached_property
    def targets(self) -> set[int]:
        """The ids of the structures that pointers in a record of this type can lead to."""
        found, seen, pending = set(), {self.id}, [self]
        while pending:
            for field in pending.pop().fields.values():
                if field.inner and field.inner.kind == Kind.RECORD:
                    if field.pointer:
                        found.add(field.inner.id)
                    if field.inner.id not in seen:
                        seen.add(field.inner.id)
                        pending.append(field.inner)
        return found


layout_of = lru_cache(4096)(Layout)


def _member(owner: str, name: str, given: DType) -> tuple[int, DType, _core.Type | None]:
    if given.names is not None:
        dtype, kind, core = _structure(given, f"{owner}_{name}").element
        return kind, dtype, core
    if given.kind in "bS" and given.itemsize:
        return Kind.BOOL if given.kind == "b" else Kind.CHAR, given, None
    if number := kind_of(given):
        return number, DTYPES[number], None
    raise WrongType(f'the field "{name}" has elements of {given}, which a record cannot hold')


@lru_cache(1024)
def _structure(given: DType, name: str) -> Layout:
    """The fields of a dtype, as a C compiler would lay them out."""
    members = {field: _member(name, field, given[field].base) for field in given.names or ()}
    formats = [(field, dtype, given[field].shape) for field, (_, dtype, _) in members.items()]
    aligned = np.dtype(formats, align=True)
    places, fields = dict(aligned.fields or ()), []
    for field, (kind, dtype, core) in members.items():
        counts = given[field].shape + ((dtype.itemsize,) if kind == Kind.CHAR else ())
        shape = "".join(f"[{count}]" for count in counts) or None
        fields.append((field, kind, places[field][1], shape, core))
    return layout_of(_core.create_type(name, aligned.itemsize, fields))


def dtype_of(given: DTypeLike) -> DType:
    try:
        return np.dtype(given)
    except (TypeError, ValueError) as error:
        raise WrongType(f"{given!r} is not a dtype: {error}") from error


class Type:
    """The type of a record: C declarations, or a structured dtype.

    `name` picks a structure of the text, in place of the last. It names a dtype's, which stones
    need in order to tell types apart.
    """

    __slots__ = ("_layout",)

    def __init__(self, description: str | DTypeLike, name: str | None = None) -> None:
        if isinstance(description, str):
            self._layout = layout_of(_core.parse_type(description, name))
        elif (dtype := dtype_of(description)).names is not None:
            self._layout = _structure(dtype, name or "record")
        else:
            raise WrongType(f"a type needs fields, and {dtype} has none")
        if self._layout.kind != Kind.RECORD:
            raise WrongType(f'"{self.name}" is an enum, and not a structure')

    @classmethod
    def _of(cls, layout: Layout) -> "Type":
        made = cls.__new__(cls)
        made._layout = layout
        return made

    @property
    def name(self) -> str:
        return self._layout.name

    @property
    def text(self) -> str:
        """Its C declarations."""
        return self._layout.core.text()

    @property
    def dtype(self) -> DType | None:
        """None if it holds strings, pointers or dynamic arrays."""
        return self._layout.dtype

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self._layout.id == other._layout.id

    def __hash__(self) -> int:
        return self._layout.id

    def __repr__(self) -> str:
        return f"<cairn.Type {self.name!r}>"


def layout(given: Type) -> Layout:
    if not isinstance(given, Type):
        raise WrongType(f"a cairn.Type is needed, not {given!r}")
    return given._layout


def check_fields(name: str, wanted: Layout, sent: Layout) -> None:
    """The library gives zeros for a field that was not sent, which would hide a misspelling."""
    for key, field in wanted.fields.items():
        other = sent.fields.get(key)
        if other is None and not field.has_default:
            raise NotFound(f'"{name}" has no field "{key}"; it has {", ".join(sent.fields)}')
        if other and other.inner and field.inner and field.kind == other.kind == Kind.RECORD:
            check_fields(f"{name}.{key}", field.inner, other.inner)


def core_of(given: Type | None) -> _core.Type | None:
    return None if given is None else layout(given).core


def element_of(name: str, given: DTypeLike | Type) -> Element:
    """The form in which the elements of an array travel."""
    if isinstance(given, Type):
        if given.dtype is None:
            raise WrongType(f'"{name}" cannot be an array of "{given.name}", which has pointers')
        return given._layout.element
    dtype = dtype_of(given)
    if dtype.names is not None:
        return _structure(dtype, "record").element
    if kind := Kind.BOOL if dtype.kind == "b" else kind_of(dtype):
        return ELEMENTS[kind]
    raise WrongType(f'"{name}" has elements of {dtype}, which a channel cannot carry')
