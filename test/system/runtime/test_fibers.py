"""Scopes that end out of order or on another thread count, with their wall time."""

import pytest
from cases import assert_time, each_clock, each_mode

pytestmark = [pytest.mark.plain_build, pytest.mark.cases(source="fibers.c")]
# A token holds its begin time to 256 ticks.
RESOLUTION_NS = 256


@each_mode
@each_clock
@pytest.mark.parametrize("scheduler, round_count", [("loop", 1000), ("threads", 50)])
def test_every_call_counts(runner, scheduler, round_count):
    profile = runner.run_case("yield_in_scope", round_count, scheduler)
    count = 8 * round_count
    assert profile.counts == {"handle": count, "call": count, "event_loop": 1}
    values = profile.reference_values
    margin = count * RESOLUTION_NS
    total = profile.find_row("handle")["total_ns"]
    assert_time(total, values["inner"] - margin, values["outer"] + margin)
    assert profile.read_view("inflight") == []
    assert (profile.info["dropped"], profile.info["mismatched"]) == (0, 0)
