"""The manual's examples under mpirun: Python with Python, and each with its twin in C."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "doc/examples"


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
import cairn, pathlib, time
from mpi4py import MPI

try:
    with cairn.publish("heat", comm=MPI.COMM_WORLD, patience=0.1):
        if MPI.COMM_WORLD.rank == 1:
            raise RuntimeError("diverged")
        while not pathlib.Path("seen").exists():
            time.sleep(0.01)
except RuntimeError:
    pass
"""


def test_one_ranks_exception_is_shown_while_it_waits_for_the_others() -> None:
    command = [str(EXAMPLES / "lammps/mpirun-here"), ".", "2", sys.executable, "-c", LONE_FAILURE]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        assert job.stderr
        assert any("RuntimeError: diverged" in line for line in job.stderr)
        Path("seen").touch()
        job.communicate()
    assert job.returncode == 0
