import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cairn

EXAMPLES = Path(__file__).resolve().parents[2] / "doc/examples"
Ends = tuple[cairn.Publisher, cairn.Subscriber]


class Route:
    """A channel that is written and then read: over a transport, or from its log."""

    def __init__(self, way: str, stack: ExitStack) -> None:
        self.way, self._stack = way, stack
        self.pub = stack.enter_context(cairn.publish("c"))

    def subscribe(self, **settings: Any) -> cairn.Subscriber:  # noqa: ANN401
        if self.way == "log":
            self.pub.close()
        else:
            settings["transport"] = self.way
        return self._stack.enter_context(cairn.subscribe("c", **settings))

    def first(self) -> cairn.Step:
        step = next(self.subscribe())
        assert step.transport == self.way
        return step


def start(program: str) -> subprocess.Popen[str]:
    prelude = (
        "import cairn, numpy, os, signal, sys, threading, time\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    )
    pipe = subprocess.PIPE
    command = [sys.executable, "-u", "-c", prelude + program]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
