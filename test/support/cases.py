"""Runs one case of a program in programs/runtime/, and compares its profile with the reference
values that the program measured and printed."""

from collections import defaultdict
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence

import harness
import pytest
from harness import US, Arg, Process, Row

# The file systems on which the live file is next to the output.
MAPPED_FILE_SYSTEMS = ("ext2/ext3", "xfs", "tmpfs", "overlayfs")

# Decorators that repeat a test for each value of the fixture `mode` or `clock`. `runner` uses both.
each_mode = pytest.mark.parametrize("mode", harness.MODES)
each_clock = pytest.mark.parametrize("clock", [None, "fast"], ids=["exact", "fast"])
_needs_kernel = pytest.mark.skipif(
    bool(harness.EMULATOR), reason="the emulator lacks the watchdog's system calls"
)
with_and_without_stalls = pytest.mark.parametrize(
    "extra", [pytest.param(None, id=""), pytest.param("stalls", marks=_needs_kernel)]
)


def build(source: str, **options: Any) -> Path:
    return harness.build(f"runtime/{source}", **options)


def require_namespaces(*flags: str) -> list[str]:
    """Returns a command prefix that runs a program in the new namespaces that `flags` select."""
    command = [str(harness.require_program("unshare")), "--map-root-user", *flags]
    status = harness.execute(*command, "true", status=None).returncode
    harness.require(f"permission to run {' '.join(command)}", status == 0)
    return command


def require_small_disk(size: str) -> list[str]:
    """Returns a command prefix: disk/ is a tmpfs of `size`, copied to disk_copy/ at exit."""
    script = 'mkdir disk && mount -t tmpfs -o size=$0 tmpfs disk && "$@" </dev/null'
    return [*require_namespaces("--mount"), "sh", "-c", f"{script} && cp -r disk disk_copy", size]


class Profile:
    """A profile's views, each read once, and the "KEY INTEGER" lines that its program printed."""

    def __init__(self, path: Path, stdout: str = "", stderr: str = "") -> None:
        self.path = path
        self.warnings = stderr.splitlines()
        # For each key: every printed value, and their sum.
        self.reference_lists: dict[str, list[int]] = defaultdict(list)
        for line in stdout.splitlines():
            key, _, value = line.rpartition(" ")
            self.reference_lists[key].append(int(value))
        self.reference_values = {key: sum(values) for key, values in self.reference_lists.items()}
        self._views: dict[tuple, list[Row]] = {}

    def read_view(self, name: str, *args: Arg) -> list[Row]:
        if (name, args) not in self._views:
            self._views[name, args] = harness.read_view(self.path, name, *args)
        return self._views[name, args]

    def find_row(self, name: str, **columns: Any) -> Row:
        """The only summary row that has `name` and the values in `columns`."""
        return harness.find_row(self.read_view("summary"), name, **columns)

    def read_log(self, name: str) -> list[Row]:
        return [row for row in self.read_view("log") if row["name"] == name]

    @property
    def info(self) -> Row:
        return harness.find_row(self.read_view("info"))

    @property
    def counts(self) -> dict[str, int]:
        return harness.sum_counts(self.read_view("summary"), "name")

    @property
    def paths(self) -> dict[str, int]:
        return harness.sum_counts(self.read_view("tree"), "path")


class CaseRunner(harness.Workspace):
    """The `runner` fixture: runs the cases of `source` with default settings."""

    def __init__(
        self, source: str, mode: Optional[str], clock: Optional[str], env: Mapping[str, Arg]
    ) -> None:
        super().__init__()
        self.source, self.mode, self.clock, self.env = source, mode, clock, env
        self.extra: Optional[str] = None

    def _add_defaults(self, options: dict) -> dict:
        defaults = {"mode": self.mode, "clock": self.clock, "extra": self.extra, "env": self.env}
        return {**defaults, **options}

    def run_case(
        self,
        *args: Arg,
        program: Optional[Path] = None,
        prefix: Sequence[Arg] = (),
        warnings: Optional[int] = 0,
        **options: Any,
    ) -> Profile:
        """Fails unless stderr has `warnings` lines (None: any). `options` are run_program's."""
        options = self._add_defaults(options)
        result = self.run_program(*prefix, program or build(self.source), *args, **options)
        profile = Profile(result.profile, result.stdout, result.stderr)
        assert warnings is None or len(profile.warnings) == warnings, result.stderr
        return profile

    def launch_case(self, *args: Arg, **options: Any) -> Process:
        """Starts a case and returns at once."""
        options = self._add_defaults(options)
        return self.start_program(build(self.source), *args, **options)

    def start_case(self, *args: Arg, **options: Any) -> Process:
        """Starts a case and returns when it has reached await_test()."""
        process = self.launch_case(*args, **options)
        self.await_case(process)
        return process

    def await_case(self, process: Process) -> None:
        while (line := process.stdout.readline()) != "waiting 1\n":
            assert line, "the program exited before it reached await_test()"
            process.consumed_output += line

    def finish_case(self, process: Process) -> Profile:
        stdout, stderr = process.communicate(timeout=harness.TIMEOUT)
        assert process.returncode == 0, stderr
        return Profile(process.profile, process.consumed_output + stdout, stderr)

    def require_ext4_or_xfs(self) -> None:
        is_supported = self.get_file_system() in ("ext2/ext3", "xfs")
        harness.require_configuration("a temporary directory on ext4 or XFS", is_supported)

    def require_mapped_output(self) -> None:
        is_mapped = self.get_file_system() in MAPPED_FILE_SYSTEMS
        harness.require(f"a temporary directory on one of {MAPPED_FILE_SYSTEMS}", is_mapped)


def assert_time(value: float, low: float, high: float, description: str = "time") -> None:
    """Checks low <= value <= high, allowing for a difference of 0.1% + 1 us between the clocks of
    the profiler and the program. The tolerance never lowers `low` by more than half."""
    assert max(low * 0.999 - US, low / 2) <= value <= high * 1.001 + US, description


def assert_total_time(profile: Profile, name: str, low: float) -> None:
    """The total of `name` is between `low` and what OUTER() measured around the scope."""
    assert_time(profile.find_row(name)["total_ns"], low, profile.reference_values[name], name)


def assert_no_loss(profile: Profile) -> None:
    assert (profile.info["dropped"], profile.info["mismatched"]) == (0, 0)
