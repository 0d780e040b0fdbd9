"""The messages view of 4,096 simulated ranks, in a ring of 50 steps, and of long logs."""

from typing import Iterator

import bench
import harness
import simulated_job
from bench import Row, limit, ratio

FEW, MANY = 1024, 4096
STEPS = 50


def _measure_view(rank_count: int, mode: str, steps: int = STEPS) -> bench.Source:
    ranks = simulated_job.create_ranks(rank_count)
    simulated_job.run_ring(ranks, steps, lambda rank, step: 10_000 + (rank * step) % 997)
    log_size = "64k" if steps == STEPS else "4M"
    directory = simulated_job.record(bench.make_scratch_directory(), ranks, mode, log_size=log_size)
    counts = [row["count"] for row in harness.read_view(directory, "messages")]
    assert counts == [steps] * rank_count, "pairs or messages are missing"
    return bench.measure_process(harness.PROFILE_DUMP, "--view=messages", directory, rounds=1)


def get_rows() -> Iterator[Row]:
    for mode in ("accum", "log,accum"):
        few, many = _measure_view(FEW, mode), _measure_view(MANY, mode)
        yield Row(f"messages of 4,096 ranks, {mode}", many["wall_s"], "s", limit(5))
        # A dense matrix would take 16 times the memory.
        linear = ratio("1,024 ranks", few["rss_mib"], 4.5)
        yield Row(f"messages of 4,096 ranks, {mode}, resident", many["rss_mib"], "MiB", linear)
    short, long = (_measure_view(16, "log,accum", steps) for steps in (2000, 20_000))
    constant = ratio("a tenth of the log", short["rss_mib"], 1.5)
    yield Row("messages of 640,000 records", long["wall_s"], "s")
    yield Row("messages of 640,000 records, resident", long["rss_mib"], "MiB", constant)
