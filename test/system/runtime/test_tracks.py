"""Virtual tracks keep their own scopes and times, whichever thread runs them."""

import harness
import pytest
from cases import assert_no_loss, assert_time, assert_total_time, each_clock, each_mode
from harness import MIB, MS

pytestmark = [pytest.mark.runtime, pytest.mark.cases(source="tracks.c")]


@each_mode
def test_coroutines_that_move_between_threads(runner):
    # AddressSanitizer warns about swapcontext.
    profile = runner.run_case("interleaved", warnings=None if harness.SANITIZERS else 0)
    running = {"red": 4 * MS, "tan": 8 * MS, "blue": 12 * MS}
    paths = {**dict.fromkeys(running, 1), **{f"{name};step": 4 for name in running}}
    assert profile.paths == {**paths, "scheduler": 5}
    for name, own in running.items():
        assert_total_time(profile, name, own)
        # The others ran at least three of their four steps while this one was suspended.
        others = 0.75 * (24 * MS - own)
        assert_time(
            profile.find_row(name)["suspended_ns"], others, profile.reference_values["wall"] - own
        )
    assert_time(profile.find_row("step")["total_ns"], 24 * MS, profile.reference_values["wall"])
    assert_no_loss(profile)


@pytest.mark.threads
@each_mode
def test_one_thread_at_a_time(runner):
    counts = runner.run_case("one_thread_at_a_time").counts
    assert counts == {"on_track": 2, "refused": 1, "back": 1}
    assert runner.run_case("contended").counts == {"on_shared_track": 4000}


@each_clock
def test_rapid_switches_across_a_reset_and_a_pause(runner):
    profile = runner.run_case("rapid_switches")
    rows = profile.read_view("summary", "--by=thread")
    assert [row["count"] for row in rows] == [2000] * 3
    for name in ("red", "blue"):
        assert name in harness.find_row(rows, f"on_{name}")["thread"]
    assert_no_loss(profile)


def test_finished_tracks_take_bounded_space(runner):
    few, many = (runner.run_case("short_tracks", count) for count in (5000, 20_000))
    assert many.counts == {"on_track": 20_000}
    if not harness.SLOW:
        assert many.reference_values["memory"] < few.reference_values["memory"] + MIB
