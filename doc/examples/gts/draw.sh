#!/usr/bin/env bash
python3 draw.py &
mpirun -n 2 histogram density flow pressure >grid.txt &
mpirun -n 3 push --await 1
wait
