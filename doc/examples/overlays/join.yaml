types: |
  struct motion { long step; double kinetic; };
  struct field { long step; double potential; };
  struct energy { long step; double total; };
nodes: [particles, mesh]
stones:
  motion: {read_json: motion.jsonl, output: motion, node: particles}
  field: {read_json: field.jsonl, output: field, node: mesh}
  both:
    join: step
    output: energy
    snippet: |
      output.step = input.motion.step;
      output.total = input.motion.kinetic + input.field.potential;
  out: {write_json: "-"}
links:
  - motion, field -> both -> out
