"""A scope that loses its end, or an end with no begin, is counted and harms no other scope."""

import re

import cases
import harness
import pytest
from cases import CaseRunner, Profile, assert_no_loss, assert_total_time, each_mode
from harness import MIB, MS

# AddressSanitizer's own teardown fails on the frames that a cancellation has unwound.
ENV = {"ASAN_OPTIONS": "use_sigaltstack=0"}
pytestmark = [pytest.mark.runtime, pytest.mark.cases(source="unbalanced.c", env=ENV)]


def get_mismatches(profile: Profile) -> tuple[int, list[str]]:
    """The number of mismatches, and the names of their sites."""
    sites = re.findall(r'"(.*?)" at unbalanced.c:\d+', profile.info["mismatch_sites"] or "")
    return profile.info["mismatched"], sorted(sites)


def check_inside(runner: CaseRunner, mismatch: str, *sites: str) -> None:
    for times in (1, 300):
        profile = runner.run_case("inside", mismatch, times)
        assert profile.paths == {"outer": 1, "after": 1}
        assert_total_time(profile, "outer", 5 * MS)
        assert_total_time(profile, "after", MS)
        assert get_mismatches(profile) == (times * len(sites), list(sites))


@each_mode
def test_longjmp(runner):
    check_inside(runner, "longjmp", "left", "passed")


@each_mode
def test_end_with_no_begin(runner):
    check_inside(runner, "end", "stray")


@each_mode
def test_begin_with_no_end(runner):
    check_inside(runner, "begin", "(unnamed)")


@each_mode
@pytest.mark.parametrize("distance", ("near", "far"))
def test_longjmp_inside_a_pair(runner, distance):
    profile = runner.run_case("jump_inside_pair", distance)
    assert get_mismatches(profile) == (2, ["left", "passed"]), distance
    assert_total_time(profile, "outer", MS)


@each_mode
@pytest.mark.parametrize("distance", ("near", "far"))
def test_scopes_after_a_longjmp_have_their_true_parent(runner, distance):
    # Without tail calls, the library's own frame hides a jump over a few bytes of stack.
    harness.require_configuration("-O2", distance == "far" or "-O2" in harness.CONFIG["cflags"])
    paths = runner.run_case("jump_then_work", distance).paths
    assert paths == {"outer": 1, "outer;later": 3}, distance


@each_mode
def test_a_second_begin_with_one_token_is_a_mismatch(runner):
    harness.require_configuration("GCC", "clang" not in harness.CONFIG["cc"])
    program = harness.build("runtime/unbalanced.c")
    profile = runner.run_case("computed_goto", program=program)
    assert (profile.paths, profile.info["mismatched"]) == ({"left": 5}, 5)


def test_endless_longjmps_use_bounded_memory(runner):
    few = runner.run_case("jump_forever", 10, mode="accum")
    many = runner.run_case("jump_forever", 100_000, mode="accum")
    assert 199_998 <= many.info["mismatched"] <= 200_000
    if not harness.SLOW:
        assert many.reference_values["memory"] - few.reference_values["memory"] < MIB


@each_mode
def test_end_as_the_first_record(runner):
    profile = runner.run_case("end_first")
    assert (profile.counts, get_mismatches(profile)) == ({"after": 1}, (1, ["stray"]))


@each_mode
def test_end_of_a_scope_whose_declaration_was_jumped_over(runner):
    profile = runner.run_case("end_with_any_token")
    assert profile.counts == {"outer": 1}
    assert len(profile.read_view("summary")) <= 2
    assert 1 <= profile.info["mismatched"] <= 1000


@pytest.mark.threads
@each_mode
@pytest.mark.parametrize("how", ("exit", "cancel"))
def test_thread_exit_and_cancel(runner, how):
    profile = runner.run_case("thread_ends", how)
    assert profile.counts == {"outer": 1, "finished": 3}
    assert_total_time(profile, "outer", MS)
    assert get_mismatches(profile) == (1, ["left"])
    assert profile.read_view("inflight") == []


@pytest.mark.parametrize("how", ("exit", "cancel"))
def test_thread_exit_and_cancel_close_scopes_where_they_unwind(runner, how):
    program = cases.build(runner.source, flags=["-fexceptions"])
    profile = runner.run_case("thread_ends", how, program=program)
    assert profile.counts == {"outer": 1, "finished": 3, "left": 1}
    assert_no_loss(profile)


@each_mode
def test_recording_is_no_cancellation_point(runner):
    profile = runner.run_case("cancel_pending", timeout=20)
    assert profile.counts == {"cancelled": 100_000, "after": 1}
