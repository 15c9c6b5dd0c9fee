#!/usr/bin/env bash
# Runs the example, from the top of the build directory.
set -euo pipefail
expected=$(realpath "$(dirname "$0")/output.txt")
programs=$PWD/doc/examples/records
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cd "$work"
"$programs/write"
"$programs/write"
"$programs/read" | diff -u "$expected" -
