"""Python's values become records and come back."""

from dataclasses import dataclass
from typing import Any

import cairn
import numpy as np
import pytest

ALL = cairn.Type("""
    enum phase { SOLID, LIQUID = 5 };
    struct point { float x; char tag[3]; };
    struct label { string text; };
    struct all {
        uint64_t big; bool flag; char letter; double complex z; long double wide;
        enum phase phase, odd, phases[2];
        string name, none; char code[4]; char codes[2][3];
        int rows; uint8_t cols, size;
        uint64_t fixed[2]; float grid[rows][cols]; int (*ragged[rows])[cols]; char blob[size];
        string words[rows][2];
        struct point at, path[rows]; struct label labels[cols];
        single double *maybe, *never;
    };""")
GIVEN: dict[str, Any] = {
    **{"big": 2**64 - 1, "flag": True, "letter": "q", "z": 1 - 2j, "wide": 0.5},
    **{"phase": "LIQUID", "odd": 3, "phases": ["LIQUID", 0], "name": "état", "none": None},
    **{"code": "abcd", "codes": ["a", ""], "fixed": [2**63 + 1, 1], "blob": b"a\0b"},
    **{"grid": np.arange(6).reshape(3, 2).T, "ragged": [[1, 2, 3], [4, 5, 6]]},
    **{"words": [["a", None], ["", "d"]], "at": (1.5, "ab"), "maybe": 2.5, "never": None},
    **{"path": [{"x": 1, "tag": "p"}, (2, "q")], "labels": [{"text": t} for t in "xyz"]},
}


def carry(given: cairn.Type, record: object) -> cairn.Event:
    events: list[cairn.Event] = []
    with cairn.Node() as node:
        node.handler(events.append).source(given).submit(record)
    return events[0]


def plain(value: Any) -> Any:  # noqa: ANN401
    if isinstance(value, dict):
        return {name: plain(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [plain(inner) for inner in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def test_every_kind_and_shape_comes_back() -> None:
    expected = plain(GIVEN) | {"rows": 2, "cols": 3, "size": 3, "phases": [5, 0]}
    expected |= {"at": {"x": 1.5, "tag": "ab"}, "path": [(1, b"p"), (2, b"q")]}
    event = carry(ALL, GIVEN)
    assert plain(event) == plain(carry(event.type, event)) == expected
    assert (event["grid"].dtype, event["path"].dtype.names) == (np.float32, ("x", "tag"))

    empty: dict[str, Any] = {name: [] for name in ("grid", "ragged", "words", "path", "labels")}
    event = carry(ALL, GIVEN | empty | {"blob": b""})
    assert plain({name: event[name] for name in empty}) == empty and event["blob"] == b""


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("big", -1), ("big", 1.5), ("flag", 2), ("letter", "ab"), ("z", "1"), ("phase", "GAS")],
        *[("name", 5), ("name", "a\0"), ("code", "abcde"), ("fixed", [1]), ("fixed", [0.5, 1])],
        *[("fixed", [-1, 1]), ("grid", [1, 2]), ("grid", [[1e300] * 3] * 2), ("words", ["ab"] * 2)],
        *[("rows", 1), ("ragged", [[1, 2, 3], [4]]), ("maybe", [1, 2]), ("path", 7)],
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_name(name: str, value: object) -> None:
    with pytest.raises(cairn.WrongType, match=f'field "{name}" of "all"'):
        carry(ALL, GIVEN | {name: value})


def test_objects_and_numpy_records_will_do() -> None:
    @dataclass
    class Pair:
        a: int
        b: float

    packed = np.dtype([("a", "i1"), ("b", ">f8")])
    pair = cairn.Type(packed, "pair")
    assert pair == cairn.Type("struct pair { int8_t a; double b; }; struct s { int n; };", "pair")
    assert pair == cairn.Type(pair.text) and ALL.dtype is None
    for record in Pair(1, 2.5), np.array([(1, 2.5)], packed)[0], (1, 2.5):
        assert carry(pair, record) == {"a": 1, "b": 2.5}
    with pytest.raises(cairn.WrongType, match=r'"b".*does not have it'):
        carry(pair, {"a": 1, "c": 2})


def test_a_long_ring_keeps_its_shape() -> None:
    link = cairn.Type("struct link { long id; single struct link *next; };")
    ring: list[dict[str, Any]] = [{"id": n} for n in range(3000)]
    for n, item in enumerate(ring):
        item["next"] = ring[(n + 1) % len(ring)]
    at = first = carry(link, ring[0])
    for n in range(len(ring)):
        assert at["id"] == n
        at = at["next"]
    assert at is first


def test_an_array_that_holds_itself_is_refused() -> None:
    tree: dict[str, Any] = {}
    tree["kids"] = [tree]
    with pytest.raises(cairn.WrongType, match="holds itself"):
        carry(cairn.Type("struct tree { int n; struct tree kids[n]; };"), tree)
