"""The hit and false-alarm rates of --view=changepoints, on seeded simulations, and its speed."""

from functools import partial
from typing import Callable, Iterator

import bench
import changes
import harness
import pages
import rows_history
import rows_html
from bench import Row, limit
from changes import Step

NAME_COUNT = 100
STEPS = [
    Step("calm", "p50", 1.5),
    Step("calm", "p50", 3, length=3),
    Step("jitter", "p50", 2),
    Step("jitter", "p50", 3, length=5),
    Step("wander", "p50", 2),
    Step("wander", "p50", 3),
    Step("spikes", "p50", 2),
    Step("sparse", "p50", 3),
    Step("calm", "p99", 5),
    Step("calm", "p99", 10, length=5),
    Step("calm", "rate", 2),
    Step("bursts", "rate", 3),
]


def measure_percentage(count_names: Callable[..., int], case: object, seconds: int) -> bench.Metric:
    def sample() -> dict[str, float]:
        with harness.Workspace() as workspace:
            return {"percent": 100 * count_names(workspace, case, NAME_COUNT, seconds) / NAME_COUNT}

    return bench.Source(sample, rounds=1)["percent"]


def get_month_rows() -> Iterator[Row]:
    profile = bench.make_scratch_directory() / "month.prof"
    rows_history.simulate(profile, 200, 16, 60, 30)
    name = "a month of 200 sites"
    for title, *options in (
        ("changepoints", "--view=changepoints"),
        ("summary of a range", "--view=summary", "--from=-2d"),
    ):
        run = bench.measure_process(harness.PROFILE_DUMP, *options, profile, rounds=3)
        yield Row(f"{name}: {title}", run["wall_s"], "s", limit(1))
    page = pages.export(profile)
    opened = rows_html.measure_opening(page, views=("history",))
    yield Row(f"{name}: page", bench.constant(page.stat().st_size / 1e6), "MB", limit(10))
    yield Row(f"{name}: open the history", opened["history"], "s", limit(2))


def get_rows() -> Iterator[Row]:
    yield from get_month_rows()
    measure_false_alarms = partial(measure_percentage, changes.count_false_alarms, seconds=600)
    for noise in changes.NOISES:
        yield Row(f"false alarms: {noise}", measure_false_alarms(noise), "%", limit(2))
    for step in STEPS:
        length = f" for {step.length} s" if step.length < 300 else ""
        name = f"hits: {step.noise}, {step.metric} x{step.factor}{length}"
        # Rates that change within 2 s of each other are one change, so those need more time.
        seconds = 800 if step.metric == "rate" else 300
        yield Row(name, measure_percentage(changes.count_hits, step, seconds), "%")
