"""Estimates pi: each rank integrates its share of 4 / (1 + x^2) over [0, 1], and an allreduce adds the shares."""

import argparse
import os
import socket
import time

from mpi4py import MPI

INTERVALS = 100_000


def share_of_pi(rank: int, ranks: int) -> float:
    midpoints = ((i + 0.5) / INTERVALS for i in range(rank, INTERVALS, ranks))
    return sum(4 / (1 + x * x) for x in midpoints) / INTERVALS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--linger", type=float, default=0, help="seconds to stay after the result, like a long job")
    linger = parser.parse_args().linger

    world = MPI.COMM_WORLD
    share = share_of_pi(world.rank, world.size)
    pi = world.allreduce(share)
    report = f"rank {world.rank} of {world.size} on {socket.gethostname()} as user {os.getuid()}"
    # One rank prints for all, so that lines don't mix.
    reports = world.gather(f"{report}: share {share:.6f}, pi {pi:.8f}")
    if world.rank == 0:
        library, version = MPI.get_vendor()
        print(f"{library} {'.'.join(map(str, version))}", *reports, sep="\n")
    time.sleep(linger)


if __name__ == "__main__":
    main()
