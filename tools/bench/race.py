"""Runs the contenders of one case in turns, and judges the result."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Any

from verdict import Case, Target, beats_limit, choose_target, median_interval

Row = dict[str, Any]

OUTCLASSED = 1.3  # a setting that is this far behind the best of its role is not run again
CLOSE = 0.1  # a figure this near its target gets enough rounds for a confidence interval
PEER_FAILURES = 3
CLOSE_ROUNDS = 6


def figure_in_json(output: str) -> float:
    (entry,) = json.loads(output)[0]["contenders"].values()
    return float(entry["figure"])


def figure_on_last_line(output: str) -> float:
    return float(output.splitlines()[-1])


@dataclass
class Contender:
    name: str
    role: str  # cairn, encrypted, limit or peer
    family: str  # every family must have a figure: settings of one peer stand in for each other
    command: Sequence[str]
    parse: Callable[[str], float]
    environment: dict[str, str] = field(default_factory=dict)
    figures: list[float] = field(default_factory=list)
    failures: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.figures)

    @property
    def failed(self) -> bool:
        """A peer that crashes now and then is judged by the trials that it finishes."""
        return self.failures >= (PEER_FAILURES if self.role == "peer" else 1)

    def run(self, case: Case) -> None:
        """Runs one trial. The harness ends a trial that hangs."""
        with tempfile.TemporaryDirectory(prefix="cairn-bench-") as scratch:
            done = subprocess.run(
                self.command,
                cwd=scratch,
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
        try:
            done.check_returncode()
            self.figures.append(self.parse(done.stdout))
        except (subprocess.CalledProcessError, ValueError, LookupError):
            self.failures += 1
            said = done.stderr.strip() or done.stdout.strip() or f"exit status {done.returncode}"
            print(f"{self.name} failed in {case.name}:\n{said}", file=sys.stderr)


@dataclass
class Race:
    case: Case
    contenders: list[Contender]
    missing: list[str]  # peers that belong in this case, and cannot be run

    def best(self, role: str) -> Contender | None:
        finishers = [c for c in self.contenders if c.role == role and c.figures and not c.failed]
        pick = max if self.case.more_is_better else min
        return pick(finishers, key=lambda contender: contender.median, default=None)

    def figure(self, role: str) -> float | None:
        best = self.best(role)
        return best.median if best else None

    def target(self) -> Target | None:
        return choose_target(self.case, *map(self.figure, ("cairn", "peer", "limit")))

    def bar(self) -> float | None:
        """The target, in the case's unit."""
        target = self.target()
        basis = target and self.figure(target.basis)
        return target.factor * basis if target and basis else self.case.ceiling

    def is_in_the_running(self, contender: Contender, margin: float) -> bool:
        best = self.best(contender.role)
        if contender.failed or best is None or not contender.figures:
            return not contender.failed
        return contender is best or self.case.lead(best.median, contender.median) < margin

    def run_rounds(self, rounds: int, roles: set[str]) -> None:
        """A setting gets one more chance if it is behind, and after that only if it is near."""
        for number in range(rounds):
            margin = OUTCLASSED if number < 2 else 1 + CLOSE
            for contender in self.contenders:
                behind = contender.role in roles and len(contender.figures) <= number
                if behind and self.is_in_the_running(contender, margin):
                    contender.run(self.case)

    def is_close(self) -> bool:
        """Whether some round came near the target, or the rounds fell on both sides of it."""
        shares = self.shares()
        return bool(shares) and min(shares) < 1 + CLOSE and max(shares) > 1 - CLOSE

    def limit_beaten(self) -> bool:
        limit = self.figure("limit") if self.case.needs_peer else None
        return any(beats_limit(self.case, self.figure(role), limit) for role in ("cairn", "peer"))

    def run(self, rounds: int) -> None:
        if self.case.ceiling is not None:
            self.run_rounds(1, {"cairn"})  # memory and idleness hardly vary
            return
        self.run_rounds(rounds, {"cairn", "encrypted", "limit", "peer"})
        target = self.target()
        if target and rounds > 1 and self.is_close():
            self.run_rounds(CLOSE_ROUNDS, {"cairn", target.basis})

    def shares(self) -> list[float]:
        """Cairn's figure as a share of the target, round by round."""
        target, cairn = self.target(), self.best("cairn")
        basis = target and self.best(target.basis)
        if not (target and cairn and basis):
            return []
        pairs = zip(cairn.figures, basis.figures, strict=False)
        return [ours / (target.factor * theirs) for ours, theirs in pairs]

    def absent(self) -> list[str]:
        """The peers that belong in this row, and have no figure."""
        entered = {c.family for c in self.contenders if c.role == "peer"}
        finished = {c.family for c in self.contenders if c.figures and not c.failed}
        return self.missing + sorted(entered - finished)

    def row(self) -> Row:
        cairn, bar, target, peer = (
            self.figure("cairn"),
            self.bar(),
            self.target(),
            self.best("peer"),
        )
        reached = cairn is not None and bar is not None and self.case.lead(cairn, bar) >= 1
        met = reached and not (self.case.needs_peer and self.absent())
        by_limit = self.case.needs_peer and target is not None and target.basis == "limit"
        return {
            "case": self.case.name,
            "unit": self.case.unit,
            "cairn": cairn,
            "peer": self.figure("peer"),
            "peer_name": peer.name if peer else None,
            "limit": self.figure("limit"),
            "target": bar,
            "met": met if self.case.ratio or self.case.ceiling else None,
            "met_by_limit": met and by_limit and not self.reaches_ratio(),
            "target_basis": target.basis if target else None,
            "more_is_better": self.case.more_is_better,
            "encrypted": self.figure("encrypted"),
            "interval": median_interval(self.shares()),
            "limit_beaten": self.limit_beaten(),
            "missing": self.absent(),
            "trials": {contender.name: contender.figures for contender in self.contenders},
        }

    def reaches_ratio(self) -> bool:
        cairn, peer, ratio = self.figure("cairn"), self.figure("peer"), self.case.ratio
        return bool(cairn and peer and ratio and self.case.lead(cairn, ratio * peer) >= 1)


def choose(races: list[Race], patterns: Sequence[str]) -> list[Race]:
    """Those whose names match. It exits if none does."""
    chosen = [r for r in races if any(fnmatch(r.case.name, p) for p in patterns or ["*"])]
    if not chosen:
        print(f"The cases are {', '.join(r.case.name for r in races)}.", file=sys.stderr)
        sys.exit(2)
    return chosen
