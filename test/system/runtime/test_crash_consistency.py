"""However a process starts and ends, every finished record is in its file."""

import platform
import random
import shutil
import signal
import struct
import time
from collections import defaultdict
from pathlib import Path

import cases
import harness
import pytest
from cases import CaseRunner, Profile, assert_time, assert_total_time, each_clock, each_mode
from harness import MS, assert_same_items

pytestmark = [pytest.mark.runtime, pytest.mark.cases(source="crashes.c")]

ENDINGS: tuple[tuple[harness.Arg, int], ...] = (
    (signal.SIGKILL.value, -signal.SIGKILL),
    (signal.SIGTERM.value, -signal.SIGTERM),
    ("fault", -signal.SIGSEGV),
    ("abort", -signal.SIGABRT),
    ("_exit", 0),
    ("exec", 0),
)


def check_age_at_death(
    runner: CaseRunner, profile: Profile, name: str, low: int, high: int
) -> None:
    """The kernel sets the mtime of a file on disk at process death, with its coarse clock.
    Elsewhere an age is measured up to the last record."""
    row = harness.find_row(profile.read_view("inflight"), name)
    has_exit_timestamp = runner.get_file_system() in ("ext2/ext3", "xfs") and not harness.EMULATOR
    is_exact = has_exit_timestamp or not (row["at_least"] or harness.EMULATOR)
    assert_time(row["age_ns"], low - 12 * MS if is_exact else 0, high, name)


def check_sudden_end(runner: CaseRunner, how: harness.Arg, status: int, **settings: str) -> None:
    cases.build(runner.source)
    start = time.monotonic_ns()
    options: dict = {"status": status, "warnings": None, **settings}
    profile = runner.run_case("sudden", how, **options)
    wall = time.monotonic_ns() - start
    finished = {"done": 5000, "on_thread": 200, "slow": 1, "last": 1, "request": 1, "stage": 1}
    assert profile.counts == finished
    assert_total_time(profile, "slow", 20 * MS)
    assert profile.info["ended"] == "died"
    names = [row["name"] for row in profile.read_view("inflight")]
    assert_same_items(names, ["inner", "outer", "request"])
    check_age_at_death(runner, profile, "inner", 20 * MS, wall - 20 * MS)
    check_age_at_death(runner, profile, "outer", 40 * MS, wall)
    assert harness.find_row(profile.read_view("inflight"), "request")["last_stage"] == "stage"


def check_kill(runner: CaseRunner, rng: random.Random) -> bool:
    """Kills during file creation, recording or exit. Returns True if during recording."""
    rounds = rng.choice((2000, 10**9))
    process = runner.start_case("count_until_killed", rounds, log_size="64k")
    time.sleep(rng.random() ** 2 * (0.1 if harness.SLOW else 0.006))
    process.kill()
    process.communicate()
    completed = struct.unpack("6Q", (runner.directory / "completed").read_bytes())
    if not process.profile.exists():
        assert sum(completed) == 0
        return False
    profile = Profile(process.profile)
    if runner.mode == "log" and runner.clock != "fast":
        records = 2 * sum(completed) - completed[1] - completed[4]
        assert records <= profile.info["records"] <= records + 4
    else:
        names = [f"{kind}{i}" for i in (0, 1) for kind in ("scope", "sample", "request")]
        for name, count in zip(names, completed):
            assert count <= profile.counts.get(name, 0) <= count + 1, name
    process.profile.unlink()
    return 0 < completed[0] < rounds


def check_rings(profile: Profile, requests: int) -> None:
    """Each thread's newest requests, with no gap."""
    numbers = defaultdict(list)
    for row in profile.read_view("log"):
        if row["kind"] == "request_new":
            numbers[row["tid"]].append(row["param32"])
    assert len(numbers) == 2
    for retained in numbers.values():
        assert len(retained) > 20_000
        assert retained == list(range(requests - len(retained), requests))
    assert set(profile.counts) == {"numbered", "free"}


@each_mode
@pytest.mark.parametrize("how, status", ENDINGS)
def test_sudden_end_keeps_records_and_open_scopes(runner, how, status):
    check_sudden_end(runner, how, status)


@each_mode
@cases.with_and_without_stalls
def test_hung_scope_ages_until_the_kill(runner):
    cases.build(runner.source)
    start = time.monotonic_ns()
    # The native reader cannot read an emulated processor's counter.
    process = runner.start_case("hang", clock="monotonic" if harness.EMULATOR else None)
    time.sleep(0.1)
    running = Profile(process.profile)
    assert (running.counts, running.info["ended"]) == ({"done": 10}, "running")
    age = harness.find_row(running.read_view("inflight"), "stuck")["age_ns"]
    assert_time(age, 100 * MS, time.monotonic_ns() - start)
    process.kill()
    process.wait()
    lived = time.monotonic_ns() - start
    time.sleep(0.1)
    check_age_at_death(runner, Profile(process.profile), "stuck", 100 * MS, lived)


def start_hung_process(runner: CaseRunner) -> harness.Process:
    harness.require_no_emulator()
    runner.require_ext4_or_xfs()
    (runner.directory / "job").mkdir()
    return runner.start_case("hang", file="job/run.prof")


def test_only_a_file_from_after_the_death_is_called_complete(runner):
    process = start_hung_process(runner)
    job = runner.directory / "job"
    (live_file,) = job.glob(".*.live")

    def is_called_complete(name: str) -> bool:
        text = harness.run_profile_dump(runner.directory / name).stdout
        assert ("every finished record is here" in text) != ("may be missing" in text)
        return "every finished record is here" in text

    def copy_job(name: str) -> None:
        shutil.copytree(job, runner.directory / name, copy_function=copy_start)

    def copy_start(source: str, destination: str) -> None:
        """Root's live file ends in a large hole."""
        with open(source, "rb") as file:
            Path(destination).write_bytes(file.read(harness.MIB))

    copy_job("early")
    process.kill()
    process.wait()
    copy_job("late")
    assert [is_called_complete(name) for name in ("job", "early", "late")] == [True, False, True]
    # A power loss leaves earlier pages in the same inode.
    time.sleep(0.02)
    with open(live_file, "r+b") as file:
        file.write((runner.directory / "early" / live_file.name).read_bytes())
    assert not is_called_complete("job")
    assert harness.find_row(harness.read_view(job, "inflight"), "stuck")["at_least"]


def test_touching_a_moved_directory_adds_nothing_to_the_ages(runner):
    process = start_hung_process(runner)
    process.kill()
    process.wait()
    moved = (runner.directory / "job").rename(runner.directory / "moved")
    age = harness.find_row(harness.read_view(moved, "inflight"), "stuck")["age_ns"]
    time.sleep(0.03)
    harness.execute("touch", "-m", *moved.iterdir())
    row = harness.find_row(harness.read_view(moved, "inflight"), "stuck")
    assert row["at_least"] and row["age_ns"] <= age


def test_age_below_the_kernels_tick_is_not_an_exact_zero(runner):
    for _ in range(5):
        profile = runner.run_case("short_sleep", status=-signal.SIGKILL, warnings=None)
        row = harness.find_row(profile.read_view("inflight"), "sleep")
        assert row["at_least"] or row["age_ns"] > 0, row


@each_mode
@each_clock
def test_kill_at_random_moments(runner):
    rng = random.Random(runner.mode)
    kills = [check_kill(runner, rng) for _ in range(15 if harness.SLOW else 100)]
    assert any(kills)


def test_kill_a_stream_at_random_moments(runner):
    runner.mode = "stream"
    rng = random.Random(runner.mode)
    assert any([check_kill(runner, rng) for _ in range(10 if harness.SLOW else 40)])


@pytest.mark.plain_build
def test_file_is_valid_after_every_instruction(runner):
    harness.require_configuration("the target x86-64", platform.machine() == "x86_64")
    run = runner.run_case("each_instruction", 0, 1, program=cases.build("single_step.c"))
    assert len(run.reference_lists["finished"]) > 100
    seen: set[str] = set()
    for copy in range(len(run.reference_lists["finished"])):
        counts = Profile(runner.directory / f"copy{copy}").counts
        assert set(counts.values()) == {1}
        assert seen <= set(counts)
        seen = set(counts)
    assert seen == set(run.counts)


@pytest.mark.threads
@each_mode
@each_clock
@pytest.mark.parametrize("microseconds", (0, 100, 1000, 3000, 20000))
@cases.with_and_without_stalls
def test_exit_while_threads_record(runner, microseconds):
    env = {"TSAN_OPTIONS": "report_thread_leaks=0"}
    profile = runner.run_case("exit_under_load", microseconds, timeout=20, env=env)
    assert (profile.counts["main"], profile.info["ended"]) == (100, "exit")
    assert profile.info["mismatched"] == 0


def test_large_rings_are_complete_after_exit(runner):
    runner.mode = "log"
    check_rings(
        runner.finish_case(runner.start_case("large_rings", 100_000, log_size="2m")), 100_000
    )


@pytest.mark.plain_build
@cases.with_and_without_stalls
def test_main_thread_ends_first(runner):
    with_background_threads: dict = {
        "live_dir": runner.directory,
        "clock": "fast",
        "trigger": "main>1s",
    }
    for settings in ({}, with_background_threads):
        profile = runner.run_case("main_ends_first", timeout=20, **settings)
        assert profile.counts == {"main": 100, "on_thread": 200}
        assert profile.info["ended"] == "exit"


@each_mode
@pytest.mark.parametrize("link", ("shared", "static"))
def test_constructors_and_destructors_are_counted(runner, link):
    once = ("constructor", "destructor", "static_constructor", "static_destructor", "atexit")
    expected = {**dict.fromkeys(once, 1), "local_constructor": 3, "local_destructor": 3}
    # A sanitizer tears its own thread down in the last of the four rounds.
    rounds = 3 if harness.SANITIZERS else 4
    profile = runner.run_case("all", rounds, program=cases.build("lifetime.cc", link=link))
    assert profile.counts == {**expected, "key_destructor": 3 * rounds}, link
    assert profile.info["threads"] == 4
