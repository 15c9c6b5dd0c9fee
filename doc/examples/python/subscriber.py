import cairn
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.rank, world.size

with cairn.subscribe("heat", comm=world, timeout=30) as sub:
    for step in sub:
        (length,) = step["T"].shape
        cells = step["T"][length * rank // ranks : length * (rank + 1) // ranks]
        print(f"step {step.number}, rank {rank}: {cells[0]:g} to {cells[-1]:g}\n", end="")
