"""The races of the stage and reduce suites, between two namespaces whose links tc shapes."""

import atexit
import os
import shlex
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import loopback
from peers import HEADERS, HERE, ROOT, Missing, compile_c, find_open_mpi, package_flags
from race import Contender, Race, choose, figure_on_last_line
from verdict import Case

UNSHAPED = 0
RATES = [20, 40, 80, 120, UNSHAPED]  # MB/s
CHANGING, SHARED = 1, 100  # two more links: one whose rate is changed, and the stage suite's
FIXED = {"none": "reduce=off", "lz4": "codec=lz4", "zstd": "codec=zstd", "zfp": "codec=zfp"}
STEP, LARGE_STEP = 12, 222  # MB
WARM_UP = 2  # steps
CHANGE_AT = 6


def shaping(link: int, rate: int) -> str:
    how = f"tbf rate {8 * rate}mbit burst 256kb latency 20ms" if rate else "pfifo limit 10000"
    return f"tc qdisc replace dev link{link} root {how}"


def make_far_site() -> list[str]:
    """Gives the command that enters it. It lasts as long as this process does."""
    pipe = subprocess.PIPE
    holder = subprocess.Popen(
        ["unshare", "--net", "sh", "-c", "echo; cat"], stdin=pipe, stdout=pipe
    )
    atexit.register(holder.communicate)
    if not holder.stdout or not holder.stdout.readline():
        raise Missing("a second network namespace cannot be made")
    os.environ["BENCH_FAR_SITE"] = f"/proc/{holder.pid}/ns/net"
    enter = ["nsenter", f"--net={os.environ['BENCH_FAR_SITE']}"]
    links = [*RATES, CHANGING, SHARED]
    for link in links:
        pair = f"link{link} type veth peer name link{link} netns {holder.pid}"
        subprocess.run(["ip", "link", "add", *pair.split()], check=True)
    for host, prefix in (1, []), (2, enter):
        script = ["ip link set lo up", "echo 1 >/proc/sys/net/ipv4/tcp_no_metrics_save"]
        script.append("echo reno >/proc/sys/net/ipv4/tcp_congestion_control")
        for link in links:
            script.append(f"ip address add 198.18.{link}.{host}/24 dev link{link}")
            script.append(f"ip link set link{link} up")
            script += [shaping(link, link)] if link > CHANGING else []
        subprocess.run([*prefix, "sh", "-ec", "\n".join(script)], check=True)
    return enter


def cairn_flags(build: Path, *libraries: str) -> list[str]:
    folder = build / ".libs"
    return [*HEADERS, f"-L{folder}", f"-Wl,-rpath,{folder}", *(f"-l{name}" for name in libraries)]


def steady(output: str) -> float:
    return statistics.median(map(float, output.split()[WARM_UP:]))


def steps_to_follow(output: str) -> float:
    """The lines are the fixed choices' latencies at the new rate, and then those of auto."""
    *fixed, auto = output.splitlines()
    after = list(map(float, auto.split()[CHANGE_AT:]))
    best = min(map(steady, fixed))
    return next((n for n, taken in enumerate(after, 1) if taken <= 1.1 * best), len(after) + 1)


class Reduction:
    def __init__(self, build: Path, folder: Path) -> None:
        compile_c(
            ["-o", "reduce", HERE / "peers/reduce.c", *cairn_flags(build, "cairn", "m")], folder
        )
        self.program, self.atoms = str(folder / "reduce"), folder / "atoms.data"
        if not self.atoms.exists():
            flags = [*package_flags("liblammps", "liblammps-dev"), *find_open_mpi().flags]
            compile_c(["-o", "atoms", HERE / "peers/atoms.c", *flags], folder)
            subprocess.run([folder / "atoms", self.atoms], check=True)

    def run(self, name: str, link: int, words: Sequence[object], role: str = "peer") -> Contender:
        command = [self.program, *map(str, words)]
        return Contender(name, role, name, command, steady, {"CAIRN_INTERFACE": f"link{link}"})

    def choice(self, name: str, field: object, link: int) -> Race:
        def words(settings: str) -> list[object]:
            return ["get", field, STEP, WARM_UP + (3 if link else 40), f"interface=, {settings}"]

        contenders = [self.run("auto", link, words("reduce=auto"), "cairn")]
        contenders += [self.run(fixed, link, words(settings)) for fixed, settings in FIXED.items()]
        case = Case("reduce", f"{name}-{link or 'unshaped'}", "ms", False, 2, 1.1, None)
        return Race(case, contenders, [])

    def change(self, before: int, after: int) -> Race:
        def line(steps: int, *more: object) -> str:
            return shlex.join(map(str, [self.program, "get", "smooth", STEP, steps, *more]))

        script = [shaping(CHANGING, after)]
        script += [line(WARM_UP + 3, f"interface=, {settings}") for settings in FIXED.values()]
        script.append(shaping(CHANGING, before))
        script.append(
            line(CHANGE_AT + 10, "interface=, reduce=auto", CHANGE_AT, shaping(CHANGING, after))
        )
        command, on = ["sh", "-ec", "\n".join(script)], {"CAIRN_INTERFACE": f"link{CHANGING}"}
        case = Case("reduce", f"change-{before}-{after}", "steps", False, 2, None, 5)
        return Race(case, [Contender("auto", "cairn", "auto", command, steps_to_follow, on)], [])

    def races(self) -> list[Race]:
        fields = {"lammps": self.atoms, "smooth": "smooth", "noise": "noise"}
        races = [self.choice(name, data, link) for name, data in fields.items() for link in RATES]
        races += [self.change(20, 1000), self.change(1000, 20)]

        def large(name: str, link: int, mode: str, settings: str, steps: int) -> Contender:
            words = [mode, "smooth", LARGE_STEP, WARM_UP + steps, f"interface=, {settings}"]
            return self.run(name, link, words, "peer" if name == "none" else "cairn")

        raw = {link: large("none", link, "get", "reduce=off", 1) for link in (20, 40)}
        for link, fetch in raw.items():
            lossy = large("auto", link, "get", "error_bound=0.1%", 5)
            races.append(
                Race(Case("reduce", f"lossy-{link}", "ms", False, 2, 0.1, None), [lossy, fetch], [])
            )
        query = large("query", 40, "ask", "", 15)
        races.append(
            Race(Case("reduce", "query-40", "ms", False, 2, 1 / 300, None), [query, raw[40]], [])
        )
        return races


def staging_races(build: Path, folder: Path, enter: list[str]) -> list[Race]:
    mpi, program = find_open_mpi(), str(folder / "staged")
    flags = [
        f"-I{ROOT}/flexpath/mpi/include",
        *cairn_flags(build, "cairn-mpi", "cairn"),
        *mpi.flags,
    ]
    compile_c(["-o", program, HERE / "peers/staged.c", *flags], folder)
    near, far = (f"198.18.{SHARED}.{host}" for host in (1, 2))
    agent = folder / "agent"
    agent.write_text(
        f'#!/bin/sh\nshift\nexec {shlex.join(enter)} unshare --uts sh -c "hostname far; $*"\n'
    )
    agent.chmod(0o755)
    mca = {"plm_rsh_agent": agent, "pml": "ob1", "btl": "tcp,self", "mpi_yield_when_idle": 1}
    mca |= {f"{layer}_tcp_if_include": f"link{SHARED}" for layer in ("btl", "oob")}
    settings = {f"OMPI_MCA_{key}": str(value) for key, value in mca.items()}
    settings["CAIRN_INTERFACE"] = f"link{SHARED}"
    launch = [
        *mpi.launcher,
        "--bind-to",
        "none",
        "--host",
        f"{near},{far}",
        "-x",
        "CAIRN_INTERFACE",
    ]

    def way(name: str, role: str, mode: str, beside: Sequence[str] = ()) -> Contender:
        hints = ["-x", f"LD_PRELOAD={build}/.libs/libcairn-hints.so"] if role == "cairn" else []
        script = [f"timeout 60 {shlex.join([*enter, *beside])} >/dev/null &"] if beside else []
        script.append(shlex.join(["timeout", "60", *launch, *hints, program, mode, far]))
        script += ["wait $!"] if beside else []
        script += [shlex.join([program, "check", "kept"])] if mode == "channel" else []
        command = ["sh", "-ec", "\n".join(script)]
        return Contender(name, role, name, command, figure_on_last_line, settings)

    stager = [str(build / "cairn"), "stage", "run", "kept"]
    both = [way("phase-aware", "cairn", "channel", [*stager, "--phase-aware"])]
    both.append(way("no output", "limit", "none"))
    others = {
        "continuous": way("continuous drain", "peer", "channel", stager),
        "files": way("synchronous files", "peer", "file", [program, "store", far]),
    }
    return [
        Race(Case("stage", f"beside-{name}", "s", False, 2, 1.01, None, True), [*both, other], [])
        for name, other in others.items()
    ]


def line_up(suite: str, build: Path, patterns: Sequence[str]) -> list[Race]:
    folder = build / "bench-peers/shaped"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        loopback.enter()
        enter = make_far_site()
        stages = suite == "stage"
        races = staging_races(build, folder, enter) if stages else Reduction(build, folder).races()
    except (Missing, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"the {suite} suite cannot run: {error}")
    return choose(races, patterns)
