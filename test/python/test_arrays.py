"""Arrays of every form, over each transport and from the log."""

import mmap
import os
import tracemalloc
from collections.abc import Callable
from typing import Any

import cairn
import numpy as np
import pytest
from support import Route

ATOM = np.dtype(
    [("id", "i2"), ("x", "f8", 3), ("name", "S3"), ("spin", [("up", "?"), ("s", "c8")])]
)


def atoms(first: int, count: int) -> np.ndarray:
    return np.array(
        [
            (n, [n, n / 2, -n], b"Cu%d" % (n % 10), (n % 2, n * 1j))
            for n in range(first, first + count)
        ],
        ATOM,
    )


def test_records_are_joined_and_read_by_field(route: Route) -> None:
    whole = atoms(0, 9)
    with route.pub.step() as draft:
        for part in whole[:4], whole[:0], whole[4:].astype(ATOM.newbyteorder()):
            draft.put("atoms", part, joined=True)
    variable = route.first()["atoms"]
    assert (variable.shape, variable.dtype.names) == ((9,), ATOM.names)
    assert [block.start for block in variable.blocks] == [(0,), (4,), (4,)]
    assert np.array_equal(variable[:], whole) and np.array_equal(variable.view(), whole)
    assert np.array_equal(variable[[7, 1, 7]], whole[[7, 1, 7]])
    for name in ATOM.names or ():
        assert np.array_equal(variable[name], whole[name])
    assert variable["x"].flags.c_contiguous
    assert variable[["spin", "id"]].tolist() == whole[["spin", "id"]].tolist()
    assert variable.fields("id")[::-4].tolist() == [(8,), (4,), (0,)]
    assert variable.blocks[2]["id"].tolist() == [4, 5, 6, 7, 8]
    newer = cairn.Type("struct atom { float id; long charge = 7; };")
    assert variable.astype(newer)[3].tolist() == (3.0, 7)
    misspelt: list[Any] = [
        [("id", "f4"), ("idd", "i8")],
        [("spin", [("idd", "i8")])],
        cairn.Type("struct atom { int idd; };"),
    ]
    for dtype in misspelt:
        with pytest.raises(cairn.NotFound, match='no field "idd"'):
            variable.astype(dtype)
    with pytest.raises(cairn.NotFound, match="id, x, name, spin"):
        variable["y"]
    with pytest.raises(cairn.WrongType, match="id"):
        variable.astype([("id", "?")])[:]


def test_a_graph_keeps_its_shape(route: Route) -> None:
    mesh = cairn.Type("""
        struct vertex { double w; int degree; struct vertex *next[degree]; };
        struct mesh { int count; struct vertex vertices[count]; string title; };""")
    vertices: list[dict[str, object]] = [{"w": n} for n in range(3)]
    for n, vertex in enumerate(vertices):
        vertex["next"] = [vertices[(n + 1) % 3], vertices[0]]
    with route.pub.step() as draft:
        draft.put_record("mesh", mesh, {"vertices": vertices, "title": "ring"})
    variable = route.first()["mesh"]
    got = variable.value
    assert (variable.type, got["title"], got["count"]) == (mesh, "ring", 3)
    for n, vertex in enumerate(got["vertices"]):
        assert vertex["w"] == n and isinstance(vertex["next"], list)
        assert vertex["next"][0] is got["vertices"][(n + 1) % 3]
    brief = cairn.Type("struct mesh { string title; long version = 2; };")
    assert variable.blocks[0].record(brief) == {"title": "ring", "version": 2}


def peak_of(deed: Callable[[], object]) -> int:
    tracemalloc.start()
    deed()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("order", ["C", "F"])
def test_ghost_cells_and_fortran_order_need_no_packing(route: Route, order: str) -> None:
    cells = np.arange(202.0 * 102).reshape(202, 102)
    cells = np.asfortranarray(cells) if order == "F" else cells
    inner = cells[1:-1, 1:-1]
    with route.pub.step() as draft:
        assert peak_of(lambda: draft.put("T", inner)) < inner.nbytes / 10
        draft.put("own", inner, per_rank=True)
    step = route.first()
    assert np.array_equal(step["T"][:], inner)
    for mine in np.zeros((202, 102)), np.zeros((202, 102), order="F"):
        step["T"].read(out=mine[1:-1, 1:-1])
        assert np.array_equal(mine, np.pad(inner, 1))
        step["own"].blocks[0].read(np.s_[3, ::2], out=mine[:50, 0])
        assert np.array_equal(mine[:50, 0], inner[3, ::2])
    with pytest.raises(cairn.Invalid, match=r"\(200, 100\), and not \(2, 2\)"):
        step["T"].read(out=np.zeros((2, 2)))
    with pytest.raises(cairn.WrongType, match="float32"):
        step["T"].read(out=np.zeros((200, 100), "f4"))


def test_each_step_has_its_own_variables_shapes_and_attributes(route: Route) -> None:
    pub = route.pub
    with pub.step() as draft:
        draft.put("x", np.zeros((0, 2)), shape=(3, 2), start=(0, 0))
        draft.put("x", np.ones((3, 2)), shape=(3, 2), start=(0, 0))
        draft.put_attribute("phase", "solid")
    with pub.step():
        pub.put_attribute("phase", "liquid")
    with pub.step() as draft:
        draft.put("x", [1j, 2], shape=5, start=3)
        draft.put("note", "état")
    sub = route.subscribe()
    step = next(sub)
    assert (step["x"][:].tolist(), step["phase"].value) == ([[1, 1]] * 3, "solid")
    step = next(sub)
    assert (list(step), step["phase"].value) == (["phase"], "liquid")
    step = next(sub)
    assert (step["x"][3:].tolist(), step["note"].value) == ([1j, 2], "état")
    with pytest.raises(cairn.NotFound, match='"x"'):
        step["x"][::2]
    with pytest.raises(cairn.OutOfRange, match="index 5"):
        step["x"][[3, 5]]


@pytest.mark.skipif("LARGE_TESTS" not in os.environ, reason="it touches 4 GiB; set LARGE_TESTS")
def test_a_block_beyond_4_gib_arrives_whole() -> None:
    size = (4 << 30) + 5
    with cairn.publish("c") as pub, cairn.subscribe("c") as sub:
        block = np.frombuffer(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE), np.uint8)
        block[-3:] = 7, 8, 9
        with pub.step() as draft:
            draft.put("x", block)
        step = next(sub)
        view = step["x"].view()
        assert view.shape == (size,) and view[-4:].tolist() == step["x"][-4:].tolist() == [
            0,
            7,
            8,
            9,
        ]
        step.finish()
