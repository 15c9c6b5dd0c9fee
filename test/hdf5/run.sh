#!/usr/bin/env bash
# Runs h5py and C programs on this build's connector. The HDF5 that configure was given needs h5py
# and pytest beside it, and its MPI if it is parallel, as conda-forge's can have. Arguments are for
# pytest.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
HDF5_PREFIX=$(sed -n 's/^HDF5_PREFIX = //p' Makefile)
export HDF5_PREFIX BUILD=$PWD PYTHONDONTWRITEBYTECODE=1
"$HDF5_PREFIX/bin/python3" -c 'import h5py, pytest' || exit 77

ignored=()
[[ -e $HDF5_PREFIX/bin/mpiexec ]] || ignored=(--ignore "$here/test_ranks.py")
exec "$HDF5_PREFIX/bin/python3" -m pytest --quiet -p no:cacheprovider "${ignored[@]}" "$here" "$@"
