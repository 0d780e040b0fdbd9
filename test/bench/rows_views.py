"""Every view and export on a small input, and how it grows on one ten times the usual."""

import re
from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
from bench import Row, Source, limit, ratio
from harness import Arg

# Ten times the input, with a margin for cache misses and for sorting.
MAX_GROWTH = 15
# The usual log is as long as a full ring.
INPUTS = {
    "1,000 events": ("service", 1000, 1, "stream"),
    "1M events": ("service", 500_000, 2, "stream"),
    "10M events": ("service", 5_000_000, 2, "stream"),
    "6,000 sites": ("handlers", 6000, 1, "log,accum"),
    "60,000 sites": ("handlers", 60_000, 1, "log,accum"),
}


def list_tasks() -> list[str]:
    """An option for each view and export that --help lists, and for the other things to print."""
    sections = re.findall(
        r"^  --(view|export)=.*\n((?:      .*\n)+)", harness.run_profile_dump("-h").stdout, re.M
    )
    # A line that is indented further continues a description.
    listed = [
        f"--{key}={name}" for key, text in sections for name in re.findall(r"(?m)^ {6}(\S+)", text)
    ]
    assert len(sections) == 2, "profile_dump --help lists no views or no exports"
    return ["", *listed, "--trace=get", "--diff"]


def record(load: str, count: int, threads: int, mode: str) -> Path:
    command = loads.make_command("ours", load, "service.c", count, warm_up=0, threads=threads)
    return loads.record(*command, mode=mode)


def measure_task(task: str, profile: Path, rounds: int) -> Source:
    arguments: list[Arg] = [f"--diff={profile}"] if task == "--diff" else [*task.split()]
    if task.startswith("--export"):
        # So that the disk's speed is not measured. Paraver needs a name for its three files.
        arguments += ["-o", "out" if task.endswith("paraver") else "-"]
    return bench.measure_process(harness.PROFILE_DUMP, *arguments, profile, rounds=rounds)


def get_rows() -> Iterator[Row]:
    profiles = {name: record(*shape) for name, shape in INPUTS.items()}
    for task in list_tasks():
        title = task or "no option"
        runs = {
            name: measure_task(task, path, 1 if name in ("10M events", "60,000 sites") else 3)
            for name, path in profiles.items()
        }
        times = {name: source["wall_s"] * 1000 for name, source in runs.items()}
        yield Row(f"{title}, 1,000 events", times["1,000 events"], "ms")
        for usual, large in (("1M events", "10M events"), ("6,000 sites", "60,000 sites")):
            yield Row(
                f"{title}, {large}", times[large], "ms", ratio(usual, times[usual], MAX_GROWTH)
            )
        yield Row(f"{title}, 10M events, resident", runs["10M events"]["rss_mib"], "MiB", limit(64))
