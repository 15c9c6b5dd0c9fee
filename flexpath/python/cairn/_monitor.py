"""How a channel's subscribers are doing. The fields are those of <cairn/monitor.h>."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from . import _core
from ._opening import Name, path

Change: TypeAlias = Literal["joined", "left", "congested", "stalled", "relieved"]
CHANGES: tuple[Change, ...] = ("joined", "left", "congested", "stalled", "relieved")


@dataclass(frozen=True, slots=True)
class SubscriberStatus:
    id: int
    state: Literal["joining", "reading", "congested", "stalled", "away"]
    ranks: int
    subscription: str
    peer: str
    flow: str
    every: int
    finished: int
    missed: int
    lag: int
    queued: int
    bytes: int
    stalled_seconds: float
    transport: str
    why: str


@dataclass(frozen=True, slots=True)
class Report:
    run: str
    ranks: int
    partial: bool
    step: int
    memory_bytes: int
    log_bytes: int
    subscribers: list[SubscriberStatus]


def status_of(facts: tuple[Any, ...]) -> SubscriberStatus:
    identity, counts, *rest = facts
    return SubscriberStatus(*identity, *counts, *rest)


def report_of(facts: tuple[Any, ...]) -> Report:
    figures, subscribers = facts
    fields: tuple[Any, ...] = (*figures, [status_of(status) for status in subscribers])
    return Report(*fields)


def report(channel: Name) -> Report:
    """The figures of all the ranks of a live publisher, from any process."""
    return report_of(_core.report(path(channel)))


def evict(channel: Name, subscriber: int, reason: str | None = None) -> None:
    """Sends the subscriber with that id away, from any process."""
    _core.evict(path(channel), subscriber, reason)
