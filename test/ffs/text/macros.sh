#!/usr/bin/env bash
# The field macros give the right tables with no warning, and refuse a member that does not suit
# them, in C and, where there is a compiler for it, in C++.
set -euo pipefail

top=$(dirname "$0")/../../..
program=$(mktemp)
trap 'rm -f "$program"' EXIT

wrong=(
    'CAIRN_FIELD(all, c)' 'CAIRN_FIELD(all, c, "RED")' 'CAIRN_ARRAY_FIELD(all, modes)'
    'CAIRN_FIELD(all, x)' 'CAIRN_FIELD(all, code)' 'CAIRN_FIELD(all, inner)'
    'CAIRN_FIELD(all, opaque)' 'CAIRN_FIELD(all, dt, t)' 'CAIRN_FIELD(all, next, "all")'
    'CAIRN_ARRAY_FIELD(all, x)' 'CAIRN_ARRAY_FIELD(all, m)' 'CAIRN_MATRIX_FIELD(all, m, 3, 2)'
    'CAIRN_DYNAMIC_FIELD(all, code, n)' 'CAIRN_DYNAMIC_FIELD(all, x, dt)'
    'CAIRN_DYNAMIC_FIELD(all, xyz, n)' 'CAIRN_POINTER_FIELD(all, parts, t)'
    'CAIRN_POINTERS_FIELD(all, xyz, n)' 'CAIRN_SHAPED_FIELD(all, xyz, "[n][3]", [0])'
)

try() {
    local build=("$@" -I"$top/cm/include" -I"$top/ffs/include" "$top/test/ffs/text/macros.c")

    "${build[@]}" -Wall -Wextra -Wpedantic -Werror -o "$program"
    "$program"
    "${build[@]}" -fsyntax-only '-DWRONG=CAIRN_FIELD(all, n)'
    for field in "${wrong[@]}"; do
        if "${build[@]}" -fsyntax-only -w "-DWRONG=$field" 2>/dev/null; then
            echo "$1 accepts $field"
            exit 1
        fi
    done
}

try "${1:-cc}" -std=c11
if command -v "${2:-c++}" >/dev/null; then
    try "${2:-c++}" -std=c++11 -x c++
fi
