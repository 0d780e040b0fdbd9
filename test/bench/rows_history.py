"""What the history costs a thread with 200 sites, its size, and the time to read it."""

from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
from bench import Row, limit, ratio
from harness import MIB, Arg

RANK_COUNT = 1_000
SIMULATED: dict = {"mode": "accum", "clock": "monotonic"}


def _get_cost_rows() -> Iterator[Row]:
    program = harness.build(bench.PROGRAMS / "history_cost.c")
    for name, settings in {"accum": loads.SETTINGS["accum"], **loads.CLOCKS}.items():
        source = loads.measure_process("ours", program, 2, rounds=3, **settings)
        # With a clock read and the bookkeeping of the measurement. Noise is about 10% of a p99.99.
        for title, key, max_ratio in (("mean", "mean_ns", 1.03), ("p99.99", "p9999_ns", 1.1)):
            target = ratio("between flushes", source[f"between_{key}"], max_ratio)
            yield Row(f"scope, {title}, {name}", source[key], "ns", target)


def simulate(path: Path, *arguments: Arg) -> int:
    """Returns the size of the live file."""
    flags = [f"-I{harness.SOURCE}/src", "-lm"]
    program = harness.build("history/month.c", flags=flags, link="static")
    environment = harness.make_environment(file=path, **SIMULATED)
    return int(harness.execute(program, *arguments, env=environment).stdout.split()[1])


def _measure_view(path: Path, *arguments: Arg) -> bench.Source:
    return bench.measure_process(harness.PROFILE_DUMP, "--view=history", *arguments, path, rounds=3)


def _get_month_rows() -> Iterator[Row]:
    path = bench.make_scratch_directory() / "month.prof"
    live_size = simulate(path, 200, 16, 60, 30)
    name = "a month of 200 sites on 16 threads"
    yield Row(f"{name}, live file", bench.constant(live_size / MIB), "MiB", limit(64))
    yield Row(f"{name}, profile", bench.constant(path.stat().st_size / MIB), "MiB", limit(64))
    every_row = _measure_view(path, "--format=csv")
    yield Row(f"{name}, as a table", _measure_view(path)["wall_s"], "s", limit(1))
    yield Row(f"{name}, every row as CSV", every_row["wall_s"], "s", limit(1))
    yield Row(f"{name}, resident", every_row["rss_mib"], "MiB")


def _get_rank_rows() -> Iterator[Row]:
    directory = bench.make_scratch_directory()
    for rank in range(RANK_COUNT):
        simulate(directory / f"{rank}.prof", 20, 1, 0, 60 / 86_400)
    source = _measure_view(directory, "--format=csv")
    name = "1,000 ranks with a minute of 20 sites"
    yield Row(name, source["wall_s"], "s", limit(1))
    yield Row(f"{name}, resident", source["rss_mib"], "MiB")


def get_rows() -> Iterator[Row]:
    yield from _get_cost_rows()
    yield from _get_month_rows()
    yield from _get_rank_rows()
