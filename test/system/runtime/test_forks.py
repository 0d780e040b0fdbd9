"""Each process has its own file with only its own records, after fork, exec, chdir or closefrom."""

from typing import Any

import cases
import harness
import pytest
from cases import CaseRunner, Profile, assert_no_loss, each_clock, each_mode
from harness import assert_same_items

# In a child, LeakSanitizer looks for its parent's threads.
ENV = {"LSAN_OPTIONS": "detect_leaks=0"}
pytestmark = pytest.mark.cases(source="forks.c", env=ENV)

PARENT = {"parent": 20, "around": 1, "request": 1, "free": 1}


def read_profiles(runner: CaseRunner) -> list[Profile]:
    return [Profile(runner.directory / name) for name in runner.list_files()]


def check_files(runner: CaseRunner, *expected: tuple[int, dict[str, int]]) -> None:
    """The directory holds one file for each pair of a pid and its counts."""
    found = [(each.info["pid"], each.counts) for each in read_profiles(runner)]
    assert_same_items(found, expected)
    for profile in read_profiles(runner):
        assert_no_loss(profile)


def check_child(runner: CaseRunner, how: str, **settings: Any) -> None:
    runner.use_new_directory()
    run = runner.run_case("child", how, 30, **settings)
    check_files(
        runner,
        (run.reference_values["parent"], PARENT),
        (run.reference_values["child"], {"child": 30}),
    )
    if "file" not in settings:
        assert run.counts == PARENT


@pytest.mark.runtime
@each_mode
@each_clock
@cases.with_and_without_stalls
def test_child_has_its_own_file(runner):
    if runner.clock == "fast":
        # qemu-user cannot start a thread in the child of a process that had one.
        harness.require_no_emulator()
    check_child(runner, "fork")
    check_child(runner, "fork", file=None)


@each_mode
@cases.with_and_without_stalls
def test_fork_that_skips_the_handlers(runner):
    check_child(runner, "raw")


def test_child_of_a_paused_parent_starts_paused(runner):
    runner.run_case("paused_parent")
    assert Profile(runner.directory).counts == {"parent": 1, "child": 1}


def test_child_without_handlers_can_lock_robust_mutexes(runner):
    assert runner.run_case("robust_mutex", "raw").counts == {"parent": 10}


def test_age_in_a_killed_child_without_handlers_is_a_lower_bound(runner):
    """The kernel cannot record when such a child dies."""
    pid = runner.run_case("killed_child", "raw").reference_values["child"]
    (path,) = runner.directory.glob(f"*{pid}*.prof")
    assert harness.find_row(harness.read_view(path, "inflight"), "open")["at_least"]


@pytest.mark.runtime
@each_mode
def test_child_that_records_nothing_leaves_no_file(runner):
    run = runner.run_case("child", "fork", 0)
    check_files(runner, (run.reference_values["parent"], PARENT))


@pytest.mark.runtime
@each_mode
def test_child_records_at_inherited_sites(runner):
    pids = runner.run_case("same_site", "fork").reference_values
    check_files(runner, (pids["parent"], {"step": 30, "around": 1}), (pids["child"], {"step": 20}))


@each_mode
@each_clock
@cases.with_and_without_stalls
def test_daemon(runner):
    pids = runner.run_case("daemonize", file="fixed.prof").reference_values
    check_files(runner, (pids["parent"], {"parent": 10}), (pids["daemon"], {"daemon": 30}))


def test_parent_is_dead_though_its_child_lives(runner):
    process = runner.start_case("orphan", "fork")
    process.kill()
    process.wait()
    assert Profile(process.profile).info["ended"] == "died"


@each_mode
def test_child_that_execs(runner):
    pids = runner.run_case(
        "spawn", cases.build(runner.source), "executed", warnings=1
    ).reference_values
    check_files(runner, (pids["parent"], {"parent": 20}), (pids["executed"], {"executed": 40}))


@each_mode
@pytest.mark.parametrize("file", ("fixed.prof", None))
def test_exec_keeps_the_file_of_the_program_before(runner, file):
    runner.use_new_directory()
    run = runner.run_case("replace", cases.build(runner.source), "executed", file=file, warnings=1)
    pid = run.reference_values["before"]
    check_files(runner, (pid, {"before": 20}), (pid, {"executed": 40}))


@each_mode
@cases.with_and_without_stalls
def test_fork_while_another_thread_records(runner):
    run = runner.run_case("fork_under_load", timeout=30)
    assert "child" not in run.counts
    run.path.unlink()
    assert len(runner.list_files()) == 20
    assert Profile(runner.directory).counts == {"child": 100}


@each_mode
def test_two_live_processes_with_one_file_name(runner):
    runs = {name: runner.start_case("wait_between", name, file="one.prof") for name in ("a", "b")}
    pids = {name: runner.finish_case(run).reference_values[name] for name, run in runs.items()}
    check_files(runner, *((pid, {name: 20}) for name, pid in pids.items()))


def test_processes_that_start_together_with_one_file_name(runner):
    runner.run_case("executed", file="one.prof")
    options: dict = {"mode": "accum", "file": "one.prof"}
    runs = [runner.launch_case("wait_between", f"p{i}", **options) for i in range(8)]
    for run in runs:
        runner.await_case(run)
    for run in runs:
        runner.finish_case(run)
    assert Profile(runner.directory).counts == {f"p{i}": 20 for i in range(8)}


def test_next_run_replaces_a_finished_file(runner):
    runner.run_case(
        "wait_between", "old", file="one.prof", prefix=["sh", "-c", '"$@" </dev/null', ""]
    )
    pid = runner.run_case("executed", file="one.prof").reference_values["executed"]
    check_files(runner, (pid, {"executed": 40}))


@pytest.mark.runtime
@each_mode
def test_chdir(runner):
    (runner.directory / "elsewhere").mkdir()
    profile = runner.run_case("change_directory", file="here.prof")
    assert runner.list_files() == ["elsewhere", "here.prof"]
    assert profile.counts == {"before": 10, "after": 200_000}


@each_mode
@cases.with_and_without_stalls
def test_descriptors_closed_and_reused(runner):
    profile = runner.run_case("reuse_descriptors")
    assert (runner.directory / "other").stat().st_size == 0
    assert profile.counts == {"before": 10, "after": 200_000}
    assert profile.info["ended"] == "exit"


def test_descriptors_reused_while_the_writer_thread_works(runner):
    triggers: dict = {
        "mode": "log,accum",
        "trigger": "step>1ns,max=50,every=1ms",
        "log_size": "256k",
    }
    for settings in ({"mode": "stream"}, triggers):
        profile = runner.run_case("keep_reusing_descriptors", warnings=None, **settings)
        assert (runner.directory / "other").stat().st_size == 0, settings
        assert profile.counts == {"step": 4_500_000}


@each_mode
def test_file_uses_no_standard_descriptor(runner):
    profile = runner.run_case("no_standard_descriptors")
    assert profile.counts == {"before": 10, "after": 200_000}
