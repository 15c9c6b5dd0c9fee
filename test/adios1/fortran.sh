#!/bin/sh
# Builds fortran.f90 as a user would, on the library that is not yet installed, and runs it.
set -eu

command -v mpifort >/dev/null || exit 77
top=$(realpath "${srcdir:-.}")
build=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

export LD_LIBRARY_PATH="$build/.libs"
mpifort -fcheck=all -I"$build/flexpath/adios1/fortran" -o binding "$top/test/adios1/fortran.f90" \
    -L"$build/.libs" -lcairn-adios-fortran
"$top/doc/examples/lammps/mpirun-here" . 2 ./binding
