"""Hints of a simulation's phases, for stagers."""

import sys
from typing import Literal

from . import _core
from ._errors import Invalid

_PHASES = ("computing", "communicating", "iterated")


def hint(phase: Literal["computing", "communicating", "iterated"]) -> None:
    """Says what this process does from now on; or that its main loop has come round."""
    if phase not in _PHASES:
        raise Invalid(f"a phase is one of {', '.join(_PHASES)}, not {phase!r}")
    caller = sys._getframe(1)
    _core.hint(_PHASES.index(phase), id(caller.f_code) + caller.f_lasti)
