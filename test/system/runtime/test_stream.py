"""PROFILE_MODE=stream keeps every record in bounded memory, until its limit or a full disk."""

import os

import cases
import harness
import pytest
from cases import Profile, require_small_disk
from harness import MIB

pytestmark = pytest.mark.cases(source="exhaustion.c", mode="stream")


def check_loss_is_counted(profile: Profile, scopes: int) -> None:
    info, kept = profile.info, profile.counts["step"]
    assert 1000 <= kept <= scopes - 1
    assert (
        2 * (scopes - kept) - 2 <= info["overwritten"] + info["dropped"] <= 2 * (scopes - kept) + 2
    )


@pytest.mark.threads
@pytest.mark.runtime
@pytest.mark.parametrize("has_live_dir", (False, True))
@pytest.mark.parametrize("killed", (False, True))
def test_every_record_is_kept_also_after_a_kill(runner, has_live_dir, killed):
    (runner.directory / "live").mkdir()
    live_dir = runner.directory / "live" if has_live_dir else None
    process = runner.start_case("stream", 2, 700_000, live_dir=live_dir)
    assert Profile(process.profile).counts == {"step": 1_400_000}
    process.kill() if killed else runner.finish_case(process)
    process.wait()
    profile = Profile(process.profile)
    assert profile.counts == {"step": 1_400_000}
    assert profile.info["overwritten"] == 0
    assert profile.info["ended"] == ("died" if killed else "exit")


def test_records_stay_in_order(runner):
    profile = runner.run_case("numbered", 60_000, program=cases.build("timing.c"), log_size="64k")
    numbers = [2**64 - 1 - row["param64"] for row in profile.read_view("log")]
    assert numbers == list(range(60_000))


def test_resident_memory_stays_small(runner):
    scopes = 1_000_000 if harness.SLOW else 15_000_000
    profile = runner.finish_case(runner.start_case("stream", 1, scopes))
    assert profile.counts == {"step": scopes}
    assert 2 <= profile.path.stat().st_size / scopes <= (20 if harness.SLOW else 10)
    if not harness.SLOW:
        assert profile.reference_values["memory"] < 32 * MIB


@pytest.mark.threads
def test_finished_threads_keep_their_records(runner):
    profile = runner.run_case("stream_threads", 3000, 10)
    assert profile.counts == {"step": 30_000}
    assert (profile.info["threads"], profile.info["overwritten"]) == (3000, 0)


def test_snapshot_holds_the_stream(runner):
    runner.run_case("dump_under_load", 1, program=cases.build("threads.c"), log_size="64k")
    snapshot = Profile(runner.directory / "dump0")
    assert (snapshot.counts["brief"], snapshot.info["overwritten"]) == (360, 0)


def test_stops_at_the_limit(runner):
    options: dict = {"stream_limit": "2 MiB", "log_size": "64k", "warnings": 1}
    profile = runner.run_case("stream_threads", 1, 1_000_000, **options)
    assert "PROFILE_STREAM_LIMIT" in profile.warnings[0]
    assert MIB <= profile.path.stat().st_size <= 3 * MIB
    check_loss_is_counted(profile, 1_000_000)


def test_stops_before_the_disk_is_full(runner):
    options: dict = {"prefix": require_small_disk("32m"), "file": "disk/a.prof", "warnings": 1}
    profile = runner.run_case("stream_threads", 1, 5_000_000, **options)
    assert "disk" in profile.warnings[0]
    assert 8 * MIB <= os.stat(runner.directory / "disk_copy/a.prof").st_size <= 31 * MIB
    check_loss_is_counted(Profile(runner.directory / "disk_copy/a.prof"), 5_000_000)
