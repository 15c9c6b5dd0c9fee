#!/usr/bin/env bash
# Runs the simulation beside each of its subscribers, from the top of the build directory.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
export PATH=$PWD/doc/examples/wants:$PATH CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$here/../replay.sh" "$here/probe.txt"
"$here/../replay.sh" "$here/frames.txt"
