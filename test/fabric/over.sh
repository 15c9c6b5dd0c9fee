#!/usr/bin/env bash
# usage: test/fabric/over.sh TRANSPORT [--all | PROGRAM...]
#
# Runs the transport suite and the channel suite, or only those programs, with a fabric in the place
# of TCP. Call it in the build directory. A build with a sanitizer runs only a few of the programs.
set -euo pipefail
# shellcheck source=test/fabric/suites.sh
. "$(dirname "$0")/suites.sh"

export TEST_FABRIC=$1
programs=${*:2}
# It starts hundreds of processes, which takes long on this provider.
[[ ${CAIRN_PROVIDER:-} != *rxm ]] || voluminous[data/test_random]='*'
if [[ -z $programs ]] && grep -q '^CFLAGS = .*-fsanitize' Makefile; then
    programs=$(echo test/cm/test_transports test/flexpath/{data/test_{traffic,views},test_deaths})
elif [[ -z $programs || $programs == --all ]]; then
    [[ -z $programs ]] || voluminous=()
    programs="test/cm/test_transports $(channel_programs)"
fi

status=0
for program in $programs; do
    started=$SECONDS
    TEST_EXCEPT=$(left_out_of "$program") "$program" || status=1
    echo "$program took $((SECONDS - started)) s"
done
exit "$status"
