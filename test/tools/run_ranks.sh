#!/usr/bin/env bash
# Runs an overlay of three nodes under mpirun, with fewer ranks than that and with more.
set -euo pipefail

mpirun_here=$(realpath "$(dirname "$0")/../../doc/examples/lammps/mpirun-here")
cairn=$PWD/cairn
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

seq -f '{"n": %g}' 1000 >in.jsonl
cat >chain.yaml <<'END'
types: struct item { int n; };
nodes: [a, b, c]
stones:
  in: {read_json: in.jsonl, output: item, node: a}
  even: {filter: 'return input.n % 2 == 0;', node: b}
  out: {write_json: '-', node: c}
links: [in -> even -> out]
END

for ranks in 2 5; do
    timeout 60 "$mpirun_here" . "$ranks" "$cairn" run chain.yaml | tr -dc '0-9\n' | diff - <(seq 2 2 1000)
    [[ ! -e chain.yaml.run ]]
done
