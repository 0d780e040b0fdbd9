"""The host survives the destruction of its live file, and keeps its own use of SIGBUS."""

import errno
import os
import signal

import cases
import ctl
import harness
import pytest
from cases import Profile, each_clock

# Sanitizers keep state for each stack frame, and have their own SIGBUS handler.
pytestmark = [pytest.mark.cases(source="live_faults.c"), pytest.mark.plain_build]

LATE_SCOPES = 1000


def check_restarted(profile: Profile, warning_count: int = 1) -> None:
    assert len(profile.warnings) == warning_count
    assert all("was truncated or overwritten" in warning for warning in profile.warnings)
    assert profile.info["ended"] == "exit"
    assert "early" not in profile.counts
    result = harness.run_profile_dump(profile.path)
    assert "lost a live file" in result.stdout + result.stderr


@pytest.mark.parametrize("size", [0, 100, 40_000, 200_000, "overwrite"])
def test_destroyed_while_idle(runner, size):
    process = runner.start_case("idle", file="run.prof")
    live_file = process.find_live_file()
    if size == "overwrite":
        live_file.write_bytes(b"\x02\x04" * 2 * harness.MIB)
    else:
        os.truncate(live_file, size)
    profile = runner.finish_case(process)
    check_restarted(profile)
    # What was open belongs to the lost file, and must not count for another site.
    assert profile.counts.keys() == {"probe", "late", "free"}
    assert profile.counts["late"] == LATE_SCOPES
    assert runner.list_files() == ["run.prof"]


@pytest.mark.parametrize("link", ["shared", "static"])
@each_clock
def test_truncated_at_any_instruction(runner, link):
    program = cases.build("live_faults.c", link=link)
    options = {"program": program, "file": "run.prof", "warnings": None}
    # With a background thread, each restart takes a second.
    count = 1 if runner.clock else 100
    profile = runner.run_case("truncate_repeatedly", count, **options)
    check_restarted(profile, count)
    assert profile.counts["late"] == LATE_SCOPES


@pytest.mark.parametrize(
    "settings",
    [{}, {"mode": "stream,accum", "extra": "stalls", "clock": "fast"}],
    ids=["default", "threads"],
)
def test_truncated_under_busy_threads(runner, settings):
    process = runner.launch_case("busy", file="run.prof", log_size="64k", **settings)
    for _ in range(3):
        assert process.stdout.readline() == "ready 1\n"
    os.truncate(process.find_live_file(), 0)
    profile = runner.finish_case(process)
    if settings:
        # The stream up to the truncation stays under the first name.
        assert runner.list_files() == [f"run.{process.pid}.prof", "run.prof"]
        profile = Profile(runner.directory / f"run.{process.pid}.prof", "", *profile.warnings)
    check_restarted(profile)
    assert profile.counts["late"] == LATE_SCOPES


def test_truncated_just_before_exit(runner):
    process = runner.start_case("exit_after_wait", file="run.prof")
    os.truncate(process.find_live_file(), 0)
    assert "was truncated" in harness.run_profile_dump(process.profile, status=1).stderr
    check_restarted(runner.finish_case(process))
    assert runner.list_files() == ["run.prof"]


@pytest.mark.parametrize("function", ["measure", "dump", "resume"])
def test_function_that_finds_the_truncation(runner, function):
    process = runner.start_case("call_after_wait", function, file="run.prof")
    os.truncate(process.find_live_file(), 0)
    profile = runner.finish_case(process)
    assert function == "resume" or profile.reference_values["error"] == errno.ENODATA
    assert profile.counts.keys() == {"probe", "late"}
    assert runner.list_files() == ["run.prof"]


@pytest.mark.parametrize("latest", ["profile_ctl", "own"])
def test_restart_keeps_the_latest_pause_and_filter(runner, latest):
    runner.require_ext4_or_xfs()
    process = runner.start_case("controlled", latest, file="run.prof")
    ctl.run("pause", process.pid)
    ctl.run("filter", process.pid, "-unless_filtered")
    profile = runner.finish_case(process)
    check_restarted(profile)
    optional = {"unless_paused", "unless_filtered"} if latest == "own" else set()
    assert profile.counts.keys() == {"probe", "late"} | optional


def test_growth_does_not_extend_a_truncated_file(runner):
    """Other threads would then read zeros in place of their pointers, instead of faulting."""
    runner.require_ext4_or_xfs()
    profile = runner.run_case("truncate_before_growth", file="run.prof", warnings=1)
    check_restarted(profile)
    assert profile.reference_values["size_after_write"] == 0
    assert profile.counts["late"] == LATE_SCOPES


@pytest.mark.parametrize("size", [0, 5, 100])
@pytest.mark.parametrize("moment", ["chunk", "exit"])
def test_append_does_not_hide_a_truncation_of_the_stream(runner, moment, size):
    options = {"file": "run.prof", "mode": "stream,accum", "warnings": 1}
    profile = runner.run_case("truncate_before_append", size, moment, **options)
    assert "was truncated while" in profile.warnings[0]
    assert (profile.counts["early"], profile.info["ended"]) == (10_000, "exit")
    assert runner.list_files() == ["run.prof"]


@each_clock
def test_child_returns_from_the_handler_that_forked_it(runner):
    runner.run_case("fork_in_handler", 100, file="%p.prof")
    counts = Profile(runner.directory).counts
    assert (counts["parent"], counts["child"]) == (100, 100)


@pytest.mark.parametrize("order", ["before", "after"])
def test_host_handler_gets_only_its_own_faults(runner, order):
    profile = runner.run_case("own_handler", order, file="run.prof", warnings=1)
    assert profile.reference_values["host_faults"] == 1
    assert profile.counts["late"] == LATE_SCOPES


@pytest.mark.parametrize(
    "kind, handler_calls",
    [("default", 0), ("sent", 0), ("ignored", 0), ("blocked", 0), ("chained", 1), ("once", 1)],
)
def test_host_fault_is_still_fatal(runner, kind, handler_calls):
    profile = runner.run_case("fatal_signal", kind, status=-signal.SIGBUS)
    assert profile.reference_values.get("host_faults", 0) == handler_calls
    assert profile.counts == {"early": 3}


def test_host_still_gets_a_blocked_signal(runner):
    assert runner.run_case("wait_for_signal").counts == {"early": 1}
