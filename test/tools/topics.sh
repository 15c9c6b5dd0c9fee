#!/usr/bin/env bash
# `cairn topic`: what is published from a shell is what a shell hears, and mistakes are named.
set -euo pipefail

cairn=$PWD/cairn
scratch=$(mktemp -d)
trap 'kill $(jobs -pr) 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"
export CAIRN_INTERFACE=lo CAIRN_TIMEOUT=60s

fails() {
    local status=0

    "$cairn" topic "${@:3}" 2>said || status=$?
    ((status == $1)) && grep -F -- "$2" said
}

"$cairn" topic serve run &
server=$!
export CAIRN_DIRECTORY=off
"$cairn" topic listen run 'heat.**' --count 4 >heard &
all=$!
"$cairn" topic listen run '*.max' --pull --filter 'return body("t") > 30;' >hot &
hot=$!

"$cairn" topic publish run heat.max --await 2 --header '{"unit": "°C\n"}' \
    '{"t": 31.5, "grid": [[1, 2.5], [3, 4]], "cells": [1, 2], "ok": [true], "none": []}'
printf '\xef\xbb\xbf{"t": 7}\r\n\r\n{"t": [1, [2]]}\n{"t": 40}\n[1]\n{}' |
    fails 1 'line 3: "t" is not a number' publish run heat.max
grep 'line 5 is not a JSON object' said
wait "$all"

sed 's/"publisher": "[0-9a-f]*", //' heard | diff - <(
    cat <<'END'
{"topic": "heat.max", "number": 0, "header": {"unit": "\u00B0C\n"}, "body": {"t": 31.5, "grid": [[1.0, 2.5], [3.0, 4.0]], "cells": [1, 2], "ok": [true], "none": []}}
{"topic": "heat.max", "number": 0, "header": {}, "body": {"t": 7}}
{"topic": "heat.max", "number": 1, "header": {}, "body": {"t": 40}}
{"topic": "heat.max", "number": 2, "header": {}, "body": {}}
END
)

mkfifo lines
"$cairn" topic publish run flow.max <lines &
publisher=$!
exec 3>lines
until "$cairn" topic list run | grep -E '^flow.max +1 +process [0-9]+ on '; do sleep 0.01; done
"$cairn" topic list --json run 'heat.*' | grep -xF '[]'
exec 3>&-
wait "$publisher"
kill "$hot"
wait "$hot"
sed -n 1p heard | cat - <(sed -n 3p heard) | diff - hot

"$cairn" topic publish run nobody --await 0 '{}' 2>&1 | grep 'no subscription heard 1 of the 1'
fails 1 'a whole part' listen run 'heat*'
fails 1 'heder' listen run heat --filter 'return heder("t");'
fails 2 '--pull does not go with list' list --pull run
fails 2 'publish takes SERVICE TOPIC' publish run
kill "$server"
wait "$server"
