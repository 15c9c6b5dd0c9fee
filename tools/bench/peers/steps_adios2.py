"""ADIOS2, through its bare bindings, which are quicker than the Stream class over them. Each step
is read into the same array. The words are those of adios2.c."""

import sys
from importlib import import_module
from typing import Any

from steps import Array, Publisher, Subscriber, run


def declare() -> tuple[Any, Any, Any]:
    """ADIOS2 is loaded after the sides have been forked, as it would be in two programs."""
    bindings = import_module("adios2.bindings")
    adios = bindings.ADIOS()
    io = adios.DeclareIO("bench")
    io.SetEngine(sys.argv[5])
    io.SetParameters(dict(pair.split("=") for pair in sys.argv[6].split(",")))
    return bindings, adios, io


def publish(array: Array) -> Publisher:
    bindings, _adios, io = declare()
    deferred = bindings.Mode.Deferred
    variable = io.DefineVariable("v0", array, array.shape, [0], array.shape, True)
    engine = io.Open("steps", bindings.Mode.Write)
    if sys.argv[7] == "locked":
        engine.LockWriterDefinitions()
    while (yield):
        engine.BeginStep()
        engine.Put(variable, array, deferred)
        engine.EndStep()
    engine.Close()


def subscribe(array: Array) -> Subscriber:
    bindings, _adios, io = declare()
    deferred, ok = bindings.Mode.Deferred, bindings.StepStatus.OK
    engine = io.Open("steps", bindings.Mode.Read)
    if sys.argv[7] == "locked":
        engine.LockReaderSelections()
    while engine.BeginStep() == ok:
        engine.Get(io.InquireVariable("v0"), array, deferred)
        engine.EndStep()
        yield array
    engine.Close()


if __name__ == "__main__":
    sys.exit(run(publish, subscribe))
