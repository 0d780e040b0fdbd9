"""The p99.99 latency of a record, while the ring first fills and after it has wrapped."""

import functools
from typing import Any, Iterator

import loads
import rows_kinds
from bench import Metric, Row, ratio
from harness import Arg

# About as many scopes as the default ring holds.
COUNT = 500_000


@functools.cache
def measure_latency(variant: str, source: str, load: str = "", **settings: Any) -> Metric:
    """With a `load` the ring wraps before the measurement. Without one it is empty."""
    program = loads.build(variant, "lifecycle.c", source, flags=("-rdynamic",))
    command: list[Arg] = [program, "latency", COUNT, *([f"load_{load}"] if load else [])]
    return loads.measure_process(variant, *command, rounds=3, **settings)["p9999_ns"]


def get_rows() -> Iterator[Row]:
    ucx = loads.get_ucx_name()
    floor = measure_latency("floor", "common.c")
    for title, load in (("first fill", ""), ("wrapped ring", "empty")):
        for name, settings in {**loads.SETTINGS, "stream": {"mode": "stream"}}.items():
            ours = measure_latency("ours", "common.c", load, **settings)
            peer = measure_latency(
                "ucx", "common.c", load, mode=settings["mode"].replace("stream", "log")
            )
            target = ratio(ucx, peer, None if name == "stream" else 1)
            yield Row(f"scope, {title}, {name}", ours, "ns", target, floor=floor)

    scope = ratio(
        f"a scope of {ucx}", measure_latency("ucx", "common.c", "empty", mode="log,accum")
    )
    for name, load in rows_kinds.ALL_KINDS:
        yield Row(name, measure_latency("ours", "macros.c", load, mode="log,accum"), "ns", scope)
