"""The largest eigenvalue of a matrix whose rows are dealt to the ranks, by buffer and by pickle collectives."""
import importlib
import math
from array import array

MPI = importlib.import_module("mpi4py.MPI")  # Debian's package has no types for mypy
ORDER = 64


def main() -> None:
    world = MPI.COMM_WORLD
    shares = [list(range(rank * ORDER // world.size, (rank + 1) * ORDER // world.size)) for rank in range(world.size)]
    rows = world.scatter(shares)
    counts = world.allgather(len(rows))
    vector = array("d", world.bcast([1.0] * ORDER))
    norm = array("d", [0.0])
    for _ in range(500):
        part = array("d", (sum(vector[column] / (row + column + 1) for column in range(ORDER)) for row in rows))
        norm[0] = sum(value * value for value in part)
        world.Allreduce(MPI.IN_PLACE, norm)
        world.Allgatherv(array("d", (value / math.sqrt(norm[0]) for value in part)), [vector, counts])
    estimates = world.gather(math.sqrt(norm[0]))
    if world.rank == 0:
        print(f"eigenvalue {min(estimates):.10f} to {max(estimates):.10f}")


main()
