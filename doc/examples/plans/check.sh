#!/usr/bin/env bash
# Runs the examples, from the top of the build directory.
set -euo pipefail
export CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60
top=$PWD
here=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cp "$here/alarms.yaml" .
"$top/cairn" check alarms.yaml | diff - "$here/alarms.txt"
printf '{"sensor": "%s", "value": %s}\n' a -1 b 31.5 c 3 | "$top/cairn" run alarms.yaml |
    diff - <(echo '{"sensor": "b", "excess": 1.5}')
"$top/doc/examples/plans/build" | diff - "$here/build.txt"
