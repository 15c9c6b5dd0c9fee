#!/usr/bin/env bash
# Runs the manual's commands and others, and compares the histograms with a serial count.
# shellcheck source=../job/here.sh
source "$(dirname "$0")/../job/here.sh"

"$examples/gts/count.sh" | diff -u "$examples/gts/count.txt" -
[[ -z $(find . -name '*.cairnlog') ]] || fail "counting left a log"
recount 5000 160 10 9 density flow | diff -u - grid.txt
recount 5000 160 40 9 ions.weight | diff -u - ions.txt

# Over TCP, and with so few ions that some ranks on both sides have none.
export CAIRN_TRANSPORT=tcp
mpirun -n 1 histogram --to moments pressure >grid.txt &
mpirun -n 4 histogram --from particles --to ions ions.radius ions.weight >ions.txt &
mpirun -n 5 push --await 1 --ions 3 --steps 60 --ions-every 20
wait
recount 3 60 10 40 pressure | diff -u - grid.txt
recount 3 60 20 40 ions.radius ions.weight | diff -u - ions.txt

# With no subscriber, nothing is worked out and nothing is left behind.
[[ $(mpirun -n 1 push --ions 100 | grep -c 'wanted 0 times') == 4 ]] || fail "something was output"
[[ ! -e grid.cairnlog && ! -e particles.cairnlog ]] || fail "a log was left"
