"""What is put is what is read."""

import random
from typing import Any

import cairn
import numpy as np
import pytest
from support import Ends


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
            expected = array.astype({"e": "f", "?": "B"}.get(code, code))
            np.testing.assert_array_equal(step[name][...], expected, strict=True)


def test_indexes_agree_with_numpy(ends: Ends) -> None:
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
