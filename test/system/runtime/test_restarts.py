"""A new run destroys no crash profile, trigger file or unrelated file."""

import errno
import os
import shutil

import cases
import harness
import pytest
from cases import CaseRunner, Profile
from harness import KIB

pytestmark = pytest.mark.cases(source="restarts.c")


def serve(runner: CaseRunner, steps: int, ending: str, **options) -> Profile:
    options = {"file": "run.prof", "warnings": None, **options}
    return runner.run_case("serve", steps, ending, status=int(ending == "crash"), **options)


def read_steps(runner: CaseRunner) -> dict[str, int]:
    """The count of `step` in each profile, by file name."""
    paths = runner.directory.glob("*.prof")
    return {path.name: Profile(path).counts["step"] for path in paths}


def get_disk_usage(runner: CaseRunner) -> int:
    return sum(path.stat().st_blocks * 512 for path in runner.directory.iterdir())


class TestCrashProfile:
    @pytest.mark.parametrize("mode", ["log", "accum", "stream"])
    def test_survives_a_restart_as_one_file(self, runner):
        serve(runner, 200_000, "crash")
        restart = serve(runner, 1, "exit", warnings=1)
        assert str(runner.directory / "run.died-1.prof") in restart.warnings[0]
        assert runner.list_files() == ["run.died-1.prof", "run.prof"]
        assert read_steps(runner) == {"run.died-1.prof": 200_000, "run.prof": 1}
        crash = Profile(runner.directory / "run.died-1.prof")
        assert crash.info["ended"] == "died"
        assert [row["name"] for row in crash.read_view("inflight")] == ["crashing"]

    def test_survives_with_its_live_file_elsewhere(self, runner):
        (runner.directory / "live").mkdir()
        serve(runner, 100, "crash", live_dir="live")
        serve(runner, 1, "exit", live_dir="live", warnings=1)
        assert runner.list_files() == ["live", "run.died-1.prof", "run.prof"]
        assert read_steps(runner) == {"run.died-1.prof": 100, "run.prof": 1}

    def test_large_one_keeps_its_live_file_until_it_is_pruned(self, runner):
        serve(runner, 1, "crash")
        serve(runner, 5_000_000, "crash", log_size="64m")
        serve(runner, 3, "crash")
        assert len(list(runner.directory.glob(".*.live"))) == 2
        assert read_steps(runner)["run.died-2.prof"] == 5_000_000
        for _ in range(3):
            serve(runner, 4, "crash")
        serve(runner, 1, "exit")
        assert runner.list_files() == [*(f"run.died-{n}.prof" for n in (1, 3, 4, 5, 6)), "run.prof"]

    def test_survives_a_move_of_its_directory(self, runner):
        (runner.directory / "old").mkdir()
        serve(runner, 100, "crash", file="old/run.prof")
        (runner.directory / "old").rename(runner.directory / "new")
        assert Profile(runner.directory / "new/run.prof").counts == {"step": 100}
        serve(runner, 1, "exit", file="new/run.prof", warnings=1)
        assert runner.list_files() == ["new", "new/run.died-1.prof", "new/run.prof"]
        assert Profile(runner.directory / "new/run.died-1.prof").counts == {"step": 100}

    @pytest.mark.plain_build
    def test_survives_when_the_pid_repeats(self, runner):
        prefix = cases.require_namespaces("--pid", "--fork", "--mount-proc")
        serve(runner, 100, "crash", prefix=prefix, file="%p.prof")
        serve(runner, 1, "exit", prefix=prefix, file="%p.prof", warnings=1)
        assert sorted(read_steps(runner).values()) == [1, 100]

    def test_crash_loop_keeps_the_first_and_the_latest(self, runner):
        for steps in range(1, 21):
            serve(runner, steps, "crash")
        kept = {f"run.died-{number}.prof": number for number in (1, 16, 17, 18, 19)}
        assert read_steps(runner) == {**kept, "run.prof": 20}
        assert get_disk_usage(runner) < 400 * KIB

    def test_finished_profile_is_replaced_silently(self, runner):
        serve(runner, 100, "exit")
        serve(runner, 1, "exit", warnings=0)
        assert read_steps(runner) == {"run.prof": 1}

    def test_copy_without_its_live_file_says_what_is_missing(self, runner):
        serve(runner, 100, "crash")
        copy = shutil.copy(runner.directory / "run.prof", runner.directory / "copy.prof")
        assert Profile(copy).counts == {"step": 100}
        (live_file,) = runner.directory.glob(".*.live")
        live_file.unlink()
        assert live_file.name in harness.run_profile_dump(copy, status=1).stderr


class TestCrashLoopWithChangingName:
    def start_run(self, runner: CaseRunner, steps: int, *args, **options) -> harness.Process:
        return runner.start_case(
            "crash_after_wait", *args, env={"STEPS": steps}, **{"file": None, **options}
        )

    def crash(self, runner: CaseRunner, steps: int, *args, **options) -> str:
        return self.start_run(runner, steps, *args, **options).communicate()[1]

    @pytest.mark.parametrize("live_dir", [None, "live"])
    def test_keeps_the_first_and_the_latest(self, runner, live_dir):
        (runner.directory / "live").mkdir()
        warnings = [self.crash(runner, steps, live_dir=live_dir) for steps in range(1, 10)]
        assert sorted(read_steps(runner).values()) == [1, 5, 6, 7, 8, 9]
        assert len(list(runner.directory.rglob(".*.live"))) == 6
        assert ["removed 1 of" in warning for warning in warnings] == [False] * 6 + [True] * 3

    def test_removes_trigger_files_and_keeps_a_renamed_profile(self, runner):
        stems = []
        for steps in (1, 2, 3):
            process = self.start_run(runner, steps, file="%p.prof")
            process.communicate()
            stems.append(runner.directory / str(process.pid))
        shutil.copy(f"{stems[1]}.prof", f"{stems[1]}.trigger-1.prof")
        os.rename(f"{stems[2]}.prof", runner.directory / "kept.prof")
        for steps in range(4, 11):
            self.crash(runner, steps, file="%p.prof")
        assert sorted(read_steps(runner).values()) == [1, 3, 6, 7, 8, 9, 10]

    def test_keeps_processes_that_ran_together(self, runner):
        self.crash(runner, 1)
        for process in [self.start_run(runner, steps) for steps in (2, 3, 4)]:
            process.communicate()
        for steps in range(5, 11):
            self.crash(runner, steps)
        assert sorted(read_steps(runner).values()) == [1, 2, 3, 4, 6, 7, 8, 9, 10]

    @pytest.mark.parametrize("difference", ["rank", "argument"])
    def test_keeps_ranks_and_other_commands(self, runner, difference):
        for steps in range(1, 8):
            if difference == "rank":
                self.crash(runner, steps, rank=steps)
            else:
                self.crash(runner, steps, steps)
        assert sorted(read_steps(runner).values()) == list(range(1, 8))


@pytest.mark.threads
class TestTriggerFiles:
    def run_triggers(self, runner: CaseRunner, count: int, ending: str) -> Profile:
        options: dict = {"file": "run.prof", "trigger": "call>5ms,every=1us", "warnings": None}
        return runner.run_case("trigger", count, ending, status=int(ending == "crash"), **options)

    def read_pids(self, runner: CaseRunner, pattern: str) -> list[int]:
        return [Profile(path).info["pid"] for path in runner.directory.glob(pattern)]

    @pytest.mark.parametrize("ending, label", [("exit", "previous"), ("crash", "died")])
    def test_of_two_runs_are_told_apart(self, runner, ending, label):
        first_pid = self.run_triggers(runner, 3, ending).info["pid"]
        second = self.run_triggers(runner, 1, "exit")
        assert len(second.warnings) == 1 and f"run.{label}-1." in second.warnings[0]
        assert self.read_pids(runner, f"run.{label}-1.trigger-*.prof") == [first_pid] * 3
        assert self.read_pids(runner, "run.trigger-*.prof") == [second.info["pid"]]

    def test_are_kept_when_the_output_was_removed(self, runner):
        first_pid = self.run_triggers(runner, 2, "exit").info["pid"]
        (runner.directory / "run.prof").unlink()
        second_pid = self.run_triggers(runner, 1, "exit").info["pid"]
        assert self.read_pids(runner, "run.previous-1.trigger-*.prof") == [first_pid] * 2
        assert self.read_pids(runner, "run.trigger-*.prof") == [second_pid]

    def test_skip_a_file_that_is_no_profile(self, runner):
        (runner.directory / "run.trigger-1.prof").write_text("notes")
        self.run_triggers(runner, 1, "exit")
        assert (runner.directory / "run.trigger-1.prof").read_text() == "notes"
        assert Profile(runner.directory / "run.trigger-2.prof").counts == {"call": 1}


class TestOtherFiles:
    @pytest.mark.parametrize("kind", ["plain", "symlink", "read_only", "one_byte"])
    def test_file_that_is_no_profile_is_kept(self, runner, kind):
        data, text = runner.directory / "data.csv", "1" if kind == "one_byte" else "1,2\n" * 100
        data.write_text(text)
        data.chmod(0o444 if kind == "read_only" else 0o644)
        (runner.directory / "link").symlink_to("data.csv")
        run = serve(runner, 5, "exit", file="link" if kind == "symlink" else "data.csv", warnings=1)
        (output,) = runner.directory.glob("data.csv.*")
        assert data.read_text() == text
        assert Profile(output).counts == {"step": 5}
        assert run.warnings[0].endswith(f"writing to {output}")

    def test_read_only_profile_is_kept(self, runner):
        serve(runner, 100, "exit").path.chmod(0o400)
        assert "is not writable" in serve(runner, 1, "exit", warnings=1).warnings[0]
        assert sorted(read_steps(runner).values()) == [1, 100]

    def test_empty_file_is_replaced(self, runner):
        (runner.directory / "run.prof").touch()
        assert serve(runner, 5, "exit", warnings=0).counts == {"step": 5}

    def test_dump_replaces_only_a_profile(self, runner):
        (runner.directory / "data.csv").write_text("1,2\n")
        assert runner.run_case("dump_to", "data.csv").reference_values["error"] == errno.EEXIST
        assert (runner.directory / "data.csv").read_text() == "1,2\n"
        for _ in range(2):
            assert runner.run_case("dump_to", "dump.prof").reference_values["error"] == 0


def test_short_lived_children_take_kilobytes(runner):
    process = runner.start_case("fork_server", 100, file="run.prof")
    block_size = os.statvfs(runner.directory).f_bsize
    # Only the last child still has a live file.
    assert get_disk_usage(runner) <= 100 * block_size + 300 * KIB
    runner.finish_case(process)
    sizes = [path.stat().st_size for path in runner.directory.iterdir()]
    assert len(sizes) == 100 and max(sizes) < 4 * KIB
    assert Profile(runner.directory).counts == {"serve": 100}
