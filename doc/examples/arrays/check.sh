#!/usr/bin/env bash
# Runs the examples, from the top of the build directory.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
programs=$PWD/doc/examples/arrays
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$scratch"
for example in grid particles; do
    CAIRN_TIMEOUT=60s "$programs/$example" | diff -u "$here/$example.txt" -
done
