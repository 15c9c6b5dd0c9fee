"""What is left open is closed as a `with` would have closed it."""

import subprocess
import sys
from pathlib import Path

import cairn
import pytest

PROGRAM = """
import cairn, multiprocessing, sys, threading

held = []

def write(pub):
    for number in range(3):
        with pub.step() as step:
            step.put('x', number)

def write_last(pub):
    threading.main_thread().join()
    write(pub)

def work(hold=False, end='pass', late=False):
    pub = cairn.publish('c')
    if hold:
        held.append(pub)
    if late:
        threading.Thread(target=write_last, args=(pub,)).start()
    else:
        write(pub)
    exec(end)

def run(kind, **how):
    worker = kind(target=work, kwargs=how)
    worker.start()
    worker.join()

fork, spawn = (multiprocessing.get_context(way).Process for way in ('fork', 'spawn'))
if __name__ == '__main__':
    exec(sys.argv[1])
"""


def run(statement: str) -> None:
    Path("program.py").write_text(PROGRAM)
    subprocess.run([sys.executable, "program.py", statement], timeout=60, check=False)


@pytest.mark.parametrize(
    "statement",
    [
        "run(fork)",
        "run(fork, hold=True)",
        "run(fork, hold=True, end='sys.exit()')",
        "run(fork, late=True)",
        "own = cairn.publish('other'); run(fork, hold=True)",
        "run(spawn, hold=True)",
        "work(hold=True, end='sys.exit(0)')",
        "run(threading.Thread, hold=True, end='1 / 0')",
        "import code; code.InteractiveInterpreter().runsource('1 / 0'); work(hold=True)",
    ],
)
def test_an_orderly_end_loses_nothing(statement: str) -> None:
    run(statement)
    with cairn.subscribe("c", timeout=5) as sub:
        assert [step["x"].value for step in sub] == [0, 1, 2]


@pytest.mark.parametrize(
    "statement",
    [
        "work(end='1 / 0')",
        "work(hold=True, end='1 / 0')",
        "work(end='raise KeyboardInterrupt')",
        "run(fork, end='1 / 0')",
        "run(fork, hold=True, end='sys.exit(3)')",
        "run(spawn, end='1 / 0')",
        "run(threading.Thread, end='1 / 0')",
    ],
)
def test_an_uncaught_exception_is_not_the_end_of_the_stream(statement: str) -> None:
    run(statement)
    with cairn.subscribe("c", run="last") as sub:
        assert [next(sub)["x"].value for _ in range(3)] == [0, 1, 2]
        with pytest.raises(cairn.PeerLost):
            next(sub)
