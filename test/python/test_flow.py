"""Which steps and variables a subscriber gets."""

import cairn
import numpy as np
import pytest
from support import Route


def write(pub: cairn.Publisher, numbers: range) -> None:
    for number in numbers:
        with pub.step() as draft:
            draft.put("n", number)
            if number == 0:
                draft.put("mesh", np.arange(4))


def test_kept_steps_are_sought(route: Route) -> None:
    with cairn.publish("kept", keep=True) as pub:
        write(pub, range(5))
        if route.way == "log":
            pub.close()
        with cairn.subscribe("kept", transport=route.way.replace("log", "auto")) as sub:
            assert sub.kept_steps() == range(5)
            late = sub.seek(3)
            assert (late["n"].value, late["mesh"][:].tolist()) == (3, [0, 1, 2, 3])
            assert [sub.seek(1).number, next(sub)["n"].value] == [1, 2]
            with pytest.raises(cairn.Invalid, match="finished"):
                late["n"]
            with pytest.raises(cairn.Invalid, match="-1"):
                sub.seek(-1)


def test_a_restarted_publisher_adds_to_its_kept_steps() -> None:
    for _ in range(2):
        with cairn.publish("c", keep=True, append=True) as pub:
            write(pub, range(pub.step_number, pub.step_number + 2))
    with cairn.subscribe("c") as sub:
        assert [(step.number, step["n"].value) for step in sub] == [(n, n) for n in range(4)]


def test_a_sample_has_true_numbers_and_counts_what_it_missed(route: Route) -> None:
    write(route.pub, range(8))
    sub = route.subscribe(every=3)
    steps = (next(sub) for _ in range(3))
    assert [(s.number, s.missed, s["n"].value) for s in steps] == [(0, 0, 0), (3, 2, 3), (6, 2, 6)]


def test_a_late_viewer_gets_the_latest_step_and_the_mesh(route: Route) -> None:
    write(route.pub, range(501))
    step = next(route.subscribe(flow="latest"))
    assert (step.number, step.missed, step["mesh"].written) == (500, 500, 0)
    assert step["mesh"][:].tolist() == [0, 1, 2, 3]


def test_a_named_subscription_resumes(route: Route) -> None:
    write(route.pub, range(4))
    with route.subscribe(subscription="plots") as sub:
        assert [next(sub).number for _ in range(3)] == [0, 1, 2]
    assert next(route.subscribe(subscription="plots"))["n"].value == 2


def test_workers_share_the_steps(route: Route) -> None:
    write(route.pub, range(6))
    workers = [route.subscribe(share="on-demand") for _ in range(2)]
    assert sorted(next(workers[turn % 2])["n"].value for turn in range(6)) == list(range(6))


def test_a_subscriber_that_is_replaced_is_evicted() -> None:
    with cairn.publish("c") as pub, cairn.subscribe("c", subscription="a") as old:
        write(pub, range(1))
        next(old)
        with cairn.subscribe("c", subscription="a") as new:
            next(new)
            with pytest.raises(cairn.Evicted):
                next(old)


def test_an_abort_is_not_the_end_of_the_stream() -> None:
    with cairn.publish("c") as pub, cairn.subscribe("c") as sub:
        write(pub, range(1))
        assert next(sub)["n"].value == 0
        pub.abort("the mesh is tangled")
        with pytest.raises(cairn.PeerLost, match="the mesh is tangled"):
            next(sub)
