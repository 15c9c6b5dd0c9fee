#!/usr/bin/env bash
# Runs the overlays here, from the top of the build directory.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
export PATH=$PWD:$PATH CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$here"/*.yaml "$here"/*.jsonl "$scratch"
cd "$scratch"

"$here/../replay.sh" "$here/tidy.txt"

# Runs an overlay of two stones, with the type that merge.yaml has.
pipe() {
    { sed '/^stones/,$d' merge.yaml && echo "stones: {a: {$1}, b: {$2}}" && echo 'links: [a -> b]'; } >pipe.yaml
    cairn run pipe.yaml
}

frame() {
    echo "{\"step\": $1, \"rows\": 1, \"columns\": 2, \"T\": [[$1.0, 0.5]]}"
}

frame 1 | pipe 'read_json: "-", output: frame' 'publish: north'
frame 2 | pipe 'read_json: "-", output: frame' 'publish: south'
cairn run merge.yaml
pipe 'subscribe: both, output: frame' 'write_json: "-"' | sort | diff - <(frame 1 && frame 2)
