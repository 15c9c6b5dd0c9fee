"""Cairn's Python package, as the manual uses it: each step is read into a new array."""

import sys

import cairn
from steps import Array, Publisher, Subscriber, run


def publish(array: Array) -> Publisher:
    with cairn.publish("steps") as pub:
        while (yield):
            with pub.step() as step:
                step.put("v0", array)


def subscribe(_: Array) -> Subscriber:
    with cairn.subscribe("steps") as sub:
        for step in sub:
            array = step["v0"][:]
            step.finish()  # as the other contenders do before their array is checked
            yield array
            del array


if __name__ == "__main__":
    sys.exit(run(publish, subscribe))
