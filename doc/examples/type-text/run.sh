#!/usr/bin/env bash
# Replays each transcript here, from the top of the build directory: a line that starts with $ is a
# command, and the others are what it prints.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
built=$PWD/doc/examples/type-text
export PATH=$PWD:$built:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cp "$here"/frame.* .
"$built/write"

# The text and the macros give one type.
id=$(cairn dump --types frames | sed -n 's|^// frame has the id ||p')
cairn check --types frame.types --input "$id"

for transcript in "$here"/*.txt; do
    sed -n 's/^\$ //p' "$transcript" | while read -r command; do
        echo "\$ $command"
        bash -c "$command" 2>&1 || true
    done | diff -u "$transcript" -
done
