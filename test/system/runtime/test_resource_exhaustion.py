"""Without disk space, memory or a directory, the runtime warns once and the program continues."""

import os
from typing import Any

import harness
import pytest
from cases import CaseRunner, Profile, each_mode, require_small_disk


def check_continues(runner: CaseRunner, cause: str, *args: harness.Arg, **options: Any) -> Profile:
    run = runner.run_case(*args, warnings=1, **options)
    assert run.reference_values["finished"] == 1
    assert cause in run.warnings[0]
    return run


def check_loss_is_counted(runner: CaseRunner, profile: Profile) -> None:
    """Scopes from before the failure are recorded. Later ones are recorded or counted as lost."""
    counted, info = sum(profile.counts.values()), profile.info
    if not info["overwritten"] or runner.mode != "log":
        assert profile.counts["early"] == 100
    lost = info["dropped"] + (info["overwritten"] if runner.mode == "log" else 0)
    assert lost // 2 <= 20_100 - counted <= lost, "scopes that are missing"
    assert info["ended"] == "exit"


@pytest.mark.cases(source="exhaustion.c")
class TestExhaustion:
    @each_mode
    def test_disk_fills_up(self, runner):
        check_continues(
            runner, "No space", "many_names", prefix=require_small_disk("1m"), file="disk/a.prof"
        )
        assert not list(runner.directory.glob("disk_copy/*.tmp"))
        check_loss_is_counted(runner, Profile(runner.directory / "disk_copy/a.prof"))

    @each_mode
    def test_another_file_fills_the_disk(self, runner):
        options: dict = {"prefix": require_small_disk("16m"), "file": "disk/a.prof"}
        check_continues(runner, "No space", "disk_filled", "disk/filler", **options)
        check_loss_is_counted(runner, Profile(runner.directory / "disk_copy/a.prof"))

    @each_mode
    def test_disk_is_full_from_the_start(self, runner):
        check_continues(
            runner, "No space", "many_names", prefix=require_small_disk("4k"), file="disk/a.prof"
        )
        assert os.listdir(runner.directory / "disk_copy") == []

    @each_mode
    def test_file_size_limit(self, runner):
        check_loss_is_counted(
            runner,
            check_continues(runner, "too large", "many_names", prefix=["prlimit", "-f1000000"]),
        )
        check_continues(runner, "too large", "many_names", prefix=["prlimit", "-f100"])

    @each_mode
    def test_missing_directory(self, runner):
        run = check_continues(runner, "No such file", "many_names", file="missing/a.prof")
        assert "missing" in run.warnings[0]
        assert runner.list_files() == []

    @each_mode
    def test_unwritable_directory(self, runner):
        (runner.directory / "locked").mkdir(0o500)
        prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        check_continues(
            runner, "Permission denied", "many_names", prefix=prefix, file="locked/a.prof"
        )

    def test_pipe_is_not_replaced(self, runner):
        os.mkfifo(runner.directory / "pipe")
        check_continues(runner, "regular file", "many_names", file="pipe", timeout=20)
        assert (runner.directory / "pipe").is_fifo()

    def test_link_is_followed_unless_it_is_another_users(self, runner):
        (runner.directory / "link").symlink_to("target")
        assert runner.run_case("many_names", file="link").counts["early"] == 100
        assert (runner.directory / "link").is_symlink()
        if os.geteuid() == 0:
            (runner.directory / "target").write_text("kept")
            os.lchown(runner.directory / "link", 65534, -1)
            check_continues(runner, "Permission denied", "many_names", file="link")
            assert (runner.directory / "target").read_text() == "kept"

    @pytest.mark.plain_build
    @each_mode
    def test_no_memory(self, runner):
        check_loss_is_counted(runner, check_continues(runner, "memory", "no_memory", 100))
        check_continues(runner, "memory", "no_memory", 0)

    @pytest.mark.parametrize("mode", ("log,accum", "stream"))
    def test_file_removed_during_the_run(self, runner, mode):
        process = runner.start_case("wait_between", mode=mode)
        process.profile.unlink()
        assert runner.finish_case(process).counts == {"early": 100, "late": 200}

    def test_file_removed_after_its_descriptor_was_closed(self, runner):
        process = runner.start_case("close_and_wait")
        process.profile.unlink()
        assert runner.finish_case(process).counts == {"early": 100}

    @pytest.mark.plain_build
    @pytest.mark.parametrize("others", (1, 4))
    def test_descriptors_closed_during_snapshots(self, runner, others):
        profile = runner.run_case("close_during_dumps", others, log_size="20m")
        assert (runner.directory / "other").stat().st_size == 0
        assert profile.counts == {"step": 2_100_000}
        assert profile.reference_values["failed"] == 0
        assert 100_000 <= Profile(runner.directory / "dump").counts["step"] <= 2_100_000


def start_with_live_dir(runner: CaseRunner) -> Any:
    (runner.directory / "live").mkdir()
    process = runner.start_case("wait_between", file="out.prof", live_dir=runner.directory / "live")
    assert len(os.listdir(runner.directory / "live")) == 1
    return process


@pytest.mark.runtime
@pytest.mark.cases(source="exhaustion.c")
class TestSeparateLiveFile:
    """The code path for output on NFS, Lustre and copy-on-write file systems."""

    @each_mode
    def test_clean_exit_leaves_only_the_output(self, runner):
        process = start_with_live_dir(runner)
        running = Profile(process.profile)
        assert (running.counts, running.info["ended"]) == ({"early": 100}, "running")
        with open(f"/proc/{process.pid}/maps") as maps:
            assert str(process.profile) not in maps.read()
        assert runner.finish_case(process).counts == {"early": 100, "late": 200}
        assert runner.list_files() == ["live", "out.prof"]

    @each_mode
    def test_output_leads_to_the_live_file_after_a_kill(self, runner):
        process = start_with_live_dir(runner)
        process.kill()
        process.wait()
        profile = Profile(process.profile)
        assert (profile.counts, profile.info["ended"]) == ({"early": 100}, "died")

    def test_periodic_snapshot_outlives_the_live_file(self, runner):
        process = start_with_live_dir(runner)
        harness.wait_until(
            lambda: b"early" in process.profile.read_bytes(), "a snapshot", timeout=60
        )
        process.kill()
        process.wait()
        for path in (runner.directory / "live").iterdir():
            path.unlink()
        assert Profile(process.profile).counts == {"early": 100}
