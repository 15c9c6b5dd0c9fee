#!/usr/bin/env bash
# libcairn can be loaded into anyone's process: it exports its public calls and nothing else, brings
# no MPI with it, and has no way to end the process, take its signals or write to its stdout.
set -euo pipefail
export LC_ALL=C

source_dir=$(dirname "$0")/../..
library=.libs/libcairn.so
status=0

# Fails the test if there is any input.
forbid() {
    local found

    found=$(cat)
    if [[ -n $found ]]; then
        printf '%s\n%s\n' "$1" "$found"
        status=1
    fi
}

symbols() {
    nm --dynamic --without-symbol-versions "$@" "$library" | awk '$(NF - 1) != "A" { print $NF }' | sort
}

exported=$(symbols --defined-only)
imported=$(symbols --undefined-only)
declared=$(cat "$source_dir"/*/include/cairn/*.h | tr '\n' ' ' | grep -oE 'CAIRN_API [^(;]*\(' |
    grep -oE 'cairn_\w+\($' | tr -d '(' | sort)
needed=$(readelf --dynamic "$library" | grep NEEDED)

forbid "Exported without the prefix:" < <(grep -v '^cairn_' <<<"$exported")
forbid "Exported, but in no public header:" < <(comm -23 <(echo "$exported") <(echo "$declared"))
forbid "Declared, but not exported:" < <(comm -13 <(echo "$exported") <(echo "$declared"))
forbid "MPI is linked:" < <(grep -i mpi <<<"$needed"; grep -E '^P?MPI_' <<<"$imported")
forbid "These end the process:" < <(
    grep -xE '_?exit|_Exit|quick_exit|abort|__assert_fail|v?errx?|error' <<<"$imported")
forbid "These take signals:" < <(grep -xE '(__sysv_|bsd_)?signal|sigaction|sigset' <<<"$imported")
forbid "These write to stdout:" < <(
    grep -xE 'stdout|puts|putchar|(__)?v?printf(_chk)?' <<<"$imported")

echo "$(wc -l <<<"$exported") exports and $(wc -l <<<"$imported") imports checked"
exit "$status"
