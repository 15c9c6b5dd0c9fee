#!/usr/bin/env bash
# Runs the example, from the top of the build directory.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
PATH=$PWD:$PWD/doc/examples/keeping:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cd "$work"
"$here/../replay.sh" "$here/session.txt"
