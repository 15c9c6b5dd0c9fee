window: 10s
step: 5s
time: time
key: sensor
input: reading
output: level
compute:
  value: mean(value)
