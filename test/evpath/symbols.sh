#!/usr/bin/env bash
# libcairn-evpath exports what its headers declare and no more, so what it lacks fails to link. It
# cannot end its process or take its signals.
set -euo pipefail
export LC_ALL=C

symbols() {
    nm --dynamic --without-symbol-versions "$1" .libs/libcairn-evpath.so | awk '{ print $NF }' | sort
}

declared=$(cat "$(dirname "$0")"/../../stones/evpath/include/*.h | grep -E '^[a-zA-Z]' |
    grep -v '^typedef' | grep -oE '\w+\(' | tr -d '(' | sort)

diff <(echo "$declared") <(symbols --defined-only | grep -v '^_')
if symbols --undefined-only | grep -xE '_?exit|_Exit|abort|__assert_fail|v?errx?|signal|sigaction'; then
    exit 1
fi
echo "$(wc -l <<<"$declared") exports checked"
