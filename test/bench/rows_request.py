"""One record of a request: its start, a stage or its end."""

from typing import Iterator

import loads
from bench import Row, ratio

# The title, the load, its threads, and the maximum ratio to one clock read.
LOADS = (
    ("1 in flight, 1 thread", "requests_1", 1, 1.5),
    ("1 in flight, 2 threads", "requests_1", 2, 1.5),
    ("100 in flight, 1 thread", "requests_100", 1, 1.5),
    ("100 in flight, 2 threads", "requests_100", 2, 1.5),
    ("100,000 in flight, 1 thread", "requests_100000", 1, None),
    ("100,000 in flight, 2 threads", "requests_100000", 2, None),
    ("completed on another thread", "requests_exchanged", 2, 2),
)


def get_rows() -> Iterator[Row]:
    for title, load, threads, max_ratio in LOADS:
        yield loads.compare_with_ucx(f"{title}, log", load, "log", 1.1, threads=threads)
        one_read = loads.measure("floor", load, threads=threads)["cpu_ns"]
        for name in ("accum", "exact"):
            ours = loads.measure("ours", load, threads=threads, **loads.SETTINGS[name])["cpu_ns"]
            yield Row(f"{title}, {name}", ours, "ns", ratio("1 read", one_read, max_ratio))
        yield loads.compare_with_ucx(f"{title}, fast", load, "fast", 0.2, threads=threads)
