import cairn
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
start, shape = 100 * world.rank, 100 * world.size

with cairn.publish("heat", comm=world) as pub:
    for number in range(3):
        cells = np.arange(start, start + 100, dtype=float) + number
        with pub.step() as step:
            step.put("T", cells, shape=shape, start=start)
