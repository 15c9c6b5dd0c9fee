"""Derivations give the same wherever they run."""

import subprocess
import sys
from typing import Any, Literal

import cairn
import numpy as np
import pytest
from support import EXAMPLES, Ends, Route

Place = Literal["publisher", "subscriber"]
everywhere = pytest.mark.parametrize("place", ["publisher", "subscriber"])

FIELD = np.arange(12.0).reshape(4, 3)
BONDS = np.array([[0, 1], [1, 2], [0, 2], [2, 3]], "i4")
LISTS = cairn.Type("""
    struct atom { int degree; int neighbours[degree]; };
    struct lists { int count; struct atom atoms[count]; string note; };""")


def adjacency(block: cairn.Input) -> dict[str, Any]:
    pairs = np.concatenate([block.data, block.data[:, ::-1]])
    atoms = [{"neighbours": np.sort(pairs[pairs[:, 0] == n, 1])} for n in range(pairs.max() + 1)]
    return {"atoms": atoms, "note": f"step {block.step}"}


cairn.register_derivation("adjacency", adjacency, "i4", output=LISTS)
cairn.register_derivation("weigh", lambda block: block.data * block.others[0][:, None], "f8", "f4")
cairn.register_derivation("invert", lambda block: block.data * (1 / block.step), "f8")


def write(pub: cairn.Publisher) -> None:
    with pub.step() as draft:
        draft.put("T", FIELD)
        draft.put("w", np.arange(4))
        draft.put("bonds", BONDS)


@everywhere
def test_each_kind_of_derivation(route: Route, place: Place) -> None:
    write(route.pub)
    sub = route.subscribe()
    double = "for (int i = 0; i < input.count; i++) output.data[i] = 2 * input.data[i];"
    sub.derive("columns", source="T", transpose=True, dtype=np.float32, place=place)
    sub.derive("odd", source="T", others=["w"], where="w % 2 == 1", place=place)
    sub.derive("twice", source="T", snippet=double, place=place)
    sub.derive("weighed", source="T", others="w", function="weigh", place=place)
    sub.derive("lists", source="bonds", function="adjacency", place=place)
    step = next(sub)
    np.testing.assert_array_equal(step["columns"][:], FIELD.T.astype("f4"), strict=True)
    assert np.array_equal(step["odd"][:], FIELD[1::2])
    assert np.array_equal(step["twice"][1:], 2 * FIELD[1:])
    assert np.array_equal(step["weighed"][:], FIELD * np.arange(4)[:, None])
    lists = step["lists"].value
    assert [a["neighbours"].tolist() for a in lists["atoms"]] == [[1, 2], [0, 2], [0, 1, 3], [2]]
    assert lists["note"] == "step 0"
    sub.derive("twice")
    assert "twice" not in step


@everywhere
def test_a_function_that_raises_fails_in_that_step_only(ends: Ends, place: Place) -> None:
    pub, sub = ends
    sub.derive("scaled", source="T", function="invert", place=place)
    write(pub)
    write(pub)
    with pytest.raises(cairn.Fault, match="ZeroDivisionError") as caught:
        next(sub)["scaled"][:]
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert np.array_equal(next(sub)["scaled"][:], FIELD)


def test_a_derivation_is_deployed_in_a_live_channel(ends: Ends) -> None:
    pub, sub = ends
    write(pub)
    next(sub)
    cairn.deploy("c", "small", source="T", dtype="u1")
    write(pub)
    np.testing.assert_array_equal(next(sub)["small"][:], FIELD.astype("u1"), strict=True)


def test_the_manuals_example() -> None:
    with cairn.publish("heat") as pub, pub.step() as draft:
        for start in 0, 50:
            draft.put("T", np.arange(start, start + 50) + 1.0, shape=100, start=start)
    printed = subprocess.check_output([sys.executable, EXAMPLES / "python/derive.py"], text=True)
    assert printed == "[ 99. 100.] {'least': 1.0, 'most': 100.0}\n"


def test_mistakes_are_named(ends: Ends) -> None:
    with pytest.raises(cairn.WrongType, match="not were"):
        ends[1].derive("x", were="row > 1")  # type: ignore[call-arg]
    with pytest.raises(cairn.Invalid, match=":1:"):
        ends[1].derive("x", source="T", snippet="return ;; (")
    with pytest.raises(cairn.InUse, match="other types"):
        cairn.register_derivation("weigh", adjacency, "f8")
    for dtype in "bool", "float16":
        with pytest.raises(cairn.WrongType, match=f"derived as {dtype}"):
            ends[1].derive("x", source="T", dtype=dtype)
        with pytest.raises(cairn.WrongType, match=f"derived as {dtype}"):
            cairn.register_derivation("narrow", adjacency, dtype)


@everywhere
def test_a_function_may_be_registered_again(ends: Ends, place: Place) -> None:
    pub, sub = ends
    for function in (lambda block: block.data + 1), (lambda block: block.data + 2):
        cairn.register_derivation("cell", function, "f8")
    sub.derive("more", source="T", function="cell", place=place)
    write(pub)
    assert np.array_equal(next(sub)["more"][:], FIELD + 2)
    cairn.register_derivation("cell", lambda block: -block.data, "f8")
    write(pub)
    assert np.array_equal(next(sub)["more"][:], -FIELD)


@everywhere
def test_bools_stay_bools_in_derivations(route: Route, place: Place) -> None:
    mask = FIELD % 5 == 0
    with route.pub.step() as draft:
        draft.put("T", FIELD)
        draft.put("mask", mask)
    cairn.register_derivation("masked", lambda it: it.data * it.data[it.others[0]].sum(), "f8")
    sub = route.subscribe()
    sub.derive("turned", source="mask", transpose=True, place=place)
    sub.derive("some", source="mask", others="T", where="T[0] > 2", place=place)
    sub.derive("bytes", source="mask", dtype="u1", place=place)
    sub.derive("scaled", source="T", others="mask", function="masked", place=place)
    step = next(sub)
    expected = {"turned": mask.T, "some": mask[1:], "bytes": mask.view("u1"), "scaled": FIELD * 15}
    for name, array in expected.items():
        np.testing.assert_array_equal(step[name][:], array, strict=True)
