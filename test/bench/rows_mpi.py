"""The time that --mpi adds to a message of an 8-byte ping-pong, against EZTrace."""

from pathlib import Path
from typing import Iterator

import bench
import harness
import mpi
from bench import PROGRAMS, Row, Source, limit, ratio
from harness import Arg

# A job needs both of its CPUs for itself, or each message waits for the scheduler.
BINDING = {"openmpi": ["--bind-to", "hwthread"], "mpich": ["-bind-to", "hwthread"]}
TRACES = {"ucsprof": "*.prof", "eztrace": "*/*.otf2"}


def measure_ping_pong(library: str, tool: str, *prefix: Arg, **settings: str) -> Source:
    """`prefix` starts each rank under `tool`. The keys are plain_ns and added_ns."""

    def require_trace(directory: Path) -> dict[str, float]:
        if not any(directory.glob(TRACES[tool])):
            raise AssertionError(f"{tool} left no file that matches {TRACES[tool]}")
        return {}

    program = mpi.build(library, PROGRAMS / "ping_pong.c")
    command = [*mpi.get_launcher(library, 2), *BINDING[library], *prefix, program]
    env = {f"PROFILE_{name.upper()}": value for name, value in settings.items()}
    # EZTrace reports its start and end on the streams that must hold only the metrics.
    script = '"$@" 2>&1 | grep -E "^(plain|added)_ns "'
    return bench.measure_process(
        "sh", "-c", script, "sh", *command, env=env, prints_metrics=True, inspect=require_trace
    )


def get_rows() -> Iterator[Row]:
    eztrace = harness.require_program("eztrace")
    run: list[Arg] = [harness.PROFILE_CTL, "run", "--mpi", "--"]
    for library in mpi.LIBRARIES:
        peer = measure_ping_pong(library, "eztrace", eztrace, "-t", library)["added_ns"]
        exact = measure_ping_pong(library, "ucsprof", *run)
        fast = measure_ping_pong(library, "ucsprof", *run, clock="fast")
        yield Row(f"added, exact, {library}", exact["added_ns"], "ns", ratio("EZTrace", peer, 0.5))
        yield Row(f"added, fast, {library}", fast["added_ns"], "ns", ratio("EZTrace", peer, 0.5))
        slowdown = fast["added_ns"] / fast["plain_ns"] * 100
        yield Row(f"slowdown, fast, {library}", slowdown, "%", limit(5))
        yield Row(f"the message alone, {library}", exact["plain_ns"], "ns")
