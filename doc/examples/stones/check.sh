#!/usr/bin/env bash
# Runs the examples, the first over each transport, from the top of the build directory.
set -euo pipefail
export CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60

for transport in shm tcp; do
    export CAIRN_TRANSPORT=$transport
    { doc/examples/stones/monitor | doc/examples/stones/sensor; } 2>&1 |
        sed '/^cairn: waiting/d' | diff - <(printf 'step %d: mean %d\n' 0 2 1 3 2 4)
    doc/examples/stones/spare | doc/examples/stones/mover | diff - "$(dirname "$0")/mover.txt"
done

doc/examples/stones/relay | diff - <(printf '%s\n' 'warm-up: 0.5' 'run: 1.5')
doc/examples/stones/filter 2>/dev/null | diff - "$(dirname "$0")/filter.txt"
