#!/usr/bin/env bash
set -euo pipefail

programs=$PWD/doc/examples/topics
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CAIRN_TIMEOUT=60s

"$programs/solver" &
"$programs/watcher" | diff - <(printf 'solver.residual, step %s\n' '3: 1' '4: 0.5')
wait $!
