"""A Prometheus scrape of 1,000 sites, on a process that records as fast as it can."""

import contextlib
import subprocess
import time
from functools import partial
from http.client import HTTPConnection
from typing import Iterator
from urllib.parse import urlsplit

import bench
import harness
import loads
from bench import Row, Source
from harness import PROFILE_CTL
from rows_control import start_process, time_action

SITES = 1000
TARGET_MS = 20
ACCEPT_HEADERS = {
    "serve, native histograms": "application/vnd.google.protobuf",
    "serve, text": "text/plain",
}
COMMAND = "profile_ctl metrics -o"


def fetch_metrics(address: str, accept: str) -> None:
    parts = urlsplit(address)
    with contextlib.closing(HTTPConnection(parts.netloc)) as connection:
        connection.request("GET", f"{parts.path}metrics", headers={"Accept": accept})
        assert b"site_999" in connection.getresponse().read(), "the metrics lack a site"


def measure_scrapes() -> Source:
    endless = loads.make_command("ours", "hits", "control.c", count=1 << 60, warm_up=SITES)
    env = harness.make_environment(mode="log,accum", file="run.prof")

    def sample() -> dict[str, float]:
        directory, times = bench.make_scratch_directory(), {}
        pipes: dict = {"cwd": directory, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with start_process(*endless, cwd=directory, env=env):
            harness.wait_until((directory / "run.prof").exists, "the profile")
            # Until the histograms have their usual buckets.
            time.sleep(0.2)
            with start_process(PROFILE_CTL, "serve", "run.prof", text=True, **pipes) as server:
                address = server.stdout.readline().strip()
                for name, accept in ACCEPT_HEADERS.items():
                    times[name] = time_action(partial(fetch_metrics, address, accept))
            command = (PROFILE_CTL, "metrics", "run.prof", "-o", "run.prom")
            times[COMMAND] = time_action(partial(harness.execute, *command, cwd=directory))
        return times

    return Source(sample, rounds=5)


def get_rows() -> Iterator[Row]:
    harness.require_feature("libmicrohttpd")
    harness.require_feature("protobuf-c")
    times = measure_scrapes()
    for name in (*ACCEPT_HEADERS, COMMAND):
        yield Row(f"scrape of {SITES:,} sites: {name}", times[name], "ms", bench.limit(TARGET_MS))
