"""Recording in signal handlers: no deadlock, no corruption, and every loss is counted."""


import signal

import cases
import harness
import pytest
from cases import assert_no_loss, assert_time, assert_total_time, each_clock, each_mode
from harness import MS, US

pytestmark = [pytest.mark.runtime, pytest.mark.cases(source="signals.c")]


@each_mode
@each_clock
@cases.with_and_without_stalls
def test_frequent_signals(runner):
    signals, period = (200, 1000) if harness.SLOW else (1500, 40)
    profile = runner.run_case("frequent_signals", signals, period, log_size="1g", timeout=30)
    counts, rounds, handled = (
        profile.counts,
        profile.reference_values["rounds"],
        profile.reference_values["handled"],
    )
    for name in ("work", "pair", "request", "free"):
        assert counts[name] == rounds, name
    assert sum(counts[name] for name in counts if name[:3] == "new") == rounds
    lost_scopes = handled - counts.get("handler", 0)
    lost_samples = handled - sum(counts[name] for name in counts if len(name) == 3)
    assert min(lost_scopes, lost_samples) >= 0
    lost = lost_scopes + lost_samples
    assert lost <= profile.info["dropped"] <= lost + lost_scopes
    assert profile.info["mismatched"] == 0
    work = profile.find_row("work")
    assert_time(work["total_ns"], 1, profile.reference_values["wall"] + 6 * (work["error_ns"] or 0))


@each_mode
@cases.with_and_without_stalls
def test_jumps_out_of_a_handler(runner):
    profile = runner.run_case("timeouts", 2000, log_size="1g", timeout=20)
    assert (profile.paths["outer"], profile.paths["after"]) == (2000, 5)
    assert_total_time(profile, "outer", 2000 * 30 * US)
    assert 0 <= profile.info["dropped"] <= 2000
    for row in profile.read_view("summary"):
        assert_time(row["total_ns"] or 0, 0, profile.reference_values["outer"] + MS, row["name"])


def test_jumps_out_of_a_handler_while_the_ring_rotates(runner):
    profile = runner.run_case("timeouts", 10_000, log_size="1k", timeout=60)
    assert (profile.paths["outer"], profile.paths["after"]) == (10_000, 5)
    assert [row["depth"] for row in profile.read_log("after")] == [0] * 10


@pytest.mark.plain_build
@each_mode
def test_first_record_fits_a_small_signal_stack(runner):
    profile = runner.run_case("first_on_small_stack", 16384)
    assert profile.counts == {"handler": 1, "haa": 1}


@each_mode
def test_handler_on_another_stack_does_not_close_open_scopes(runner):
    profile = runner.run_case("on_higher_stack")
    assert profile.paths["outer;handler"] == 1
    assert_total_time(profile, "outer", MS)
    assert_no_loss(profile)


@cases.with_and_without_stalls
def test_mask_and_handlers_are_unchanged_except_for_sigbus(runner):
    before, after = runner.run_case("untouched").reference_lists["changed"]
    expected = runner.run_case("untouched", mode=None).reference_lists["changed"]
    assert [before, after] == [expected[0], expected[1] | 1 << signal.SIGBUS]
