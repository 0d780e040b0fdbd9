"""A scope in log,accum under each further setting, and deep in a recursion."""

from pathlib import Path
from typing import Iterator

import bench
import loads
from bench import Row, added, ratio

CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")


def get_clock_rows() -> Iterator[Row]:
    auto, cycles, monotonic = (
        loads.measure("ours", "empty", mode="log,accum", clock=clock)["cpu_ns"]
        for clock in ("auto", "cycles", "monotonic")
    )
    # With kvm-clock or Hyper-V's clock source, too, the default must be the cycle counter.
    source = CLOCK_SOURCE.read_text().strip() if CLOCK_SOURCE.exists() else "unknown"
    name = f"PROFILE_CLOCK=auto, kernel clock source {source}"
    yield Row(name, auto, "ns", ratio("PROFILE_CLOCK=cycles", cycles, 1.05))
    reads = loads.measure("nothing", "monotonic_reads")["cpu_ns"]
    yield Row("PROFILE_CLOCK=monotonic", monotonic, "ns", added("2 clock_gettime", reads, 10))
    request = loads.measure("ours", "requests_100", mode="log,accum", clock="monotonic")["cpu_ns"]
    name = "PROFILE_CLOCK=monotonic, request record"
    yield Row(name, request, "ns", added("1 clock_gettime", reads / 2, 10))


def get_rows() -> Iterator[Row]:
    yield from get_clock_rows()
    cases: tuple[tuple[str, str, dict], ...] = (
        ("PROFILE_EXTRA=cpu", "empty", {"extra": "cpu"}),
        ("PROFILE_EXTRA=switches", "empty", {"extra": "switches"}),
        ("PROFILE_TRIGGER, never reached", "empty", {"trigger": "empty>10s"}),
        ("PROFILE_TRIGGER, always reached", "empty", {"trigger": "empty>1ns"}),
        ("PROFILE_FILTER, left on", "empty", {"filter": "empty"}),
        ("PROFILE_FILTER, on without children", "empty", {"filter": "empty=alone"}),
        ("PROFILE_LIVE_DIR", "empty", {"live_dir": bench.make_scratch_directory()}),
        ("PROFILE_LOG_SIZE=4k", "empty", {"log_size": "4k"}),
        ("PROFILE_LOG_SIZE=40m", "empty", {"log_size": "40m", "warm_up": 6_000_000}),
        ("recursion, 10 deep", "depth_10", {}),
        ("recursion, 100 deep", "depth_100", {}),
        ("recursion, 10,000 deep", "depth_10000", {}),
    )
    default = ratio("by default", loads.measure("ours", "empty", mode="log,accum")["ns"])
    for name, load, settings in cases:
        yield Row(
            name, loads.measure("ours", load, mode="log,accum", **settings)["ns"], "ns", default
        )
