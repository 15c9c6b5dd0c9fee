#!/usr/bin/env bash
# Runs read_ranks with two writers and three readers.
set -euo pipefail

mpirun_here=$(realpath "$(dirname "$0")/../../doc/examples/lammps/mpirun-here")
program=$PWD/test/adios1/read_ranks
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Open MPI does not free all that it allocates.
ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 timeout 120 "$mpirun_here" . 5 "$program"
