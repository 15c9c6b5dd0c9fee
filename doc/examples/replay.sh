#!/usr/bin/env bash
# usage: replay.sh TRANSCRIPT...
#
# In a transcript, a line that starts with $ is a command, and the others are what it prints.
set -euo pipefail

for transcript; do
    sed -n 's/^\$ //p' "$transcript" | while read -r command; do
        echo "\$ $command"
        timeout 60 bash -c "$command" </dev/null 2>&1 || true
    done | diff -u "$transcript" -
done
