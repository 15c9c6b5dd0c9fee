"""Subscribing."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self, TypeVar, Unpack, overload

from . import _core
from ._derive import Derivation, describe
from ._errors import NotFound
from ._group import Communicator
from ._indexing import Box, box_of
from ._once import once
from ._opening import Channel, Name, Setting
from ._variables import Variable

T = TypeVar("T")


class Step:
    """The current step: its variables by name. It can be read until the subscriber goes on."""

    __slots__ = ("_handle", "_receipt", "_subscriber", "number")
    _receipt: object

    def __init__(self, subscriber: "Subscriber", number: int) -> None:
        self._subscriber = subscriber
        self._handle = subscriber._handle
        self.number = number

    def __getitem__(self, name: str) -> Variable:
        return Variable(self._subscriber, self.number, name)

    @overload
    def get(self, name: str) -> Variable | None: ...
    @overload
    def get(self, name: str, default: T) -> Variable | T: ...
    def get(self, name: str, default: object = None) -> object:
        """The variable, or `default` if the step has none of that name."""
        return self[name] if name in self else default  # noqa: SIM401

    def __contains__(self, name: str) -> bool:
        try:
            self._handle.inquire(self.number, name)
        except NotFound:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        count = self._handle.about(self.number)[1]
        return iter([self._handle.name_at(self.number, index) for index in range(count)])

    @property
    def missed(self) -> int:
        """How many steps just before this one the subscriber was not given."""
        return self._handle.about(self.number)[0]

    @property
    def publisher_ranks(self) -> int:
        return self._handle.about(self.number)[2]

    @property
    def run(self) -> str:
        """The id of the publisher's run."""
        return self._handle.about(self.number)[3]

    @property
    def transport(self) -> str:
        """The way to publisher rank 0, such as "shm"; or "log"."""
        return self._handle.about(self.number)[4]

    def finish(self) -> None:
        """Lets go of the step now. One that is not finished at closing stays unread."""
        once(self._handle.finish, self.number)

    def __repr__(self) -> str:
        return f"<cairn.Step {self.number}>"


class Subscriber(Channel[_core.Subscriber]):
    """This rank's part in reading a channel: an iterator of steps, for one thread at a time."""

    def _give(self, number: int) -> Step:
        step = Step(self, number)
        step._receipt = once(self._handle.take_receipt)
        return step

    def next_step(self, timeout: float | None = None) -> Step | None:
        """Finishes the current step, and waits for the next. None after the last."""
        number = self._handle.next(timeout)
        return None if number is None else self._give(number)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Step:
        number = self._handle.next(None)
        if number is None:
            raise StopIteration
        return self._give(number)

    def seek(self, number: int, timeout: float | None = None) -> Step:
        """Goes to a step that the publisher keeps, on every rank. The next ones follow it."""
        found = self._handle.seek(number, timeout)
        if found is None:
            raise NotFound(f"the channel has ended before step {number}")
        return self._give(found)

    def kept_steps(self, timeout: float | None = None) -> range:
        """The numbers that can be sought now."""
        return range(*self._handle.kept_steps(timeout))

    def derive(self, name: str, **derivation: Unpack[Derivation]) -> None:
        """Makes `name` a variable from the current step on. With no keywords, it removes it."""
        self._handle.derive(name, describe(name, derivation))

    def explain(self) -> list[str]:
        """The latest choices of a codec on its links, with the figures behind them."""
        return self._handle.explain().splitlines()


def subscribe(
    name: Name,
    comm: Communicator | None = None,
    wants: Iterable[str] | Mapping[str, Box | None] | None = None,
    **settings: Setting,
) -> Subscriber:
    """Subscribes on every rank of `comm`, or alone. It does not wait for the publisher.

    `wants` limits this rank to some variables, or to a box of each.
    """
    declared = None
    if wants is not None:
        names = [wants] if isinstance(wants, str) else wants
        boxes = wants if isinstance(wants, Mapping) else dict.fromkeys(names)
        declared = [(wanted, box_of(wanted, box)) for wanted, box in boxes.items()]
    return Subscriber()._open(_core.Subscriber, name, comm, settings, declared)
