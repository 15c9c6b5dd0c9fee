"""Publish and subscribe to Cairn's channels of steps, with NumPy arrays."""

from . import _core
from ._errors import (
    Corrupt,
    Denied,
    Error,
    InUse,
    Invalid,
    Limit,
    NoMemory,
    NotFound,
    OutOfRange,
    PeerLost,
    SystemFailure,
    TimedOut,
    Unreachable,
    Unsupported,
    WrongType,
)
from ._publisher import Draft, Publisher, publish
from ._subscriber import Block, Step, Subscriber, Variable, subscribe

__version__ = _core.version()
__all__ = [
    "Block",
    "Corrupt",
    "Denied",
    "Draft",
    "Error",
    "InUse",
    "Invalid",
    "Limit",
    "NoMemory",
    "NotFound",
    "OutOfRange",
    "PeerLost",
    "Publisher",
    "Step",
    "Subscriber",
    "SystemFailure",
    "TimedOut",
    "Unreachable",
    "Unsupported",
    "Variable",
    "WrongType",
    "publish",
    "subscribe",
]
