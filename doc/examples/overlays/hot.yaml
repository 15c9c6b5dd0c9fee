types: |
  struct reading { string sensor; double time, value; };
nodes: [edge, hub]
stones:
  in: {read_json: "-", output: reading, node: edge}
  hot:
    filter: |
      param double limit = 30;
      return input.value > limit;
  out: {write_json: "-", node: hub}
links:
  - in -> hot -> out
