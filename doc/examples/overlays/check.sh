#!/usr/bin/env bash
# Replays each transcript here, from the top of the build directory.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
export PATH=$PWD:$PWD/doc/examples/overlays:$PATH CAIRN_INTERFACE=lo
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cp "$here"/*.{yaml,jsonl,h,cod} "$here/live.sh" .
"$here/../replay.sh" "$here"/*.txt
