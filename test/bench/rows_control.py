"""The calls outside the hot path, and profile_ctl, among 1,000 and 10,000 sites."""

import contextlib
import subprocess
import time
from functools import partial
from http.client import HTTPConnection
from typing import Any, Callable, Iterator
from urllib.parse import urlsplit

import bench
import harness
import loads
from bench import Row, Source, added, ratio
from harness import PROFILE_CTL, Arg

FEW_SITES, MANY_SITES = 1000, 10_000
# With the number of calls to time.
CALLS = (
    ("ucsprof_site of a known site", "site", 10_000),
    ("ucsprof_site_off of a known site", "site_off", 10_000),
    ("ucsprof_track_current", "track_current", 100_000),
    ("ucsprof_now", "now", 100_000),
    ("ucsprof_is_on", "is_on", 100_000),
    ("THREAD_NAME", "thread_name", 1000),
    ("COLOR, EVENT_TYPE and LABEL", "describe", 1000),
    ("ucsprof_track_create and _destroy", "track", 1000),
    ("a scope, ucsprof_path_current, _enter and _leave", "path", 100_000),
    ("ucsprof_measure", "measure", 20),
    ("ucsprof_report", "report", 3),
    ("ucsprof_dump", "dump", 3),
    ("ucsprof_pause, _resume and a hit of each site", "pause", 10),
    ("ucsprof_filter and a hit of each site", "filter", 10),
    ("ucsprof_reset and a hit of each site", "reset", 3),
    ("ucsprof_reset_name and a hit of its site", "reset_name", 20),
)
SERVE = "serve, one update"
COMMANDS = {
    "snapshot": "snapshot run.prof -o copy.prof",
    "list": "list",
    "top, one refresh of 10 ms": "top run.prof -n 1 -d 10ms",
    "filter": "filter run.prof -poll*",
    "reset": "reset run.prof",
    "pause": "pause run.prof",
    "resume": "resume run.prof",
}


def time_action(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return (time.monotonic() - start) * 1000


@contextlib.contextmanager
def start_process(*command: Arg, **options: Any) -> Iterator[Any]:
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def fetch_data(address: str) -> None:
    """What the live page asks for at each update."""
    parts = urlsplit(address)
    with contextlib.closing(HTTPConnection(parts.netloc)) as connection:
        connection.request("GET", f"{parts.path}data")
        assert b"site_999" in connection.getresponse().read(), "the page's data lacks a site"


def measure_commands(sites: int) -> Source:
    """The time of each command, on a process that records as fast as it can."""
    endless = loads.make_command("ours", "hits", "control.c", count=1 << 60, warm_up=sites)
    env = harness.make_environment(mode="log,accum", file="run.prof")

    def sample() -> dict[str, float]:
        directory, times = bench.make_scratch_directory(), {}
        pipes: dict = {"cwd": directory, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with start_process(*endless, cwd=directory, env=env):
            harness.wait_until((directory / "run.prof").exists, "the profile")
            # Until the ring is full.
            time.sleep(0.1)
            with start_process(PROFILE_CTL, "serve", "run.prof", text=True, **pipes) as server:
                times[SERVE] = time_action(partial(fetch_data, server.stdout.readline().strip()))
            for name, arguments in COMMANDS.items():
                times[name] = time_action(
                    partial(harness.execute, PROFILE_CTL, *arguments.split(), cwd=directory)
                )
        return times

    return Source(sample, rounds=3)


def get_rows() -> Iterator[Row]:
    for name, load, count in CALLS:
        shape = {"source": "control.c", "count": count, "mode": "log,accum", "rounds": 3}
        few, many = (
            loads.measure("ours", load, warm_up=n, **shape)["ns"] / 1000
            for n in (FEW_SITES, MANY_SITES)
        )
        yield Row(name, many, "us", ratio("1,000 sites", few))

    start = loads.measure("ours", "start", source="control.c", count=1, warm_up=0)
    yield Row("ucsprof_start and the first scope", start["ns"] / 1000, "us")

    harness.require_feature("libmicrohttpd")
    small, large = measure_commands(FEW_SITES), measure_commands(MANY_SITES)
    for name in (*COMMANDS, SERVE):
        yield Row(f"profile_ctl {name}", large[name], "ms", ratio("1,000 sites", small[name]))

    shortest: tuple[Arg, ...] = (loads.build("ours", "lifecycle.c"), "start", 1)
    run = bench.measure_process(PROFILE_CTL, "run", "--", *shortest)["wall_s"] * 1000
    by_hand = bench.measure_process(*shortest, mode="log,accum")["wall_s"] * 1000
    yield Row("profile_ctl run", run, "ms", added("PROFILE_MODE", by_hand))
