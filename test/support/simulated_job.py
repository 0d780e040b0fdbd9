"""Writes the profiles of a job whose calls have exact, chosen times."""

from collections import Counter
from pathlib import Path
from typing import Callable, Optional

import harness
from messages import KINDS

# The values of ucsprof_collective_t.
OPERATIONS = (
    *("barrier", "broadcast", "gather", "scatter", "allgather", "alltoall", "reduce"),
    *("allreduce", "reduce_scatter", "scan", "neighbor"),
)
LATENCY = 2000


class Rank:
    """`skew` is the error of the host's real time in ns, and `drift` that of its rate in ppm."""

    def __init__(self, rank: int, size: int, host: int = 0, skew: int = 0, drift: int = 0) -> None:
        self.rank = rank
        self.size = size
        self.lines = [f"rank {rank} {host} {skew} {drift}"]
        self._counts: Counter = Counter()

    def _count(self, *key: object) -> int:
        self._counts[key] += 1
        return self._counts[key]

    def message(self, kind: str, peer: int, tag: int = 0, size: int = 8, **fields: int) -> str:
        """`fields` may have `sequence`, `post_order` and `request`."""
        sequence = fields.get("sequence", self._count(kind, peer, tag))
        post_order = fields.get("post_order", self._count(kind))
        request = fields.get("request", 0)
        return f"{KINDS.index(kind)} 0 {peer} {tag} 0 0 {sequence} {post_order} {request} {size}"

    def collective(self, operation: str, root: int = -2) -> str:
        kind = f"{KINDS.index('collective')} {OPERATIONS.index(operation)}"
        return f"{kind} {root} 0 {self.size} {self.rank} {self._count('collective')} 0 0 8"

    def call(self, name: str, begin: int, end: int, *messages: str) -> None:
        kind = "call" if messages else "scope"
        self.lines.append(" ".join([kind, name, str(begin), str(end), *messages]))


def create_ranks(size: int) -> list[Rank]:
    return [Rank(rank, size) for rank in range(size)]


def run_ring(
    ranks: list[Rank], steps: int, get_work: Callable[[int, int], int], scope: Optional[str] = None
) -> None:
    """In each step a rank works for get_work(rank, step) ns, in `scope` if that is given, sends to
    the next rank and receives from the previous one."""
    times = [1000] * len(ranks)
    for step in range(steps):
        sends = [time + get_work(rank, step) for rank, time in enumerate(times)]
        for rank, each in enumerate(ranks):
            if scope is not None:
                each.call(scope, times[rank], sends[rank])
            begin = sends[rank] + 100
            times[rank] = max(begin + 100, sends[rank - 1] + LATENCY)
            each.call("MPI_Send", sends[rank], begin, each.message("send", (rank + 1) % each.size))
            each.call(
                "MPI_Recv", begin, times[rank], each.message("receive", (rank - 1) % each.size)
            )


def record(directory: Path, ranks: list[Rank], mode: str = "log,accum", **settings: str) -> Path:
    """Times are the chosen ones unless `settings` has a `clock`."""
    settings.setdefault("clock", "monotonic")
    harness.execute(
        harness.build("mpi/simulated_job.c"),
        mode,
        input="".join(line + "\n" for rank in ranks for line in rank.lines),
        cwd=directory,
        env=harness.make_environment(None, **settings),
    )
    return directory
