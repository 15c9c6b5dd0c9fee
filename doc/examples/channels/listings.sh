#!/usr/bin/env bash
# The manual's listings are the files here. Each follows a comment that names its file.
set -euo pipefail
cd "$(dirname "$0")"

for file in publisher.c subscriber.c output.txt; do
    awk -v mark="<!-- examples/channels/$file -->" '
        $0 == mark { marked = 1 }
        marked && /^```/ { if (inside++) exit; next }
        inside' ../../channels.md | diff -u "$file" -
done
