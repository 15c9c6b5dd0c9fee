#!/usr/bin/env bash
# Runs the examples, from the top of the build directory.
set -euo pipefail
top=$PWD
cd "$(dirname "$0")"

"$top/cairn" check alarms.yaml | diff - alarms.txt
"$top/doc/examples/plans/build" | diff - build.txt
