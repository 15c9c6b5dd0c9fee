"""Graphs of stones, in one process and beside programs in C."""

import gc
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from queue import SimpleQueue

import cairn
import numpy as np
import pytest
from support import EXAMPLES, start

READING = cairn.Type("struct reading { int step, count; double values[count]; };")
LEVEL = cairn.Type(np.dtype([("step", "i1"), ("mean", "f8")]), "level")


def collect(node: cairn.Node, name: str | None = None) -> tuple[cairn.Stone, list[cairn.Event]]:
    events: list[cairn.Event] = []
    return node.handler(events.append, name=name), events


def submit(stone: cairn.Stone, steps: range) -> None:
    source = stone.source(READING)
    for step in steps:
        source.submit({"step": step, "values": [step, step + 2]}, {"site": "east", "try": step})


@pytest.mark.parametrize("language", ["snippet", "python"])
def test_events_are_filtered_transformed_and_routed(language: str) -> None:
    with cairn.Node() as node:
        if language == "snippet":
            keep = node.filter("param int least; return input.step >= least;", READING)
            keep.set("least", 2)
            mean = node.transform(
                "output.step = input.step; output.mean = (input.values[0] + input.values[1]) / 2;",
                READING,
                LEVEL,
            )
            route = node.router("return input.step == 5 ? -1 : input.step % 2;", LEVEL)
        else:
            keep = node.filter(lambda event: event["step"] >= 2, READING)
            mean = node.transform(lambda e: (e["step"], e["values"].mean()), READING, LEVEL)
            route = node.router(lambda e: None if e["step"] == 5 else e["step"] % 2, LEVEL)
        fan, (everything, seen) = node.split(), collect(node)
        (even, evens), (odd, odds) = collect(node), collect(node)
        fan.link(everything)
        fan.link(keep).link(mean).link(route).link(even)
        route.link(odd)
        submit(fan, range(6))
    assert [event["values"].tolist() for event in seen] == [[n, n + 2] for n in range(6)]
    assert (evens, odds) == (
        [{"step": 2, "mean": 3}, {"step": 4, "mean": 5}],
        [{"step": 3, "mean": 4}],
    )
    assert (odds[0].type, odds[0].attributes) == (LEVEL, {"site": "east", "try": 3})


def test_a_window_gives_what_it_holds_as_its_node_closes() -> None:
    total = cairn.Type("struct total { double sum; };")
    text = "{window: 4, input: reading, output: total, compute: {sum: sum(step)}}"
    with cairn.Node() as node:
        sink, events = collect(node)
        passing = sink.source(total)
        window = node.define(text, [READING, total])
        window.link(node.handler(passing.submit))
        submit(window, range(6))
    assert events == [{"sum": 6}, {"sum": 9}]


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_a_bridge_converts_and_its_arrays_are_the_handlers_own(transport: str) -> None:
    newer = cairn.Type('struct reading { long count; float values[count]; string unit = "K"; };')
    events: list[cairn.Event] = []
    endings: list[str | None] = []
    with cairn.Node(transport=transport) as far:
        far.handler(events.append, newer, "in").on_hangup(endings.append)
        with cairn.Node(transport=transport) as near:
            source = near.bridge(far.contact, "in").source(READING)
            for step in range(20):
                source.submit({"step": step, "values": np.full(30_000, step)})
        far.wait(lambda: endings)
    gc.collect()
    assert endings == [None] and [event["unit"] for event in events] == ["K"] * 20
    for step, event in enumerate(events):
        np.testing.assert_array_equal(event["values"], np.full(30_000, step, "f4"), strict=True)


def test_an_exception_is_neither_lost_nor_fatal(capfd: pytest.CaptureFixture[str]) -> None:
    inverses: list[float] = []
    with cairn.Node() as node:
        stone = node.handler(lambda event: inverses.append(6 / (event["step"] % 3)))
        submit(stone, range(5))
        with pytest.raises(cairn.Fault, match="ZeroDivisionError") as caught:
            node.drain()
        assert isinstance(caught.value.__cause__, ZeroDivisionError) and inverses == [6, 3, 6]
        assert capfd.readouterr().err.count("Traceback") == 1
        sink, failed = collect(node)
        stone.link_errors(sink)
        submit(stone, range(3, 5))
    assert [event["step"] for event in failed] == [3]
    assert "ZeroDivisionError" in str(failed[0].attributes["cairn.error"])

    with pytest.raises(cairn.Fault, match="own functions"), cairn.Node() as node:
        submit(node.handler(lambda _: node.close()), range(1))


def test_misuse_raises() -> None:
    with cairn.Node() as node, cairn.Node() as other:
        stone = node.split()
        stone.link(collect(node)[0])
        with pytest.raises(cairn.Invalid, match="bridge"):
            stone.link(other.split())
        with pytest.raises(cairn.Invalid, match="stpe"):
            node.filter("return input.stpe;", READING)
        with pytest.raises(cairn.WrongType, match="attribute 'a'"):
            stone.source(LEVEL).submit((1, 2), {"a": 2**70})
        with pytest.raises(cairn.TimedOut):
            node.wait(lambda: False, timeout=0)
        with pytest.raises(KeyError):
            node.wait(lambda: dict[int, int]()[0])
    for call in node.split, node.drain, lambda: submit(stone, range(1)):
        with pytest.raises(cairn.Invalid, match="closed"):
            call()


def test_threads_submit_while_the_node_closes() -> None:
    def flood(source: cairn.Source, index: int) -> None:
        with pytest.raises(cairn.Invalid, match="closed"):
            while True:
                source.submit((index, 0))
                accepted[index] += 1

    accepted = [0] * 3
    with cairn.Node(window="64KiB") as node:
        sink, events = collect(node)
        threads = [threading.Thread(target=flood, args=(sink.source(LEVEL), n)) for n in range(3)]
        for thread in threads:
            thread.start()
        node.wait(lambda: len(events) > 300)
    for thread in threads:
        thread.join()
    assert [sum(event["step"] == n for event in events) for n in range(3)] == accepted


def test_a_handler_that_outlives_its_node_is_refused() -> None:
    closed, outcomes = threading.Event(), SimpleQueue[str]()

    def late(event: cairn.Event) -> None:
        outcomes.put("begun")
        closed.wait()
        with pytest.raises(cairn.Invalid, match="destroyed"):
            onward.submit(event)
        outcomes.put("refused")

    with pytest.raises(cairn.TimedOut), cairn.Node(timeout="20ms") as node:
        onward = collect(node)[0].source(READING)
        submit(node.handler(late), range(1))
        outcomes.get(timeout=30)
    closed.set()
    assert outcomes.get(timeout=30) == "refused"


def test_exit_drains_the_nodes_before_it_closes_the_channels() -> None:
    program = """
def publish(event):
    time.sleep(0.002)
    with pub.step() as step:
        step.put('n', event['n'])

source = cairn.Node().handler(publish).source(cairn.Type('struct s { int n; };'))
pub = cairn.publish('c')
for n in range(20):
    source.submit({'n': n})
"""
    with start(program) as child:
        child.communicate(timeout=30)
    with cairn.subscribe("c") as sub:
        assert (child.returncode, [step["n"].value for step in sub]) == (0, list(range(20)))


def test_ctrl_c_gives_up_on_a_handler_that_never_returns() -> None:
    program = """
def spin(event):
    while True:
        time.sleep(0.01)

with cairn.Node(patience='200ms') as node:
    source = node.handler(spin).source(cairn.Type('struct s { int n; };'))
    source.submit({'n': 1})
"""
    with start(program) as child:
        assert child.stderr
        assert any(line.startswith("cairn: waiting") for line in child.stderr)
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == -signal.SIGINT


def command(language: str, name: str) -> list[str | Path]:
    if language == "python":
        return [sys.executable, EXAMPLES / f"python/{name}.py"]
    flags = shlex.split(subprocess.getoutput("pkg-config --cflags --libs cairn"))
    subprocess.run(["cc", "-o", name, EXAMPLES / f"stones/{name}.c", *flags], check=True)
    return [f"./{name}"]


@pytest.mark.parametrize(("out", "into"), [("python", "c"), ("c", "python")])
def test_the_manuals_sensor_and_monitor_meet_their_twins_in_c(out: str, into: str) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen(command(into, "monitor"), stdout=pipe, stderr=pipe, text=True) as monitor:
        subprocess.run(command(out, "sensor"), stdin=monitor.stdout, check=True)
        lines = [line for line in monitor.communicate()[1].splitlines() if "waiting" not in line]
    assert lines == [f"step {step}: mean {step + 2}" for step in range(3)]


def test_a_program_joins_an_overlay() -> None:
    for name in "alarm.yaml", "energy.h":
        shutil.copy(EXAMPLES / "overlays" / name, name)
    with cairn.join("alarm.yaml", "monitor") as monitor:
        before = signal.signal(signal.SIGALRM, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            monitor.wait()
        signal.signal(signal.SIGALRM, before)
        lines = subprocess.check_output(command("python", "simulate"), text=True).splitlines()
        monitor.wait()
    assert lines == (EXAMPLES / "overlays/alarm.txt").read_text().splitlines()[1:]
