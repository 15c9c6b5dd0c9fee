"""What is put is what is read."""

import random
import tracemalloc
from typing import Any

import cairn
import numpy as np
import pytest
from support import Ends, Route


def carry(ends: Ends, **variables: Any) -> cairn.Step:  # noqa: ANN401
    with ends[0].step() as step:
        for name, data in variables.items():
            step.put(name, data)
    return next(ends[1])


def test_every_dtype_and_layout_gives_the_same_elements(ends: Ends) -> None:
    for code in "bBhHiIlLqQefdgFD?":
        base = (np.arange(24).reshape(2, 3, 4) % 7).astype(code)
        layouts = {
            "plain": base,
            "fortran": np.asfortranarray(base),
            "strided": base[::-1, :, ::2],
            "swapped": base.astype(base.dtype.newbyteorder()),
            "explicit": base.astype(base.dtype.newbyteorder("<")),
            "broadcast": np.broadcast_to(base[0], (5, 3, 4)),
            "unaligned": np.frombuffer(b"x" + base.tobytes(), code, offset=1),
            "inner": base[:, 1:, 1:3],
            "inner fortran": np.asfortranarray(base)[1:, :2, 1:],
            "rows": base[::2, ::2],
            "column": base[:, :, 1],
            "empty": base[:, :0],
        }
        step = carry(ends, **layouts)
        assert sorted(step) == sorted(layouts)
        for name, array in layouts.items():
            expected = array.astype({"e": "f"}.get(code, code))
            np.testing.assert_array_equal(step[name][...], expected, strict=True)


@pytest.mark.parametrize("way", ["points", "planes", "hull"])
def test_indexes_agree_with_numpy(ends: Ends, way: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("cairn._variables._POINTS_PER_FETCH", 0 if way == "planes" else 999)
    monkeypatch.setattr("cairn._variables._BYTES_PER_POINT", 9999 if way == "hull" else -999)
    whole, chance = np.arange(7 * 5 * 6).reshape(7, 5, 6), random.Random(1)
    with ends[0].step() as draft:
        draft.put("a", whole[:3], shape=whole.shape, start=(0, 0, 0))
        draft.put("a", whole[3:], shape=np.array(whole.shape), start=[3, 0, 0])
    variable = next(ends[1])["a"]

    def item() -> Any:  # noqa: ANN401
        first, stop = (chance.choice([None, chance.randint(-9, 9)]) for _ in range(2))
        part = slice(first, stop, chance.choice([None, 1, 2, -1, -3, 2**70]))
        some = chance.choices(range(-5, 6), k=chance.choice([0, 1, 3, 3]))
        mask = np.array(chance.choices([False, True], k=chance.choice(whole.shape)))
        lists = [some, np.array([[1], [4]], "u1"), mask, whole[..., 0] % 4 == 0, np.array(3)]
        return chance.choice(
            [
                part,
                part,
                part,
                chance.randint(-8, 8),
                np.int8(2),
                ...,
                None,
                *chance.sample(lists, 2),
            ]
        )

    for _ in range(1500):
        index = tuple(item() for _ in range(chance.randrange(5))) or item()
        try:
            expected = whole[index]
        except IndexError:
            with pytest.raises(cairn.OutOfRange):
                variable[index]
            continue
        assert type(variable[index]) is type(expected), index
        for got in variable[index], variable.view(index):
            assert got.shape == expected.shape and np.array_equal(got, expected), index
    for wrong in [1.5], True, 1.5, b"x", [[1], [1, 2]]:
        with pytest.raises(cairn.WrongType):
            variable[wrong]  # type: ignore[index]


def test_planes_and_dense_masks_are_not_fetched_point_by_point(route: Route) -> None:
    whole = np.arange(40 * 128 * 128.0).reshape(40, 128, 128)
    with route.pub.step() as draft:
        draft.put("a", whole)
        for start in 0, 6:
            draft.put("gappy", np.arange(start, start + 4), shape=10, start=start)
    step = route.first()
    indexes: list[Any] = [[1, 5, 39], np.arange(40) % 3 == 0, np.s_[:, [90, 2]], np.s_[..., [3, 4]]]
    tracemalloc.start()
    try:
        for index in indexes:
            tracemalloc.reset_peak()
            got = step["a"][index]
            assert tracemalloc.get_traced_memory()[1] < 2 * got.nbytes
            assert np.array_equal(got, whole[index]) and got.flags.writeable
            del got
    finally:
        tracemalloc.stop()
    assert step["gappy"][[3, 6]].tolist() == [3, 6]


def test_bools_come_back_as_bools(route: Route) -> None:
    mask = np.array([False, False, True, True])
    with route.pub.step() as draft:
        draft.put("mask", mask)
        draft.put("joined", mask.tolist(), joined=True)
        draft.borrow("lent", 4, bool)[:] = mask
        draft.put_attribute("fixed", mask)
        draft.put("on", True)
    step = route.first()
    for name in "mask", "joined", "lent", "fixed":
        it = step[name]
        for got in it[...], it.view(), it[[0, 1, 2, 3]], it.read(out=np.ones(4, bool)):
            assert np.arange(4)[got].tolist() == [2, 3]
    assert step["mask"].blocks[0].read().dtype == bool and step["on"].value is np.True_


def test_a_variable_is_measured_and_converted_as_an_array_is(ends: Ends) -> None:
    whole = np.arange(6).reshape(2, 3) * 0.75
    step = carry(ends, a=whole, time=2.5, note="x")
    for it in step["a"], step["a"].blocks[0]:
        assert (len(it), it.ndim, it.size) == (2, 2, 6)
        for code in "f2", "i4", "?", "c16":
            other, expected = it.astype(code), whole.astype(code)
            for got in other[:], other.view(), other[[0, 1]], other.read(out=expected * False):
                np.testing.assert_array_equal(got, expected, strict=True)
    assert step["a"].astype(int).astype(float).blocks[0][0].tolist() == [0, 0, 1]
    assert (step["time"].ndim, step["time"].size, step["time"].astype(int).value) == (0, 1, 2)
    with pytest.raises(cairn.WrongType, match="no length"):
        len(step["time"])
    with pytest.raises(cairn.WrongType, match="note"):
        step["note"].astype(float)
    assert (step.get("b"), step.get("b", 4)) == (None, 4)
    assert isinstance(step.get("a"), cairn.Variable)


def test_only_the_box_is_fetched(ends: Ends) -> None:
    with ends[0].step() as draft:
        draft.put("vast", np.arange(4.0), shape=2**50, start=2**50 - 4)
    variable = next(ends[1])["vast"]
    assert variable.shape == (2**50,)
    assert variable[-3:].tolist() == [1, 2, 3]
    assert variable[[-1, -4]].tolist() == [3, 0]
    with pytest.raises(cairn.NotFound, match="no block"):
        variable[-5:]


def test_values_texts_attributes_and_blocks(ends: Ends) -> None:
    pub, sub = ends
    pub.put_attribute("unit", "µm")
    with pub.step() as draft:
        draft.put_attribute("origin", [1.5, 2.5])
        draft.put("time", 0.25)
        draft.put("count", np.uint16(7))
        draft.put("note", "état")
        draft.put("atoms", np.ones((2, 3)), per_rank=True)
        draft.put("atoms", [[1.0, 2.0, 3.0]], per_rank=True)
    step = next(sub)
    assert (step.number, step.missed, step.publisher_ranks) == (0, 0, 1)
    assert (step["time"].value, step["time"][()], step["note"].value) == (0.25, 0.25, "état")
    assert step["count"].value == 7 and step["count"].dtype == np.uint16
    atoms = step["atoms"]
    assert atoms.form == "per-rank array"
    assert [(block.rank, block.shape) for block in atoms.blocks] == [(0, (2, 3)), (0, (1, 3))]
    assert atoms.blocks[1].read().tolist() == atoms.blocks[1].view().tolist() == [[1, 2, 3]]
    with pytest.raises(cairn.WrongType, match="blocks"):
        atoms[:]
    with pytest.raises(cairn.NotFound, match='"time"'):
        step["tme"]
    step = carry(ends)
    assert "time" not in step and step["unit"].value == "µm"
    assert np.asarray(step["origin"]).tolist() == [1.5, 2.5]


def test_a_refused_put_changes_nothing(ends: Ends) -> None:
    block = np.zeros((2, 2))
    wrong_data: list[Any] = [
        *(None, b"x", ["a"], [[1], [1, 2]], 2**70, "a\0b", np.zeros(2, "i4,O")),
        *(np.zeros(2, "M8[s]"), np.zeros(2, "G"), np.ma.masked_equal([1, 2], 1)),
        np.zeros((1,) * 32)[None] if np.__version__ >= "2" else None,
    ]
    wrong_places: list[dict[str, Any]] = [
        {"shape": (4, 4)},
        {"start": (0, 0)},
        {"shape": (4,), "start": (0,)},
        {"shape": (4, 4), "start": (3, 0)},
        {"shape": (4, 4), "start": (-1, 0)},
        {"shape": (4.0, 4), "start": (0, 0)},
        {"shape": (2, 2), "per_rank": True},
        {"joined": True, "per_rank": True},
    ]
    with ends[0].step() as draft:
        for data in wrong_data:
            with pytest.raises(cairn.Error):
                draft.put("x", data)
        for place in wrong_places:
            with pytest.raises(cairn.Invalid, match='"x"'):
                draft.put("x", block, **place)
    assert list(next(ends[1])) == []


def test_settings_are_keywords() -> None:
    with pytest.raises(cairn.Invalid, match="budget"):
        cairn.publish("c", budgte="1MiB")
    with pytest.raises(cairn.Invalid, match="one value"):
        cairn.publish("c", budget="1MiB,look=on")
    with cairn.publish("c", budget=1 << 20, encrypt=False, port=None) as pub:
        with pytest.raises(cairn.InUse):
            cairn.publish("c")
        with pub.step() as draft:
            draft.put("x", 1)
    for _ in range(2):
        with cairn.subscribe("c", look=True) as sub:
            assert [(step.transport, step["x"].value) for step in sub] == [("log", 1)]


def test_a_variable_is_not_taken_for_its_value() -> None:
    with cairn.publish("run") as pub, pub.step() as draft:
        draft.put("n", 0)
    with cairn.subscribe("run") as sub:
        variable = next(iter(sub))["n"]
        assert variable.value == 0
        with pytest.raises(cairn.WrongType, match=r"use \.value"):
            assert variable == 0
