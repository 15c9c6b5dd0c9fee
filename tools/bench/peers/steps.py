"""Runs one trial of a Python program: SCRIPT LIBRARY SUITE CASE SECONDS [WORD]...

The library is the harness, with python.c as its driver. It forks the two sides. A publisher is sent
True for each step that it is to put, and then False. A subscriber yields each array that it reads.
"""

import ctypes
import os
import sys
from collections.abc import Callable, Generator

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Publisher = Generator[None, bool, None]
Subscriber = Generator[Array, object, None]

_sides: tuple[Callable[[Array], Publisher], Callable[[Array], Subscriber]]


def start(publishes: bool, memory: memoryview) -> Publisher | Subscriber:
    array = np.frombuffer(memory, np.float64)
    if not publishes:
        return _sides[1](array)
    publisher = _sides[0](array)
    next(publisher)
    return publisher


def run(publish: Callable[[Array], Publisher], subscribe: Callable[[Array], Subscriber]) -> int:
    global _sides
    _sides = publish, subscribe
    words = [os.fsencode(word) for word in sys.argv[1:]]
    harness = ctypes.PyDLL(sys.argv[1])
    return int(harness.main(len(words), (ctypes.c_char_p * (len(words) + 1))(*words)))
