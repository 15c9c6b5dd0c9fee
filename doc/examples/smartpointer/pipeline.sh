#!/usr/bin/env bash
mpirun -n 3 simulate in.bubble -log none -screen none &
mpirun -n 1 helper --drop 2 &
mpirun -n 2 bonds --cutoff 1.34 &
csym --values centro.csv && cna --values structures.csv
wait
