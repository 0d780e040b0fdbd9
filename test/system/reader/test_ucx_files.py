"""Files that the real UCX writes, against the output of its own ucx_read_profile."""

import re
from pathlib import Path

import harness
import pytest
from harness import Workspace

ROUNDS = 20
THREADS = 2
RECORDS_PER_ROUND = 10
EVENT_BYTES = 24


class TestFormat2:
    """Debian's UCX 1.13."""

    def find_ucx(self) -> tuple[list[str], Path]:
        """The flags that build against this UCX, and its reader."""
        harness.require_file("libucx-dev", "/usr/include/ucs/profile/profile_on.h")
        return [], harness.require_program("ucx_read_profile")

    def record(
        self, workspace: Workspace, mode: str, log_size: str = "1m", name: str = "ucx.prof"
    ) -> Path:
        program = harness.build("ucx_writer.c", flags=[*self.find_ucx()[0], "-lucs"], link=None)
        env = {"UCX_PROFILE_MODE": mode, "UCX_PROFILE_LOG_SIZE": log_size}
        env.update(UCX_PROFILE_FILE=name, UCX_MEM_EVENTS="no", ASAN_OPTIONS="detect_leaks=0")
        workspace.run_program(program, ROUNDS, env=env)
        return workspace.directory / name

    def run_ucx_reader(self, path: Path) -> str:
        return harness.execute(self.find_ucx()[1], "-r", "-t", "nsec", "-T", "all", path).stdout

    def read_ucx_totals(self, path: Path) -> dict[str, tuple[float, int, int]]:
        rows = re.findall(
            r"^ +(\w+) +[\d.]+ +([\d.]+) +[\d.]+ +(\d+) +ucx_writer.c:(\d+)",
            self.run_ucx_reader(path),
            re.MULTILINE,
        )
        assert len(rows) == 3
        return {name: (float(total), int(count), int(line)) for name, total, count, line in rows}

    def assert_durations_match(self, path: Path, rows: list[harness.Row]) -> None:
        ucx_calls = re.findall(r"(\w+) ([\d.]+) \{", self.run_ucx_reader(path))
        assert len(ucx_calls) > 4
        for name in ("all", "outer", "inner"):
            expected = sorted(float(ns) for each, ns in ucx_calls if each == name)
            ends = [row for row in rows if row["kind"] == "scope_end" and row["name"] == name]
            actual = sorted(row["duration_ns"] for row in ends if row["duration_ns"] is not None)
            assert len(actual) == len(expected), name
            for actual_ns, expected_ns in zip(actual, expected):
                assert actual_ns == pytest.approx(expected_ns, abs=1.5)

    def test_totals_equal_those_of_the_ucx_reader(self, workspace):
        path = self.record(workspace, "accum")
        rows = harness.read_view(path, "summary")
        for name, (total, count, line) in self.read_ucx_totals(path).items():
            row = harness.find_row(rows, name)
            assert (row["count"], row["line"]) == (count, line)
            assert row["total_ns"] == pytest.approx(total, abs=THREADS)
            assert row["p99_ns"] is None
        assert harness.find_row(rows, "inner")["count"] == 2 * ROUNDS * THREADS
        assert harness.find_row(rows, "tick")["count"] == ROUNDS * THREADS

        (info,) = harness.read_view(path, "info")
        assert re.search(rf"host +: {re.escape(info['host'])}\n", self.run_ucx_reader(path))
        assert re.search(rf"pid +: {info['pid']}\n", self.run_ucx_reader(path))
        assert info["threads"] == THREADS

    def test_log_equals_that_of_the_ucx_reader(self, workspace):
        path = self.record(workspace, "log")
        rows = harness.read_view(path, "log")
        assert len(rows) == THREADS * (ROUNDS * RECORDS_PER_ROUND + 2)
        self.assert_durations_match(path, rows)
        assert {row["depth"] for row in rows if row["name"] == "inner"} == {2}
        assert {row["param32"] for row in rows if row["name"] == "half"} == {7}

    def test_wrapped_ring_keeps_its_depths(self, workspace):
        path = self.record(workspace, "log", log_size=str(36 * EVENT_BYTES))
        rows = harness.read_view(path, "log")
        self.assert_durations_match(path, rows)
        assert {row["depth"] for row in rows if row["name"] == "inner"} == {2}

    def test_log_gives_the_views_that_ucx_lacks(self, workspace):
        path = self.record(workspace, "log,accum")
        total, count, _ = self.read_ucx_totals(path)["inner"]
        leaf = harness.find_row(harness.read_view(path, "tree"), path="all;outer;inner")
        assert leaf["count"] == count
        assert leaf["total_ns"] == pytest.approx(total, abs=count)
        job = harness.find_row(harness.read_view(path, "requests"), "job")
        assert job["count"] == ROUNDS * THREADS
        assert 0.95 * 400_000 <= job["p50_ns"] <= job["max_ns"]
        assert harness.read_view(path, "tail")
        assert harness.read_view(path, "slowest")

    def test_every_export_accepts_the_file(self, workspace):
        harness.require_feature("protobuf-c")
        path = self.record(workspace, "log,accum")
        for export in ("perfetto", "chrome", "folded", "pprof", "paraver", "html", "prof"):
            directory = workspace.directory / export
            directory.mkdir()
            harness.run_profile_dump(f"--export={export}", "-o", directory / "out", path)
            assert sum(file.stat().st_size for file in directory.iterdir()) > 40, export
        for name in ("summary", "log", "tree"):
            assert harness.read_view(workspace.directory / "prof/out", name) == harness.read_view(
                path, name
            )

    def test_files_add_up_and_a_copy_counts_once(self, workspace):
        first = self.record(workspace, "accum", name="first.prof")
        self.record(workspace, "accum", name="second.prof")
        (workspace.directory / "copy.prof").write_bytes(first.read_bytes())
        rows = harness.read_view(workspace.directory, "summary")
        assert harness.find_row(rows, "outer")["count"] == 2 * ROUNDS * THREADS

    def test_a_truncated_file_is_detected_and_partly_recovered(self, workspace):
        path = self.record(workspace, "log,accum")
        original = path.read_bytes()
        for size in (100, 2200, len(original) // 2, len(original) - 1):
            path.write_bytes(original[:size])
            assert "cut short" in harness.run_profile_dump(path, status=1).stderr
        rows = harness.read_view(path, "summary", status=1)
        assert harness.find_row(rows, "outer")["count"] == ROUNDS * THREADS


class TestFormat3(TestFormat2):
    """UCX 1.22, from conda-forge."""

    def find_ucx(self) -> tuple[list[str], Path]:
        prefix = harness.require_conda("ucx")
        flags = ["-isystem", f"{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        return flags, prefix / "bin/ucx_read_profile"

    def test_ucx_variables_are_metadata(self, workspace):
        path = self.record(workspace, "accum")
        (info,) = harness.read_view(path, "info")
        for variable in ("UCX_PROFILE_MODE=accum", "UCX_MEM_EVENTS=no"):
            assert variable in self.run_ucx_reader(path)
            assert variable in info["metadata"]
