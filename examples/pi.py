"""An ordinary mpi4py program. Nothing in it knows of corale.

    CORALE_REPORT=1 corale run mpirun -n 2 python3 pi.py
"""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
steps = world.bcast(100_000 if world.rank == 0 else None)

midpoints = ((i + 0.5) / steps for i in range(world.rank, steps, world.size))
area = array("d", [sum(4 / (1 + x * x) for x in midpoints) / steps])
world.Allreduce(MPI.IN_PLACE, area, op=MPI.SUM)

if world.rank == 0:
    print(f"pi is {area[0]:.8f}")
