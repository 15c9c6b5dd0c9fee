#!/usr/bin/env bash
# The values are LAMMPS's in boxes of every kind, and melting is not taken for a crack.
# shellcheck source=demo_support.sh
source "$(dirname "$0")/demo_support.sh"

# usage: crystal NAME NEIGHBOURS TEMPERATURE COMMAND...
crystal() {
    printf '%s\n' "${@:4}" "create_box 1 box" "create_atoms 1 box" "mass 1 1" \
        "pair_style lj/cut 2.5" "pair_coeff 1 1 1 1" "neigh_modify every 1 delay 0" \
        "displace_atoms all random 0.02 0.02 0 7 units box" "velocity all create $3 11 loop geom" \
        "fix motion all nve"
    oracle "$1" "$2" 50
}

# Periodic, tilted three ways, shearing, and hot enough to melt.
{
    crystal tilted fcc 4 "lattice fcc 0.85" "region box prism 0 6 0 4 0 5 1 -2 1"
    printf '%s\n' "fix shear all deform 1 xy erate 0.1 remap v" "run 200"
} >in.tilted
stream tilted 3 2 50 in.tilted -- --cutoff 2.5
expect_values_of_lammps tilted
expect tilted.out "^Analysed 5 steps: no crack opened"

# Thinner than the cutoff, so that an atom is its own neighbour; and with ranks that have no atoms.
{
    crystal thin 8 1 "boundary p p f" "lattice bcc 1.0" "region box block 0 1 0 2 0 2" \
        "processors 1 1 *"
    printf '%s\n' "change_box all z final -2 20" "run 100"
} >in.thin
stream thin 2 4 50 in.thin -- --cutoff 2.5 --neighbours 8
expect_values_of_lammps thin

# In two dimensions the box is periodic in z, but has no images that way.
{
    crystal flat 6 1 "dimension 2" "boundary s p p" "lattice hex 0.9" \
        "region box block 0 12 0 6 -0.25 0.25"
    printf '%s\n' "fix plane all enforce2d" "run 100"
} >in.flat
stream flat 2 1 50 in.flat -- --cutoff 2.5
expect_values_of_lammps flat
