"""profile_ctl list, pause, resume and filter, and how it finds a process or says why not."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

import ctl
import harness
import pytest
from ctl import (
    finish_target,
    read_scope_counts,
    send_command,
    start_target,
    start_target_with_live_dir,
)

NOBODY = 65534


def list_rows(process: Any) -> list[harness.Row]:
    rows = json.loads(ctl.run("list", "--format=json").stdout)
    return [row for row in rows if row["pid"] == process.pid]


class TestControl:
    @pytest.mark.parametrize("mode", (*harness.MODES, "stream"))
    def test_only_calls_between_resume_and_pause_count(self, workspace, mode):
        process = start_target(workspace, mode=f"{mode},paused")
        send_command(process, "call 100 0 step")
        ctl.run("resume", process.pid)
        send_command(process, "call 20 0 step")
        ctl.run("pause", process.pid)
        send_command(process, "call 300 0 step")
        ctl.run("resume", process.profile)
        send_command(process, "call 3 0 step")
        finish_target(process)
        assert read_scope_counts(process.profile) == {"step": 23}

    def test_a_pid_an_output_and_a_live_file_all_identify_the_process(self, workspace):
        process = start_target_with_live_dir(workspace, file="odd \n name.prof")
        targets: list[harness.Arg] = [
            process.pid,
            f" {process.pid} ",
            process.profile,
            process.find_live_file(),
        ]
        for target in targets:
            ctl.run("pause", target)
            send_command(process, "call 100 0 step")
            ctl.run("resume", target)
            send_command(process, "call 1 0 step")
        finish_target(process)
        assert read_scope_counts(process.profile) == {"step": 4}

    def test_finds_a_process_whose_main_thread_has_ended(self, workspace):
        process = start_target(workspace, file="odd \n name.prof")
        send_command(process, "leave")
        status = Path(f"/proc/{process.pid}/status")
        harness.wait_until(lambda: "zombie" in status.read_text(), "the main thread's end")
        ctl.run("pause", process.pid)
        assert [row["state"] for row in list_rows(process)] == ["paused"]

    def test_tells_a_forked_child_from_its_parent(self, workspace):
        parent = start_target(workspace)
        child = send_command(parent, "fork")
        ctl.run("pause", child)
        rows = json.loads(ctl.run("list", "--format=json").stdout)
        states = [harness.find_row(rows, pid=pid)["state"] for pid in (parent.pid, child)]
        assert states == ["recording", "paused"]

    def test_a_bad_target_does_not_stop_the_command_for_the_others(self, workspace):
        first, second = start_target(workspace), start_target(workspace)
        ctl.assert_fails(workspace, "missing.prof", "pause", first.pid, "missing.prof", second.pid)
        assert [row["state"] for row in list_rows(first) + list_rows(second)] == ["paused"] * 2

    def test_a_filter_takes_effect_at_the_next_call(self, workspace):
        process = start_target(workspace)
        for calls, patterns in (
            (1, ["-poll*"]),
            (10, [" POLL_net "]),
            (100, ["--", "-send", "-poll_net"]),
            (1000, [""]),
        ):
            ctl.run("filter", process.pid, *patterns)
            for name in ("poll_net", "poll_disk", "send"):
                send_command(process, f"call {calls} 0 {name}")
        finish_target(process)
        expected = {"poll_net": 1010, "poll_disk": 1100, "send": 1001}
        assert read_scope_counts(process.profile) == expected

    def test_a_bad_filter_leaves_the_old_one(self, workspace):
        process = start_target(workspace, filter="-poll")
        ctl.assert_fails(workspace, "invalid filter", "filter", process.pid, "a=maybe", status=2)
        ctl.assert_fails(
            workspace, "the limit is 4095", "filter", process.pid, "x" * 4096, status=2
        )
        assert ctl.run("filter", process.pid).stdout == "-poll\n"
        ctl.run("filter", process.pid, "x" * 4095)
        assert ctl.run("filter", process.pid).stdout == "x" * 4095 + "\n"

    def test_a_pattern_that_matches_no_site_is_reported(self, workspace):
        process = start_target(workspace, filter="sned,-poll")
        for name in ("send", "poll"):
            send_command(process, f"call 1 0 {name}")
        notes = harness.run_profile_dump("--format=csv", process.profile).stderr
        assert re.findall(r'"(\w+)" matches no site', notes) == ["sned"]
        assert ctl.run("filter", process.pid, "SEND,-po*").stderr == ""
        notes = ctl.run("filter", process.pid, "send,-pool").stderr
        assert re.findall(r'"(\w+)" matches no site', notes) == ["pool"]
        assert ctl.run("filter", process.pid).stdout == "send,-pool\n"

    def test_the_process_opens_no_socket(self, workspace):
        process = start_target(workspace)
        for command in ("pause", "resume", "filter"):
            ctl.run(command, process.pid)
        files = [os.readlink(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir()]
        assert len(files) >= 3
        assert [file for file in files if file.startswith("socket:")] == []


class TestListing:
    def test_shows_each_profiled_process_once(self, workspace):
        paused = start_target(workspace, "first", mode="log,paused", filter="-poll")
        separate = start_target_with_live_dir(
            workspace, mode="accum", env={"OMPI_COMM_WORLD_RANK": 3}
        )
        plain = start_target(workspace, mode=None)
        (row,) = list_rows(paused)
        assert (row["state"], row["mode"], row["filter"]) == ("paused", "log", "-poll")
        assert (row["file"], row["rank"]) == (str(paused.profile), None)
        assert re.search("ctl_target first$", row["command"])
        (row,) = list_rows(separate)
        assert (row["state"], row["mode"], row["rank"]) == ("recording", "accum", 3)
        assert (row["file"], row["live_file"]) == (
            str(separate.profile),
            str(separate.find_live_file()),
        )
        assert list_rows(plain) == []
        finish_target(paused)
        assert list_rows(paused) == []

    def test_a_command_line_stays_text(self, workspace):
        process = start_target(workspace, "\033[2Jwipe")
        lines = ctl.run("list").stdout.splitlines()
        (line,) = [line for line in lines if line.split()[0] == str(process.pid)]
        assert "\\x1b[2Jwipe" in line


class TestErrors:
    def test_no_such_process(self, workspace):
        ctl.assert_fails(workspace, "no such process: 2147483647", "pause", 2**31 - 1)
        ctl.assert_fails(workspace, "missing.prof: No such file", "pause", "missing.prof")

    def test_not_profiled(self, workspace):
        plain, idle = start_target(workspace, mode=None), start_target(workspace, "idle")
        ctl.assert_fails(
            workspace, f"process {plain.pid} (ctl_target) is not profiled:", "pause", plain.pid
        )
        ctl.assert_fails(workspace, "has recorded nothing", "pause", idle.pid)

    def test_a_deleted_file(self, workspace):
        process = start_target(workspace)
        process.find_live_file().unlink()
        ctl.assert_fails(workspace, "the file was deleted", "pause", process.pid)

    def test_already_ended(self, workspace):
        starts: list[Any] = [start_target, start_target_with_live_dir]
        for start in starts:
            for mode in ("log", "stream"):
                ended, killed = start(workspace, mode=mode), start(workspace, mode=mode)
                finish_target(ended)
                killed.kill()
                os.waitid(os.P_PID, killed.pid, os.WEXITED | os.WNOWAIT)
                before = killed.profile.read_bytes()
                ctl.assert_fails(
                    workspace, f"process {ended.pid} has already ended", "pause", ended.profile
                )
                ctl.assert_fails(workspace, "has already ended", "pause", killed.profile)
                ctl.assert_fails(workspace, "has already ended", "pause", killed.pid)
                assert killed.profile.read_bytes() == before

    def test_files_that_lead_to_no_process(self, workspace):
        process = start_target(workspace)
        ctl.run("snapshot", process.pid, "-o", workspace.directory / "saved.prof")
        ctl.assert_fails(workspace, "is a snapshot of process", "pause", "saved.prof")
        shutil.copy(process.find_live_file(), workspace.directory / "copy.prof")
        ctl.assert_fails(workspace, "is a copy", "pause", "copy.prof")
        (workspace.directory / "empty").touch()
        (workspace.directory / "text").write_text("hello\n" * 9000)
        os.mkfifo(workspace.directory / "pipe")
        for name in ("empty", "text", "pipe", "."):
            ctl.assert_fails(workspace, "is not the profile of a running process", "pause", name)

    @pytest.mark.plain_build
    def test_list_names_a_process_that_is_not_dumpable(self, workspace):
        process = start_target(workspace)
        send_command(process, "undumpable")
        user: dict[str, Any] = {}
        if os.geteuid() == 0:
            workspace.directory.chmod(0o755)
            executable = shutil.copy(harness.PROFILE_CTL, workspace.directory)
            user = {"executable": executable, "user": NOBODY}
        text = ctl.run("list", **user).stdout
        assert re.search(rf"not dumpable.*\b{process.pid}\s\(", text, re.DOTALL)
        assert "None of your processes" not in text

    def test_another_user_is_denied(self, workspace):
        process = start_target(workspace)
        if os.geteuid() != 0:
            process.profile.chmod(0)
            ctl.assert_fails(workspace, "permission denied", "pause", process.profile)
            return
        workspace.directory.chmod(0o755)
        other_user = dict(
            executable=shutil.copy(harness.PROFILE_CTL, workspace.directory), user=NOBODY
        )
        ctl.assert_fails(workspace, "permission denied", "pause", process.pid, **other_user)
        ctl.assert_fails(workspace, "permission denied", "pause", process.profile, **other_user)
        process.profile.chmod(0o666)
        ctl.assert_fails(workspace, "permission denied", "pause", process.profile, **other_user)
        assert str(process.pid) not in ctl.run("list", **other_user).stdout
        assert [row["state"] for row in list_rows(process)] == ["recording"]

    def test_bad_usage(self, workspace):
        ctl.assert_fails(workspace, "unknown command", "halt", status=2)
        ctl.assert_fails(workspace, "usage: profile_ctl pause", "pause", status=2)
        ctl.assert_fails(workspace, "usage: profile_ctl list", "list", "all", status=2)
        ctl.assert_fails(workspace, "--loud", "list", "--loud", status=2)
        ctl.assert_fails(workspace, "xml", "list", "--format=xml", status=2)
        assert "Usage:" in ctl.run(status=2).stderr
