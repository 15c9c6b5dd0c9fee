"""Arrays outlive everything, and misuse raises."""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import cairn
import numpy as np
import pytest
from support import Ends, start


def values(name: str) -> list[int]:
    with cairn.subscribe(name) as sub:
        return [step["x"].value for step in sub]


@pytest.mark.parametrize("length", [3, 100_000])
def test_arrays_outlive_their_step_and_both_ends(ends: Ends, length: int) -> None:
    pub, sub = ends
    held = []
    for number in range(30):
        with pub.step() as draft:
            draft.put("x", np.full(length, number))
        if number < 20:
            x = next(sub)["x"]
            arrays = [x[:], x.view()[1:], x.blocks[0].view(), x.blocks[0].read()]
            held += [(number, array) for array in arrays if number % 3 == 0]
        else:
            sub.close()
    pub.close()
    assert all((array == number).all() for number, array in held)
    with pytest.raises(ValueError, match="WRITEABLE"):
        held[1][1].flags.writeable = True


def test_a_borrowed_array_cannot_reach_a_published_step(ends: Ends) -> None:
    pub, sub = ends
    with pub.step() as draft:
        cells = draft.borrow("x", (300, 200), "i4", shape=(600, 200), start=(0, 0))
        draft.put("x", np.full((300, 200), 2, "i4"), shape=(600, 200), start=(300, 0))
        cells[:] = 1
    corner = cells[:5]
    corner += 8
    assert next(sub)["x"][:].sum() == 3 * 60000
    sub.close()
    pub.close()
    corner += 1
    assert cells[0, 0] == 10 and cells[-1, -1] == 1


def test_a_step_that_raises_is_not_published() -> None:
    with pytest.raises(ZeroDivisionError), cairn.publish("c") as pub:
        for number in 1, 0:
            with pub.step() as draft:
                draft.put("x", number)
                draft.put("y", 1 / number)
    with cairn.subscribe("c", run="last") as sub:
        assert next(sub)["x"].value == 1
        with pytest.raises(cairn.PeerLost):
            next(sub)

    pub = cairn.publish("d")
    with pytest.raises(KeyError), pub.step():
        raise KeyError
    with pytest.raises(cairn.Invalid, match="raised an exception"), pub.step():
        pass
    with pytest.raises(cairn.Invalid, match="not published"):
        pub.close()


def test_what_is_left_over_raises(ends: Ends) -> None:
    pub, sub = ends
    for number in range(2):
        with pub.step() as draft:
            draft.put("x", [number])
    old, new = next(sub)["x"], next(sub)["x"]
    with pytest.raises(cairn.Invalid, match="step 0 has been finished"):
        old[:]
    with pytest.raises(cairn.Invalid, match="not open"):
        draft.put("x", 1)
    for end in sub, pub, sub, pub:
        end.close()
    for call in new.view, sub.next_step, pub.step().__enter__:
        with pytest.raises(cairn.Invalid, match="closed"):
            call()


def test_a_wait_speaks_and_times_out(capfd: pytest.CaptureFixture[str]) -> None:
    with cairn.subscribe("nobody", timeout="200ms", patience=0.05) as sub:
        with pytest.raises(cairn.TimedOut, match=r'after 0\.2 s of waiting for .*"nobody"'):
            next(sub)
        assert capfd.readouterr().err.count("cairn: waiting") == 1
        with pytest.raises(cairn.TimedOut, match="after 0 s"):
            sub.next_step(0)


def test_a_second_thread_is_refused_and_may_close() -> None:
    def wait() -> None:
        while True:
            with contextlib.suppress(cairn.InUse):
                next(sub)

    with cairn.subscribe("nobody") as sub, ThreadPoolExecutor() as pool:
        waiter = pool.submit(wait)
        with pytest.raises(cairn.InUse):
            while not waiter.done():
                with contextlib.suppress(cairn.TimedOut):
                    sub.next_step(0)
        sub.close()
        with pytest.raises(cairn.Invalid, match="closed"):
            waiter.result()


def test_threads_stream_through_a_small_budget() -> None:
    def write() -> None:
        with cairn.publish("c", budget=0) as pub:
            for number in range(300):
                with pub.step() as draft:
                    draft.put("x", np.full(20_000, number))

    with cairn.subscribe("c") as sub:
        writer = threading.Thread(target=write)
        writer.start()
        assert [int(step["x"][:].mean()) for step in sub] == list(range(300))
        writer.join()


@pytest.mark.parametrize(
    "program",
    [
        "next(cairn.subscribe('c', patience='300ms'))",
        "pub = cairn.publish('c', budget=0, log_limit=0, patience='300ms')\n"
        "with cairn.subscribe('c') as sub:\n"
        "    with pub.step(): pass\n"
        "    next(sub)\n"
        "    while True:\n"
        "        with pub.step() as step: step.put('x', numpy.zeros(100_000))",
        "cairn.publish('c', patience='300ms').await_subscribers()",
        "cairn.Node(patience='300ms').wait(lambda: False)",
        "node = cairn.Node(patience='300ms', timeout='1s', window='64KiB')\n"
        "source = node.split().source(cairn.Type('struct s { int n; char x[n]; };'))\n"
        "while True: source.submit({'x': bytes(50_000)}, timeout=60)",
    ],
    ids=["for a step", "for room", "for subscribers", "for a condition", "to submit"],
)
def test_ctrl_c_interrupts_a_wait(program: str) -> None:
    with start(program) as child:
        assert child.stderr
        assert any(line.startswith("cairn: waiting") for line in child.stderr)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.stderr.read()
        assert child.wait() == -signal.SIGINT


def test_ctrl_c_interrupts_a_read_from_a_stopped_publisher() -> None:
    writing = (
        "with cairn.publish('c') as pub:\n"
        "    with pub.step() as step: step.put('x', numpy.zeros(1_000_000))\n"
        "    input()"
    )
    reading = (
        "with cairn.subscribe('c', transport='tcp', patience='300ms') as sub:\n"
        "    step = next(sub); print('ready'); input(); step['x'][:]"
    )
    with start(writing) as writer, start(reading) as reader:
        assert reader.stdin and reader.stdout and reader.stderr
        try:
            assert reader.stdout.readline() == "ready\n"
            writer.send_signal(signal.SIGSTOP)
            os.waitpid(writer.pid, os.WUNTRACED)
            print(file=reader.stdin, flush=True)
            assert any(line.startswith("cairn: waiting") for line in reader.stderr)
            reader.send_signal(signal.SIGINT)
            assert reader.wait(20) == -signal.SIGINT
        finally:
            writer.kill()


def test_a_dead_publisher_is_not_the_end_of_the_stream() -> None:
    program = (
        "pub = cairn.publish('c')\nwith pub.step() as step: step.put('x', [4] * 9999)\ninput()"
    )
    with start(program) as child, cairn.subscribe("c") as sub:
        view = next(sub)["x"].view()
        child.kill()
        with pytest.raises(cairn.PeerLost):
            next(sub)
    assert view.sum() == 4 * 9999


def test_fork_and_exit_lose_nothing() -> None:
    program = """
pub, sub, idle = cairn.publish('c'), cairn.subscribe('c'), cairn.subscribe('nobody')
threading.Thread(target=idle.next_step, daemon=True).start()
with pub.step() as step:
    step.put('x', [5])
x = next(sub)['x']
if os.fork() == 0:
    for call in sub.next_step, pub.step().__enter__, idle.next_step, x.view:
        try:
            call()
        except cairn.Invalid as error:
            print('forked' in str(error))
    sys.exit()
print(os.wait()[1])
with pub.step() as step:
    step.put('x', [6])
"""
    with start(program) as child:
        assert child.communicate(timeout=30)[0].split() == ["True"] * 4 + ["0"]
        assert child.returncode == 0
    assert values("c") == [5, 6]


def test_a_stalled_subscriber_does_not_freeze_the_publisher() -> None:
    with cairn.publish("c", budget=0, patience="600ms") as pub, cairn.subscribe("c") as sub:
        for number in range(6):
            with pub.step() as draft:
                draft.put("x", np.full(20_000, number))
            if number == 0:
                next(sub)
        assert [next(sub)["x"][-1] for _ in range(5)] == [1, 2, 3, 4, 5]


def test_ctrl_c_in_closing_saves_the_unread_steps() -> None:
    program = """
pub, sub = cairn.publish('c', patience='20s'), cairn.subscribe('c')
with pub.step() as step:
    step.put('x', 5)
next(sub)
try:
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    pub.close()
except KeyboardInterrupt:
    print('interrupted')
sub.close()
"""
    with start(program) as child:
        assert child.communicate(timeout=30)[0] == "interrupted\n"
    assert values("c") == [5]


def test_a_signal_handler_may_close_in_the_middle_of_a_wait() -> None:
    program = """
pub = cairn.publish('c')
with pub.step() as step:
    step.put('x', 5)
signal.signal(signal.SIGALRM, lambda *_: pub.close())
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    pub.await_subscribers()
except cairn.Invalid as error:
    print(error)
os._exit(0)
"""
    with start(program) as child:
        assert child.communicate(timeout=30)[0] == "this channel has been closed\n"
    assert values("c") == [5]
