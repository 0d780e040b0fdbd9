"""profile_dump on long logs, against uftrace's and UCX's readers on the same calls."""

import functools
from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
import ucx
import uftrace
from bench import Row, Source, faster, limit, ratio

MILLION = 1_000_000


def _record_ours(events: int) -> Path:
    path = loads.record(loads.build("ours", "nested.c"), events, mode="stream")
    records = harness.read_view(path, "info")[0]["records"]
    assert records == events, f"the log has {records} events, not {events}"
    return path


def _measure_uftrace_report(events: int) -> Source:
    trace = uftrace.record(loads.build("nothing", "nested.c", flags=("-pg",)), events)
    return bench.measure_process(
        *uftrace.make_command("report", "--no-pager", "-d", trace), rounds=3
    )


def _record_ucx(events: int) -> Path:
    path = bench.make_scratch_directory() / "ucx.prof"
    env = ucx.make_env("log", path, log_size=(events + 1) * ucx.EVENT_BYTES)
    harness.execute(loads.build("ucx", "nested.c"), events, env=harness.make_environment(env))
    return path


@functools.cache
def _measure_view(path: Path, view: str, rounds: int = 3, form: str = "table") -> Source:
    options = f"--view={view}", f"--format={form}"
    return bench.measure_process(harness.PROFILE_DUMP, *options, path, rounds=rounds)


def get_rows() -> Iterator[Row]:
    logs = {events: _record_ours(events) for events in (100_000, 10 * MILLION, 100 * MILLION)}

    for label, events in (("100k", 100_000), ("10M", 10 * MILLION)):
        judged = events == 10 * MILLION
        report = _measure_uftrace_report(events)["wall_s"] * 1000
        for view in ("summary", "tree"):
            target = faster("uftrace report", report, 2.5 if judged else None)
            ours = _measure_view(logs[events], view)["wall_s"] * 1000
            yield Row(f"{view} of {label} events", ours, "ms", target)

        theirs = _record_ucx(events)
        reading = bench.measure_process(
            ucx.require_newest_ucx().reader, "-r", theirs, env=ucx.make_env(), rounds=1
        )
        peer = reading["wall_s"] * 1000
        for suffix, path, min_speedup in (("", logs[events], 3), (" in UCX's file", theirs, None)):
            target = faster("ucx_read_profile", peer, min_speedup if judged else None)
            ours = _measure_view(path, "log")["wall_s"] * 1000
            yield Row(f"log view of {label} events{suffix}", ours, "ms", target)
        for form in ("csv", "json") if judged else ():
            run, name = (
                _measure_view(logs[events], "log", form=form),
                f"log view of 10M events as {form}",
            )
            yield Row(name, run["wall_s"] * 1000, "ms", faster("ucx_read_profile", peer, 3))
            yield Row(f"{name}, resident", run["rss_mib"], "MiB", limit(64))

    for view in ("summary", "tree", "log"):
        small, large = _measure_view(logs[10 * MILLION], view), _measure_view(
            logs[100 * MILLION], view, rounds=1
        )
        yield Row(f"{view} of 100M events", large["wall_s"], "s", ratio("10M", small["wall_s"]))
        for label, source in (("10M", small), ("100M", large)):
            yield Row(f"{view} of {label} events, resident", source["rss_mib"], "MiB", limit(64))
