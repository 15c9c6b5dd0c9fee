#!/usr/bin/env bash
# Runs the programs of doc/snippets.md, and checks what they print.
set -euo pipefail

programs=$PWD/doc/examples/snippets
cd "$(dirname "$0")"

"$programs/transform" | diff -u transform.txt -
"$programs/join" | diff -u <(echo "9 J") -
"$programs/host" | diff -u <(printf 'j0(0) = 1.0000\nj0(1) = 0.7652\n') -
