#!/usr/bin/env bash
# Runs the examples, from the top of the build directory.
set -euo pipefail

doc/examples/types/frame | diff - <(echo 'O is at 1.13')
doc/examples/types/graph | diff - <(printf '%d -> %d\n' 0 1 1 2 2 0)
doc/examples/types/evolve | diff - "$(dirname "$0")/evolve.txt"
