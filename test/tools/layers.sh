#!/usr/bin/env bash
# An include points down the table of layers, never up, and tools and examples see only public
# headers.
set -euo pipefail
cd "$(dirname "$0")/../.."

layers=(cm ffs cod stones flexpath)
declare -A height owner
for i in "${!layers[@]}"; do
    height[${layers[i]}]=$i
done
for header in ./*/include/cairn/*.h ./*/*/include/cairn/*.h; do
    owner[cairn/${header##*/}]=${header#./}
done

# Sets `to` to the path, from the top, of the project's file that `from` includes as `name`, if any.
resolve() {
    local from=$1 quote=$2 name=$3

    to=
    if [[ -v owner[$name] ]]; then
        to=${owner[$name]}
    elif [[ $quote == '"' && -f ${from%/*}/$name ]]; then
        to=${from%/*}/$name
    elif [[ -f $name ]]; then
        to=$name
    fi
    [[ $to != *./* && $to != /* ]] || to=$(realpath --relative-to=. "$to")
}

allowed() {
    local from=$1 to=$2 own=${1%%/*} other=${2%%/*}

    if [[ $from == */include/cairn/* && $to != */include/cairn/* ]]; then
        return 1
    elif [[ -v height[$own] ]]; then
        [[ -v height[$other] ]] && ((${height[$other]} <= ${height[$own]}))
    else
        [[ $other == "$own" || $to == */include/cairn/* ]]
    fi
}

checked=0 wrong=0
while read -r from quote name; do
    resolve "$from" "$quote" "$name"
    [[ -n $to ]] || continue
    ((++checked))
    if ! allowed "$from" "$to"; then
        echo "$from must not include $to"
        ((++wrong))
    fi
done < <(grep -rsE --include='*.[ch]' '^\s*#\s*include' "${layers[@]}" tools doc |
    sed -E 's/:\s*#\s*include\s*(["<])([^">]*).*/ \1 \2/')

echo "$checked includes checked, $wrong wrong"
((checked > 0 && wrong == 0))
