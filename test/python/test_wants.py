"""Declared subscriptions."""

import cairn
import numpy as np
import pytest
from support import Route


def test_a_step_has_only_what_is_wanted(route: Route) -> None:
    with route.pub.step() as draft:
        for name in "T", "P", "ions/x", "ions/y":
            draft.put(name, np.arange(12).reshape(4, 3))
    step = next(route.subscribe(wants={"T": np.s_[1:3, :], "ions/*": None}))
    assert sorted(step) == ["T", "ions/x", "ions/y"]
    assert step["T"][2].tolist() == [6, 7, 8]
    with pytest.raises(cairn.NotFound):
        step["T"][3]


def test_a_publisher_knows_what_is_wanted() -> None:
    with cairn.publish("c", unwatched="discard") as pub:
        assert not pub.is_wanted("T")
        with pytest.raises(cairn.TimedOut):
            pub.await_subscribers(timeout=0)
        with cairn.subscribe("c", wants={"T": np.s_[10:]}), cairn.subscribe("c", wants="time"):
            pub.await_subscribers(2)
            assert pub.is_wanted("time") and pub.is_wanted("T", np.s_[5:11])
            assert not pub.is_wanted("P") and not pub.is_wanted("T", 9)
            for wrong in np.s_[-2:], np.s_[::2], -1:
                with pytest.raises(cairn.Invalid, match='box of "T"'):
                    pub.is_wanted("T", wrong)
