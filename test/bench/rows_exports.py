"""The exports that outside viewers read, against `uftrace dump`."""

from pathlib import Path
from typing import Any, Iterator

import bench
import harness
import loads
import uftrace
from bench import Row, constant, faster, limit

MILLION = 1_000_000
# A virtual machine takes ten times as long to cache a file in memory that it has never used. That
# cost would fall on whichever side runs first.
STATISTIC = bench.FASTEST


def record_stream(load: str, count: int, **shape: Any) -> Path:
    return loads.record(
        *loads.make_command("ours", load, count=count, warm_up=0, **shape), mode="stream"
    )


def measure_export(name: str, profile: Path, output: str = "out", rounds: int = 2) -> bench.Source:
    command = harness.PROFILE_DUMP, f"--export={name}", "-o", output, profile
    return bench.measure_process(*command, rounds=rounds, statistic=STATISTIC)


def make_rate_row(name: str, profile: Path, source: bench.Source, *targets: bench.Target) -> Row:
    events = harness.read_view(profile, "info")[0]["records"] / MILLION
    return Row(name, constant(events) / source["wall_s"], "M events/s", *targets)


def get_rows() -> Iterator[Row]:
    harness.require_feature("protobuf-c")
    traced = harness.build(bench.PROGRAMS / "calls.c", flags=["-pg"], link=None)
    trace = uftrace.record(traced, 5 * MILLION)

    def peer(option: str) -> bench.Source:
        command = uftrace.make_command("dump", option, "-d", trace)
        return bench.measure_process(
            "sh", "-c", 'exec "$@" >out', "sh", *command, rounds=2, statistic=STATISTIC
        )

    profile_10m = record_stream("empty", 5 * MILLION)
    runs = {
        name: measure_export(name, profile_10m)
        for name in ("perfetto", "chrome", "paraver", "folded")
    }
    yield make_rate_row("perfetto, 10M events", profile_10m, runs["perfetto"], limit(at_least=5))
    chrome = faster("uftrace dump --chrome", peer("--chrome")["wall_s"], 2)
    yield Row("chrome, 10M events", runs["chrome"]["wall_s"], "s", chrome)
    yield make_rate_row("paraver, 10M events", profile_10m, runs["paraver"])
    flame = faster("uftrace dump --flame-graph", peer("--flame-graph")["wall_s"])
    yield Row("folded from a log, 10M events", runs["folded"]["wall_s"], "s", flame)
    yield Row("pprof from a log, 10M events", measure_export("pprof", profile_10m)["wall_s"], "s")

    others = {
        "10,000 events": record_stream("empty", 5000),
        "2 threads": record_stream("empty", 2 * MILLION, threads=2),
        "1,000 sites": record_stream("mixed", 2 * MILLION, source=loads.generate_sites(1000)),
        "requests": record_stream("requests_100", 3 * MILLION),
    }
    large = record_stream("empty", 50 * MILLION)
    for name, min_rate in (("perfetto", 5), ("chrome", None)):
        yield Row(f"{name}, 10M events, resident", runs[name]["rss_mib"], "MiB", limit(64))
        # As JSON these would take 8 GB.
        run = measure_export(name, large, "/dev/null", rounds=1)
        yield make_rate_row(
            f"{name}, 100M events, not stored", large, run, limit(at_least=min_rate)
        )
        yield Row(f"{name}, 100M events, resident", run["rss_mib"], "MiB", limit(64))
        for load, profile in others.items():
            target = limit(at_least=None if load == "10,000 events" else min_rate)
            yield make_rate_row(f"{name}, {load}", profile, measure_export(name, profile), target)
