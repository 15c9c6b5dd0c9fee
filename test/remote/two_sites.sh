#!/usr/bin/env bash
# The demo's analysis follows LAMMPS from another site, through twenty cuts of the link and a restart
# of a gateway, while one site and then the other refuses every incoming connection. It must compute
# what an analysis beside the simulation does, and nothing may cross in the clear.
set -euo pipefail

if [[ ${1:-} != inside ]]; then
    # As root, tcpdump would try to change its groups, which a namespace does not allow.
    own=(unshare --user --map-user=1 --map-group=1 --keep-caps --net --mount)
    { command -v ip nft tcpdump && "${own[@]}" true; } >/dev/null || exit 77
    exec "${own[@]}" "$0" inside
fi

unset CAIRN_INTERFACE # the sites have no interface but their own
cairn=$PWD/cairn
programs=$PWD/doc/examples/lammps
demo=$(realpath "$(dirname "$0")/../../doc/examples/lammps")
scratch=$(mktemp -d)
rounds=22
steps_per_round=4
declare -A pids
finish() {
    kill "${pids[@]}" 2>/dev/null || true
    tail -n 8 ./*.err
    rm -rf "$scratch"
}
trap finish EXIT

mount -t tmpfs none /run
ip netns add source
ip netns add far
ip link add wire netns source type veth peer name wire netns far
number=0
for site in source far; do
    ip -n "$site" address add "192.0.2.$((++number))/24" dev wire
    ip -n "$site" link set wire up
    ip -n "$site" link set lo up
    ip netns exec "$site" nft -f - <<'RULES'
table inet site {
    chain door { type filter hook input priority 0; }
    chain cut { type filter hook input priority 1; }
}
RULES
done
# A round's steps take long enough to cross for a cut to find some on their way.
tc -n source qdisc add dev wire root tbf rate 40mbit burst 32kb latency 50ms

await() {
    for _ in {1..6000}; do
        "$@" && return
        sleep 0.01
    done
    echo "gave up waiting for: $*"
    return 1
}

start() {
    ip netns exec "$2" "${@:3}" >>"$1.out" 2>>"$1.err" &
    pids[$1]=$!
}

conclude() {
    wait "${pids[$1]}"
    unset "pids[$1]"
}

count() {
    cat "${@:2}" | grep -ac "$1" || true
}

has_more() {
    (($(count "${@:2}") > $1))
}

has_analysed() {
    has_more "$1" '^ *[0-9]' remote.out
}

is_cut() {
    [[ -z $(ip netns exec far ss -Htn state established dst 192.0.2.1) ]]
}

# Packets vanish, until the silence has been noticed.
partition() {
    local site

    for site in source far; do
        ip netns exec "$site" nft add rule inet site cut iif wire drop
    done
    await is_cut
    for site in source far; do
        ip netns exec "$site" nft flush chain inet site cut
    done
}

# LAMMPS waits for a word before each round.
write_script() {
    sed '/^run /d' "$demo/in.crack"
    cat <<END
variable        round loop $rounds
label           again
shell           until test -e go.\${round}; do sleep 0.01; done
run             $((10 * steps_per_round))
next            round
jump            SELF again
END
}

# $1 is the site that takes no connection, and $2 the channel's name at the far site.
follow() {
    local round

    ip netns exec "$1" nft add rule inet site door iif wire 'tcp flags & (syn | ack) == syn' drop
    start capture far tcpdump -B 32768 --immediate-mode -i wire -w link.pcap
    await grep -q listening capture.err
    "$cairn" key create far.key atoms
    write_script >in.paced
    start_gateways
    CAIRN_KEY=far.key start remote far "$demo/mpirun-here" . 3 "$programs/analyse" --channel "$2" \
        --values remote.csv --picture remote.png
    start local source "$demo/mpirun-here" . 3 "$programs/analyse" --values local.csv \
        --picture local.png
    CAIRN_SUBSCRIBERS=2 start lammps source "$demo/mpirun-here" . 2 "$programs/simulate" --every 10 \
        in.paced -var length 16 -var height 10 -log none -screen none

    for ((round = 1; round <= rounds; round++)); do
        touch "go.$round"
        await has_analysed $(((round - 1) * steps_per_round + 1))
        if ((round == 11)); then
            kill -KILL "${pids[gateway]}"
            conclude gateway || true
            start_gateways
        elif ((round == 5)); then
            partition
        elif ((round < rounds)); then
            ip netns exec far ss -HKtn dst 192.0.2.1 >>cuts.out
        fi
    done
    conclude lammps
    conclude local
    conclude remote
    kill "${pids[@]}"
    for round in "${!pids[@]}"; do
        conclude "$round"
    done
    ip netns exec "$1" nft flush chain inet site door

    grep "^Analysed $((rounds * steps_per_round + 1)) steps" remote.out
    cmp local.csv remote.csv
    has_more 20 'is back' gateway.out gateway.err
    check_capture
}

# Atoms' ids and types shrink severalfold, and what is encrypted does not.
check_capture() {
    local size atoms

    size=$(stat -c %s link.pcap)
    atoms=$(($(wc -l <local.csv) - 1))
    ((size > 32 * atoms))
    (($(gzip -1 <link.pcap | wc -c) > size * 85 / 100))
    [[ $(count 'atoms\|position\|timestep\|periodic\|cairn_' link.pcap) == 0 ]]
}

export CAIRN_SILENCE=2s

mkdir "$scratch/dialled" && cd "$scratch/dialled"
start_gateways() {
    start gateway source "$cairn" gateway --port 7000 atoms
}
follow far cairn://192.0.2.1:7000/atoms

mkdir "$scratch/dialling" && cd "$scratch/dialling"
start_gateways() {
    [[ -v pids[meeting] ]] ||
        start meeting far "$cairn" gateway --port 7000 --meet --key far.key --state far-state
    start gateway source "$cairn" gateway --dial 192.0.2.2:7000 --key far.key atoms
}
follow source cairn://localhost:7000/atoms
