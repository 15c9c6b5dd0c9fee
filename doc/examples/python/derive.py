import cairn
import numpy as np

extremes = cairn.Type("struct extremes { double least, most; };")


def measure(block: cairn.Input) -> dict[str, float]:
    return {"least": block.data.min(), "most": block.data.max()}


cairn.register_derivation("measure", measure, takes=np.float64, output=extremes)

with cairn.subscribe("heat") as sub:
    sub.derive("hot", source="T", where="row > 98", dtype=np.float32)
    sub.derive("range", source="T", function="measure", whole=True)
    for step in sub:
        print(step["hot"][:], step["range"].value)
