"""Views mark what the fast clock estimates. test/unit/test_sampled_views.c has exact output."""

import re

import harness
import pytest
from harness import find_row, read_view
from scenario import read_text

CALL_COUNT = 2_000_000
MAX_CLOCK_READ_NS = 200


def test_sampled_totals_carry_their_error(workspace):
    profile = workspace.record(harness.build("hot_scope.c"), mode="accum", clock="fast")
    for name in ("summary", "tree", "ranks"):
        hot = find_row(read_view(profile, name), "hot")
        # The error includes about one clock read per call, which is more than an empty scope takes.
        total = hot.get("total_ns") or hot["max_ns"]
        assert 1 <= hot["error_ns"] <= total + CALL_COUNT * MAX_CLOCK_READ_NS, name
        assert re.search(r"\+/-(.*\n)+hot .* ~\d", read_text(f"--view={name}", profile))
    assert re.search(r"\+/-(.*\n)+hot .* ~\d", read_text(f"--diff={profile}", profile))


def test_sampled_requests_and_stages_carry_their_error(workspace):
    profile = workspace.record(harness.build("many_requests.c"), mode="accum", clock="fast")
    for name in ("requests", "stages"):
        for row in read_view(profile, name):
            assert row["count"] == pytest.approx(1_500_000, rel=0.05)
            assert row["error_ns"] >= 1
        assert re.search(
            r"\+/-(.*\n)+.* ~1,[45]\d\d,\d{3} +~\d", read_text(f"--view={name}", profile)
        )
    assert "unsampled requests and spans are missing" in read_text("--view=inflight", profile)


def test_totals_from_a_sampled_log_are_lower_bounds(workspace):
    profile = workspace.record(harness.build("hot_scope.c"), clock="fast")
    hot = find_row(read_view(profile, "summary"), "hot")
    assert (hot["count"], hot["at_least"]) == (CALL_COUNT, False)
    for name in ("summary", "tree"):
        hot = find_row(read_view(profile, name, "--from=1ns"), "hot")
        assert 100 <= hot["count"] <= CALL_COUNT / 2
        assert hot["at_least"]
        text = read_text(f"--view={name}", "--from=1ns", profile)
        assert re.search(r"\nhot +>=[\d,]+ +>=\d(.*\n)+.*lower bound", text)
