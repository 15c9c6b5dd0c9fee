#!/usr/bin/env bash
# Replays each transcript here, from the top of the build directory.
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

"$here/../replay.sh" "$here"/*.txt
