"""Requests across threads and by the million, and slow calls that the ring has overwritten."""

from collections import defaultdict

import harness
import pytest
from cases import assert_no_loss, assert_time, each_mode
from harness import MIB, MS, US

pytestmark = pytest.mark.cases(source="inflight.c")


def test_million_requests_in_flight(runner):
    count = 50_000 if harness.SLOW else 2**20
    profile = runner.run_case("many", count, 5, mode="accum")
    assert harness.find_row(profile.read_view("requests"), "request")["count"] == count - 5
    assert [row["last_stage"] for row in profile.read_view("inflight")] == ["stage"] * 5
    assert_no_loss(profile)
    assert profile.path.stat().st_size < MIB


@pytest.mark.plain_build
def test_requests_past_the_limit_are_counted(runner):
    count = 2_200_000
    profile = runner.run_case("many", count, 0, mode="accum", warnings=1)
    tracked = harness.find_row(profile.read_view("requests"), "request")["count"]
    assert 2**20 <= tracked <= count - 1
    assert profile.counts["request"] == count
    assert (profile.info["dropped"], profile.info["mismatched"]) == (0, count - tracked)
    assert profile.reference_values["memory"] < 400 * MIB


@pytest.mark.plain_build
def test_leaked_requests_are_evicted_for_healthy_ones(runner):
    profile = runner.run_case("leak", 2_100_000, mode="accum", warnings=1)
    assert '"leaked"' in profile.warnings[0]
    assert harness.find_row(profile.read_view("requests"), "healthy")["count"] == 1000
    assert profile.find_row("leaked")["mismatched"] == profile.info["mismatched"] > 0


@pytest.mark.threads
@pytest.mark.runtime
@each_mode
@pytest.mark.timing
def test_stages_on_another_thread_at_a_reused_address(runner):
    profile = runner.run_case("handed_over")
    low, high = sorted(profile.reference_lists["worked"]), sorted(profile.reference_lists["outer"])
    row = harness.find_row(profile.read_view("requests"), "request")
    assert row["count"] == 200
    assert 0.96 * low[99] <= row["p50_ns"] <= 1.04 * high[100]
    assert_time(row["max_ns"], low[-1], high[-1])
    stage = harness.find_row(profile.read_view("tail"), "request", stage="worked")
    assert 96 * US <= stage["median_ns"] <= 1.1 * high[120]
    assert 20 * MS <= stage["tail_ns"] <= 1.04 * high[-1]
    assert_no_loss(profile)


@pytest.mark.threads
@pytest.mark.runtime
@each_mode
@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_threads_that_share_the_table(runner):
    profile = runner.run_case("contended")
    assert harness.find_row(profile.read_view("requests"), "request")["count"] == 40_000
    assert profile.read_view("inflight") == []
    assert_no_loss(profile)


@each_mode
def test_address_reused_without_a_free(runner):
    profile = runner.run_case("never_freed")
    rows = [row for row in profile.read_view("requests") if row["count"]]
    assert [(row["name"], row["count"]) for row in rows] == [("again", 1)]
    assert_time(rows[0]["max_ns"], MS, profile.reference_values["again"])
    assert profile.read_view("inflight") == []
    if runner.mode != "log":
        assert profile.find_row("unfreed")["mismatched"] == 1


@each_mode
@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_twenty_stages_that_repeat(runner):
    profile = runner.run_case("many_stages")
    stages = {row["stage"]: row["tail_ns"] for row in profile.read_view("tail")}
    lifetime = harness.find_row(profile.read_view("requests"), "request")["max_ns"]
    assert_time(sum(stages.values()), lifetime, lifetime)
    for name, inner in profile.reference_values.items():
        assert_time(stages[name], inner, lifetime, name)


def test_slow_call_and_its_children_outlast_hundred_million_fast_ones(runner):
    fast = 2_000_000 if harness.SLOW else 100_000_000
    profile = runner.run_case("slow_then_fast", fast)
    assert profile.counts["call"] == fast + 100_001
    calls = [row for row in profile.read_view("slowest") if row["path"] == "main;call"]
    max_ns = profile.reference_values["slow"] * 1.001
    assert [row for row in calls if 49.95 * MS <= row["duration_ns"] <= max_ns], calls
    trace = harness.run_profile_dump("--trace=call", profile.path).stdout
    assert "first_child" in trace
    assert "second_child" in trace
    assert profile.path.stat().st_size < 8 * MIB


def test_totals_of_varied_requests_equal_those_of_their_records(runner):
    profile = runner.run_case("varied", 10_000, mode="log,accum")
    logged = defaultdict(list)
    for row in profile.read_view("stages", "--by=request"):
        logged[row["stage"], row["param32"].bit_length()].append(row["stage_ns"])
    rows = profile.read_view("stages", "--by=size")
    assert len(rows) == len(logged) == 15
    for row in rows:
        times = sorted(logged[row["stage"], row["param32_min"].bit_length()])
        assert row["count"] == len(times)
        assert row["total_ns"] == pytest.approx(sum(times), abs=len(times))
        assert (row["min_ns"], row["max_ns"]) == pytest.approx((times[0], times[-1]), abs=2)
        for column, rank in (("p50_ns", len(times) // 2), ("p99_ns", len(times) * 99 // 100)):
            assert 0.96 * times[rank - 2] - 2 <= row[column] <= 1.04 * times[rank + 1] + 2
    from_log = profile.read_view("tail", "--from=1ns")
    for row in profile.read_view("tail"):
        expected = harness.find_row(from_log, stage=row["stage"])["median_ns"]
        assert row["median_ns"] == pytest.approx(expected, rel=0.3, abs=3)
    assert_no_loss(profile)
