"""Starts programs on the connector, each test in a folder of its own."""

import os
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
BUILD = Path(os.environ["BUILD"])
PREFIX = Path(os.environ["HDF5_PREFIX"])
PRELUDE = "import os, sys, h5py, numpy as np\nfrom programs import *\n"


class Scene:
    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self.settings = {"CAIRN_HDF5_STREAM": "s*.h5"}

    def start(self, *command, ranks=0, **settings):
        environment = os.environ | {
            "HDF5_VOL_CONNECTOR": "cairn",
            "HDF5_PLUGIN_PATH": str(self.folder / "plugins"),
            "PYTHONPATH": str(HERE),
            "CAIRN_INTERFACE": "lo",
            "CAIRN_TIMEOUT": "60s",
            "UCX_TLS": "sm,self",
            "FI_PROVIDER": "shm",
            "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        environment |= self.settings | settings
        launcher = [PREFIX / "bin/mpiexec", "-n", str(ranks)] if ranks else []
        process = subprocess.Popen(
            [*launcher, *command],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.started.append(process)
        return process

    def python(self, code, ranks=0, **settings):
        runner = ["-m", "mpi4py"] if ranks else []
        code = PRELUDE + textwrap.dedent(code)
        return self.start(sys.executable, *runner, "-c", code, ranks=ranks, **settings)

    def finish(self, *processes):
        """Gives what they printed."""
        printed = "".join(process.communicate(timeout=120)[0] for process in processes)
        assert [process.returncode for process in processes] == [0] * len(processes), printed
        assert "HDF5-DIAG" not in printed, printed
        return printed

    def run(self, code, **settings):
        return self.finish(self.python(code, **settings))

    def cairn(self, *arguments):
        return self.finish(self.start(BUILD / "cairn", *arguments))

    def compile(self, source, *libraries):
        program = self.folder / Path(source).stem
        folders = ["-isystem", PREFIX / "include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib"]
        flags = ["-Wall", "-Wextra", "-Werror", *folders, "-lhdf5", *libraries]
        subprocess.run(["cc", "-o", program, HERE / source, *flags], check=True)
        return program

    def files(self):
        return sorted(path.name for path in self.folder.glob("*.h5*"))


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/libcairn_hdf5.so").symlink_to(BUILD / ".libs/libcairn_hdf5.so")
    made = Scene(tmp_path)
    made.settings["LD_LIBRARY_PATH"] = str(BUILD / ".libs")
    yield made
    for process in made.started:
        process.terminate()
        process.wait()


@pytest.fixture
def cairn_package(tmp_path):
    """A folder with Cairn's Python package, built for this Python."""
    source, package = TOP / "flexpath/python", tmp_path / "packages/cairn"
    shutil.copytree(source / "cairn", package)
    headers = [f"-I{folder}" for folder in [*TOP.glob("*/include"), sysconfig.get_path("include")]]
    link = ["-shared", "-fPIC", "-o", package / "_core.so", f"-L{BUILD}/.libs", "-lcairn"]
    subprocess.run(["cc", *headers, *(source / "core").glob("*.c"), *link], check=True)
    return str(package.parent)
