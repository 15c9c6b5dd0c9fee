"""A call that Ctrl-C has interrupted is repeated, and nothing is lost or done twice."""

import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

import cairn
import numpy as np
import pytest
from support import Ends, start

INTERRUPTS = 2000
COUNTED = cairn.Type("struct counted { int n; };")


class Storm:
    """Interrupts a call, some microseconds after it starts, until one goes through."""

    def __init__(self) -> None:
        self.interrupts, self._tries, self._armed = 0, 0, False

    def strike(self, number: int, frame: FrameType | None) -> None:
        if self._armed:
            self._armed = False
            raise KeyboardInterrupt

    def survives(self, call: Callable[[], None], delay: float) -> bool:
        try:
            self._armed = True
            signal.setitimer(signal.ITIMER_REAL, delay)
            call()
        except KeyboardInterrupt:
            self.interrupts += 1
            return False
        finally:
            self._armed = False
        return True

    def repeat(self, call: Callable[[], None]) -> None:
        self._tries, patience = self._tries + 1, 1.0
        while not self.survives(call, 1e-6 * 1.1 ** (self._tries % 59) * patience):
            self._tries += 1
            patience *= 1.02  # On a slow machine, too, a try gets through in the end.


@pytest.fixture
def storm() -> Iterator[Storm]:
    made = Storm()
    earlier = signal.signal(signal.SIGALRM, made.strike)
    yield made
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, earlier)


@pytest.mark.parametrize("way", ["next", "next_step", "for"])
def test_a_subscriber_loses_no_step(ends: Ends, storm: Storm, way: str) -> None:
    pub, sub = ends
    step: cairn.Step | None = None

    def go_on() -> None:
        nonlocal step
        if way == "next":
            step = next(sub)
        elif way == "next_step":
            step = sub.next_step()
        else:
            for step in sub:  # noqa: B007
                break

    number = -1
    while storm.interrupts < INTERRUPTS:
        number += 1
        while pub.step_number < number + 20:  # So a lost step gives a wrong one, and not a wait.
            with pub.step() as draft:
                draft.put("x", pub.step_number)
        storm.repeat(go_on)
        assert step and step["x"].value == number
        if number % 2:
            storm.repeat(step.finish)


def test_a_step_that_is_passed_over_is_not_given_again(ends: Ends) -> None:
    pub, sub = ends
    for _ in range(2):
        with pub.step():
            pass
    next(sub)
    assert next(sub).number == 1


def test_a_publisher_repeats_a_step_or_a_put(ends: Ends, storm: Storm) -> None:
    pub, sub = ends
    number = 0

    def write() -> None:
        with pub.step() as draft:
            draft.put("n", number)
            draft.put("x", np.full(2, number), joined=True)
            draft.borrow("x", 1, int, joined=True)[:] = number

    while storm.interrupts < 3 * INTERRUPTS:
        if number % 2:
            storm.repeat(write)
        else:
            with pub.step() as draft:
                storm.repeat(lambda: draft.put("n", number))  # noqa: B023
                storm.repeat(lambda: draft.put("x", [number] * 3, joined=True))  # noqa: B023
        step = next(sub)
        assert (step.number, step["n"].value) == (number, number)
        assert step["x"][:].tolist() == [number] * 3
        number += 1


def test_an_interrupted_publisher_may_close(storm: Storm) -> None:
    """The timer mostly runs out in the long copy, and is heard as the `with` ends."""
    cells = np.zeros(1 << 20)

    def write() -> None:
        with pub.step() as draft:
            draft.put("x", cells)

    for run in range(8):
        with cairn.publish(f"c{run}") as pub:
            count = int(storm.survives(write, 5e-5 * run + 1e-6))
        if count:
            with cairn.subscribe(f"c{run}") as sub:
                assert len(list(sub)) == count


def test_a_step_begun_inside_another_drops_that(ends: Ends) -> None:
    pub, sub = ends
    with pytest.raises(cairn.Invalid, match="begun inside it"), pub.step() as outer:
        outer.put("outer", 1)
        with pub.step() as inner:
            inner.put("inner", 1)
    assert list(next(sub)) == ["inner"]


def test_an_event_is_submitted_once(storm: Storm) -> None:
    got: list[int] = []
    count = 0
    with cairn.Node() as node:
        source = node.handler(lambda event: got.append(event["n"])).source(COUNTED)
        while storm.interrupts < INTERRUPTS:
            storm.repeat(lambda: source.submit({"n": count}))  # noqa: B023
            count += 1
    assert got == list(range(count))


def test_an_interrupt_follows_a_wait_that_succeeds_as_it_comes() -> None:
    big = cairn.Type("struct big { int n, size; char x[size]; };")
    gate = threading.Event()
    got: list[int] = []

    def take(event: cairn.Event) -> None:
        gate.wait()
        got.append(event["n"])

    def make_room(number: int, frame: FrameType | None) -> None:
        gate.set()
        node.drain()
        raise KeyboardInterrupt

    earlier, count = signal.signal(signal.SIGALRM, make_room), 0
    try:
        with cairn.Node(window="64KiB") as node:
            source = node.handler(take).source(big)
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                while True:
                    source.submit({"n": count, "x": bytes(50_000)})
                    count += 1
    finally:
        signal.signal(signal.SIGALRM, earlier)
    assert got == list(range(count))


@pytest.mark.parametrize("opening", ["with cairn.Node() as node:", "if node := cairn.Node():"])
def test_ctrl_c_does_not_wait_for_a_nodes_events(opening: str) -> None:
    program = f"""
{opening}
    source = node.handler(lambda _: time.sleep(600)).source(cairn.Type('struct s {{ int n; }};'))
    for n in range(3):
        source.submit({{'n': n}})
    signal.raise_signal(signal.SIGINT)
"""
    with start(program) as child:
        try:
            assert child.wait(20) == -signal.SIGINT
        finally:
            child.kill()
