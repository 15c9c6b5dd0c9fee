"""The rule for speed targets, and the statistics behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

SHARE_OF_LIMIT = 0.85
NOISE = 0.05  # a limit is beaten only by more than this
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Case:
    """One row, as `cairn bench --list` describes it. It has a ratio, a ceiling or no target."""

    suite: str
    name: str
    unit: str
    more_is_better: bool
    processes: int
    ratio: float | None
    ceiling: float | None
    of_limit: bool = False  # the ratio is to the limit, and a peer is only shown beside it

    @property
    def needs_peer(self) -> bool:
        return self.ratio is not None and not self.of_limit

    def lead(self, figure: float, other: float) -> float:
        """How many times better `figure` is than `other`."""
        high, low = (figure, other) if self.more_is_better else (other, figure)
        return high / low if low else math.inf


@dataclass(frozen=True)
class Target:
    """What Cairn has to reach: `factor` times the figure of `basis`, "peer" or "limit"."""

    basis: str
    factor: float


def beats_limit(case: Case, figure: float | None, limit: float | None) -> bool:
    return figure is not None and limit is not None and case.lead(figure, limit) > 1 + NOISE


def choose_target(
    case: Case, cairn: float | None, peer: float | None, limit: float | None
) -> Target | None:
    """The stated ratio, unless that lies beyond a limit which nobody has beaten."""
    if case.ratio is not None and case.of_limit:
        return Target("limit", case.ratio)
    if case.ratio is None or peer is None:
        return None
    if (
        limit is not None
        and case.lead(case.ratio * peer, limit) > 1
        and not beats_limit(case, cairn, limit)
        and not beats_limit(case, peer, limit)
    ):
        return Target("limit", SHARE_OF_LIMIT if case.more_is_better else 1 / SHARE_OF_LIMIT)
    return Target("peer", case.ratio)


def median_interval(samples: Sequence[float]) -> tuple[float, float] | None:
    """A 95% interval for the median, whatever the distribution. It takes six samples or more."""
    ordered = sorted(samples)
    count = len(ordered)
    interval = None
    outside = 0
    for trimmed in range(count // 2):
        outside += 2 * math.comb(count, trimmed)
        if outside > (1 - CONFIDENCE) * 2**count:
            break
        interval = (ordered[trimmed], ordered[-1 - trimmed])
    return interval
