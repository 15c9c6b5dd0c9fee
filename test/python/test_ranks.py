"""The manual's examples under mpirun: Python with Python, and each with its twin in C."""

import shlex
import subprocess
import sys
from pathlib import Path

import cairn
import pytest
from support import EXAMPLES


def launch(ranks: int, language: str, side: str) -> subprocess.Popen[str]:
    program: list[str | Path] = [sys.executable, EXAMPLES / f"python/{side}.py"]
    if language == "c":
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", "cairn-mpi"], text=True
        )
        source = EXAMPLES / f"channels/{side}.c"
        subprocess.run(["cc", "-o", side, source, *shlex.split(flags)], check=True)
        program = [f"./{side}"]
    return subprocess.Popen(
        [EXAMPLES / "lammps/mpirun-here", ".", str(ranks), *program],
        stdout=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize(("out", "into"), [("python", "python"), ("python", "c"), ("c", "python")])
def test_three_ranks_to_two(out: str, into: str) -> None:
    with launch(2, into, "subscriber") as subscriber, launch(3, out, "publisher") as publisher:
        lines = sorted(subscriber.communicate()[0].splitlines())
        assert (publisher.wait(), subscriber.returncode) == (0, 0)
    assert lines == (EXAMPLES / "channels/output.txt").read_text().splitlines()


LONE_FAILURE = """
import cairn, numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
try:
    with cairn.publish("heat", comm=world) as pub:
        with pub.step() as step:
            step.put("ids", numpy.full(world.rank + 1, world.rank), joined=True)
        world.Barrier()
        if world.rank == 1:
            raise RuntimeError("diverged")
        world.Barrier()
except RuntimeError:
    world.Barrier()
except cairn.PeerLost as error:
    print(error)
"""


def test_one_ranks_exception_does_not_wait_for_the_others() -> None:
    command = [str(EXAMPLES / "lammps/mpirun-here"), ".", "2", sys.executable, "-c", LONE_FAILURE]
    assert "RuntimeError: diverged" in subprocess.check_output(command, text=True, timeout=60)
    with cairn.subscribe("heat", run="last") as sub:
        assert next(sub)["ids"][:].tolist() == [0, 1, 1]
        with pytest.raises(cairn.PeerLost):
            next(sub)
