#!/usr/bin/env bash
# Builds programs against the ADIOS2 that configure was given, and runs them on this build's plugin:
# with their parameters alone, and then with the plugin preloaded. That ADIOS2 needs its MPI,
# Fortran and Python beside it, as conda-forge's has.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
top=$here/../..
build=$PWD
prefix=$(sed -n 's/^ADIOS2_PREFIX = //p' Makefile)
for need in bin/mpiexec bin/python3 include/adios2/fortran; do
    [[ -e $prefix/$need ]] || { echo "$prefix has no $need"; exit 77; }
done
[[ -e .libs/libcairn-adios-fortran.so ]] || { echo "ADIOS 1's Fortran is not built"; exit 77; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$here/heat.xml" .

flags=(-Wall -Wextra -Werror -I"$top" -isystem "$prefix/include"
    -L"$prefix/lib" -Xlinker -rpath="$prefix/lib")
cairn=(-L"$build/.libs" -Xlinker -rpath="$build/.libs" -lcairn)
for folder in "$top"/*/include; do cairn+=(-I"$folder"); done

c++ -std=c++17 -o alone "$here/alone.cpp" "${flags[@]}" -pthread -Wl,--no-as-needed \
    -ladios2_cxx -ladios2_core "${cairn[@]}" &
slowest=$!
c++ -std=c++17 -DADIOS2_USE_MPI -DMPICH_SKIP_MPICXX -o ranks "$here/ranks.cpp" "${flags[@]}" \
    -ladios2_cxx_mpi -ladios2_cxx -lmpi
cc -o read_heat "$here/read_heat.c" "${flags[@]}" -ladios2_c
gfortran -o write_heat "$here/write_heat.F90" -I"$prefix/include" -I"$prefix/include/adios2/fortran" \
    "${flags[@]}" -ladios2_fortran_mpi -ladios2_fortran -lmpifort -lmpi
echo 'const char adios2_version_str[] = "2.12.99";' | cc -shared -fPIC -o other_version.so -x c -
wait "$slowest"

export ADIOS2_PLUGIN_PATH=$build/.libs CAIRN_INTERFACE=lo PYTHONDONTWRITEBYTECODE=1
export UCX_TLS=sm,self FI_PROVIDER=shm

run() {
    echo "== ${preload:+preloaded: }$*"
    timeout 60 env LD_PRELOAD="$preload" "$@"
}

for preload in "" "$build/.libs/libcairn_adios2.so"; do
    run ./alone
    run "$prefix/bin/mpiexec" -n 5 ./ranks

    run "$prefix/bin/python3" "$here/heat.py" read &
    run "$prefix/bin/mpiexec" -n 2 ./write_heat
    wait $!
    run "$prefix/bin/python3" "$here/heat.py" write
    run ./read_heat
    run "$prefix/bin/python3" "$here/heat.py" write
    run "$prefix/bin/python3" "$here/heat.py" read
done

# ADIOS 1 runs on the system's MPI, and ADIOS2 on its own.
preload=
cp "$here/heat_adios1.xml" .
"$build/flexpath/adios1/cairn-gpp" heat_adios1.xml
mpifort -o write_adios1 "$here/write_heat_adios1.F90" -I. -I"$build/flexpath/adios1/fortran" \
    -L"$build/.libs" -lcairn-adios-fortran -Wl,-rpath-link,"$build/.libs"
run "$prefix/bin/python3" "$here/heat.py" read &
LD_LIBRARY_PATH=$build/.libs run "$top/doc/examples/lammps/mpirun-here" . 2 ./write_adios1
wait $!

preload=$PWD/other_version.so
if run ./read_heat >said 2>&1; then exit 1; fi
grep 'this is ADIOS2 2.12.99, and the plugin works only with' said
