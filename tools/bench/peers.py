"""Finds the peers, builds our programs for them, and knows their best settings.

Run with names from CONDA_PACKAGES, it installs those that are missing, and prints their prefixes.
"""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from verdict import Case

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
HEADERS = [f"-I{folder}" for folder in sorted(ROOT.glob("*/include"))]
# For each, the variable that names another prefix, and then the packages.
CONDA_PACKAGES = {
    "adios2": ["ADIOS2_PREFIX", "adios2=2.12.1=mpi_mpich_*"],
    "hdf5": ["HDF5_PREFIX", "hdf5=1.14.6=mpi_mpich_*", "h5py=3.16=mpi_mpich_*", "pytest"],
    "hdf5-2": ["HDF5_2_PREFIX", "hdf5=2.2=nompi_*", "h5py=3.16=nompi_*", "pytest"],
}

# Large buffers stay mapped from one step to the next, and in huge pages. This triples SST's rate.
MALLOC_TUNING = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


class Missing(Exception):
    """A peer cannot be had. The text says why, and how to get it."""


@dataclass(frozen=True)
class Installation:
    flags: Sequence[str]
    launcher: Sequence[str] = ()  # takes "-n PROCESSES"; without one, the program forks
    interpreter: Sequence[str] = ()  # or else the program is a library, which this loads
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """One way to run a peer, for the cases that match one of the patterns in `cases`."""

    family: str
    detail: str
    cases: str
    words: Sequence[str] = ()
    environment: dict[str, str] = field(default_factory=dict)

    def enters(self, case: Case) -> bool:
        return any(fnmatch(case.name, pattern) for pattern in self.cases.split())


@dataclass(frozen=True)
class Peer:
    name: str
    suite: str
    program: str
    find: Callable[[], Installation]
    settings: Sequence[Setting]
    role: str = "peer"  # Cairn's Python package and front ends are built and run as peers are

    def settings_for(self, case: Case) -> Iterator[Setting]:
        return (s for s in self.settings if case.suite == self.suite and s.enters(case))


def prefix_flags(prefix: Path, *libraries: str) -> list[str]:
    folders = [folder for folder in (prefix / "lib", prefix / "lib64") if folder.is_dir()]
    return [
        "-isystem",
        str(prefix / "include"),
        *(flag for f in folders for flag in (f"-L{f}", "-Xlinker", f"-rpath={f}")),
        *(f"-l{library}" for library in libraries),
    ]


def package_flags(module: str, package: str) -> list[str]:
    if shutil.which("pkg-config"):
        query = ["pkg-config", "--cflags", "--libs", module]
        found = subprocess.run(query, capture_output=True, text=True, check=False)
        if found.returncode == 0:
            return shlex.split(found.stdout)
    raise Missing(f"pkg-config does not find {module}; on Debian, install {package}")


def prefix_from(variable: str, *files: str) -> Path | None:
    if not os.environ.get(variable):
        return None
    prefix = Path(os.environ[variable]).resolve()
    for file in files:
        if not (prefix / file).exists():
            raise Missing(f"{variable} is {prefix}, which has no {file}")
    return prefix


def conda(name: str) -> Path:
    """Gives the prefix of one of CONDA_PACKAGES, which it installs if need be."""
    variable, *packages = CONDA_PACKAGES[name]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "cairn" / name
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    if not shutil.which("micromamba"):
        raise Missing(
            f"set {variable} to a prefix with {', '.join(packages)} and what they need, or put"
            " micromamba on PATH to have them installed from conda-forge"
        )
    print(f"Installing {name} from conda-forge in {prefix}", file=sys.stderr)
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix)]
    create += ["--override-channels", "--channel", "conda-forge", *packages]
    if subprocess.run(create, stdout=sys.stderr, check=False).returncode != 0:
        raise Missing(f"micromamba could not install {name}; or set {variable}")
    complete.touch()
    return prefix


def adios2_prefix() -> Path:
    return prefix_from("ADIOS2_PREFIX", "include/adios2_c.h", "bin/mpiexec") or conda("adios2")


def find_adios2() -> Installation:
    prefix = adios2_prefix()
    flags = ["-DADIOS2_USE_MPI", *prefix_flags(prefix, "adios2_c_mpi", "adios2_c", "mpi")]
    return Installation(flags, [str(prefix / "bin" / "mpiexec")])


def find_cairn_adios2(build_folder: Path) -> Installation:
    """A build that was not configured with the plugin gets one beside the peers' programs."""
    found, folder = find_adios2(), build_folder / ".libs"
    if not (folder / "libcairn_adios2.so").exists():
        link = [f"-L{folder}", "-Xlinker", f"-rpath={folder}", "-lcairn", "-lstdc++"]
        folder = build_folder / "bench-peers"
        folder.mkdir(exist_ok=True)
        sources = [*ROOT.glob("flexpath/adios/*.c"), *ROOT.glob("flexpath/adios2/*.cpp")]
        flags = ["-shared", "-fPIC", "-std=c++17", "-fvisibility=hidden", f"-I{ROOT}", *HEADERS]
        flags += prefix_flags(adios2_prefix(), "adios2_core")
        compile_c(["-o", "libcairn_adios2.so", "-Wl,-z,nodelete", *sources, *flags, *link], folder)
    return replace(found, environment={"ADIOS2_PLUGIN_PATH": str(folder)})


def cairn_adios2(build_folder: Path) -> Peer:
    words = ["Plugin", "PluginName=cairn,PluginLibrary=cairn_adios2", "unlocked"]
    settings = [Setting("Cairn", "plugin", "adios2-*", words)]
    find = partial(find_cairn_adios2, build_folder)
    return Peer("Cairn's ADIOS2 plugin", "adios", "adios2", find, settings, "cairn")


def in_python(python: Path, script: str, environment: dict[str, str]) -> Installation:
    """Python programs run inside the harness that all others do, which becomes a library."""
    question = "import numpy, sysconfig; print(sysconfig.get_path('include'))"
    asked = [str(python), "-c", question]
    done = subprocess.run(asked, capture_output=True, text=True, check=False)
    headers = Path(done.stdout.strip())
    if done.returncode != 0 or not (headers / "Python.h").exists():
        raise Missing(
            f"{python} lacks NumPy or Python.h; on Debian, install python3-numpy and python3-dev"
        )
    flags = ["-shared", "-fPIC", "-isystem", str(headers)]
    interpreter = [str(python), "-B", str(HERE / "peers" / script)]
    # NumPy's BLAS would start threads that spin for a while, on cores that the two sides need.
    environment = environment | {"OPENBLAS_NUM_THREADS": "1"}
    return Installation(flags, interpreter=interpreter, environment=environment)


def find_adios2_python() -> Installation:
    prefix = prefix_from("ADIOS2_PREFIX") or conda("adios2")
    if not (prefix / "bin/python3").exists() or not any(prefix.glob("lib*/python3*/*/adios2")):
        raise Missing(f"{prefix} has no bin/python3 with the package adios2")
    return in_python(prefix / "bin/python3", "steps_adios2.py", {})


def find_python() -> Path:
    """ADIOS2's own is the fairest for Cairn too, as the two then have one Python and one NumPy."""
    with contextlib.suppress(Missing):
        return Path(find_adios2_python().interpreter[0])
    system = Path("/usr/bin/python3")
    return system if system.exists() and not find_spec("numpy") else Path(sys.executable)


def build_cairn_python(build_folder: Path) -> Installation:
    """Builds the package against the library in the build folder, which is not installed."""
    source, package = ROOT / "flexpath/python", build_folder / "bench-peers/packages/cairn"
    found = in_python(find_python(), "steps_cairn.py", {"PYTHONPATH": str(package.parent)})
    libraries = build_folder / ".libs"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(source / "cairn", package)
    link = [f"-L{libraries}", "-Xlinker", f"-rpath={libraries}", "-lcairn"]
    sources = sorted((source / "core").glob("*.c"))
    flags = ["-DNDEBUG", "-fvisibility=hidden", *found.flags, *HEADERS]
    compile_c(["-o", "_core.so", *flags, *sources, *link], package)
    return found


def cairn_python(build_folder: Path) -> Peer:
    settings = [Setting("Cairn", "Python", "python-*")]
    find = partial(build_cairn_python, build_folder)
    return Peer("Cairn's Python package", "flexpath", "python", find, settings, "cairn")


def find_libfabric() -> Installation:
    return Installation(package_flags("libfabric", "libfabric-dev"))


def bare_libfabric(build_folder: Path) -> Peer:
    """The limit of the fabric suite, on whichever provider Cairn takes."""
    environment = os.environ | {"CAIRN_TRANSPORT": "ofi", "CAIRN_INTERFACE": "lo"}
    info = [str(build_folder / "cairn"), "info", "--json"]
    done = subprocess.run(info, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    (ofi,) = (row for row in json.loads(done.stdout)["transports"] if row["name"] == "ofi")
    provider = ofi["detail"].split()[0]
    ways = [
        ("send", 1, "round-trip"),
        ("send", 64, "*-64B *-4KB"),
        ("send", 2, "*MB"),
        ("send", 4, "*-1MB"),
        ("read", 2, "*MB"),
        ("read", 4, "*-1MB"),
    ]
    settings = [
        Setting(provider, f"{verb}, {depth} at once", cases, [provider, verb, str(depth)])
        for verb, depth, cases in (ways if ofi["available"] else [])
    ]
    return Peer("libfabric", "fabric", "libfabric", find_libfabric, settings, "limit")


def find_open_mpi() -> Installation:
    flags = package_flags("ompi-c", "libopenmpi-dev")
    mpirun = shutil.which("mpirun.openmpi") or shutil.which("mpirun")
    if not mpirun:
        raise Missing("mpirun is not on PATH; on Debian, install openmpi-bin")
    return Installation(flags, [mpirun, "--allow-run-as-root", "--oversubscribe"])


def find_adios1() -> Installation:
    """Debian's libraries are static, and libadios-bin brings those that they need."""
    mpi = find_open_mpi()
    archives = list(Path("/usr/lib").glob("*/adios/openmpi/libadios.a"))
    if not archives:
        raise Missing("on Debian, install libadios-openmpi-dev and libadios-bin")
    needs = "netcdf_mpi.so.19 hdf5_openmpi.so.103 hdf5_openmpi_hl.so.100 sz.so.2 blosc.so.1"
    needs += " bz2.so.1 z.so.1 lz4.so.1"
    flags = [str(archives[0]), *(f"-l:lib{name}" for name in needs.split()), *mpi.flags]
    return Installation(flags, mpi.launcher)


def find_cairn_adios1(build_folder: Path) -> Installation:
    mpi, libraries = find_open_mpi(), build_folder / ".libs"
    if not (libraries / "libcairn-adios.so").exists():
        raise Missing(f"{build_folder} is configured without libcairn-adios; see its config.log")
    flags = [f"-I{ROOT}/flexpath/adios1/include", f"-L{libraries}", "-lcairn-adios", *mpi.flags]
    return Installation(flags, mpi.launcher, environment={"LD_LIBRARY_PATH": str(libraries)})


def cairn_adios1(build_folder: Path) -> Peer:
    find = partial(find_cairn_adios1, build_folder)
    return Peer("libcairn-adios", "adios", "adios1", find, [adios1("Cairn", "FLEXPATH")], "cairn")


def find_zeromq() -> Installation:
    return Installation(package_flags("libzmq", "libzmq3-dev"))


def find_evpath(*libraries: str) -> Installation:
    prefix = prefix_from("EVPATH_PREFIX", "include/evpath.h")
    if not prefix:
        raise Missing(
            "it has no package: build atl, dill, ffs and EVPath from thirdparty/ in ADIOS2's"
            " source, into one prefix, and set EVPATH_PREFIX to that"
        )
    return Installation(prefix_flags(prefix, *libraries, "atl"))


def find_ffs() -> Installation:
    return Installation([str(HERE / "peers/evpath_formats.c"), *find_evpath("ffs").flags])


STONES_SOURCES = [str(HERE / f"peers/evpath_{name}.c") for name in ("formats", "stones")]


def find_stones() -> Installation:
    return Installation([*STONES_SOURCES, *find_evpath("evpath").flags])


def cairn_evpath(build_folder: Path) -> Peer:
    libraries = build_folder / ".libs"
    flags = [*STONES_SOURCES, f"-I{ROOT}/stones/evpath/include", f"-L{libraries}", "-lcairn-evpath"]
    found = Installation(flags, environment={"LD_LIBRARY_PATH": str(libraries)})
    settings = [Setting("Cairn", "defaults", "*")]
    return Peer("libcairn-evpath", "evpath", "evpath", lambda: found, settings, "cairn")


def sst(cases: str, plane: str, queue: int, preload: str, *more: str) -> Setting:
    """SST preloads nothing ("off"), whole steps ("all"), or what was read before ("learned")."""
    speculative = "ON" if preload == "all" else "OFF"
    parameters = f"DataTransport={plane},QueueLimit={queue},SpeculativePreloadMode={speculative}"
    locks = "locked" if preload == "learned" else "unlocked"
    detail = ", ".join([plane, f"queue {queue}", f"preload {preload}", *more])
    return Setting("SST", detail, cases, ["SST", ",".join([parameters, *more]), locks])


def open_mpi(cases: str, name: str, under_way: int, mca: dict[str, str]) -> Setting:
    environment = {f"OMPI_MCA_{key}": value for key, value in mca.items()}
    detail = name if under_way == 1 else f"{name}, {under_way} sends at once"
    return Setting("Open MPI", detail, cases, [str(under_way)], environment)


def adios1(family: str, method: str, cases: str = "adios1-*") -> Setting:
    environment = {f"OMPI_MCA_{key}": value for key, value in SHM.items()}
    return Setting(family, method, cases, [method], environment)


def zeromq(cases: str, mark: int, means: str, over: str = "ipc") -> Setting:
    detail = f"{means}, high-water mark {mark}{', TCP' if over == 'tcp' else ''}"
    return Setting("ZeroMQ", detail, cases, [str(mark), means, over])


SMALL_STEPS = "tcp-8B tcp-4KB tcp-100x1KB"
ADIOS2_SETTINGS = [
    Setting("SSC", "locked", "shm-* view-*", ["SSC", "", "locked"]),
    sst("shm-8B shm-4KB", "UCX", 64, "learned"),
    sst("shm-*MB* shm-2x2 view-*", "UCX", 4, "learned"),
    sst(f"{SMALL_STEPS} shm-100x1KB tcp-1MB first-step", "WAN", 16, "all"),
    sst(SMALL_STEPS, "WAN", 16, "all", "MarshalMethod=FFS"),
    sst("tcp-64MB tcp-2x2", "WAN", 4, "all"),
    sst("tcp-64MB *-1pct", "WAN", 2, "off"),
]

PLUGIN_RIVALS = [
    sst("adios2-8B adios2-4KB", "UCX", 64, "learned"),
    sst("adios2-*MB* adios2-2x2 adios2-100x1KB", "UCX", 4, "learned"),
    sst("adios2-8B adios2-*KB adios2-1MB", "WAN", 16, "all"),
    sst("adios2-8B adios2-*KB", "WAN", 16, "all", "MarshalMethod=FFS"),
    sst("adios2-*-1pct", "WAN", 2, "off"),
]

DISCARD_SETTINGS = [
    sst("discard-*", "UCX", 4, "learned"),
    sst("discard-*", "UCX", 2, "off"),
    sst("discard-*", "WAN", 2, "off"),
]
FAR = "NetworkInterface=wan1"
WAN_SETTINGS = [
    sst("1G-*-1pct", "WAN", 2048, "all", FAR),
    sst("1G-*-1pct", "WAN", 256, "all", FAR),
]
ADIOS2_PYTHON_SETTINGS = [
    sst("python-8B python-4KB", "UCX", 64, "learned"),
    sst("python-8B python-4KB python-1MB", "WAN", 16, "all"),
    sst("python-8B python-4KB", "WAN", 16, "all", "MarshalMethod=FFS"),
    sst("python-1MB python-64MB", "UCX", 4, "learned"),
    sst("python-64MB", "WAN", 4, "all"),
]

SHM = {"pml": "ob1", "btl": "self,vader"}
EAGER = {**SHM, "btl_vader_eager_limit": "65536", "btl_vader_max_send_size": "65536"}
NO_CMA = {**SHM, "btl_vader_single_copy_mechanism": "none"}
UCX = {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"}
TCP = {"pml": "ob1", "btl": "self,tcp", "btl_tcp_if_include": "lo"}
NAGLE = {**TCP, "btl_tcp_use_nagle": "1"}
OPEN_MPI_SETTINGS = [
    open_mpi("shm-64B shm-*MB round-trip", "vader", 1, SHM),
    open_mpi("shm-*KB", "vader, eager to 64 KB", 1, EAGER),
    open_mpi("shm-*MB", "vader, no single copy", 1, NO_CMA),
    open_mpi("shm-64B shm-*KB round-trip", "UCX", 1, UCX),
    open_mpi("shm-64B shm-4KB", "UCX", 4, UCX),
    open_mpi("tcp-50KB tcp-*MB", "TCP", 1, TCP),
    open_mpi("tcp-1MB", "TCP", 4, TCP),
    open_mpi("tcp-64B tcp-*KB", "TCP, Nagle", 1, NAGLE),
]

ADIOS1_SETTINGS = [adios1("ADIOS 1", method, "adios1-[0-9]*") for method in ("POSIX", "MPI")]

ZEROMQ_SETTINGS = [
    zeromq("*-64B", 10000, "copy"),
    zeromq("*-4KB", 1000, "copy"),
    zeromq("*-50KB", 16, "copy"),
    zeromq("*-50KB", 64, "lend"),
    zeromq("*MB", 2, "copy"),
    zeromq("*MB", 4, "lend"),
]


PUB_SUB_SETTINGS = [
    zeromq(cases, mark, means, over)
    for over in ("ipc", "tcp")
    for cases, mark, means in (
        ("*4KB-to-*", 1000, "copy"),
        ("*50KB-to-*", 16, "copy"),
        ("*50KB-to-*", 64, "lend"),
    )
]


def ffs(cases: str, detail: str, decoding: str, generates_code: bool = True) -> Setting:
    environment = {"FFS_CONVERSION_GENERATION": str(int(generates_code))}
    return Setting("FFS", detail, cases, [decoding], environment)


# Of the conversions, FFS can do only the nested record's in place.
FFS_SETTINGS = [
    ffs("*-encode*", "reused buffer", "in-place"),
    ffs("*-decode* nested-convert", "in place", "in-place"),
    ffs("flat-decode nested-decode *-convert int*", "to a buffer", "to-buffer"),
    ffs("float-* double-*", "interpreted: its generated code gives wrong data", "to-buffer", False),
    ffs("file-*", "indexed", "to-buffer"),
]

FLOWS = "terminal filter transform join"
STONES_SETTINGS = [
    Setting("EVPath", "copied records", FLOWS, ["copy"]),
    Setting("EVPath", "lent records", FLOWS, ["lend"]),
    Setting("EVPath", "TCP", "fan-out-*"),
    Setting("EVPath", "TCP, no blocking reads", "fan-out-*", [], {"CMBlockingReads": "0"}),
]

RELINKED_SETTINGS = [
    *(setting for setting in STONES_SETTINGS if setting.cases == FLOWS),
    Setting("EVPath", "TCP", "*B *round-trip"),
    Setting("EVPath", "TCP, no blocking reads", "*B *round-trip", [], {"CMBlockingReads": "0"}),
]

# Of a wider search, these are the settings that were fastest, or nearly, in some case.
PEERS = [
    Peer("ADIOS2", "channel", "adios2", find_adios2, ADIOS2_SETTINGS),
    Peer("ADIOS2", "flexpath", "adios2", find_adios2, DISCARD_SETTINGS),
    Peer("ADIOS2", "wan", "adios2", find_adios2, WAN_SETTINGS),
    Peer("ADIOS2's Python", "flexpath", "python", find_adios2_python, ADIOS2_PYTHON_SETTINGS),
    Peer("ADIOS2", "adios", "adios2", find_adios2, PLUGIN_RIVALS),
    Peer("ADIOS 1", "adios", "adios1", find_adios1, ADIOS1_SETTINGS),
    Peer("Open MPI", "events", "mpi", find_open_mpi, OPEN_MPI_SETTINGS),
    Peer("ZeroMQ", "events", "zeromq", find_zeromq, ZEROMQ_SETTINGS),
    Peer("ZeroMQ", "topics", "zeromq", find_zeromq, PUB_SUB_SETTINGS),
    Peer("EVPath", "events", "evpath", find_stones, [Setting("EVPath", "TCP", "shm-* tcp-*")]),
    Peer("EVPath", "stones", "evpath", find_stones, STONES_SETTINGS),
    Peer("EVPath", "evpath", "evpath", find_stones, RELINKED_SETTINGS),
    Peer("FFS", "ffs", "evpath_ffs", find_ffs, FFS_SETTINGS),
    Peer("CoD", "cod", "evpath_cod", find_ffs, [Setting("CoD", "plain loops", "*")]),
]


def compile_c(arguments: Sequence[str | Path], folder: Path) -> None:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    command = [*compiler, "-std=c11", "-D_GNU_SOURCE", "-O2", "-ftree-vectorize", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    except OSError as error:
        raise Missing(f"its program cannot be built: {error}") from error
    if done.returncode != 0:
        raise Missing(f"its program does not build:\n{done.stderr.rstrip()}")


def build(peer: Peer, installation: Installation, folder: Path) -> Path:
    """Builds the peer's program, around the same harness as `cairn bench` has."""
    folder.mkdir(parents=True, exist_ok=True)
    names = ["peer", "launched" if installation.launcher else "forked", peer.program]
    sources = [*sorted((HERE / "harness").glob("*.c")), *(HERE / f"peers/{n}.c" for n in names)]
    program = f"{peer.program}-cairn" if peer.role == "cairn" else peer.program
    compile_c(["-o", program, *HEADERS, *sources, *installation.flags, "-lm"], folder)
    return folder / program


if __name__ == "__main__":
    try:
        for wanted in sys.argv[1:]:
            print(prefix_from(CONDA_PACKAGES[wanted][0]) or conda(wanted))
    except Missing as lack:
        sys.exit(str(lack))
