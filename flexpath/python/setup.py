"""Builds the extension against the Cairn that pkg-config finds."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup


def ask(option: str) -> list[str]:
    command = [os.environ.get("PKG_CONFIG", "pkg-config"), option, "cairn"]
    try:
        return shlex.split(subprocess.check_output(command, text=True))
    except (OSError, subprocess.CalledProcessError):
        raise SystemExit(
            "pkg-config cannot find Cairn. Install it first, with `make install`, and set "
            "PKG_CONFIG_PATH to PREFIX/lib/pkgconfig."
        ) from None


core = Extension(
    "cairn._core",
    sorted(str(source) for source in Path("core").glob("*.c")),
    depends=["core/core.h"],
    extra_compile_args=["-std=c11", "-fvisibility=hidden", *ask("--cflags")],
    extra_link_args=ask("--libs"),
)

# What an earlier build left may be linked to another Cairn, so each starts afresh.
with tempfile.TemporaryDirectory() as scratch:
    setup(
        version=ask("--modversion")[0],
        ext_modules=[core],
        options={"build": {"build_base": scratch}},
    )
