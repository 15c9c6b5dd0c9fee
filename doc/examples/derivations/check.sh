#!/usr/bin/env bash
# Replays each transcript here beside a live publisher, from the top of the build directory.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
export PATH=$PWD:$PWD/doc/examples/derivations:$PATH CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60s
scratch=$(mktemp -d)
trap 'exec 3>&-; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$here/spectrum.yaml" .

mkfifo steps published
simulate <steps >published &
exec 3>steps 4<published
echo >&3
read -r _ <&4
"$here/../replay.sh" "$here"/{filter,adjacency,deploy}.txt
