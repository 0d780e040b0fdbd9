"""Profiles whose every duration is known: scripts for programs/scripted.c, and its clock."""

import contextlib
import csv
import io
import signal
from pathlib import Path
from typing import Any, Iterator

import harness
import pytest
from harness import Workspace

SAMPLE, BEGIN, END, NEW, EVENT, FREE, PHASE, SPAN, ARG, COUNTER, MARKER, FRAME = range(12)
LASTING = 3

Name = str | bytes

# Runs a test on results from stored totals, and on results aggregated from a log.
each_source = pytest.mark.parametrize("mode", ("accum", "log"))


class Script:
    """Steps in order of time. Set `thread` to run the following steps on another thread."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.thread = 0
        self.now = 0
        self.kills = False

    def step(self, op: str, first: int = 0, second: int = 0, name: Name = "") -> None:
        text = name.encode() if isinstance(name, str) else name
        self.lines.append(f"{self.thread} {op} {first % 2**64} {second} x{text.hex()}\n")

    def wait(self, ns: int) -> None:
        self.now += ns
        self.step("wait", ns)

    def record(
        self, kind: int, name: Name, param32: int = 0, param64: int = 0, line: int = 1
    ) -> None:
        if line != 1:
            self.step("line", line)
        self.step(f"kind{kind}", param32, param64, name)

    def enter(self, name: Name, line: int = 1) -> None:
        self.step("enter", line, name=name)

    @contextlib.contextmanager
    def scope(self, name: Name, line: int = 1) -> Iterator[None]:
        self.enter(name, line)
        yield
        self.step("leave")

    def call(self, name: Name, ns: int, times: int = 1, line: int = 1) -> None:
        for _ in range(times):
            with self.scope(name, line):
                self.wait(ns)

    def request(self, name: Name, stages: dict[str, int], size: int = 0, line: int = 1) -> None:
        """Records `stages` on thread 1, except "free", at one address for all requests."""
        calling_thread = self.thread
        self.record(NEW, name, size, 0x1000, line)
        for stage, ns in stages.items():
            self.thread = calling_thread if stage == "free" else 1
            self.wait(ns)
            self.record(FREE if stage == "free" else EVENT, stage, 0, 0x1000)

    def kill(self) -> None:
        self.kills = True
        self.step("kill")


def run_script(
    workspace: Workspace, script: Script, mode: str = "log,accum", **options: Any
) -> Path:
    """Runs `script` and returns its profile."""
    path = workspace.directory / "script"
    path.write_text("".join(script.lines))
    status = -signal.SIGKILL if script.kills else 0
    program = harness.build("scripted.c")
    return workspace.record(program, path, mode=mode, clock="monotonic", status=status, **options)


def assert_columns(row: harness.Row, **expected: Any) -> None:
    assert {key: row[key] for key in expected} == expected


def select_columns(rows: list[harness.Row], *keys: str) -> list[Any]:
    """One column as a list, or several as a list of tuples."""
    return [row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys) for row in rows]


def read_text(*args: harness.Arg, status: int = 0) -> str:
    """The human-readable output of profile_dump."""
    return harness.run_profile_dump(*args, status=status).stdout


def read_csv_rows(*args: harness.Arg) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(read_text("--format=csv", *args), newline="")))
