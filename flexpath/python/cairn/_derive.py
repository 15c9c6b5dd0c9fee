"""Derivations: variables that are worked out from a publisher's arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

from numpy.typing import DTypeLike

from . import _core
from ._errors import InUse, Invalid, WrongType, note
from ._numbers import Array, Shape, fit
from ._once import once
from ._opening import Name, path, spell
from ._reading import array_at
from ._types import ELEMENTS, Element, Type, core_of, dtype_of, element_of, layout, layout_of
from ._writing import Writer, copy_to

_PLACES = ("cheapest", "publisher", "subscriber")


class Derivation(TypedDict, total=False):
    """What is done to each block of an array. These are the members of cairn_derivation."""

    source: str
    others: str | Sequence[str]
    where: str
    snippet: str
    function: str
    dtype: DTypeLike | Type
    output: Type
    transpose: bool
    whole: bool
    place: Literal["cheapest", "publisher", "subscriber"]


def _for_library(element: Element | None) -> tuple[int, _core.Type | None]:
    return (0, None) if element is None else (0 if element[2] else element[1], element[2])


def _result(name: str, dtype: DTypeLike | Type) -> Element:
    if not isinstance(dtype, Type) and (given := dtype_of(dtype)).char in "?e":
        near = "uint8" if given.kind == "b" else "float32"
        raise WrongType(
            f'"{name}" cannot be derived as {given.name}; use dtype="{near}", and read it with '
            f'astype("{given.name}")'
        )
    return element_of(name, dtype)


def describe(name: str, how: Derivation) -> tuple[object, ...] | None:
    if not how:
        return None
    if unknown := how.keys() - Derivation.__optional_keys__:
        keys = ", ".join(Derivation.__annotations__)
        raise WrongType(f"a derivation takes {keys}; but not {', '.join(sorted(unknown))}")
    others, dtype, place = how.get("others"), how.get("dtype"), how.get("place", "cheapest")
    if place not in _PLACES:
        raise Invalid(f"a derivation's place is one of {', '.join(_PLACES)}, not {place!r}")
    return (
        how.get("source"),
        (others if isinstance(others, str) else ", ".join(others or ())) or None,
        how.get("where"),
        how.get("snippet"),
        how.get("function"),
        *_for_library(None if dtype is None else _result(name, dtype)),
        core_of(how.get("output")),
        how.get("transpose"),
        how.get("whole"),
        _PLACES.index(place),
    )


def deploy(
    channel: Name,
    name: str,
    subscriber: int | str | None = None,
    timeout: float | None = None,
    **derivation: Unpack[Derivation],
) -> None:
    """Installs a derivation in a live channel, for all subscribers or one; or removes it."""
    whom = None if subscriber is None else str(subscriber)
    _core.deploy(path(channel), whom, name, describe(name, derivation), spell({"timeout": timeout}))


@dataclass(frozen=True, slots=True)
class Input:
    """A copy of one block, after any filter, for a registered function."""

    data: Array
    others: list[Array]
    shape: Shape | None
    start: Shape | None
    step: int
    rank: int


class _OutputWriter(Writer):
    """The library copies an output after the function has returned, so the memory is its own."""

    def __init__(self, call: int) -> None:
        super().__init__()
        self._call = call

    def allocate(self, size: int) -> int:
        return _core.allocate_output(self._call, size)

    def keep(self, data: Array | bytes | bytearray) -> int:
        array = data if not isinstance(data, bytes | bytearray) else fit(bytearray(data), _BYTE)
        copy_to(address := self.allocate(array.nbytes), array)
        return address


_BYTE = element_of("", "u1")[0]


def _other(rows: int, address: int, count: int, kind: int, core: _core.Type | None) -> Array:
    dtype = (layout_of(core).element if core else ELEMENTS[kind])[0]
    return array_at(address, (rows,) if count == rows else (rows, count // rows), dtype)


# By name: the types that the library was told, which it keeps, and the latest function.
_registered: dict[str, tuple[object, Callable[[Input], Any]]] = {}


def register_derivation(
    name: str,
    function: Callable[[Input], Any],
    takes: DTypeLike | Type,
    dtype: DTypeLike | Type | None = None,
    output: Type | None = None,
) -> None:
    """Offers a function to every channel of this process, for arrays whose elements it `takes`.

    It returns a record of `output`, or else an array of its input's shape that fits in `dtype`.
    It replaces any function of that name, which must have the same types.
    """
    source = element_of(name, takes)
    wanted = None if output is None else layout(output)
    result = (
        source if wanted and dtype is None else _result(name, takes if dtype is None else dtype)
    )
    types = source[0], result[0], output
    if name in _registered:
        if _registered[name][0] != types:
            raise InUse(
                f'the function "{name}" is registered with other types; give this a new name'
            )
        _registered[name] = types, function
        return

    def run(facts: "_core._Input", address: int) -> bytes | None:
        call, data, rows, shape, start, extent, step, rank, others = facts
        try:
            own = (rows, *extent[1:]) if extent else ()
            arrays = [_other(rows, *other) for other in others]
            block = Input(array_at(data, own, source[0]), arrays, shape, start, step, rank)
            made = _registered[name][1](block)
            if wanted:
                _OutputWriter(call).write(wanted, made, address)
            elif (array := fit(made, result[0])).shape != own:
                raise Invalid(f'"{name}" has made an array of {array.shape} from one of {own}')
            elif array.size:
                copy_to(address, array)
        except (Exception, SystemExit) as error:
            return note(error)
        return None

    gives = _for_library(None if wanted else result)
    once(_core.register_derivation, name, run, *_for_library(source), *gives, core_of(output))
    _registered[name] = types, function
