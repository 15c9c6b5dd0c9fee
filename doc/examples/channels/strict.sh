#!/usr/bin/env bash
set -euo pipefail

here=$(dirname "$(realpath "$0")")
program=$PWD/doc/examples/channels/strict
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
CAIRN_TIMEOUT=60s "$program" | diff -u "$here/strict.txt" -
