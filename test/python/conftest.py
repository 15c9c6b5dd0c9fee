import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cairn
import pytest
from support import Ends, Route


@pytest.fixture(autouse=True, scope="session")
def command_on_path() -> None:
    prefix = subprocess.check_output(["pkg-config", "--variable=prefix", "cairn"], text=True)
    os.environ["PATH"] = f"{prefix.strip()}/bin:{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAIRN_INTERFACE", "lo")
    monkeypatch.setenv("CAIRN_TIMEOUT", "30s")


@pytest.fixture(params=["shm", "tcp"])
def ends(request: pytest.FixtureRequest, scratch: None) -> Iterator[Ends]:
    with (
        cairn.publish("c", transport=request.param) as pub,
        cairn.subscribe("c", transport=request.param) as sub,
    ):
        yield pub, sub


@pytest.fixture(params=["shm", "tcp", "log"])
def route(request: pytest.FixtureRequest, scratch: None) -> Iterator[Route]:
    with ExitStack() as stack:
        yield Route(request.param, stack)
