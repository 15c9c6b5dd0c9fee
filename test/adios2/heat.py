"""usage: heat.py write|read. Two steps of a 2 by 3 array, through ADIOS2's Python package."""

import sys

import numpy as np
from adios2 import Adios, Stream


def expected(step: int) -> "np.typing.NDArray[np.float64]":
    return np.arange(6.0).reshape(2, 3) + 10 * step


def write(stream: Stream) -> None:
    for _ in stream.steps(2):
        stream.write("T", expected(stream.current_step()), [2, 3], [0, 0], [2, 3])
        stream.write("note", f"step {stream.current_step()}")
        stream.write_attribute("units", ["K", "m"])


def read(stream: Stream) -> None:
    seen = []
    for _ in stream.steps():
        seen.append(step := stream.current_step())
        listed = stream.available_variables()
        assert listed["T"]["Shape"] == "2, 3"
        assert float(listed["T"]["Max"]) == 10 * step + 5
        assert np.array_equal(stream.read("T"), expected(step))
        assert np.array_equal(stream.read("T", [0, 1], [2, 1]), expected(step)[:, 1:2])
        assert stream.read("T", block_id=0).flat[0] == 10 * step
        if "note" in listed:
            assert stream.read("note") == f"step {step}"
            assert stream.read_attribute("units") == ("K" if "rank" in listed else ["K", "m"])
    assert seen == [0, 1]


if __name__ == "__main__":
    adios = Adios("heat.xml")
    with Stream(adios.declare_io("heat"), "heat.bp", sys.argv[1][0]) as opened:
        (write if sys.argv[1] == "write" else read)(opened)
