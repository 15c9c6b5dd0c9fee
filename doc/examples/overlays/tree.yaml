types: |
  struct reading { string sensor; double time, value; };
  struct total { string sensor; double start; long n; double sum, max; };
nodes: [west, east, hub]
stones:
  west_in: {read_json: west.jsonl, output: reading, node: west}
  east_in: {read_json: east.jsonl, output: reading, node: east}
  west_sums: &leaf
    window: 10s
    time: time
    key: sensor
    output: total
    compute: {n: count, sum: sum(value), max: max(value)}
  east_sums: *leaf
  all:
    window: 10s
    time: start
    key: sensor
    output: total
    compute: {n: sum(n), sum: sum(sum), max: max(max)}
    node: hub
  out: {write_json: "-"}
links:
  - west_in -> west_sums -> all
  - east_in -> east_sums -> all
  - all -> out
