"""Runs profile_ctl, and a target process for it to control: programs/ctl_target.c."""

import re
import subprocess
from pathlib import Path
from typing import Any, Optional

import harness
from harness import Arg, Process, Workspace

# Seconds for which a test waits for the output of `top`.
REFRESH_TIMEOUT = 15


def run(*args: Arg, status: Optional[int] = 0, **options: Any) -> subprocess.CompletedProcess:
    harness.require_feature("tools")
    return harness.execute(harness.PROFILE_CTL, *args, status=status, **options)


def start(workspace: Workspace, *args: Arg, **options: Any) -> Any:
    """Starts profile_ctl with pipes for its output. It is killed when the test ends."""
    pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    defaults = {"env": harness.make_environment(), "cwd": workspace.directory, "text": True}
    command = [str(harness.PROFILE_CTL), *map(str, args)]
    options = {**defaults, **pipes, **options}
    process = subprocess.Popen(command, **options)
    workspace.add_cleanup(process.communicate)
    workspace.add_cleanup(process.kill)
    return process


def assert_fails(
    workspace: Workspace, message: str, *args: Arg, status: int = 1, **options: Any
) -> None:
    """profile_ctl prints nothing except one line on stderr, which contains `message`."""
    result = run(*args, status=status, **{"cwd": workspace.directory, **options})
    assert message in result.stderr
    assert re.fullmatch(r"profile_ctl: .*\n", result.stderr)
    assert not result.stdout


def start_target(
    workspace: Workspace, *args: Arg, mode: Optional[str] = "log,accum", **settings: Any
) -> Process:
    """Starts the target process, and waits until it accepts commands."""
    harness.require_feature("tools")
    process = workspace.start_program(harness.build("ctl_target.c"), *args, mode=mode, **settings)
    assert process.stdout.readline() == "0\n"
    return process


def start_target_with_live_dir(workspace: Workspace, **settings: Any) -> Process:
    """Like start_target, with the live file in a separate directory."""
    live_directory = workspace.directory / "live"
    live_directory.mkdir(exist_ok=True)
    return start_target(workspace, live_dir=live_directory, **settings)


def send_command(process: Process, line: str) -> int:
    """Sends `line` to the target process, and returns its reply when the command is complete."""
    process.stdin.buffer.write(line.encode(errors="surrogateescape") + b"\n")
    process.stdin.flush()
    return int(process.stdout.readline())


def finish_target(process: Process) -> None:
    process.stdin.close()
    assert process.wait(harness.TIMEOUT) == 0, process.stderr.read()


def read_scope_counts(profile: Path) -> dict[str, int]:
    rows = harness.read_view(profile, "summary")
    return harness.sum_counts([row for row in rows if row["kind"] == "scope"], "name")
