"""`cairn stage` under mpirun: snapshots, budgets, and hints from an unchanged MPI program."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import cairn
import numpy as np
import pytest
from support import EXAMPLES

SAMPLES = Path(__file__).resolve().parents[1] / "flexpath/samples"

SHUFFLED = """
import cairn, numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
place = [2, 0, 3, 1][world.rank]
with cairn.publish("c", comm=world) as pub:
    pub.put_attribute("units", "K")
    for number in range(3):
        with pub.step() as step:
            rows = numpy.arange(place * 300_000, (place + 1) * 300_000, dtype="f8") + number
            step.put("T", rows.reshape(300, 1000), shape=(1200, 1000), start=(300 * place, 0))
            step.put("tag", numpy.full(place + 1, place, "i2"), per_rank=True)
            step.put("time", number / 2)
"""

# Rank 0 waits in MPI_Recv, with a step to be drained, until rank 1 sees the file "go".
COMMUNICATING = """
import cairn, numpy, os, time
from mpi4py import MPI

def wait_for(path):
    while not os.path.exists(path):
        time.sleep(0.01)

world, word = MPI.COMM_WORLD, numpy.zeros(1)
if world.rank == 0:
    with cairn.publish("c") as pub:
        with pub.step() as step:
            step.put("T", numpy.ones(100_000))
        world.Send(word, 1)
        world.Recv(word, 1)
        wait_for("out/00000000.json")
else:
    world.Recv(word, 0)
    open("ready", "w").close()
    wait_for("go")
    world.Send(word, 0)
"""


def launch(ranks: int, *program: str) -> subprocess.Popen[str]:
    command = [str(EXAMPLES / "lammps/mpirun-here"), ".", str(ranks), *program]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def reports(stager: subprocess.Popen[str]) -> list[dict[str, int]]:
    lines = stager.communicate()[0].splitlines()
    assert stager.returncode == 0
    return [json.loads(line) for line in lines]


def load(folder: Path, step: int) -> dict[str, Any]:
    index = json.loads((folder / f"{step:08}.json").read_text())
    raw = (folder / f"{step:08}.raw").read_bytes()
    assert (index["format"], index["step"]) == (1, step)
    assert sum(variable["size"] for variable in index["variables"]) == len(raw)
    parts = {v["name"]: (v["kind"], raw[v["offset"] :][: v["size"]]) for v in index["variables"]}
    return {
        name: data.decode() if kind == "string" else np.frombuffer(data, kind)
        for name, (kind, data) in parts.items()
    }


def wait_for(path: str) -> None:
    deadline = time.monotonic() + 60
    while not Path(path).exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("ranks", "order", "transport"), [(1, "T", "tcp"), (1, "tag", "shm"), (3, "tag", "tcp")]
)
def test_many_ranks_make_one_file(
    ranks: int, order: str, transport: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("CAIRN_TRANSPORT", transport)
    options = "--snapshots", "--json", "--budget", "2MiB", "--order-by", order
    with launch(ranks, "cairn", "stage", *options, "c", "out") as stager:
        waits = SHUFFLED + "    pub.await_subscribers()\n"
        with launch(4, sys.executable, "-c", waits) as publisher:
            assert publisher.wait() == 0
        done = reports(stager)
    assert [report["steps"] for report in done] == [3] * ranks
    assert ranks > 1 or done[0]["seeks"] == 0
    for number in range(3):
        step = load(Path("out"), number)
        np.testing.assert_array_equal(step["T"], np.arange(1_200_000) + number)
        assert step["tag"].tolist() == [0, 1, 1, 2, 2, 2, 3, 3, 3, 3]
        assert (step["units"], step["time"].tolist()) == ("K", [number / 2])


def test_a_step_beyond_the_budget_is_kept_as_it_was_put() -> None:
    with launch(4, sys.executable, "-c", SHUFFLED) as publisher:
        assert publisher.wait() == 0
    reports(launch(2, "cairn", "stage", "--json", "--budget", "1MiB", "c", "out"))
    with cairn.subscribe("out") as sub:
        for step in sub:
            np.testing.assert_array_equal(
                step["T"][...].ravel(), np.arange(1_200_000) + step.number
            )
            assert [(b.rank, b[0]) for b in step["tag"].blocks] == [(0, 2), (1, 0), (2, 3), (3, 1)]
            assert (step.publisher_ranks, step["units"].value) == (4, "K")
    assert step.number == 2


def test_another_run_does_not_overwrite_snapshots() -> None:
    for run in range(2):
        with cairn.publish("c") as pub, pub.step() as draft:
            draft.put("T", [float(run)])
        command = ["cairn", "stage", "--snapshots", "c", "out"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "is from another run" in done.stderr
    assert load(Path("out"), 0)["T"].tolist() == [0]
    with cairn.subscribe("c") as sub:
        assert next(sub)["T"][0] == 1


def stage_and_kill(pub: cairn.Publisher, folder: str, *steps: str) -> str:
    """Each step has an array for each letter. It gives what the stager said."""
    for names in steps:
        with pub.step() as draft:
            for name in names:
                draft.put(name, [1.0])
    command = ["cairn", "stage", "--snapshots", "--order-by", "T", "c", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as stager:
        wait_for(f"{folder}/{pub.step_number - 1:08}.json")
        while pub.report().subscribers[0].lag:
            assert stager.poll() is None
        stager.kill()
        return stager.communicate()[1]


def test_a_replacement_goes_on_as_the_first_would_have() -> None:
    with cairn.publish("c") as pub:
        assert stage_and_kill(pub, "out", "TM", "T") == ""
        assert 'step 2 of channel "c" has no array "T"' in stage_and_kill(pub, "out", "U")
        assert "went to an earlier stager" in stage_and_kill(pub, "elsewhere", "TU")
    assert list(load(Path("out"), 2)) == ["U"]
    assert sorted(load(Path("elsewhere"), 3)) == ["M", "T", "U"]


def test_a_preloaded_library_gives_the_hints() -> None:
    folder = subprocess.check_output(
        ["pkg-config", "--variable=libdir", "cairn"], text=True
    ).strip()
    preload = f"LD_PRELOAD={folder}/libcairn-hints.so"
    with launch(2, "env", preload, sys.executable, "-c", COMMUNICATING) as application:
        wait_for("ready")
        command = ["cairn", "stage", "--snapshots", "--phase-aware", "--json", "c", "out"]
        patient = os.environ | {"CAIRN_PATIENCE": "1h"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=patient) as stager:
            wait_for("out/00000000.raw")
            time.sleep(0.3)
            held_back = Path("out/00000000.raw").stat().st_size == 0
            Path("go").touch()
            assert reports(stager)[0]["urgent_reads"] == 0
        assert application.wait() == 0
    assert held_back


def test_a_hint_is_one_of_three() -> None:
    with pytest.raises(cairn.Invalid, match="computing"):
        cairn.hint("compute")  # type: ignore[arg-type]


def test_what_version_1_stored_is_still_read_and_written() -> None:
    subprocess.run(["cp", "-r", SAMPLES / "staged", "c.cairnlog"], check=True)
    with cairn.subscribe("c", look=True) as sub:
        step = next(sub)
        assert step.publisher_ranks == 3
        assert [(b.rank, b[...].tolist()) for b in step["x"].blocks] == [
            (r, [r, r]) for r in range(3)
        ]
    subprocess.run(["cairn", "stage", "--snapshots", "c", "out"], check=True, capture_output=True)
    for name in "00000000.json", "00000000.raw":
        assert Path("out", name).read_bytes() == (SAMPLES / "snapshots" / name).read_bytes()
