#!/usr/bin/env bash
set -e
mkfifo readings results
cairn run hot.yaml <readings >results &
exec 3>readings 4<results
rm readings results
send() { printf '{"sensor": "a", "time": 0, "value": %s}\n' "$@" >&3; }

send 10 40
head -n 1 <&4
cairn deploy hot.yaml --set hot.limit=50
send 40 60
head -n 1 <&4
cairn deploy hot.yaml --snippet hot=cold.cod --move hot=hub
send 60 -5
exec 3>&-
cat <&4
wait $!
