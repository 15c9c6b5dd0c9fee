"""Queries beside NumPy, and reduction as a subscriber sees it."""

import itertools
import re
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from typing import Any

import cairn
import numpy as np
import pytest
from support import Ends, Route


def put_in_blocks(
    step: cairn.Draft, name: str, array: np.ndarray, rng: np.random.Generator
) -> None:
    """Cuts each dimension in two, and lets the blocks overlap now and then."""
    ghost = int(rng.random() < 0.25)
    cuts = [int(rng.integers(size + 1)) for size in array.shape]
    halves = [
        ((0, min(cut + ghost, n)), (cut, n)) for cut, n in zip(cuts, array.shape, strict=True)
    ]
    for box in itertools.product(*halves):
        block = array[tuple(slice(*side) for side in box)]
        step.put(name, block, shape=array.shape, start=[side[0] for side in box])


def draw_array(rng: np.random.Generator) -> np.ndarray:
    shape = rng.integers(1, [6000, 90, 25][ndims := int(rng.integers(3))], ndims + 1)
    dtype = rng.choice(["f8", "f4", "i4", "u1", "i8"])
    array = np.round(rng.normal(50, 15, shape).clip(0, 200), 1).astype(dtype)
    if dtype[0] == "f" and rng.random() < 0.5:
        array[rng.random(shape) < 0.05] = np.nan
    return array


def assert_figures(answer: cairn.Answer, kept: np.ndarray) -> None:
    assert answer.count == kept.size
    if kept.size:
        assert (answer.min, answer.max) == (kept.min(), kept.max())
        figures = answer.sum, answer.mean, answer.variance
        assert figures == pytest.approx((kept.sum(), kept.mean(), kept.var()), rel=1e-12, abs=1e-12)
    else:
        assert np.isnan([answer.min, answer.max, answer.mean, answer.variance]).all()


def test_seeded_queries_match_numpy(route: Route) -> None:
    rng = np.random.default_rng(10)
    arrays = [draw_array(rng) for _ in range(60)]
    for array in arrays:
        with route.pub.step() as draft:
            put_in_blocks(draft, "a", array, rng)
    for array, step in zip(arrays, route.subscribe(), strict=False):
        index = tuple(slice(rng.integers(n), None, rng.integers(1, 4)) for n in array.shape)
        low, high = sorted(np.round(rng.normal(50, 20, 2), 1))
        for chosen in (..., index):
            values = array[chosen].astype("f8")
            finite = values[~np.isnan(values)]
            plain = step["a"].ask(chosen, bins=7, picture=True)
            assert_figures(plain, finite)
            assert (plain.nans, plain.shape) == (values.size - finite.size, values.shape)
            np.testing.assert_array_equal(plain.picture, values)
            counts, edges = np.histogram(finite, 7)
            np.testing.assert_array_equal(plain.histogram, counts)
            np.testing.assert_array_equal(plain.edges, edges)

            inside = (values >= low) & (values <= high)
            ranged = step["a"].ask(chosen, between=(low, high), bins=300, range=(30, 60), list=40)
            assert_figures(ranged, values[inside])
            np.testing.assert_array_equal(
                ranged.histogram, np.histogram(values[inside], 300, (30, 60))[0]
            )
            np.testing.assert_array_equal(ranged.places, np.flatnonzero(inside)[:40])
            np.testing.assert_array_equal(ranged.values, values[inside][:40])
            masked = step["a"].ask(chosen, between=(low, high), picture=True).picture
            np.testing.assert_array_equal(masked, np.where(inside, values, np.nan))
        assert list(step) == ["a"]


def test_steps_are_compared(route: Route) -> None:
    rng = np.random.default_rng(3)
    arrays = np.cumsum(rng.normal(size=(6, 70, 80)), axis=0)
    arrays[3, 4, 4] = np.nan
    for array in arrays:
        with route.pub.step() as draft:
            draft.put("a", array[:30], shape=array.shape, start=(0, 0))
            draft.put("a", array[30:], shape=array.shape, start=(30, 0))
    for number, step in zip(range(6), route.subscribe(), strict=False):
        answer = step["a"].ask(np.s_[::2], changed_by=2, list=True)
        if number == 0:
            assert (answer.earlier, answer.count) == (None, 35 * 80)
            continue
        now, change = arrays[number, ::2], abs(arrays[number] - arrays[number - 1])[::2]
        assert (answer.earlier, answer.greatest_change) == (number - 1, np.nanmax(change))
        assert answer.rms_change == pytest.approx(np.sqrt(np.nanmean(change**2)), rel=1e-12)
        np.testing.assert_array_equal(
            answer.places, np.flatnonzero(~(change <= 2) & ~np.isnan(now))
        )


def test_rows_per_rank_arrays_and_odd_values(ends: Ends) -> None:
    pub, sub = ends
    x = np.arange(30.0).reshape(10, 3)
    with pub.step() as draft:
        for rows in np.s_[:4], np.s_[4:]:
            draft.put("x", x[rows], joined=True)
            draft.put("own", x[rows], per_rank=True)
            draft.put("mass", np.arange(10)[rows], joined=True)
        draft.put("wild", [1, np.inf, np.nan])
        draft.put("far", 1e15 + np.arange(50000) % 4)
        draft.put("tiny", np.arange(4) * 1e-308)
        draft.put("none", np.zeros((0, 3)))
    step = next(sub)
    assert_figures(step["x"].ask(where="mass > 6", others="mass"), x[7:])
    assert_figures(step["x"].ask(np.s_[2:7, 1]), x[2:7, 1])
    for name in "x", "own":
        assert step[name].ask(between=(11, 13), list=True).places.tolist() == [11, 12, 13]
    wild = step["wild"].ask()
    assert (wild.count, wild.nans, wild.min, wild.mean) == (2, 1, 1, np.inf)
    assert step["far"].ask().variance == pytest.approx(1.25, rel=1e-9)
    tiny = np.histogram(np.arange(4) * 1e-308, 10)[0]
    np.testing.assert_array_equal(step["tiny"].ask(bins=10).histogram, tiny)
    assert_figures(step["none"].ask(bins=3), np.zeros(0))


@pytest.mark.parametrize(
    ("name", "index", "query", "words"),
    [
        ("z", ..., {}, "complex128"),
        ("a", ..., {"between": (2, 1)}, "is empty"),
        ("a", ..., {"bins": 4, "range": (1, 1)}, "finite ends"),
        ("a", ..., {"bins": 2**21}, "at most"),
        ("a", ..., {"range": (0, 1)}, "for its bins"),
        ("a", ..., {"bins": -1}, "whole number"),
        ("a", ..., {"bin": 3}, "but not bin"),
        ("a", ..., {"where": "row > limit"}, "'limit' is not declared"),
        ("a", 1, {"where": "row > 0"}, "goes with no slice"),
        ("a", [0, 1], {}, "forward slices"),
        ("own", 0, {}, "per-rank"),
    ],
)
def test_mistakes(ends: Ends, name: str, index: int, query: cairn.Query, words: str) -> None:
    pub, sub = ends
    with pub.step() as draft:
        draft.put("a", np.arange(4.0))
        draft.put("z", np.ones(2, complex))
        draft.put("own", np.ones(2), per_rank=True)
    step = next(sub)
    with pytest.raises(cairn.Error, match=words):
        step[name].ask(index, **query)
    assert step["a"].ask().sum == 6


@pytest.mark.parametrize("bound", ["-1", "1e", "T:", ":1", "inf", "1 %"])
def test_a_mistyped_bound_is_refused(bound: str) -> None:
    with pytest.raises(cairn.Invalid, match="error_bound"):
        cairn.subscribe("c", error_bound=bound)


def carry(source: socket.socket, sink: socket.socket, rate: float, total: list[int]) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
            total[0] += len(data)
            time.sleep(len(data) / rate)
        sink.shutdown(socket.SHUT_WR)


def slow_tunnel(stack: ExitStack, port: int, total: list[int]) -> int:
    door = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

    def serve() -> None:
        with suppress(OSError), door.accept()[0] as near, socket.socket() as far:
            far.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
            far.connect(("127.0.0.1", port))
            threading.Thread(target=carry, args=(near, far, 1e9, [0]), daemon=True).start()
            carry(far, near, 10e6, total)

    threading.Thread(target=serve, daemon=True).start()
    return int(door.getsockname()[1])


@pytest.mark.parametrize(("settings", "share"), [({}, 0.95), ({"error_bound": "0.1%"}, 0.5)])
def test_a_slow_link_between_sites_is_reduced_by_default(
    settings: dict[str, Any], share: float
) -> None:
    z, y, x = np.ogrid[:80, :80, :80]
    field, crossed = np.sin(x / 20) * np.cos(y / 30) + z / 80, [0]
    subprocess.run(["cairn", "key", "create", "key", "c"], check=True, capture_output=True)
    with ExitStack() as stack:
        command = ["cairn", "gateway", "--port", "0", "c"]
        gateway = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(gateway.terminate)
        assert gateway.stdout
        port = int(re.findall(r"port (\d+)", gateway.stdout.readline())[0])
        pub = stack.enter_context(cairn.publish("c"))
        name = f"cairn://127.0.0.1:{slow_tunnel(stack, port, crossed)}/c"
        sub = stack.enter_context(cairn.subscribe(name, key="key", **settings))
        for _ in range(4):
            with pub.step() as draft:
                draft.put("T", field)
            step = next(sub)
            assert abs(step["T"][...] - field).max() <= (np.ptp(field) / 1000 if settings else 0)
        before = crossed[0]
        assert step["T"].ask().max == field.max()
        assert crossed[0] - before < field.nbytes / 10
        assert before < share * 4 * field.nbytes
        assert any("T: " in line and "MB/s" in line for line in sub.explain())
        step.finish()
