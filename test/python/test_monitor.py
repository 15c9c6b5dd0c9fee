"""Watching and evicting subscribers."""

from queue import SimpleQueue

import cairn
import numpy as np
import pytest
from support import Ends


def test_a_report_shows_how_far_a_subscriber_is(ends: Ends) -> None:
    pub, sub = ends
    for _ in range(3):
        with pub.step() as draft:
            draft.put("x", np.zeros(10_000))
    next(sub)["x"][:]
    for report in pub.report(), cairn.report("c"):
        (status,) = report.subscribers
        assert (report.ranks, report.step, report.partial) == (1, 3, False)
        assert (status.id, status.state, status.finished, status.lag) == (1, "reading", 0, 3)
        assert status.bytes >= 80_000 and status.flow == "all"
    with pytest.raises(cairn.NotFound):
        pub.evict(2)
    cairn.evict("c", 1, "too slow")
    with pytest.raises(cairn.Evicted, match="too slow"):
        list(sub)


def test_a_watcher_may_evict_and_survives_its_exceptions(capfd: pytest.CaptureFixture[str]) -> None:
    changes: SimpleQueue[tuple[str, str]] = SimpleQueue()

    def watcher(change: str, status: cairn.SubscriberStatus) -> None:
        changes.put((change, status.subscription))
        if change == "joined":
            pub.evict(status.id, "not invited")
            pub.put_attribute("x", 1)

    with cairn.publish("c") as pub:
        pub.watch(watcher)
        guest = cairn.subscribe("c", subscription="guest")
        with guest, pytest.raises(cairn.Evicted, match="not invited"):
            next(guest)
        assert [changes.get(timeout=30) for _ in range(2)] == [
            ("joined", "guest"),
            ("left", "guest"),
        ]
    assert "may only report and evict" in capfd.readouterr().err
