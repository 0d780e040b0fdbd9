"""The data of a filtered-out scope goes to no other scope, and disabled macros make no call."""

import signal

import harness
import pytest
from cases import Profile, assert_no_loss, each_clock

pytestmark = [pytest.mark.runtime, pytest.mark.cases(source="filtered_data.c")]


def read_volumes(profile: Profile) -> dict[str, int]:
    return {row["name"]: row["volume"] for row in profile.read_view("summary") if row["volume"]}


# The phase and the argument stay on, so only the placeholder keeps them from the enclosing scope.
WITHOUT_INNER = "-inner,-inner_pair"


@pytest.mark.parametrize(
    "mode, clock, count",
    [
        ("log", None, 500),
        ("log,accum", None, 500),
        ("log,accum", "monotonic", 500),
        ("log,accum", "fast", 200_000),
    ],
)
def test_data_of_a_filtered_scope_is_discarded(runner, count):
    profile = runner.run_case("nested_data", count, WITHOUT_INNER)
    assert profile.counts == {"outer": count, "outer_phase": count, "child": count}
    assert read_volumes(profile) == {"outer": count, "outer_phase": count, "child": 100 * count}
    assert set(profile.paths) == {"outer", "outer;outer_phase", "outer;outer_phase;child"}
    assert "inner_argument" not in harness.run_profile_dump("--view=log", profile.path).stdout
    assert_no_loss(profile)


@each_clock
@pytest.mark.parametrize("first_filter", ("-*", "-inner*"))
def test_a_new_filter_can_enable_the_data_of_a_filtered_scope(runner, first_filter):
    filters = (first_filter, WITHOUT_INNER)
    profile = runner.run_case("nested_data", 100, *filters)
    count = 100 if first_filter == "-*" else 200
    assert profile.counts == {"outer": count, "outer_phase": count, "child": count}
    assert read_volumes(profile) == {"outer": count, "outer_phase": count, "child": 100 * count}
    assert_no_loss(profile)


@each_clock
def test_a_jump_out_of_a_filtered_scope_hides_no_later_data(runner):
    profile = runner.run_case("jump_out_of_placeholder", filter=WITHOUT_INNER)
    assert profile.find_row("loop")["volume"] == 7
    assert profile.counts["child"] == 201_001
    assert_no_loss(profile)


@each_clock
def test_a_filtered_scope_is_not_in_flight(runner):
    profile = runner.run_case("killed_in_placeholder", filter="-inner", status=-signal.SIGKILL)
    assert [row["name"] for row in profile.read_view("inflight")] == ["outer"]
    assert read_volumes(profile) == {}


@each_clock
@pytest.mark.parametrize(
    "settings", ({"filter": "-*"}, {"mode": "log,accum,paused"}), ids=("filtered", "paused")
)
def test_disabled_macros_make_no_call_until_they_are_enabled(runner, settings):
    profile = runner.run_case("enabled_later", **settings)
    assert profile.reference_values["evaluations"] == 0
    names = ("scope", "sample", "counter", "request", "free", "pair")
    assert profile.counts == dict.fromkeys(names, 3)
    assert read_volumes(profile) == {"scope": 15}
    assert_no_loss(profile)


@each_clock
@pytest.mark.parametrize("kind", ("volume", "argument", "phase"))
def test_rare_data_reaches_the_parent_only_once(runner, kind):
    profile = runner.run_case("rare_data", kind, filter="-poll_queue")
    log = harness.run_profile_dump("--view=log", profile.path).stdout
    assert profile.counts["loop"] == 1
    assert read_volumes(profile).get("loop", 0) <= 1000
    assert profile.counts.get("rare", 0) <= 1
    assert kind != "argument" or log.count("rare") <= 1
