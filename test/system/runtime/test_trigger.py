"""PROFILE_TRIGGER saves every thread's ring when a scope or request is slow."""

import harness
import pytest
from cases import CaseRunner, Profile
from harness import MS

pytestmark = [
    pytest.mark.threads,
    pytest.mark.runtime,
    pytest.mark.cases(source="triggers.c", mode="log"),
]


def list_snapshots(runner: CaseRunner) -> list[str]:
    return [name for name in runner.list_files() if name.endswith(".prof") and name != "main.prof"]


def check_fires(runner: CaseRunner, kind: str, trigger: str) -> None:
    process = runner.start_case("stall", 1, kind, file="main.prof", trigger=trigger)
    harness.wait_until(lambda: list_snapshots(runner), "a snapshot while the program runs")
    assert runner.finish_case(process).counts["call"] == 1
    [name] = list_snapshots(runner)
    assert name == "main.trigger-1.prof"
    snapshot = Profile(runner.directory / name)
    assert snapshot.info["ended"] == "snapshot"
    assert len(snapshot.read_log("other_thread")) == 10
    assert harness.find_row(snapshot.read_view("slowest"), "call")["duration_ns"] > 29 * MS


def test_slow_scope(runner):
    check_fires(runner, "scope", "call>5ms")


def test_slow_request(runner):
    check_fires(runner, "request", "missing>1s; CA* >= 5000 us")


def test_call_within_its_limit_saves_nothing(runner):
    run = runner.start_case("stall", 1, "scope", file="main.prof", trigger="call>20s")
    assert runner.finish_case(run).counts["call"] == 1
    assert runner.list_files() == ["main.prof"]


@pytest.mark.parametrize("mode, clock", [("log", None), ("accum", None), ("accum", "fast")])
def test_call_that_is_not_among_the_slowest(runner):
    tenth = "main.trigger-10.prof"
    options: dict = {"file": "main.prof", "trigger": "call>5ms,every=1us", "warnings": None}
    runner.run_case("shorter_calls", runner.directory / tenth, **options)
    assert tenth in list_snapshots(runner)


def test_long_run_keeps_its_newest_files(runner):
    trigger = "call>5ms,max=2,every=1ms"
    runner.finish_case(runner.start_case("stall", 15, "scope", file="main.prof", trigger=trigger))
    by_number = {
        int(name[len("main.trigger-") : -len(".prof")]): name for name in list_snapshots(runner)
    }
    newest = max(by_number)
    assert sorted(by_number) == [newest - 1, newest] and 2 < newest <= 15
    assert len(Profile(runner.directory / by_number[newest]).read_log("call")) >= 2 * newest


def test_rate_is_capped(runner):
    run = runner.run_case("every_call_stalls", file="main.prof", trigger="call>50us", warnings=None)
    assert run.counts == {"call": 2000}
    assert 1 <= len(list_snapshots(runner)) <= 2 + run.reference_values["wall"] / (1000 * MS)
