#!/usr/bin/env bash
# An overlay runs across three network namespaces, and goes on when a node is killed and replaced.
set -euo pipefail

if [[ ${1:-} != inside ]]; then
    own=(unshare --user --map-root-user --net --mount)
    { command -v ip && "${own[@]}" true; } >/dev/null || exit 77
    exec "${own[@]}" "$0" inside
fi

cairn=$PWD/cairn
scratch=$(mktemp -d)
declare -A pids
finish() {
    kill -KILL "${pids[@]}" 2>/dev/null || true
    tail -n +1 ./*.err
    rm -rf "$scratch"
}
trap finish EXIT
cd "$scratch"

mount -t tmpfs none /run
ip link add hub type bridge
ip link set hub up
number=0
for host in edge middle far; do
    ip netns add "$host"
    ip link add "$host" master hub up type veth peer name wire netns "$host"
    ip -n "$host" address add "192.0.2.$((++number))/24" dev wire
    ip -n "$host" link set wire up
    ip -n "$host" link set lo up
done
export CAIRN_INTERFACE=wire

cat >hosts.yaml <<'YAML'
types: struct item { long index, square; };
nodes: [edge, middle, far]
stones:
  in: {read_json: feed, output: item, node: edge}
  square:
    transform: output.index = input.index; output.square = input.index * input.index;
    output: item
    node: middle
  out: {write_json: out.jsonl, node: far}
links:
  - in -> square -> out
YAML

start() {
    ip netns exec "$1" "$cairn" run hosts.yaml --node "$1" 2>>"$1.err" 3>&- &
    pids[$1]=$!
}

steer() {
    ip netns exec far "$cairn" "$@"
}

await() {
    for _ in {1..3000}; do
        "$@" && return
        sleep 0.02
    done
    echo "gave up waiting for: $*"
    return 1
}

feed() {
    seq "$1" "$2" | sed 's/.*/{"index": &, "square": 0}/' >&3
}

has_lines() {
    [[ -f out.jsonl && $(wc -l <out.jsonl) == "$1" ]]
}

mkfifo feed
exec 3<>feed
for host in far middle edge; do
    start "$host"
done
feed 1 500
await has_lines 500
steer top hosts.yaml --json | grep -o '"transport": *"tcp"' | wc -l | grep -x 2
steer top hosts.yaml --interval 10ms | grep ' > .*: tcp, because .*another host'

# A change of links drains the overlay, after which the edge knows that no event is on its way.
sed -i 's/^links:/  bin: {terminal: return 0;, node: edge}\n&\n  - in.errors -> bin/' hosts.yaml
steer deploy hosts.yaml

kill -KILL "${pids[middle]}"
wait "${pids[middle]}" || true
await grep -q 'the node "middle" has failed' edge.err
await grep -q 'the node "middle" has failed' far.err
feed 501 1000
start middle
await has_lines 1000
exec 3>&-

# The nodes that saw the failure end with 1, since events may have been inside the one that died.
statuses=
for host in edge middle far; do
    wait "${pids[$host]}" && statuses+=0 || statuses+=$?
    unset "pids[$host]"
done
[[ $statuses == 101 ]]
seq 1000 | awk '{ printf "{\"index\": %d, \"square\": %d}\n", $1, $1 * $1 }' | cmp - out.jsonl
[[ ! -e hosts.yaml.run ]]
