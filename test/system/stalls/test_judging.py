"""Which long calls are stalls, and how many are kept."""

import harness
import pytest
import stall_reader
from harness import MS


def record(runner, *args, **options):
    """Returns the section, and its stalls other than fast calls that were preempted."""
    profile = runner.run_case(*args, program=harness.build("stalls/judged.c"), **options)
    section = stall_reader.read_section(profile.path)
    return section, stall_reader.list_deliberate(section)


@pytest.mark.parametrize("mode", ["log", "accum"])
def test_first_call_of_a_site_is_a_stall(runner):
    _, (stall,) = record(runner, "first_call")
    assert (stall.name, stall.get_cause("preempted"), stall.entry["USUAL"]) == ("work", "sleep", 0)


def test_usual_duration_is_no_stall(runner):
    section, (*delayed, stall) = record(runner, "always_slow")
    # On a loaded machine, a usual call can wait long enough for a CPU to be a stall.
    assert all(each.duration >= 38 * MS for each in delayed)
    assert stall.duration >= 150 * MS and stall.times["sleep"] >= 140 * MS
    assert 19 * MS <= section.convert_duration(stall.entry["USUAL"]) <= 40 * MS


def test_scope_around_an_event_loop_is_no_stall(runner):
    assert record(runner, "event_loop")[1] == []


def test_only_the_innermost_long_call_is_a_stall(runner):
    _, (stall,) = record(runner, "nested", 0)
    assert (stall.name, stall.callers) == ("work", ["request"])


def test_enclosing_call_that_is_long_by_itself_is_a_stall_too(runner):
    _, (outer, inner) = record(runner, "nested", 1)
    assert (inner.name, inner.get_cause("preempted")) == ("work", "sleep")
    assert (outer.name, outer.get_cause("preempted")) == ("request", "cpu")
    assert outer.nested == inner.duration
    assert outer.times["sleep"] < 5 * MS and outer.times["cpu"] >= 45 * MS


def test_child_that_is_always_slow_makes_each_rare_caller_a_stall(runner):
    _, stalls = record(runner, "rare_slow_child")
    causes = [stall.get_cause("preempted") for stall in stalls]
    # On busy cores the watchdog can miss a sleep.
    assert len(causes) == 8 and causes.count("sleep") >= 6 and set(causes) <= {"sleep", "unknown"}
    assert (stalls[0].name, stalls[-1].name) == ("work", "request")


def test_threads_that_are_all_parked_are_no_stalls(runner):
    assert record(runner, "parked", 100)[1] == []


def test_flood_keeps_the_longest_and_the_rare(runner):
    section, _ = record(runner, "flood")
    stalls = stall_reader.list_stalls(section)
    assert len(stalls) == 256
    assert section.entries["WATCHDOG"][0]["EVICTED"] >= 20
    assert stalls[0].name == "rare" and any(stall.times["sleep"] >= 90 * MS for stall in stalls)


def test_reset_discards_earlier_stalls(runner):
    _, (stall,) = record(runner, "reset")
    assert stall.get_cause("preempted") == "sleep"


def test_stall_on_a_track(runner):
    section, (stall,) = record(runner, "on_track")
    (track,) = [entry for entry in section.entries["CONTEXT"] if entry["NAME"] == b"fiber"]
    assert (stall.entry["CONTEXT"], stall.get_cause("preempted")) == (track["serial"], "sleep")
