"""uftrace, as the peer for function hooks, streams, reports and exports."""

from pathlib import Path

import bench
import harness
from harness import Arg


def make_command(*arguments: Arg) -> list[Arg]:
    return [harness.require_program("uftrace"), *arguments]


def make_record_command(*arguments: Arg) -> list[Arg]:
    """For a program built with -pg, its cheapest hook. No library calls or scheduler events."""
    return make_command("record", "--no-libcall", "--no-event", *arguments)


def record(*program: Arg) -> Path:
    """Returns the directory of the trace."""
    directory = bench.make_scratch_directory()
    harness.execute(*make_record_command(*program), cwd=directory)
    return directory / "uftrace.data"
