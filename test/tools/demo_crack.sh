#!/usr/bin/env bash
# The demo's own script, on a smaller crystal: the values are LAMMPS's, and the crack is found
# only where there is one.
# shellcheck source=demo_support.sh
source "$(dirname "$0")/demo_support.sh"

small=(-var length 16 -var height 10 -var depth 3)
{
    echo "include \"$demo/in.crack\""
    # LAMMPS goes on only when its first step has arrived, so the analysis is live.
    echo "shell \"timeout 60 sh -c 'until grep -q Reading pulled.out; do sleep 0.05; done'\""
    oracle pulled fcc 200
    echo "run 2000"
} >in.pulled

stream pulled 2 3 200 in.pulled "${small[@]}" -var pull 0.05 -var steps 0 --
expect_values_of_lammps pulled
expect pulled.out "from 2 ranks on 3 ranks, over shm"
expect pulled.out "^The crack opens at timestep 1[2-6]00,"
expect pulled.out "^Analysed 11 steps: the crystal cracked"
[[ $(head -c 4 pulled.png | tail -c 3) == PNG ]] || fail "there is no picture"

stream resting 1 2 200 "$demo/in.crack" "${small[@]}" -var pull 0 -var steps 2000 --
expect resting.out "^Analysed 11 steps: no crack opened"
