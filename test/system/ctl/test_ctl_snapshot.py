"""profile_ctl snapshot."""

import os
import pty
import resource
import time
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
from harness import Workspace


def save_snapshot(workspace: Workspace, target: harness.Arg) -> Path:
    ctl.run("snapshot", target, "-o", "saved.prof", cwd=workspace.directory)
    return workspace.directory / "saved.prof"


def read_rounds_by_thread(profile: Path) -> dict[int, list[int]]:
    """Checks that each thread's log is the load's own pattern, with no round missing."""
    pattern = [("scope_begin", 0), ("scope_begin", 1), ("sample", 2)]
    pattern += [("scope_end", 1), ("scope_end", 0)]
    rows = harness.read_view(profile, "log")
    rounds = {}
    for tid in {row["tid"] for row in rows if row["name"] == "round"}:
        own = [row for row in rows if row["tid"] == tid]
        samples = [i for i, row in enumerate(own) if row["name"] == "round"]
        steps = [(row["kind"], row["depth"]) for row in own[samples[1] - 2 : samples[-2] + 3]]
        assert steps == pattern * (len(samples) - 2)
        numbers = rounds[tid] = [int(str(own[i]["param64"]), 0) for i in samples]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
    return rounds


def start_load(workspace: Workspace, threads: int, **settings: Any) -> Any:
    process = start_target(workspace, **settings)
    send_command(process, f"load {threads}")
    harness.wait_until(lambda: send_command(process, "rounds") > 100_000, "the rings to wrap")
    return process


@pytest.mark.parametrize("mode", harness.MODES)
def test_holds_what_came_before_and_resets_nothing(workspace, mode):
    process = start_target(workspace, mode=mode)
    send_command(process, "call 70 0 step")
    saved = save_snapshot(workspace, process.pid)
    send_command(process, "call 5 0 step")
    finish_target(process)
    assert read_scope_counts(saved) == {"step": 70}
    assert read_scope_counts(process.profile) == {"step": 75}
    assert harness.read_view(saved, "info")[0]["ended"] == "snapshot"
    assert saved.stat().st_mode & 0o077 == 0


def test_is_consistent_under_full_load(workspace):
    process = start_load(workspace, 2, log_size="64k")
    for _ in range(5):
        before = send_command(process, "rounds")
        saved = save_snapshot(workspace, process.pid)
        after = (
            harness.wait_until(lambda: max(send_command(process, "rounds") - before, 0), "more")
            + before
        )
        calls = read_scope_counts(saved)
        assert before <= calls["inner"] <= after + 2
        assert before <= calls["outer"] <= after + 2
        assert len(read_rounds_by_thread(saved)) == 2


def test_a_slow_pipe_still_gets_the_ring(workspace):
    process = start_load(workspace, 1, mode="log", log_size="1m")
    snapshot = ctl.start(workspace, "snapshot", process.pid, "-o", "-", text=False)
    start = snapshot.stdout.read(1)
    # The process neither waits for us, nor overwrites what we have yet to read.
    stalled = send_command(process, "rounds")
    harness.wait_until(
        lambda: send_command(process, "rounds") > stalled + 200_000, "the ring to wrap again"
    )
    time.sleep(0.1)
    (workspace.directory / "piped.prof").write_bytes(start + snapshot.stdout.read())
    assert snapshot.wait() == 0
    (rounds,) = read_rounds_by_thread(workspace.directory / "piped.prof").values()
    assert rounds[-1] <= stalled + 1


def test_holds_the_whole_stream_wherever_the_live_file_is(workspace):
    adjacent, separate = start_target(workspace, mode="stream"), start_target_with_live_dir(
        workspace, mode="stream"
    )
    for process in (adjacent, separate):
        send_command(process, "call 600000 0 step")
    targets: list[harness.Arg] = [
        adjacent.pid,
        separate.pid,
        separate.profile,
        separate.find_live_file(),
    ]
    for target in targets:
        saved = save_snapshot(workspace, target)
        assert read_scope_counts(saved) == {"step": 600_000}
        assert harness.read_view(saved, "info")[0]["overwritten"] == 0


def test_never_replaces_a_file_that_a_process_records_into(workspace):
    process, other = start_target_with_live_dir(workspace), start_target(workspace)
    (workspace.directory / "link").symlink_to(process.find_live_file())
    for path in (
        process.find_live_file(),
        process.profile,
        workspace.directory / "link",
        other.profile,
    ):
        ctl.assert_fails(workspace, "is recording into it", "snapshot", process.pid, "-o", path)
    for each in (process, other):
        send_command(each, "call 4 0 step")
        assert read_scope_counts(each.profile) == {"step": 4}


def test_never_replaces_a_file_that_is_not_a_profile(workspace):
    process, data = start_target(workspace), workspace.directory / "data.csv"
    data.write_text("1,2\n")
    ctl.assert_fails(workspace, "it is not a profile", "snapshot", process.pid, "-o", data)
    assert data.read_text() == "1,2\n"


def test_is_no_more_readable_than_its_source(workspace):
    process = start_target(workspace)
    replaced, redirected = save_snapshot(workspace, process.pid), workspace.directory / "out"
    with open(redirected, "wb") as stdout:
        for path in (replaced, redirected):
            path.chmod(0o666)
        ctl.run("snapshot", process.pid, "-o", "-", stdout=stdout)
    save_snapshot(workspace, process.pid)
    assert [path.stat().st_mode & 0o777 for path in (replaced, redirected)] == [0o600, 0o600]


def test_a_failure_leaves_the_old_file_and_nothing_else(workspace):
    process = start_target(workspace)
    send_command(process, "call 100000 0 step")
    directory = workspace.directory / "out"
    directory.mkdir()
    old_bytes = save_snapshot(workspace, process.pid).read_bytes()
    (directory / "old.prof").write_bytes(old_bytes)
    command = ("snapshot", process.pid, "-o")

    def limit_file_size() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    ctl.assert_fails(
        workspace, "File too large", *command, "out/old.prof", preexec_fn=limit_file_size
    )
    ctl.assert_fails(
        workspace, "File too large", *command, "out/new.prof", preexec_fn=limit_file_size
    )
    ctl.assert_fails(workspace, "No such file", *command, "missing/new.prof")
    ctl.assert_fails(workspace, "No space left", *command, "/dev/full")
    assert {path.name: path.read_bytes() for path in directory.iterdir()} == {"old.prof": old_bytes}


def test_needs_an_output_that_is_no_terminal(workspace):
    process = start_target(workspace)
    ctl.assert_fails(workspace, "needs -o FILE", "snapshot", process.pid, status=2)
    ends = pty.openpty()
    for end in ends:
        workspace.add_cleanup(os.close, end)
    ctl.assert_fails(
        workspace, "binary", "snapshot", process.pid, "-o", "-", status=2, stdout=ends[1]
    )
