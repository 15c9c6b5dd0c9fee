#!/usr/bin/env bash
# Runs the publisher on three ranks and the subscriber on two: together, and then in turn.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
programs=$PWD/doc/examples/channels
scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
cd "$scratch"
export CAIRN_TIMEOUT=60s

launch() {
    "$here/../lammps/mpirun-here" . "$1" "$programs/$2"
}

check_subscriber() {
    launch 2 subscriber | LC_ALL=C sort | diff -u "$here/output.txt" -
}

check_subscriber &
launch 3 publisher
wait $!

launch 3 publisher
check_subscriber
