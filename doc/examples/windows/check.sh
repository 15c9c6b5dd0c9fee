#!/usr/bin/env bash
# Runs each definition, from the top of the build directory.
set -euo pipefail
export CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60
here=$(dirname "$0")

doc/examples/windows/levels "$here/sliding.yaml" | diff - "$here/sliding.txt"
doc/examples/windows/levels "$here/enrich.yaml" | diff - <(printf 'a from %s\n' '6: 20.5' '11: 30.5')
doc/examples/windows/levels "$here/burst.yaml" | diff - <(echo 'any from 6: 30')
