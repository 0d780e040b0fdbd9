"""Span arguments, sites that are off by default, resetting one name, and the track guard."""

import harness
import pytest
from adapters import read_slice_arguments
from cases import assert_no_loss, assert_total_time
from harness import MS

pytestmark = [
    pytest.mark.cases(source="../headers/features.cc"),
    pytest.mark.threads,
]

OFF_SITES = {"off_" + name for name in "arg sample counter run_time function plain scope".split()}


def test_arguments_go_to_their_span_from_any_thread(runner):
    arguments = read_slice_arguments(runner.run_case("span_arguments").path)
    assert arguments == {
        "first": {"size": -5, "peer": "left"},
        "second": {"ratio": 0.5, "path": "/etc"},
    }


@pytest.mark.parametrize(
    "patterns, expected",
    [
        (None, {"on"}),
        ("*", {"on"}),
        ("-unrelated", {"on"}),
        ("+off_sample", {"on", "off_sample"}),
        ("off_run_time", {"off_run_time"}),
        ("+off_*", {"on", *OFF_SITES}),
        ("net", {"on", *OFF_SITES}),
    ],
)
def test_a_site_is_off_until_a_filter_names_it(runner, patterns, expected):
    profile = runner.run_case("off_by_default", filter=patterns, warnings=None)
    assert {row["name"] for row in profile.read_view("log")} == expected


def test_a_filter_switches_a_site_on_and_off_again(runner):
    assert runner.run_case("switched_on_later").counts == {"on": 3, "off_scope": 1}


def test_resetting_one_name_keeps_the_others(runner):
    profile = runner.run_case("reset_name", mode="accum")
    assert profile.counts == {"call": 1, "other": 5}
    assert_total_time(profile, "call", MS)
    assert profile.find_row("call")["max_ns"] == profile.find_row("call")["total_ns"]


def test_a_track_guard_returns_to_the_previous_track(runner):
    profile = runner.run_case("track_guard")
    rows = profile.read_view("summary", "--by=thread")
    for name in ("inner", "outer", "worker", "main"):
        assert name in harness.find_row(rows, f"on {name}", count=1)["thread"]
    assert_no_loss(profile)
