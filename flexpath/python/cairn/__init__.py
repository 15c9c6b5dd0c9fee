"""Cairn's channels of steps, its stones and its topics, with NumPy arrays."""

from . import _core
from ._derive import Derivation, Input, deploy, register_derivation
from ._errors import (
    Corrupt,
    Denied,
    Error,
    Evicted,
    Fault,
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
from ._hints import hint
from ._monitor import Report, SubscriberStatus, evict, report
from ._publisher import Draft, Publisher, publish
from ._query import Answer, Query
from ._stones import Event, Node, Overlay, Source, Stone, join
from ._subscriber import Step, Subscriber, subscribe
from ._topics import Message, Subscription, Topic, TopicInfo, Topics
from ._types import Type
from ._variables import Block, Variable

__version__ = _core.version()
__all__ = [
    "Answer",
    "Block",
    "Corrupt",
    "Denied",
    "Derivation",
    "Draft",
    "Error",
    "Event",
    "Evicted",
    "Fault",
    "InUse",
    "Input",
    "Invalid",
    "Limit",
    "Message",
    "NoMemory",
    "Node",
    "NotFound",
    "OutOfRange",
    "Overlay",
    "PeerLost",
    "Publisher",
    "Query",
    "Report",
    "Source",
    "Step",
    "Stone",
    "Subscriber",
    "SubscriberStatus",
    "Subscription",
    "SystemFailure",
    "TimedOut",
    "Topic",
    "TopicInfo",
    "Topics",
    "Type",
    "Unreachable",
    "Unsupported",
    "Variable",
    "WrongType",
    "deploy",
    "evict",
    "hint",
    "join",
    "publish",
    "register_derivation",
    "report",
    "subscribe",
]
