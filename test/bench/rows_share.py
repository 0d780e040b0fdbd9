"""The cost that the summary states, against the measured slowdown, for each kind of record."""

import re
from itertools import product
from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
import rows_kinds
from bench import Row, within

COUNT = 900_000
TOLERANCE = 0.5
UNIT_NS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def read_stated_cost(directory: Path) -> dict[str, float]:
    """Per operation, of the warm-up too. A summary without the note states no cost."""
    (profile,) = directory.glob("*.prof")
    text = harness.run_profile_dump("--view=summary", profile).stdout
    match = re.search(r"own cost is about ([\d.,]+) (\w+)", text)
    cost_ns = float(match[1].replace(",", "")) * UNIT_NS[match[2]] if match else 0
    return {"stated_ns": cost_ns / (2 * COUNT)}


def get_rows() -> Iterator[Row]:
    for (name, load), (clock, settings) in product(rows_kinds.ALL_KINDS, loads.CLOCKS.items()):
        command = loads.make_command("ours", load, "macros.c", count=COUNT, warm_up=COUNT)
        run = loads.measure_process(
            "ours",
            *command,
            inspect=read_stated_cost,
            rounds=2,
            statistic=bench.FASTEST,
            **settings,
        )
        # Each load is its macros alone, so all of its time is their cost.
        target = within("measured", run["cpu_ns"], TOLERANCE)
        yield Row(f"{name}, {clock}", run["stated_ns"], "ns", target)
