"""profile_ctl top, in a pipe and in a real terminal."""

import csv
import datetime
import json
import os
import re
import shlex
import signal
import statistics
import time
from typing import Any

import ctl
import harness
import pytest
from ctl import finish_target, send_command, start_target
from harness import Workspace


class RefreshReader:
    """The refreshes of a running `top --format=json`."""

    def __init__(self, top: Any) -> None:
        self.top = top

    def read_refresh(self) -> list[harness.Row]:
        text = ""
        while not text.rstrip().endswith("]"):
            line = self.top.stdout.readline()
            if not line:
                raise AssertionError(f"top has ended: {self.top.stderr.read()}")
            text += line
        return json.loads(text)

    def read_rows(self, name: str, count: int, kind: str = "scope") -> list[harness.Row]:
        """The rows of this name until they hold `count` calls, and those of one refresh more."""
        rows: list[harness.Row] = []
        deadline = time.monotonic() + ctl.REFRESH_TIMEOUT
        while sum(row["count"] for row in rows) < count:
            assert time.monotonic() < deadline, f"top showed fewer than {count} of {name}: {rows}"
            rows += [
                row for row in self.read_refresh() if (row["name"], row["kind"]) == (name, kind)
            ]
        return rows + [
            row for row in self.read_refresh() if (row["name"], row["kind"]) == (name, kind)
        ]


def start_json_top(workspace: Workspace, process: Any, interval: str = "100ms") -> RefreshReader:
    refreshes = RefreshReader(
        ctl.start(workspace, "top", process.pid, "--format=json", "-d", interval)
    )
    assert refreshes.read_refresh() == []
    return refreshes


class TestStatistics:
    @pytest.mark.timing
    @pytest.mark.parametrize("mode", (*harness.MODES, "stream"))
    def test_each_call_is_in_one_refresh_and_older_calls_in_none(self, workspace, mode):
        process = start_target(workspace, mode=mode)
        send_command(process, "call 20000 1 step")
        refreshes = start_json_top(workspace, process)
        send_command(process, "call 150 2000 step")
        slow = refreshes.read_rows("step", 150)
        send_command(process, "call 2000 20 step")
        fast = refreshes.read_rows("step", 2000)
        assert [sum(row["count"] for row in rows) for rows in (slow, fast)] == [150, 2000]
        assert 1.92e6 <= min(row["p50_ns"] for row in slow) <= 8e6
        assert 19.2e3 <= min(row["p50_ns"] for row in fast) <= 40e3
        assert 299e6 <= sum(row["total_ns"] for row in slow) <= 10e9

    @pytest.mark.timing
    def test_rates_are_per_second_of_real_time(self, workspace):
        process = start_target(workspace, mode="accum")
        refreshes = start_json_top(workspace, process, "0.2")
        begin = time.monotonic()
        send_command(process, "call 1200 1000 step")
        seconds = time.monotonic() - begin
        rows = refreshes.read_rows("step", 1200)
        assert seconds - 0.2 <= sum(row["interval_ns"] for row in rows) / 1e9 <= seconds + 2
        for row in rows:
            assert 0.2e9 <= row["interval_ns"] <= 2e9
        # The calls fill the refreshes between the first and the last, and each takes at least 1 ms.
        rates = [row["rate"] for row in rows]
        assert max(rates) > 0.9 * 1200 / seconds
        assert statistics.median(rates) < 1020

    @pytest.mark.timing
    @pytest.mark.parametrize("mode", ("accum", "log"))
    def test_shows_the_lifetimes_of_requests(self, workspace, mode):
        process = start_target(workspace, mode=mode)
        send_command(process, "request 1000 1")
        refreshes = start_json_top(workspace, process)
        send_command(process, "request 2000 100")
        rows = refreshes.read_rows("query", 2000, "request")
        assert sum(row["count"] for row in rows) == 2000
        assert 96e3 <= min(row["p50_ns"] for row in rows) <= 200e3

    def test_a_ring_that_wraps_is_scaled_up_and_says_so(self, workspace):
        process = start_target(workspace, mode="log", log_size="64k")
        refreshes = start_json_top(workspace, process, "0.3")
        send_command(process, "call 500000 0 step")
        rows = refreshes.read_rows("step", 450_000)
        assert 490_000 <= sum(row["count"] for row in rows) <= 510_000
        assert max(rows, key=lambda row: row["count"])["estimated"]

    def test_requests_in_a_ring_that_wraps_are_scaled_up_too(self, workspace):
        process = start_target(workspace, mode="log", log_size="64k")
        refreshes = start_json_top(workspace, process, "0.3")
        send_command(process, "request 200000 0")
        rows = refreshes.read_rows("query", 180_000, "request")
        assert 196_000 <= sum(row["count"] for row in rows) <= 204_000

    def test_the_fast_clock_gives_an_error_with_each_estimate(self, workspace):
        process = start_target(workspace, mode="accum", clock="fast")
        send_command(process, "call 600000 1 step")
        refreshes = start_json_top(workspace, process)
        send_command(process, "call 6000 1 step")
        for row in refreshes.read_rows("step", 6000):
            assert row["estimated"]
            assert 1 <= row["error_ns"] <= row["total_ns"] + 1e6
        assert "~ marks estimates" in ctl.run("top", process.pid, "-n1", "-d10ms").stdout

    @pytest.mark.parametrize("mode", ("accum", "log"))
    def test_continues_after_a_reset(self, workspace, mode):
        process = start_target(workspace, mode=mode)
        send_command(process, "call 1000 0 step")
        refreshes = start_json_top(workspace, process)
        send_command(process, "reset")
        send_command(process, "call 30 0 step")
        assert sum(row["count"] for row in refreshes.read_rows("step", 30)) == 30

    @pytest.mark.parametrize("mode", ("accum", "stream"))
    def test_prints_plain_text_in_a_pipe_and_ends_with_the_process(self, workspace, mode):
        process = start_target(workspace, mode=f"{mode},paused")
        text = ctl.run("top", process.pid, "-n", 2, "-d", "10 ms").stdout
        assert text.count(f"ctl_target (pid {process.pid}): paused") == 2
        top = ctl.start(workspace, "top", process.pid, "-d", "0.1")
        top.stdout.readline()
        ctl.run("resume", process.pid)
        send_command(process, "call 5 0 red\033[31m")
        finish_target(process)
        text = top.stdout.read()
        assert "red\\x1b[31m" in text
        assert "\033" not in text
        assert top.wait() == 0
        assert "has ended" in top.stderr.read()

    def test_csv_is_one_table_with_a_time_and_a_pid(self, workspace):
        process = start_target(workspace, mode="accum")
        send_command(process, "load 1")
        begin = time.time()
        text = ctl.run("top", process.pid, "--format=csv", "-n", 5, "-d", "100ms").stdout
        rows = list(csv.DictReader(text.splitlines()))
        assert {row["pid"] for row in rows} == {str(process.pid)}
        times = sorted({datetime.datetime.fromisoformat(row["time"]).timestamp() for row in rows})
        assert 2 <= len(times) <= 5
        assert begin < times[0] < times[-1] < time.time()

    def test_refuses_bad_options(self, workspace):
        for option in ("--interval=0", "--interval=soon", "--count=-1"):
            ctl.assert_fails(workspace, ": expected", "top", option, "any.prof", status=2)
        ctl.assert_fails(
            workspace, "--sort: expected busy,", "top", "--sort=size", "any.prof", status=2
        )


class TestTerminal:
    def run_tmux(self, workspace: Workspace, *args: harness.Arg) -> str:
        return harness.execute(
            "tmux", "-S", workspace.directory / "tmux", "-f", "/dev/null", *args
        ).stdout

    def wait_for_screen(self, workspace: Workspace, expected: str) -> str:
        def capture_screen() -> str:
            text = self.run_tmux(workspace, "capture-pane", "-p")
            return text if expected in text else ""

        return harness.wait_until(capture_screen, f"'{expected}' on the screen")

    @pytest.fixture(autouse=True)
    def start_terminal(self, workspace: Workspace) -> None:
        harness.require_program("tmux")
        self.process = start_target(workspace, mode="accum")
        self.run_tmux(
            workspace,
            "new-session",
            "-d",
            "-x",
            80,
            "-y",
            12,
            "-c",
            workspace.directory,
            "PS1='ready> ' HISTFILE= bash --norc",
        )
        workspace.add_cleanup(lambda: self.run_tmux(workspace, "kill-server"))
        self.wait_for_screen(workspace, "ready>")

    def start_top(self, workspace: Workspace, interval: str) -> None:
        command = f"{shlex.quote(str(harness.PROFILE_CTL))} top -d {interval} {self.process.pid}"
        self.run_tmux(
            workspace, "send-keys", f"clear; echo BEFORE; stty -g >settings; {command}", "Enter"
        )
        self.wait_for_screen(workspace, "q quits")

    def assert_restored(self, workspace: Workspace) -> None:
        assert "q quits" not in self.wait_for_screen(workspace, "ready>")
        flags = self.run_tmux(
            workspace, "display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}"
        )
        assert flags == "0 1 1\n"

    def test_fits_the_terminal_as_it_changes(self, workspace):
        for number in range(30):
            send_command(
                self.process, f"call 1 {1000 * (number == 29) + 1} site{number:02}" + "x" * 70
            )
        send_command(self.process, "call 500 0 often")
        self.start_top(workspace, "1000")
        lines = self.wait_for_screen(workspace, "32 rows").splitlines()
        assert f"ctl_target (pid {self.process.pid}): recording" in lines[0]
        assert sum("site" in line for line in lines) >= 5
        self.run_tmux(workspace, "send-keys", "s", "s")
        assert re.search(
            r"calls/s.*\n(─.*\n|-.*\n)?often ", self.wait_for_screen(workspace, "by rate")
        )
        self.run_tmux(workspace, "resize-window", "-x", 160, "-y", 50)

        def count_rows():
            return sum(
                "site" in row for row in self.wait_for_screen(workspace, "p99.9").split("\n")
            )

        harness.wait_until(lambda: count_rows() == 30, "all 30 sites to be drawn")

    @pytest.mark.parametrize("key", ("q", "C-c"))
    def test_leaves_the_terminal_as_it_was(self, workspace, key):
        self.start_top(workspace, "0.1")
        self.run_tmux(workspace, "send-keys", key)
        self.assert_restored(workspace)
        self.wait_for_screen(workspace, "BEFORE")
        self.run_tmux(workspace, "send-keys", "stty -g | cmp - settings && echo SAME$?", "Enter")
        self.wait_for_screen(workspace, "SAME0")

    def test_restores_the_terminal_while_it_is_stopped(self, workspace):
        self.start_top(workspace, "1000")
        self.run_tmux(workspace, "send-keys", "C-z")
        self.assert_restored(workspace)
        self.run_tmux(workspace, "send-keys", "jobs -p >pid; fg", "Enter")
        self.wait_for_screen(workspace, "q quits")
        os.kill(int((workspace.directory / "pid").read_text()), signal.SIGTERM)
        self.assert_restored(workspace)
