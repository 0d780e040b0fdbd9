"""PROFILE_EXTRA=switches tells how long a slow call was blocked and how long preempted."""

import re

import json

import harness
import pages
import pytest
from cases import CaseRunner, Profile, assert_time, assert_total_time, each_mode
from harness import MS

pytestmark = pytest.mark.cases(source="context_switches.c")


def run_with_switches(runner: CaseRunner, case: str) -> Profile:
    profile = runner.run_case(case, extra="switches", warnings=None)
    harness.require_switches("".join(profile.warnings))
    assert profile.warnings == []
    return profile


@each_mode
def test_sleep_is_blocked_time(runner):
    profile = run_with_switches(runner, "blocked")
    row = harness.find_row(profile.read_view("slowest"), "sleeper")
    assert_time(row["blocked_ns"], 39 * MS, profile.reference_values["sleeper"] - 10 * MS)
    assert_time(row["preempted_ns"], 0, profile.reference_values["sleeper"] - 40 * MS)
    assert not row["is_split_estimated"]


@each_mode
def test_thousand_switches_in_one_call(runner):
    profile = run_with_switches(runner, "many_sleeps")
    row = harness.find_row(profile.read_view("slowest"), "sleeper")
    assert_time(row["blocked_ns"], 90 * MS, profile.reference_values["sleeper"])
    assert row["is_split_estimated"]
    assert "~" in harness.run_profile_dump("--view=slowest", profile.path).stdout


def test_timelines_mark_the_switches_that_were_lost(runner):
    profile = run_with_switches(runner, "many_sleeps")
    data = pages.read_data(pages.export(profile.path))
    assert [item.name for item in pages.iter_items(data)].count("blocked (estimated)") == 1
    assert '"isSplitEstimated": true' in json.dumps(data)
    text = harness.run_profile_dump("--export=chrome", "-o", "-", profile.path).stdout
    assert text.count('"blocked (estimated)"') == 1 and text.count('"blocked"') > 10


@each_mode
@pytest.mark.timing
def test_competing_thread_on_the_same_cpu_is_preempted_time(runner):
    profile = run_with_switches(runner, "preempted")
    row = harness.find_row(profile.read_view("slowest"), "preempted")
    off_cpu = profile.reference_values["preempted"] - profile.reference_values["cpu"]
    assert 0.7 * off_cpu <= row["preempted_ns"] <= 1.1 * off_cpu
    assert row["blocked_ns"] < 0.3 * off_cpu


def test_denied_perf_event_prints_one_warning_and_scopes_are_recorded(runner):
    profile = runner.run_case("refused", extra="switches", warnings=1)
    assert re.search("switches.*Permission denied", profile.warnings[0])
    assert_total_time(profile, "sleeper", 50 * MS)


@pytest.mark.parametrize("clock", ("auto", "monotonic"))
def test_every_record_has_its_cpu(runner, clock):
    profile = runner.run_case("migrating", extra="cpu", clock=clock)
    expected = [cpu for cpu in profile.reference_lists["cpu"] for _ in range(2 * 3000)]
    assert [row["cpu"] for row in profile.read_log("call")] == expected, clock
