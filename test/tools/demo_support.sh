# shellcheck shell=bash
# For the tests of the LAMMPS demo. Sourcing it moves to an empty directory.
set -euo pipefail

demo=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../doc/examples/lammps")
programs=$PWD/doc/examples/lammps
scratch=$(mktemp -d)
trap 'jobs -pr | xargs -r kill; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
export CAIRN_TIMEOUT=120s

fail() {
    echo "FAILED: $*"
    exit 1
}

# usage: simulate RANKS ARGUMENT...
simulate() {
    "$demo/mpirun-here" "$scratch" "$1" "$programs/simulate" "${@:2}" -log none
}

# usage: stream NAME M N EVERY SCRIPT_AND_OPTIONS -- ANALYSIS_OPTIONS
# Runs both programs at once. It leaves their output in NAME.lammps and NAME.out.
stream() {
    local name=$1 m=$2 n=$3 every=$4 script=()

    shift 4
    while [[ $1 != -- ]]; do
        script+=("$1")
        shift
    done
    "$demo/mpirun-here" "$scratch" "$n" "$programs/analyse" --channel "$name" \
        --picture "$name.png" --values "$name.csv" "${@:2}" >"$name.out" &
    simulate "$m" --channel "$name" --every "$every" "${script[@]}" >"$name.lammps" ||
        fail "$name: the simulation: $(tail "$name.lammps")"
    wait $! || fail "$name: the analysis: $(tail "$name.out")"
}

expect() {
    grep -E -- "$2" "$1" || fail "$1 lacks \"$2\": $(cat "$1")"
}

# Prints the commands that make LAMMPS write its own values to NAME.dump.
# usage: oracle NAME NEIGHBOURS EVERY
oracle() {
    echo "compute centro all centro/atom $2"
    echo "dump oracle all custom $3 $1.dump id c_centro"
    echo "dump_modify oracle format float %.17g"
}

expect_values_of_lammps() {
    awk -f "$demo/compare.awk" "$1.dump" "$1.csv" ||
        fail "$1: the values are not those of compute centro/atom"
}
