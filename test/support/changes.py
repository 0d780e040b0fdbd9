"""Profiles whose latency changes at known times, and the detector's error rates on them."""

from pathlib import Path
from typing import Any, NamedTuple

import harness

NOISES = "calm jitter wander spikes bursts heavy_tail two_modes rare_slow sparse".split()
# The real time at which the programs in programs/changes/ start.
START_DATE, START_UNIX_TIME = "2027-01-08", 1_799_416_800
SECOND = 10**9


class Step(NamedTuple):
    """A change of `metric` by `factor` that lasts `length` seconds, on a kind of noise."""

    noise: str
    metric: str
    factor: float
    length: int = 10**6


def record(workspace: harness.Workspace, source: str, *args: harness.Arg, **settings: Any) -> Path:
    program = harness.build(f"changes/{source}", flags=["-lm"])
    return workspace.record(program, *args, clock="monotonic", **settings)


def count_false_alarms(
    workspace: harness.Workspace, noise: str, name_count: int, seconds: int
) -> int:
    """The number of steady names for which any change is reported."""
    profile = record(workspace, "series.c", noise, name_count, seconds, mode="accum")
    return len({row["name"] for row in harness.read_view(profile, "changepoints")})


def count_hits(workspace: harness.Workspace, step: Step, name_count: int, seconds: int) -> int:
    """The number of names whose step is reported in its direction, within 3 s of its time.

    For a name with few calls, the tolerance is three times the reported resolution.
    """
    profile = record(
        workspace, "series.c", step.noise, name_count, seconds, *step[1:], mode="accum"
    )
    return len(
        {
            row["name"]
            for row in harness.read_view(profile, "changepoints")
            if row["metric"] == step.metric
            and (row["after"] > row["before"]) == (step.factor > 1)
            and abs(row["time_ns"] - int(row["name"].split("@")[1]) * SECOND)
            <= 3 * row["resolution_ns"]
        }
    )
