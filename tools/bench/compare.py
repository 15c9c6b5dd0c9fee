"""Measures Cairn, its peers and the hardware's limit side by side, and says which targets are met.

ADIOS2 is taken from ADIOS2_PREFIX, or else installed with micromamba; EVPath, with its FFS and CoD,
from EVPATH_PREFIX; Open MPI, ZeroMQ and libfabric through pkg-config. The flexpath suite ends with
counts from thousands of simulated ranks, as the case "scale". The exit status is 1 if a trial
fails, and 2 for a wrong call; a target that is not met is only reported.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import hdf5
import loopback
import shaped
import sites
from peers import (
    MALLOC_TUNING,
    PEERS,
    Installation,
    Missing,
    Peer,
    bare_libfabric,
    build,
    cairn_adios1,
    cairn_adios2,
    cairn_evpath,
    cairn_python,
)
from race import Contender, Race, Row, figure_in_json, figure_on_last_line
from verdict import Case

SHAPED = "wan", "stage", "reduce"
SUITES = [
    "channel",
    "events",
    "ffs",
    "cod",
    "stones",
    "topics",
    "evpath",
    "flexpath",
    "adios",
    "hdf5",
    "stage",
    "reduce",
    "fabric",
    "wan",
]
SCALE = "test/flexpath/sim/scale"
MET = {True: "yes", False: "no", None: "-"}
LEGEND = """
yes*  met only by reaching 85% of the limit, as the stated ratio lies beyond the limit
[ ]   a 95% confidence interval for Cairn's figure as a share of the target"""


@dataclass
class Field:
    """The peers that a run needs: built and ready, or missing."""

    needed: list[Peer]
    ready: dict[str, tuple[Installation, Path]] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="quickstart bench", description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--build", required=True, type=Path, help="where Cairn has been built")
    parser.add_argument("--json", action="store_true", help="print a list of rows in JSON")
    parser.add_argument(
        "--case",
        action="append",
        default=[],
        metavar="PATTERN",
        help="run only the cases that match, such as 'tcp-*'; may be repeated",
    )
    parser.add_argument("--seconds", help="of each trial (default 0.15; for wan, 1)")
    parser.add_argument("--rounds", help="trials for a median (default 3; on shaped links, 1)")
    arguments = parser.parse_args()
    arguments.seconds = arguments.seconds or ("1" if arguments.suite == "wan" else "0.15")
    arguments.rounds = arguments.rounds or ("1" if arguments.suite in SHAPED else "3")
    arguments.build = arguments.build.resolve()
    if not os.access(arguments.build / "cairn", os.X_OK):
        parser.error(f"{arguments.build} has no cairn command; build the project there first")
    return arguments


def cairn_bench(arguments: argparse.Namespace, *options: str) -> list[str]:
    cairn = str(arguments.build / "cairn")
    return [cairn, "bench", arguments.suite, "--json", f"--seconds={arguments.seconds}", *options]


def is_scale(arguments: argparse.Namespace, pattern: str) -> bool:
    return bool(arguments.suite == "flexpath") and pattern.rstrip("*") in ("scale", "")


def count_at_scale(build_folder: Path) -> list[Row] | None:
    """Gives None if the program fails, which has then said why."""
    make = ["make", "--silent", "--no-print-directory", "-C", str(build_folder), SCALE]
    if subprocess.run(make, stdout=sys.stderr, check=False).returncode != 0:
        return None
    done = subprocess.run([build_folder / SCALE], stdout=subprocess.PIPE, text=True, check=False)
    return list(json.loads(done.stdout)) if done.returncode == 0 else None


def list_cases(arguments: argparse.Namespace) -> list[dict[str, Any]]:
    """`cairn bench` also checks the options that we pass on, and says what is wrong with them."""
    patterns = [f"--case={p}" for p in arguments.case if not is_scale(arguments, p) or p == "*"]
    if arguments.case and not patterns:
        return []
    command = cairn_bench(arguments, "--list", f"--rounds={arguments.rounds}", *patterns)
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return list(json.loads(done.stdout))


def case_of(listed: dict[str, Any]) -> Case:
    return Case(
        suite=listed["suite"],
        name=listed["case"],
        unit=listed["unit"],
        more_is_better=listed["more_is_better"],
        processes=listed["processes"],
        ratio=listed.get("target_ratio"),
        ceiling=listed.get("target_ceiling"),
        of_limit=listed.get("target_basis") == "limit",
    )


def prepare(needed: list[Peer], folder: Path, two_sites: bool) -> Field:
    """Builds the peers' programs, and then leaves the host's network for good."""
    peers = Field(needed)
    for peer in needed:
        try:
            installation = peer.find()
            peers.ready[peer.name] = installation, build(peer, installation, folder)
        except Missing as error:
            peers.missing[peer.name] = str(error)
    try:
        loopback.enter()
    except OSError as error:
        if two_sites:
            sys.exit(f"wan needs network namespaces, and none can be made ({error.strerror})")
        reason = (
            f"peers run only in a network namespace, and none can be made ({error.strerror});"
            " run as root, or allow unprivileged user namespaces"
        )
        peers = Field(needed, missing=peers.missing | dict.fromkeys(peers.ready, reason))
    if two_sites:
        try:
            sites.join(folder)
        except (Missing, OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"wan has no second site: {error}")
    for name, reason in peers.missing.items():
        print(
            f"{name} is missing, so no target that rests on it can be met: {reason}",
            file=sys.stderr,
        )
    return peers


def line_up(arguments: argparse.Namespace, listed: dict[str, Any], peers: Field) -> Race:
    race = Race(case := case_of(listed), [], [])
    for name, entry in listed["contenders"].items():
        role = "peer" if entry["role"] in ("memcpy", "baseline") else entry["role"]
        command = cairn_bench(arguments, "--rounds=1", f"--case={case.name}", f"--only={name}")
        race.contenders.append(Contender(name, role, entry["role"], command, figure_in_json))

    for peer in peers.needed:
        if peer.name in peers.missing and any(peer.settings_for(case)):
            race.missing.append(peer.name)
        if peer.name not in peers.ready:
            continue
        installation, program = peers.ready[peer.name]
        launch = installation.launcher and [*installation.launcher, "-n", str(case.processes)]
        tuning = MALLOC_TUNING if peer.role == "peer" else {}
        for setting in peer.settings_for(case):
            command = [
                *(launch or installation.interpreter),
                str(program),
                case.suite,
                case.name,
                arguments.seconds,
            ]
            race.contenders.append(
                Contender(
                    f"{setting.family} ({setting.detail})",
                    peer.role,
                    setting.family,
                    [*command, *setting.words],
                    figure_on_last_line,
                    tuning | installation.environment | setting.environment,
                )
            )
    return race


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 0.01 else f"{value:.3f}"


def remarks(row: Row) -> str:
    said = [row["peer_name"]] if row["peer_name"] else []
    if row["encrypted"] is not None:
        said.append(f"encrypted: {number(row['encrypted'])}")
    if row["interval"]:
        said.append("[{:.2f}, {:.2f}]".format(*row["interval"]))
    if row["limit_beaten"]:
        said.append("the limit was beaten, and does not count")
    if row["missing"]:
        said.append("missing: " + ", ".join(row["missing"]))
    return "; ".join(said)


def print_line(*cells: str) -> None:
    line = "{:<18} {:<11} {:>10} {:>9} {:>11} {:>9} {:>6}  {:<4}  {}".format(*cells)
    print(line.rstrip(), flush=True)


def print_row(row: Row) -> None:
    figures = (number(row[key]) for key in ("cairn", "peer", "limit", "target"))
    ratio = row["cairn"] / row["peer"] if row["cairn"] is not None and row["peer"] else None
    met = "yes*" if row["met_by_limit"] else MET[row["met"]]
    print_line(row["case"], row["unit"], *figures, number(ratio), met, remarks(row))


def print_counts(rows: list[Row]) -> None:
    line = "{:<48} {:<11} {:>10} {:>10}  {}"
    print("\n" + line.format("case", "unit", "cairn", "target", "met"))
    for row in rows:
        figures = number(row["cairn"]), number(row["target"])
        print(line.format(row["case"], row["unit"], *figures, MET[row["met"]]))


def prepare_races(arguments: argparse.Namespace) -> list[Race]:
    if arguments.suite == "hdf5":
        return hdf5.line_up(arguments.build, arguments.case)
    if arguments.suite in ("stage", "reduce"):
        return shaped.line_up(arguments.suite, arguments.build, arguments.case)
    cases = list_cases(arguments)
    front_ends = cairn_python, cairn_adios1, cairn_adios2, cairn_evpath
    known = [ours(arguments.build) for ours in front_ends] + PEERS
    if arguments.suite == "fabric":
        known.append(bare_libfabric(arguments.build))
    needed = [peer for peer in known if any(any(peer.settings_for(case_of(c))) for c in cases)]
    peers = prepare(needed, arguments.build / "bench-peers", arguments.suite == "wan")
    return [line_up(arguments, listed, peers) for listed in cases]


def main() -> int:
    arguments = parse_arguments()
    races = prepare_races(arguments)
    if overrides := sorted(name for name in os.environ if name.startswith("CAIRN_")):
        print(f"These may change Cairn's defaults: {', '.join(overrides)}", file=sys.stderr)

    if not arguments.json:
        print_line("case", "unit", "cairn", "peer", "limit", "target", "x peer", "met", "peer name")
    for race in races:
        race.run(int(float(arguments.rounds)))
        if not arguments.json:
            print_row(race.row())
    scales = any(is_scale(arguments, pattern) for pattern in arguments.case or ["*"])
    counts = count_at_scale(arguments.build) if scales else []
    rows = [race.row() for race in races] + (counts or [])
    print(json.dumps(rows, indent=2) if arguments.json else LEGEND)
    if counts and not arguments.json:
        print_counts(counts)
    return int(counts is None or any(c.failed for race in races for c in race.contenders))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
