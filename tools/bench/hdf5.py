"""The races of the hdf5 suite, in which one HDF5 program runs on the connector and without it."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import loopback
from peers import HERE, NO_CMA, SHM, Missing, compile_c, find_open_mpi, prefix_flags
from race import Contender, Race, choose, figure_on_last_line
from verdict import Case

SOURCE = HERE / "peers/hdf5.c"
TMPFS = "/dev/shm"
# With more ranks than cores, it keeps MPICH from spinning.
THROTTLE = {"MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1"}

Way = tuple[str, Sequence[str | Path], dict[str, str]]  # a name, a command and its environment


def configured_hdf5(build: Path) -> Path:
    found = re.search(r"^HDF5_PREFIX = (.+)$", (build / "Makefile").read_text(), re.MULTILINE)
    if not found or not (Path(found[1]) / "bin/mpiexec").exists():
        raise Missing(f"{build} needs --with-hdf5, for a parallel HDF5 with its MPI beside it")
    return Path(found[1])


def race(name: str, unit: str, ratio: float, ours: Way, theirs: Sequence[Way]) -> Race:
    contenders = [
        Contender(label, role, role, [str(word) for word in words], figure_on_last_line, settings)
        for role, ways in (("cairn", [ours]), ("peer", theirs))
        for label, words, settings in ways
    ]
    return Race(Case("hdf5", name, unit, True, 4, ratio, None), contenders, [])


def all_races(build: Path) -> list[Race]:
    prefix, open_mpi, folder = configured_hdf5(build), find_open_mpi(), build / "bench-peers/hdf5"
    folder.mkdir(parents=True, exist_ok=True)
    compile_c(["-o", "files", SOURCE, *prefix_flags(prefix, "hdf5", "mpi")], folder)
    compile_c(["-o", "messages", "-DMESSAGES_ONLY", SOURCE, *open_mpi.flags], folder)
    (folder / "libcairn_hdf5.so").unlink(missing_ok=True)
    (folder / "libcairn_hdf5.so").symlink_to(build / ".libs/libcairn_hdf5.so")
    connector = {
        "HDF5_VOL_CONNECTOR": "cairn",
        "HDF5_PLUGIN_PATH": str(folder),
        "LD_LIBRARY_PATH": str(build / ".libs"),
        "CAIRN_HDF5_STREAM": "streamed_*.h5",
    }
    four: list[str | Path] = [prefix / "bin/mpiexec", "-n", "4", folder / "files"]
    ours: Way = "Cairn", [*four, "stream", "."], connector

    def on_mpich(name: str, *words: str | Path) -> list[Way]:
        return [(name, [*four, *words], {}), (f"{name}, throttled", [*four, *words], THROTTLE)]

    def passing(name: str, mode: str, unit: str) -> Race:
        command: list[str | Path] = [folder / "files", mode, TMPFS]
        return race(name, unit, 0.97, ("Cairn", command, connector), [("HDF5", command, {})])

    by_hand = on_mpich("MPICH", "messages", ".")
    for name, mca in ("Open MPI", SHM), ("Open MPI, no single copy", NO_CMA):
        command: list[str | Path] = [*open_mpi.launcher, "-n", "4", folder / "messages"]
        settings = {f"OMPI_MCA_{key}": value for key, value in mca.items()}
        by_hand.append((name, [*command, "messages", "."], settings))
    return [
        race("disk", "steps/s", 5, ours, on_mpich("HDF5 files", "files", folder)),
        race("tmpfs", "steps/s", 2, ours, on_mpich("HDF5 files", "files", TMPFS)),
        race("messages", "steps/s", 1, ours, by_hand),
        passing("pass-through", "alone", "steps/s"),
        passing("pass-through-tiny", "tiny", "files/s"),
    ]


def line_up(build: Path, patterns: Sequence[str]) -> list[Race]:
    try:
        races = all_races(build)
        loopback.enter()
    except (Missing, OSError) as error:
        sys.exit(f"the hdf5 suite cannot run: {error}")
    return choose(races, patterns)
