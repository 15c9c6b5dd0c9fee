join: sensor
inputs: {raw: reading, fix: offset}
latest: [fix]
output: level
snippet: |
  output.sensor = input.raw.sensor;
  output.start = input.raw.time;
  output.value = input.raw.value + input.fix.by;
