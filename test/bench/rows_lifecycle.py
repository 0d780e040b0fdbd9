"""Start-up for each kind of linking, and thread start, fork and exit with large loads."""

from typing import Iterator

import bench
import loads
from bench import Row, added, ratio
from rows_process import measure_exit_ms, measure_step

BOTH = "log,accum"


def get_rows() -> Iterator[Row]:
    ucx = loads.get_ucx_name()
    for linked in ("static", "library", "plugin"):
        shape = {
            "linked": linked,
            "count": 1,
            "warm_up": 0,
            "mode": BOTH,
            "rounds": 11,
            "statistic": bench.MEDIAN,
        }
        ours, peer, baseline = (
            loads.measure(variant, "empty", **shape)["wall_s"] * 1000
            for variant in ("ours", "ucx", "nothing")
        )
        targets = added("no macro", baseline), ratio(ucx, peer)
        yield Row(f"shortest process, {linked}", ours, "ms", *targets)

    for title, name, count in (
        ("thread start to join, 2,000 threads", "threads", 2000),
        ("thread start to join, 20,000 threads", "threads", 20_000),
        ("fork to wait, with a child that records", "workers", 200),
    ):
        ours, peer, baseline = (
            measure_step(variant, name, count, mode=BOTH, rounds=3, statistic=bench.FASTEST)["ns"]
            / 1000
            for variant in ("ours", "ucx", "nothing")
        )
        yield Row(title, ours, "us", added("no macro", baseline), ratio(ucx, peer))

    for title, name, count, size in (
        ("one scope", "exit", 1, "4m"),
        ("a full ring of 40 MiB", "exit", 6_000_000, "40m"),
        ("100 live threads", "exit_with_threads", 100, "4m"),
        ("1,000 live threads", "exit_with_threads", 1000, "4m"),
    ):
        ours, peer = (
            measure_exit_ms(variant, name, count, log_size=size, rounds=3)
            for variant in ("ours", "ucx")
        )
        yield Row(f"exit with {title}", ours, "ms", ratio(ucx, peer))
