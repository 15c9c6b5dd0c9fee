types: |
  struct reading { string sensor; double value; };
  struct alarm { string sensor; double excess; };
nodes: [edge, hub]
snippets:
  valid: return input.value > 0;
stones:
  in: {read_json: "-", output: reading}
  good: {filter: valid}
  high:
    transform: |
      param double limit;
      output.sensor = input.sensor;
      output.excess = input.value - limit;
      return output.excess > 0;
    output: alarm
    params: {limit: 30}
    node: hub
  out: {write_json: "-"}
  log: {write_json: errors.jsonl}
links:
  - in -> good -> high -> out
  - in.errors, high.errors -> log
