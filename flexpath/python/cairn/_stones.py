"""Stones, which route events through a graph in one process or many."""

import operator
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from functools import partial
from typing import Any, TypeAlias

from . import _core
from ._errors import Invalid, WrongType, note, noting
from ._once import Arguments, once
from ._opening import Name, Serving, Setting, path, spell
from ._reading import read
from ._types import Layout, Type, core_of, layout, layout_of
from ._writing import Writer

Attribute: TypeAlias = int | float | str


class Event(dict[str, Any]):
    """A record's fields by name. All of it is a copy, which is yours to keep and change."""

    __slots__ = ("attributes", "type")
    attributes: dict[str, Attribute]
    type: Type


Function: TypeAlias = Callable[[Event], Any]


class _Action(IntEnum):
    FILTER = 1
    TRANSFORM = 2
    ROUTER = 3
    TERMINAL = 4


def _adapt(function: Function, kind: _Action, output: Layout | None = None) -> "_core._Function":
    """Gives what the library calls."""
    if not callable(function):
        raise WrongType(f"a function is needed, not {function!r}")
    writer: Writer  # The last output must last until the next call.

    def run(
        core: _core.Type, address: int, attributes: dict[str, Attribute]
    ) -> tuple[int, int | None] | bytes:
        nonlocal writer
        try:
            event, given = Event(), layout_of(core)
            event.type, event.attributes = Type._of(given), attributes
            read(given, address, event)
            result = function(event)
            if kind == _Action.ROUTER:
                return -1 if result is None else min(max(operator.index(result), -1), 1 << 62), None
            if output and result is not None:
                writer = Writer()
                return 1, writer.write(output, result)
            return kind == _Action.FILTER and bool(result), None
        except (Exception, SystemExit) as error:
            return note(error)

    return run


class Source:
    """Gives records of one type to a stone. Any thread may use it."""

    def __init__(self, handle: _core.Node | _core.Overlay, stone: int, given: Layout) -> None:
        self._handle, self._stone, self._layout = handle, stone, given

    @property
    def type(self) -> Type:
        return Type._of(self._layout)

    def submit(
        self,
        record: object,
        attributes: Mapping[str, Attribute] | None = None,
        timeout: float | None = None,
    ) -> None:
        """Copies a record in. It waits while the stones after it are congested."""
        writer, given = Writer(), self._layout
        address = writer.write(given, record)
        once(self._handle.submit, self._stone, given.core, address, dict(attributes or ()), timeout)


class Stone:
    """It lasts as long as its node."""

    _address: int

    def __init__(self, handle: _core.Node) -> None:
        self._handle = handle

    def source(self, type: Type) -> Source:  # noqa: A002
        """A way to submit records of `type` to this stone."""
        return Source(self._handle, self._address, layout(type))

    def link(self, to: "Stone") -> "Stone":
        """Adds an output, and gives that, so that links can be chained."""
        return self._link(to, False)

    def link_errors(self, to: "Stone") -> "Stone":
        """Sends `to` the events that fail here, with the reason in the attribute "cairn.error"."""
        return self._link(to, True)

    def _link(self, to: "Stone", errors: bool) -> "Stone":
        if not isinstance(to, Stone) or to._handle is not self._handle:
            raise Invalid("a stone is linked only to a stone of its own node; use a bridge")
        once(self._handle.link, self._address, to._address, errors)
        return to

    def set(self, name: str, value: float | str) -> None:
        """Sets a `param` of the stone's snippet, between two events."""
        self._handle.set(self._address, name, str(int(value) if isinstance(value, bool) else value))

    def on_hangup(self, function: Callable[[str | None], object]) -> None:
        """Calls `function` when a bridge that feeds this stone ends: with None, or why it broke."""

        @noting()
        def run(why: str | None) -> None:
            function(why)

        self._handle.on_hangup(self._address, run)


class Node(Serving[_core.Node]):
    """One process's part of a graph. Any thread may use it.

    A stone's code is a snippet, or a function that takes an Event and runs on the stone's own
    thread. It takes every version of the type `takes`; a function with none takes any event.
    """

    def __init__(self, **settings: Setting) -> None:
        super().__init__(_core.Node(spell(settings)))

    @property
    def contact(self) -> str:
        """The text by which other nodes reach this one. It holds the node's key."""
        return self._handle.contact()

    def _stone(self, create: Callable[[*Arguments], int], *arguments: *Arguments) -> Stone:
        stone = Stone(self._handle)
        stone._address = once(partial(create, *arguments))
        return stone

    def _create(
        self,
        kind: _Action,
        code: str | Function,
        takes: Type | None,
        gives: Layout | None,
        name: str | None,
        settings: Mapping[str, Setting],
    ) -> Stone:
        action = code if isinstance(code, str) else _adapt(code, kind, gives)
        output = gives.core if gives else None
        return self._stone(
            self._handle.create, name, kind, core_of(takes), output, action, spell(settings)
        )

    def handler(
        self, function: Function, takes: Type | None = None, name: str | None = None
    ) -> Stone:
        """A stone where events end."""
        return self._create(_Action.TERMINAL, function, takes, None, name, {})

    def filter(
        self,
        code: str | Function,
        takes: Type | None = None,
        name: str | None = None,
        **settings: Setting,
    ) -> Stone:
        """A stone that passes on the events for which its code gives a true value."""
        return self._create(_Action.FILTER, code, takes, None, name, settings)

    def transform(
        self,
        code: str | Function,
        takes: Type | None,
        gives: Type,
        name: str | None = None,
        **settings: Setting,
    ) -> Stone:
        """A stone that passes on the record that its code makes. A function may give None."""
        return self._create(_Action.TRANSFORM, code, takes, layout(gives), name, settings)

    def router(
        self,
        code: str | Function,
        takes: Type | None = None,
        name: str | None = None,
        **settings: Setting,
    ) -> Stone:
        """A stone that passes each event to the output whose number its code gives."""
        return self._create(_Action.ROUTER, code, takes, None, name, settings)

    def split(self, name: str | None = None) -> Stone:
        """A stone that passes each event to all its outputs."""
        return self._stone(self._handle.split, name)

    def bridge(self, contact: str, target: str) -> Stone:
        """A stone that sends events to the stone named `target` on another node."""
        return self._stone(self._handle.bridge, contact, target)

    def define(self, definition: str, types: Iterable[Type] = (), name: str | None = None) -> Stone:
        """A stone as an overlay file describes it, such as a window or a join."""
        cores = [layout(given).core for given in types]
        return self._stone(self._handle.define, name, definition, cores)

    def wait(self, until: Callable[[], object], timeout: float | None = None) -> None:
        """Waits for a condition, which is tested at once and whenever a stone's code has run."""
        self._handle.wait(until, timeout)

    def drain(self, timeout: float | None = None) -> None:
        """Waits until every event so far is dealt with. It raises, once, if any has failed."""
        self._handle.drain(timeout)


class Overlay(Serving[_core.Overlay]):
    """This program's node of an overlay. Closing ends its sources, and waits for its stones."""

    def source(self, name: str) -> Source:
        stone, core = self._handle.source(name)
        return Source(self._handle, stone, layout_of(core))

    def end(self, source: str) -> None:
        """Says that no more will be submitted to a source."""
        once(self._handle.end, source)

    def wait(self, timeout: float | None = None) -> None:
        """Waits until every stone has ended, on every node."""
        self._handle.wait(timeout)


def join(
    name: Name,
    node: str | None = None,
    handlers: Mapping[str, Function] | None = None,
    filters: Mapping[str, Function] | None = None,
    routers: Mapping[str, Function] | None = None,
    **settings: Setting,
) -> Overlay:
    """Runs the stones of one node of an overlay file, with the functions that it names."""
    kinds = {_Action.TERMINAL: handlers, _Action.FILTER: filters, _Action.ROUTER: routers}
    functions = {
        key: _adapt(function, kind)
        for kind, given in kinds.items()
        for key, function in (given or {}).items()
    }
    if len(functions) < sum(len(given or ()) for given in kinds.values()):
        raise Invalid("handlers, filters and routers must all have different names")
    return Overlay(_core.Overlay(path(name), node, functions, spell(settings)))
