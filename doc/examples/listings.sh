#!/usr/bin/env bash
# The manual's listings are the files here. Each follows a comment that names its file, such as
# <!-- examples/channels/publisher.c -->.
set -euo pipefail
cd "$(dirname "$0")/.."

grep -H '^<!-- examples/.* -->$' ./*.md | while IFS=: read -r page mark; do
    read -r _ file _ <<<"$mark"
    awk -v mark="$mark" '
        $0 == mark { marked = 1 }
        marked && /^```/ { if (inside++) exit; next }
        inside' "$page" | diff -u --label "$file" --label "$page" "$file" -
done
