"""Records the cases of programs/stalls/explained.c, for the tests of stall explanations."""

from pathlib import Path
from typing import Any

import harness
from harness import MS, Arg

STALL = 120 * MS
SOURCE = "stalls/explained.c"


def build_program(*flags: Arg, **options: Any) -> Path:
    return harness.build(SOURCE, flags=("-g", "-Wl,--build-id", *flags), **options)


def record_case(workspace: harness.Workspace, *case: Arg, **settings: Any) -> Path:
    program = settings.pop("program", None) or build_program()
    return workspace.record(program, *case, extra="stalls", **settings)


def record_deadlock(workspace: harness.Workspace) -> Path:
    """Kills the process once its file shows the waits of all four threads."""
    process = workspace.start_program(build_program(), "deadlock", mode="log,accum", extra="stalls")

    def has_all_waits() -> bool:
        result = harness.run_profile_dump(
            "--view=inflight", "--format=csv", process.profile, status=None
        )
        return result.stdout.count("_mutex held by") == 3 and "pipe:" in result.stdout

    harness.wait_until(has_all_waits, "the waits of four threads")
    process.kill()
    process.wait()
    return process.profile
