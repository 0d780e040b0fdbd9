"""The building blocks of a benchmark group.

A group is a file rows_NAME.py whose get_rows() yields Rows. A Row only describes its metrics. The
driver then samples each Source once per round, so that the runs of all sides are interleaved.
"""

import functools
import math
import operator
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Mapping, Optional, Union

import harness
from harness import Arg

PROGRAMS = Path(__file__).resolve().parent / "programs"
DEFAULT_ROUNDS = 5

Sample = Mapping[str, float]
Statistic = Callable[[list[float]], float]
# For a CPU-bound loop: other processes can only slow it down, so the minimum is the most stable.
FASTEST: Statistic = min
MEDIAN: Statistic = statistics.median


class Source:
    """Calls `sample` in each of `rounds` rounds. source[key] is `statistic` of the key's values."""

    def __init__(
        self,
        sample: Callable[[], Sample],
        rounds: int = DEFAULT_ROUNDS,
        statistic: Statistic = MEDIAN,
    ) -> None:
        self.sample, self.rounds, self.statistic = sample, rounds, statistic
        self.samples: list[Sample] = []

    def __getitem__(self, key: str) -> "Metric":
        return Metric((self,), lambda: self.statistic([sample[key] for sample in self.samples]))


def _divide(dividend: float, divisor: float) -> float:
    """NaN, which misses every target, if noise has made a measured `divisor` zero or negative."""
    return dividend / divisor if divisor > 0 else math.nan


@dataclass(frozen=True)
class Metric:
    """A number that is known after its sources are sampled. Supports `-`, `*` and `/`."""

    sources: tuple[Source, ...]
    get_value: Callable[[], float]

    def __sub__(self, other: Union["Metric", float]) -> "Metric":
        return self._combine(other, operator.sub)

    def __mul__(self, other: Union["Metric", float]) -> "Metric":
        return self._combine(other, operator.mul)

    def __truediv__(self, other: Union["Metric", float]) -> "Metric":
        return self._combine(other, _divide)

    def _combine(self, other: Union["Metric", float], operation: Callable) -> "Metric":
        right = other if isinstance(other, Metric) else constant(other)
        sources = self.sources + right.sources
        return Metric(sources, lambda: operation(self.get_value(), right.get_value()))


def constant(value: float) -> Metric:
    return Metric((), lambda: value)


@functools.cache
def _build_launcher() -> Path:
    return harness.build(PROGRAMS / "launcher.c", link=None)


def measure_process(
    *command: Arg,
    env: Optional[Mapping[str, Arg]] = None,
    rounds: int = DEFAULT_ROUNDS,
    statistic: Statistic = MEDIAN,
    prints_metrics: bool = False,
    inspect: Optional[Callable[[Path], Sample]] = None,
    **settings: Optional[Arg],
) -> Source:
    """A source that runs `command` in an empty directory, with `settings` as PROFILE_* variables.

    Its keys are wall_s, cpu_s, rss_mib, disk_bytes (the size of the files left in the directory)
    and those that inspect(directory) returns. With `prints_metrics`, standard output has further
    lines of `key value`; otherwise it is discarded.
    """

    def sample() -> Sample:
        with tempfile.TemporaryDirectory(prefix="ucsprof-bench-") as name:
            directory, usage = Path(name, "run"), Path(name, "usage")
            directory.mkdir()
            result = harness.execute(
                _build_launcher(),
                usage,
                *command,
                cwd=directory,
                env=harness.make_environment(env, **settings),
                stdout=subprocess.PIPE if prints_metrics else subprocess.DEVNULL,
                timeout=600,
            )
            # A warning about an invalid setting or lost records invalidates the measurement.
            if settings and result.stderr:
                raise AssertionError(f"{command[0]} with {settings} printed: {result.stderr}")
            lines = (usage.read_text() + (result.stdout or "")).splitlines()
            values = {key: float(value) for key, value in map(str.split, lines)}
            files = [path for path in directory.rglob("*") if path.is_file()]
            values["disk_bytes"] = sum(path.stat().st_size for path in files)
            return {**values, **(inspect(directory) if inspect else {})}

    return Source(sample, rounds, statistic)


_scratch_directories: list[tempfile.TemporaryDirectory] = []


def make_scratch_directory() -> Path:
    """A new directory for a group's inputs. It is removed when the group has run."""
    _scratch_directories.append(tempfile.TemporaryDirectory(prefix="ucsprof-bench-"))
    return Path(_scratch_directories[-1].name)


def remove_scratch_directories() -> None:
    while _scratch_directories:
        _scratch_directories.pop().cleanup()


@dataclass(frozen=True)
class Target:
    """Bounds on compare(ours, reference). The functions below construct each kind."""

    label: str
    reference: Optional[Metric]
    compare: Callable[[float, float], float]
    template: str
    at_most: Optional[float] = None
    at_least: Optional[float] = None


_NO_TARGET = Target("", None, lambda ours, _: ours, "{} {unit}")


def ratio(label: str, reference: Metric, at_most: Optional[float] = None) -> Target:
    """Bounds ours / reference."""
    return Target(label, reference, _divide, "{}x", at_most)


def within(label: str, reference: Metric, tolerance: float) -> Target:
    """Bounds ours / reference to 1 +- tolerance."""
    return Target(label, reference, _divide, "{}x", 1 + tolerance, 1 - tolerance)


def faster(label: str, reference: Metric, at_least: Optional[float] = None) -> Target:
    """Bounds reference / ours."""
    return Target(
        label, reference, lambda ours, other: _divide(other, ours), "{}x faster", None, at_least
    )


def added(label: str, reference: Metric, at_most: Optional[float] = None) -> Target:
    """Bounds ours - reference."""
    return Target(label, reference, operator.sub, "{} {unit} more", at_most)


def limit(at_most: Optional[float] = None, at_least: Optional[float] = None) -> Target:
    """Bounds our metric itself, from one side."""
    return replace(_NO_TARGET, at_most=at_most, at_least=at_least)


class Row:
    """One metric of ucsprof and its targets. `floor` is the time of its clock reads alone."""

    def __init__(
        self, name: str, ours: Metric, unit: str, *targets: Target, floor: Optional[Metric] = None
    ):
        self.name, self.ours, self.unit, self.floor = name, ours, unit, floor
        self.targets = targets or (_NO_TARGET,)

    def get_sources(self) -> list[Source]:
        metrics = [self.ours, *(target.reference for target in self.targets), self.floor]
        return [source for metric in metrics if metric for source in metric.sources]
