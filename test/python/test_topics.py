import subprocess
import sys
import time
from collections.abc import Iterator
from queue import SimpleQueue

import cairn
import numpy as np
import pytest
from support import EXAMPLES


@pytest.fixture
def service(scratch: None) -> Iterator[cairn.Topics]:
    with cairn.Topics("service") as member:
        yield member


def process_until(member: cairn.Topics, got: list[cairn.Message], count: int) -> None:
    while len(got) < count:
        member.process()


@pytest.mark.parametrize("delivery", ["push", "pull"])
def test_values_arrive_as_they_were_and_outlast_the_service(
    service: cairn.Topics, delivery: "cairn._topics.Delivery"
) -> None:
    got: list[cairn.Message] = []
    grid = np.arange(60000, dtype=">f4").reshape(200, 300).T
    header = {"n": 7, "big": 2**63, "x": 0.5, "z": 1j, "ok": True, "où": "été"}
    service.subscribe("a.*", got.append, delivery)
    service.add("a.b").publish(
        {"grid": grid, "list": [1, 2], "none": np.zeros((0, 2)), "raw": b"\0\1"}, header
    )
    process_until(service, got, 1)
    service.close()

    (message,) = got
    assert (message.topic, message.number, message.header) == ("a.b", 0, header)
    assert [type(value) for value in message.header.values()] == list(map(type, header.values()))
    assert np.array_equal(message.body["grid"], grid)
    assert message.body["list"].tolist() == [1, 2]
    assert message.body["none"].shape == (0, 2)
    assert bytes(message.body["raw"]) == b"\0\1"


def test_a_program_that_only_exits_delivers_what_it_published(service: cairn.Topics) -> None:
    got: list[cairn.Message] = []
    service.subscribe("**", got.append, filter='return header("n") >= 97;')
    code = "import cairn\nt = cairn.Topics('service').add('t')\n"
    code += "for n in range(100): t.publish(header={'n': n})"
    with subprocess.Popen([sys.executable, "-c", code]) as publisher:
        process_until(service, got, 3)
    assert publisher.returncode == 0
    assert [message.number for message in got] == [97, 98, 99]


def test_a_listener_runs_on_arrival_and_may_publish(
    service: cairn.Topics, capsys: pytest.CaptureFixture[str]
) -> None:
    answered: SimpleQueue[cairn.Message] = SimpleQueue()
    answers = service.add("answer")
    service.subscribe("question", lambda it: answers.publish({"y": 1 / it.body["x"]}), "arrival")
    service.subscribe("answer", answered.put, "arrival")
    questions = service.add("question")
    questions.publish({"x": 0})
    questions.publish({"x": 4})
    assert answered.get(timeout=30).body == {"y": 0.25}
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_an_exception_comes_out_of_process_and_loses_no_other_event(service: cairn.Topics) -> None:
    got: list[cairn.Message] = []

    def listener(message: cairn.Message) -> None:
        if message.number == 0:
            raise KeyError("mine")
        got.append(message)

    service.subscribe("t", listener)
    topic = service.add("t")
    for _ in range(3):
        topic.publish()
    with pytest.raises(KeyError, match="mine"):
        service.process()
    assert not got
    process_until(service, got, 2)


def test_listing_removing_and_expiring(service: cairn.Topics) -> None:
    subscription = service.subscribe("a.*", print)
    brief, other = service.add("a.brief", ttl=0.01), service.add("b")
    brief.wait_for_subscriptions()
    assert [(row.name, row.subscriptions) for row in service.list()] == [("a.brief", 1), ("b", 0)]
    brief.publish()
    other.publish()
    while service.counts()["expired"] == 0:
        time.sleep(0.005)
    assert service.counts().items() >= {"unheard": 1, "processed": 0, "has_directory": True}.items()
    other.remove()
    subscription.close()
    subscription.close()
    assert [(row.name, row.subscriptions) for row in service.list()] == [("a.brief", 0)]
    with pytest.raises(cairn.Invalid, match="has been removed"):
        other.publish()


def test_mistakes_name_their_cause(service: cairn.Topics) -> None:
    topic = service.add("t")
    for value in (None, ["a"], [[1], [1, 2]], 2**70, np.ma.masked_equal([1, 2], 1)):
        with pytest.raises(cairn.WrongType, match="'x' cannot be published"):
            topic.publish({"x": value})
    with pytest.raises(cairn.Invalid, match="without NUL"):
        topic.publish({"x": "a\0b"})
    with pytest.raises(cairn.Invalid, match="whole part"):
        service.subscribe("t*", print)
    with pytest.raises(cairn.TimedOut):
        service.process(0)
    service.close()
    with pytest.raises(cairn.Invalid, match="has been closed"):
        topic.publish()


def test_the_manuals_example() -> None:
    printed = subprocess.check_output([sys.executable, EXAMPLES / "python/topics.py"], text=True)
    assert printed == "solver.residual 0 8.0\n"
