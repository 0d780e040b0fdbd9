"""Start-up, thread start, fork and exit."""

import functools
from typing import Any, Iterator

import bench
import harness
import loads
from bench import Metric, Row, Source, added, limit, ratio


@functools.cache
def measure_step(variant: str, name: str, count: int, **options: Any) -> Source:
    return loads.measure_process(
        variant, loads.build(variant, "lifecycle.c"), name, count, **options
    )


def measure_shortest_process(variant: str, **settings: Any) -> Metric:
    return measure_step(variant, "start", 1, rounds=21, **settings)["wall_s"] * 1000


def measure_exit_ms(variant: str, name: str, count: int, **settings: Any) -> Metric:
    """From the end of main to the end of the process."""
    run = measure_step(variant, name, count, mode="log,accum", **settings)

    def sample() -> dict[str, float]:
        numbers = run.sample()
        return {"ms": (numbers["end_s"] - numbers["main_end_s"]) * 1000}

    return bench.Source(sample, run.rounds)["ms"]


def get_rows() -> Iterator[Row]:
    ucx, baseline = loads.get_ucx_name(), measure_shortest_process("nothing")
    yield Row(
        "shortest process, switched off",
        measure_shortest_process("ours"),
        "ms",
        added("no macro", baseline, 1),
    )
    ours, peer = (
        measure_shortest_process(variant, mode="log,accum") for variant in ("ours", "ucx")
    )
    yield Row(
        "shortest process, log,accum", ours, "ms", added("no macro", baseline), ratio(ucx, peer)
    )

    for mode in (*harness.MODES, "stream"):
        threads = measure_step("ours", "threads", 200, mode=mode)
        yield Row(f"a thread's first record, {mode}", threads["mean_ns"] / 1000, "us", limit(100))
        yield Row(f"the same, p99, {mode}", threads["p99_ns"] / 1000, "us")

    for title, name in (("thread start to join", "threads"), ("fork to wait", "fork")):
        ours, peer, baseline = (
            measure_step(variant, name, 200, mode="log,accum", statistic=bench.FASTEST)["ns"] / 1000
            for variant in ("ours", "ucx", "nothing")
        )
        yield Row(f"{title}, log,accum", ours, "us", added("no macro", baseline), ratio(ucx, peer))
    ours, peer = (measure_exit_ms(variant, "exit", 2_000_000) for variant in ("ours", "ucx"))
    yield Row("exit with a full ring", ours, "ms", ratio(ucx, peer))
