import cairn

reading = cairn.Type("struct reading { int step, count; double values[count]; };")

with cairn.Node() as node:
    source = node.bridge(input(), "readings").source(reading)
    for step in range(3):
        source.submit({"step": step, "values": [step, step + 1, step + 5]})
