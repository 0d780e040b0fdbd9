"""A whole process that streams every scope to disk."""

from typing import Iterator

import bench
import harness
import loads
import uftrace
from bench import Row, limit, ratio


def get_rows() -> Iterator[Row]:
    traced = harness.build(bench.PROGRAMS / "calls.c", flags=["-pg"], link=None)
    peer = bench.measure_process(*uftrace.make_record_command(traced, 10_000_000), rounds=3)[
        "wall_s"
    ]

    for millions, rounds in ((10, 3), (100, 1)):
        shape = {"count": millions * 1_000_000, "warm_up": 0, "rounds": rounds}
        ours = loads.measure("ours", "empty", mode="stream", **shape)
        targets = [ratio("floor", loads.measure("floor", "empty", **shape)["wall_s"], 1.25)]
        targets += [ratio("uftrace record", peer, 0.4)] if millions == 10 else []
        yield Row(f"{millions}M scopes", ours["wall_s"], "s", *targets)
        yield Row(f"{millions}M scopes, resident", ours["rss_mib"], "MiB", limit(32))
