"""PROFILE_CLOCK=fast: the accuracy of its estimates, a recursion, and an idle process."""

from functools import partial
from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
from bench import Row, limit, within

# The title, the load, an operation count that takes about 0.5 s, and the view with its row "work".
LOADS = (
    ("scope of 100 multiplications", "work_100", 3_000_000, "summary"),
    ("scope of 1,000 multiplications", "work_1000", 400_000, "summary"),
    ("scope around two of 500", "nested_work", 400_000, "summary"),
    ("request of 1,000 multiplications", "request_work_1000", 400_000, "requests"),
    ("stage of 1,000 multiplications", "request_work_1000", 400_000, "stages"),
)


def read_statistics(view: str, directory: Path) -> bench.Sample:
    columns = {"stage": "computed"} if view == "stages" else {}
    row = harness.find_row(harness.read_view(directory, view), "work", **columns)
    return {"p50": row["p50_ns"], "p99": row["p99_ns"], "total": row["total_ns"]}


def get_rows() -> Iterator[Row]:
    for title, load, count, view in LOADS:
        shape = {"warm_up": 1, "count": count, "rounds": 3, "statistic": bench.MEDIAN}
        inspect = partial(read_statistics, view)
        exact, fast = (
            loads.measure("ours", load, inspect=inspect, **shape, **settings)
            for settings in loads.CLOCKS.values()
        )
        for key in ("p50", "p99"):
            yield Row(f"{title}, {key}", fast[key], "ns", within("exact", exact[key], 0.1))
        total = within("exact", exact["total"] / harness.MS, 0.05)
        yield Row(f"{title}, total", fast["total"] / harness.MS, "ms", total)

    for threads in (1, 2):
        name = f"recursion, 10 deep, {loads.format_threads(threads)}"
        yield loads.compare_with_ucx(name, "depth_10", "fast", threads=threads)

    program = loads.build("ours", "lifecycle.c")
    idle = loads.measure_process("ours", program, "idle", 2000, rounds=1, **loads.CLOCKS["fast"])
    yield Row("idle program, share of a core", idle["percent"], "%", limit(1))
