import cairn
import numpy as np


def show(message: cairn.Message) -> None:
    print(message.topic, message.header["step"], message.body["norms"].max())


with cairn.Topics("run") as run:
    run.subscribe("solver.*", show, delivery="pull")
    residual = run.add("solver.residual", ttl=60)
    residual.publish({"norms": np.array([8.0, 4.0])}, header={"step": 0})
    run.process(timeout=30)
