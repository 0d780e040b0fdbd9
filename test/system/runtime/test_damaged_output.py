"""Whatever happens to the output or its disk, the host runs on and leaves a readable profile."""

import os
import shutil
import subprocess

import cases
import harness
import pytest
from cases import Profile

pytestmark = pytest.mark.cases(source="restarts.c")

SCOPES = 400_000


def check_counts(runner, profile: Profile) -> None:
    """Totals are complete. A stream lacks the records that were destroyed, and counts them."""
    assert profile.counts == {"early": SCOPES, "late": SCOPES}
    assert profile.info["ended"] == "exit"
    if "stream" in runner.mode:
        missing = profile.info["overwritten"] + profile.info["dropped"]
        assert SCOPES <= missing <= 4 * SCOPES - 100_000


@pytest.mark.parametrize("mode", ["log,accum", "stream,accum"])
class TestChangedOutput:
    @pytest.mark.parametrize("size", [0, 5, 100])
    def test_truncated(self, runner, size):
        process = runner.start_case("record_around_wait", SCOPES, file="run.prof")
        os.truncate(process.profile, size)
        profile = runner.finish_case(process)
        assert len(profile.warnings) == 1 and "was truncated" in profile.warnings[0]
        assert runner.list_files() == ["run.prof"]
        check_counts(runner, profile)

    def test_overwritten(self, runner):
        process = runner.start_case("record_around_wait", SCOPES, file="run.prof")
        process.profile.write_text("other data\n" * 1000)
        (warning,) = runner.finish_case(process).warnings
        output = runner.directory / f"run.{process.pid}.prof"
        assert "was overwritten" in warning and warning.endswith(str(output))
        assert process.profile.read_text() == "other data\n" * 1000
        check_counts(runner, Profile(output))

    def test_renamed(self, runner):
        process = runner.start_case("record_around_wait", SCOPES, file="run.prof")
        renamed = process.profile.rename(runner.directory / "renamed.prof")
        assert runner.finish_case(process).warnings == []
        assert not list(runner.directory.glob(".*"))
        assert Profile(renamed).counts == {"early": SCOPES, "late": SCOPES}


@pytest.mark.parametrize("mode", ["log,accum", "stream,accum"])
def test_recording_resumes_when_the_disk_has_space(runner):
    options = {"prefix": cases.require_small_disk("32m"), "file": "disk/run.prof", "warnings": 1}
    runner.run_case("temporary_full_disk", "disk/filler", **options)
    profile = Profile(runner.directory / "disk_copy/run.prof")
    assert (profile.counts["after_recovery"], profile.counts["last"]) == (100_000, 500_000)
    # The ring of the first thread has grown again, or its stream has resumed.
    log = harness.run_profile_dump("--view=log", "--format=csv", profile.path).stdout
    assert log.count(",last,") >= 400_000


def test_recording_starts_when_the_disk_has_space(runner):
    options = {"prefix": cases.require_small_disk("8m"), "file": "disk/run.prof", "warnings": 1}
    run = runner.run_case("start_on_full_disk", "disk/filler", **options)
    profile = Profile(runner.directory / "disk_copy/run.prof")
    assert profile.counts == {"after_recovery": 100_000}
    # The profile does not claim to cover the 500 ms in which it recorded nothing.
    assert 0 < profile.info["duration_ns"] < run.reference_values["run"] + 400 * harness.MS


def require_image_mount(runner, file_system: str, mount_point: str) -> str:
    """Returns shell commands that mount a new image. They need a private mount namespace."""
    harness.require_configuration("root", os.geteuid() == 0)
    image = runner.directory / "image"
    image.touch()
    os.truncate(image, (300 if file_system == "xfs" else 120) * harness.MIB)
    harness.execute(harness.require_program(f"mkfs.{file_system}"), "-q", image)
    mount = f"mkdir -p {mount_point} && mount -o loop image {mount_point}"
    probe = harness.execute("unshare", "-m", "sh", "-c", mount, cwd=runner.directory, status=None)
    harness.require_configuration(f"a loop mount of {file_system}", probe.returncode == 0)
    return mount


def check_survives_full_disk(runner, mount: str, command: str) -> None:
    script = f'{mount} && "$@" && cp disk/run.prof copy.prof'
    prefix = ["unshare", "-m", "sh", "-c", script, "sh"]
    runner.run_case(
        "rewrite_on_full_disk", command, prefix=prefix, file="disk/run.prof", warnings=None
    )
    counts = Profile(runner.directory / "copy.prof").counts
    assert counts == {"before": 1_000_000, "while_full": 1_000_000}


@pytest.mark.plain_build
def test_reflink_of_the_output_on_a_full_xfs(runner):
    mount = require_image_mount(runner, "xfs", "disk")
    check_survives_full_disk(runner, mount, "cp --reflink=always disk/run.prof disk/copy")


@pytest.mark.plain_build
def test_reflink_of_the_live_file_on_a_full_xfs(runner):
    """The live file moves to /dev/shm, where it is found while the disk is still full."""
    mount = require_image_mount(runner, "xfs", "disk")
    mount += " && mount -t tmpfs tmpfs /dev/shm"
    script = (
        f'{mount} && "$@"; {harness.PROFILE_DUMP} --export=prof -o copy.prof disk/run.prof 2>notes'
    )
    prefix = ["unshare", "-m", "sh", "-c", script, "sh"]
    command = "mkdir disk/copy && cp --reflink=always disk/.ucsprof-*.live disk/copy"
    run = runner.run_case(
        "crash_on_full_disk", command, prefix=prefix, file="disk/run.prof", warnings=1
    )
    assert "recording continues in /dev/shm/" in run.warnings[0]
    profile = Profile(runner.directory / "copy.prof")
    assert profile.counts["while_full"] == 2_000_000 and profile.info["ended"] == "died"
    assert profile.counts["call"] == run.reference_values["calls"]
    cases.assert_no_loss(profile)


@pytest.mark.plain_build
@pytest.mark.parametrize("file_system, test", [("btrfs", "!"), ("ext4", "")])
def test_full_disk_under_overlayfs(runner, file_system, test):
    """The live file is next to the output only if the upper layer overwrites in place."""
    mount = require_image_mount(runner, file_system, "layers")
    mount += " && mkdir lower disk layers/upper layers/work && mount -t overlay overlay disk"
    mount += " -o lowerdir=lower,upperdir=layers/upper,workdir=layers/work"
    check_survives_full_disk(runner, mount, f"test {test} -e disk/.ucsprof-*.live")


class TestAgeAtDeath:
    def kill_hung_process(self, runner):
        process = runner.start_case("hang", file="run.prof")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.1)
        process.kill()
        process.wait()
        return process

    def read_age(self, path) -> tuple[int, bool]:
        row = harness.find_row(harness.read_view(path, "inflight"), "blocked")
        return row["age_ns"], row["at_least"]

    def test_ignores_the_times_of_the_output(self, runner):
        process = self.kill_hung_process(runner)
        age = self.read_age(process.profile)
        harness.execute("touch", process.profile)
        assert self.read_age(process.profile) == age
        harness.execute("touch", "-d", "next hour", process.profile)
        assert self.read_age(process.profile) == age
        assert self.read_age(shutil.copy(process.profile, runner.directory / "copy.prof")) == age

    def test_is_a_lower_bound_after_touching_the_whole_directory(self, runner):
        process = self.kill_hung_process(runner)
        harness.execute("touch", "-m", process.profile, process.find_live_file())
        assert self.read_age(process.profile)[1]

    @pytest.mark.parametrize("options", [[], ["-d", "next hour"], ["-m", "-d", "next hour"]])
    def test_is_a_lower_bound_after_touching_the_live_file(self, runner, options):
        process = self.kill_hung_process(runner)
        age_ns, _ = self.read_age(process.profile)
        harness.execute("touch", *options, process.find_live_file())
        for _ in range(2):  # reading must not hide the touch
            touched_age_ns, is_lower_bound = self.read_age(process.profile)
            assert is_lower_bound and touched_age_ns <= age_ns

    @pytest.mark.parametrize(("view", "column"), [("inflight", "age_ns"), ("info", "duration_ns")])
    def test_names_its_source_and_has_a_value_that_no_touch_changes(self, runner, view, column):
        process = self.kill_hung_process(runner)
        before = harness.read_view(process.profile, view)[0]
        if before[f"recorded_{column}"] is None:  # the file system records no time of death
            assert self.read_age(process.profile)[1]
            return
        assert before[f"recorded_{column}"] <= before[column] - 50 * harness.MS
        harness.execute("touch", "-m", process.find_live_file())
        after = harness.read_view(process.profile, view)[0]
        assert abs(after[f"recorded_{column}"] - before[f"recorded_{column}"]) < 1000
        text = harness.run_profile_dump(f"--view={view}", process.profile).stdout
        assert "modification time" in text and "last record" in text


@pytest.mark.threads
def test_snapshot_gives_a_request_at_least_the_age_of_its_scope(runner):
    """Each scope begins just after its thread's request, and both take 0.5 ms."""
    harness.require_feature("tools")
    process = runner.launch_case("short_requests")
    for _ in range(4):
        assert process.stdout.readline() == "ready 1\n"
    path = runner.directory / "s.prof"
    differences = []
    for _ in range(5):
        harness.execute(harness.PROFILE_CTL, "snapshot", process.pid, "-o", path)
        rows = harness.read_view(path, "inflight")
        assert all(row["at_least"] == (row["age_ns"] == 0) for row in rows)
        ages = {(row["name"], row["tid"]): row["age_ns"] for row in rows}
        differences += [
            ages["get", tid] - age
            for (name, tid), age in ages.items()
            if name == "handle" and age > 0 and ("get", tid) in ages
        ]
    assert min(differences) >= 0
    assert sorted(differences)[len(differences) // 2] < harness.MS / 10
