#!/usr/bin/env bash
# Replays the transcripts here, from the top of the build directory.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
export PATH=$PWD:$PWD/doc/examples/staging:$PATH CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60s
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$here/../replay.sh" "$here"/{stage,ask,scheduler}.txt
