"""The manual's particle code and its pictures, checked against a serial count in NumPy."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cairn
import numpy as np
from matplotlib.image import imread

EXAMPLES = Path(__file__).resolve().parents[2] / "doc/examples"
MPIRUN = EXAMPLES / "lammps/mpirun-here"
MOMENTS = ("density", "flow", "pressure")


def build(program: str, *parts: str) -> None:
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "cairn-mpi"], text=True)
    sources = [*EXAMPLES.glob("job/*.c"), *(EXAMPLES / f"gts/{c}.c" for c in (program, *parts))]
    command = ["cc", "-O1", "-D_GNU_SOURCE", "-o", program, *map(str, sources)]
    subprocess.run([*command, *shlex.split(flags), "-lm"], check=True)


def run_the_manuals_commands() -> list[str]:
    shutil.copy(EXAMPLES / "gts/draw.py", ".")
    path = os.pathsep.join([str(Path.cwd()), str(Path(sys.executable).parent), os.environ["PATH"]])
    script = 'here=$1; mpirun() { "$here" . "${@:2}"; }; source "$0"'
    return subprocess.check_output(
        ["bash", "-c", script, EXAMPLES / "gts/draw.sh", MPIRUN],
        env=os.environ | {"PATH": path},
        text=True,
        timeout=60,
    ).splitlines()


def count_serially() -> tuple[list[str], int]:
    """Reads another run whole, for the lines that `histogram` should print and the fast ions."""
    lines, fast = [], 0
    with (
        cairn.subscribe("grid") as grid,
        cairn.subscribe("particles") as particles,
        subprocess.Popen([MPIRUN, ".", "2", "./push", "--await", "1"]) as push,
    ):
        for step in grid:
            for name in MOMENTS:
                counts, edges = np.histogram(step[name][:], bins=40)
                head = f"{step['timestep'].value} {name} from {edges[0]:.3g} to {edges[-1]:.3g}:"
                lines.append(" ".join([head, *map(str, counts)]))
        for step in particles:
            ions = step["ions"][:]
            assert np.array_equal(np.sort(ions["id"]), np.arange(20000))
            fast = int(np.sum(ions["speed"] ** 2 / 2 + ions["mu"] > 5))
    assert push.returncode == 0
    return lines, fast


def test_the_pictures_show_the_last_step() -> None:
    build("push", "sector", "torus")
    build("histogram")
    said = run_the_manuals_commands()
    lines, fast = count_serially()

    assert Path("grid.txt").read_text().splitlines() == lines
    assert "timestep 160: drew histograms of density, flow, pressure" in said
    assert f"timestep 160: drew {fast} ions" in said
    for picture in ("histograms.png", "ions.png"):
        coloured = np.ptp(imread(picture)[..., :3], axis=2) > 0.1
        assert coloured.mean() > 0.05
