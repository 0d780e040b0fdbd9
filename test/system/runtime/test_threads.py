"""Each thread has its own records and exact totals, in bounded space."""

from collections import Counter

import cases
import harness
import pytest
from cases import CaseRunner, Profile, assert_no_loss, each_clock, each_mode
from harness import MIB

pytestmark = pytest.mark.cases(source="threads.c")


def check_short_lived(runner: CaseRunner, threads: int) -> Profile:
    profile = runner.run_case("short_lived", threads)
    assert profile.info["threads"] == threads + 2
    assert (profile.counts["main"], profile.counts["newest"]) == (1, 1)
    if runner.mode != "log":
        assert profile.counts["brief"] == 3 * threads
        assert profile.paths["brief"] == 3 * threads
    if runner.mode != "accum":
        records = len(profile.read_view("log")) + profile.info["overwritten"]
        assert records == 6 * threads + 2
    assert_no_loss(profile)
    return profile


@pytest.mark.threads
@pytest.mark.runtime
@each_mode
@each_clock
@cases.with_and_without_stalls
def test_short_threads(runner):
    check_short_lived(runner, 1200)


def test_hundred_thousand_short_threads_take_bounded_space(runner):
    # File size and memory level off within 100,000 threads, which is the `halfway` reading.
    profile = check_short_lived(runner, 8000 if harness.SLOW else 200_000)
    for resource in ("file",) if harness.SLOW else ("file", "memory"):
        halfway, at_end = profile.reference_lists[resource]
        # The history's journal takes up to 4 MiB, depending on how quickly threads end.
        assert at_end < halfway + 5 * MIB, resource
        assert at_end < 128 * MIB, resource


@pytest.mark.threads
@pytest.mark.runtime
@each_mode
def test_thousand_live_threads(runner):
    threads = 100 if harness.SLOW else 1000
    profile = runner.run_case("long_lived", threads)
    assert profile.paths["alive;work"] == threads * 10 // 4
    assert profile.counts["alive"] == threads
    assert profile.info["threads"] == threads
    if runner.mode != "accum":
        assert all(row["tid"] == row["param32"] for row in profile.read_log("self"))
        records = Counter(row["tid"] for row in profile.read_log("work"))
        assert Counter(records.values()) == dict.fromkeys((2, 4, 6, 8), threads // 4)


@each_mode
def test_reused_thread_id(runner):
    prefix = cases.require_namespaces("--pid", "--fork", "--mount-proc")
    profile = runner.run_case("same_id", prefix=prefix)
    harness.require("permission to choose thread ids in a pid namespace", profile.reference_values)
    assert profile.reference_lists["tid"] == [500] * 3
    # Were they one thread, each stray end would close the begin of the thread before.
    assert profile.paths == {"work": 6}
    assert (profile.info["threads"], profile.info["mismatched"]) == (3, 6)


@pytest.mark.threads
@pytest.mark.runtime
@cases.with_and_without_stalls
def test_snapshots_under_load_are_consistent(runner):
    final = runner.run_case("dump_under_load", 5, log_size="64k")
    assert final.counts["number"] == final.reference_values["number"]
    for i in range(5):
        snapshot = Profile(runner.directory / f"dump{i}")
        assert snapshot.info["ended"] == "snapshot"
        assert snapshot.counts["brief"] == 360 * (i + 1)
        numbers = [row["param64"] for row in snapshot.read_log("number")]
        assert numbers
        assert numbers == list(range(numbers[0], numbers[-1] + 1))


def test_threads_with_adjacent_and_reused_stacks_keep_their_own_totals(runner):
    profile = runner.run_case("adjacent_stacks", mode="log,accum")
    assert profile.paths == {"outer": 8 * 5000, "outer;inner": 8 * 10_000}
    rows = profile.read_view("summary", "--by=thread")
    assert sorted(row["count"] for row in rows) == [5000] * 8 + [10_000] * 8
    assert_no_loss(profile)
