from collections.abc import Iterator
from pathlib import Path

import cairn
import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAIRN_INTERFACE", "lo")
    monkeypatch.setenv("CAIRN_TIMEOUT", "30s")


@pytest.fixture(params=["shm", "tcp"])
def ends(
    request: pytest.FixtureRequest, scratch: None
) -> Iterator[tuple[cairn.Publisher, cairn.Subscriber]]:
    with (
        cairn.publish("c", transport=request.param) as pub,
        cairn.subscribe("c", transport=request.param) as sub,
    ):
        yield pub, sub
