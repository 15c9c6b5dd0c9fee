types: |
  struct reading { char *sensor; char *unit = "K"; int n; float values[n]; };
stones:
  in:  {read_json: "-", output: reading}
  out: {write_json: "-"}
  log: {write_json: errors.jsonl}
links:
  - in -> out
  - in.errors -> log
