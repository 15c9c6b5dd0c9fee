#!/usr/bin/env bash
# usage: test/fabric/over.sh TRANSPORT [PROGRAM]...
#
# Runs the transport suite and the channel suite, or only those programs, with a fabric in the place
# of TCP. Call it in the build directory.
set -euo pipefail

export TEST_FABRIC=$1
programs=("${@:2}")
if ((${#programs[@]} == 0)); then
    mapfile -t programs < <(find test/flexpath -name 'test_*' -type f -executable \
        ! -path '*/sim/*' ! -path '*/gateway/*' ! -path '*/.libs/*' | sort)
    programs+=(test/cm/test_transports)
fi

status=0
for program in "${programs[@]}"; do
    started=$SECONDS
    "$program" || status=1
    echo "$program took $((SECONDS - started)) s"
done
exit "$status"
