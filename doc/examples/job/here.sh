# shellcheck shell=bash
# For the checks of the example applications, which source it at the top of the build directory. It
# moves to an empty directory, where the manual's commands work as they are written.
set -euo pipefail

examples=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
scratch=$(mktemp -d)
PATH=$PWD/doc/examples/lammps:$PWD/doc/examples/smartpointer:$PWD/doc/examples/gts:$PATH
export examples scratch CAIRN_INTERFACE=lo CAIRN_TIMEOUT=120s
# Open MPI would otherwise take two seconds over a job that fails.
export OMPI_MCA_odls_base_sigkill_timeout=0
trap 'wait; rm -rf "$scratch"' EXIT
cd "$scratch"

# usage: mpirun -n RANKS PROGRAM [ARGUMENT]...
mpirun() {
    "$examples/lammps/mpirun-here" "$scratch" "${@:2}"
}
export -f mpirun

fail() {
    echo "FAILED: $*"
    exit 1
}
