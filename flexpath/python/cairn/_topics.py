"""Topics: named streams of events, from any number of publishers to whoever listens."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._errors import Invalid, WrongType, show
from ._numbers import DTYPES, Kind, fit, kind_of
from ._once import once
from ._opening import Name, Serving, Setting, path, spell

Delivery: TypeAlias = Literal["push", "pull", "arrival"]

_DELIVERIES = ("push", "pull", "arrival")
_DTYPES = DTYPES | {Kind.BOOL: np.dtype(bool)}


@dataclass(frozen=True, slots=True)
class Message:
    """An event. Its maps are copies, which are yours to keep and change."""

    topic: str
    publisher: int
    number: int
    header: dict[str, Any]
    body: dict[str, Any]


class TopicInfo(NamedTuple):
    name: str
    publisher: str
    subscriptions: int


def _entry(name: str, value: object) -> "_core._Entry":
    if isinstance(value, str):
        return name, Kind.STRING, value
    try:
        array = np.frombuffer(value, "u1") if isinstance(value, bytes) else np.asanyarray(value)
        kind = Kind.BOOL if array.dtype.kind == "b" else kind_of(array.dtype)
        if kind is None:
            raise TypeError("it is not a str, a number, a bool or an array of those two")
        return name, kind, fit(array, _DTYPES[kind])
    except (TypeError, ValueError, ArithmeticError) as error:
        raise WrongType(f"{name!r} cannot be published: {error}") from error


def _map(entries: "list[_core._Received]") -> dict[str, Any]:
    made: dict[str, Any] = {}
    for name, kind, shape, value in entries:
        if isinstance(value, str):
            made[name] = value
        else:
            array = np.ndarray(shape, _DTYPES[kind], value)
            made[name] = array if shape else array.item()
    return made


class Topic:
    """It is listed until it is removed, or nothing refers to it. Any thread may use it."""

    def __init__(self, handle: _core.Topics, name: str, topic: object) -> None:
        self.name = name
        self._handle, self._topic = handle, topic

    def _present(self) -> object:
        if (topic := self._topic) is None:
            raise Invalid(f"the topic {self.name!r} has been removed")
        return topic

    def publish(
        self,
        body: Mapping[str, object] | None = None,
        header: Mapping[str, object] | None = None,
        timeout: float | None = None,
    ) -> None:
        """Copies an event for the subscriptions that match now."""
        if not all(isinstance(part, Mapping | None) for part in (header, body)):
            raise WrongType("an event's body and header are mappings from names to values")
        entries = [_entry(*item) for part in (header, body) if part for item in part.items()]
        once(self._handle.publish, self._present(), entries, len(header or ()), timeout)

    def wait_for_subscriptions(self, count: int = 1, timeout: float | None = None) -> None:
        self._handle.await_subscriptions(self._present(), count, timeout)

    def remove(self) -> None:
        """What has been published is still delivered."""
        self._topic = None


class Subscription:
    """It lasts until it, or its service, is closed."""

    def __init__(self, handle: _core.Topics, address: int) -> None:
        self._handle, self._open = handle, {"address": address}

    def close(self) -> None:
        """Drops the events that it has not processed. Closing again does nothing."""
        if address := self._open.pop("address", None):
            self._handle.unsubscribe(address)


class Topics(Serving[_core.Topics]):
    """A member of the topic service `name`. Any thread may use it."""

    def __init__(self, name: Name, **settings: Setting) -> None:
        super().__init__(_core.Topics(path(name), spell(settings)))

    def add(self, name: str, ttl: float | None = None, timeout: float | None = None) -> Topic:
        """Its events expire `ttl` seconds after they are published."""
        return Topic(self._handle, name, self._handle.add(name, ttl or 0, timeout))

    def subscribe(
        self,
        pattern: str,
        listener: Callable[[Message], object],
        delivery: Delivery = "push",
        filter: str | None = None,  # noqa: A002
        timeout: float | None = None,
    ) -> Subscription:
        """`filter` is a snippet that publishers run."""
        if delivery not in _DELIVERIES:
            raise Invalid(f'delivery is "push", "pull" or "arrival", not {delivery!r}')
        if not callable(listener):
            raise WrongType(f"a function is needed, not {listener!r}")

        def run(topic: str, publisher: int, number: int, *maps: "list[_core._Received]") -> None:
            try:
                listener(Message(topic, publisher, number, *map(_map, maps)))
            except (Exception, SystemExit) as error:
                if delivery != "arrival":
                    raise
                show(f"the listener for {pattern!r} has failed", error)

        way = _DELIVERIES.index(delivery)
        return Subscription(
            self._handle, once(self._handle.subscribe, pattern, run, way, filter, timeout)
        )

    def process(self, timeout: float | None = None) -> None:
        """Runs listeners for the events that are here, after waiting for one if there is none.

        A listener's exception comes out at once, and the later events stay for the next call.
        """
        self._handle.process(timeout)

    def counts(self) -> dict[str, int]:
        return self._handle.counts()

    def list(self, pattern: str = "**", timeout: float | None = None) -> tuple[TopicInfo, ...]:
        """A row for each publisher of each topic that matches."""
        return tuple(TopicInfo(*row) for row in self._handle.list(pattern, timeout))
