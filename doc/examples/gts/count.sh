#!/usr/bin/env bash
export CAIRN_UNWATCHED=discard # nobody reads the counts that are published
mpirun -n 2 histogram --bins 9 density flow >grid.txt &
mpirun -n 2 histogram --bins 9 --from particles --to ions ions.weight >ions.txt &
mpirun -n 3 push --await 1 --ions 5000
wait
tail -n 2 grid.txt
cat ions.txt
