"""profile_ctl run --openmp and the imbalance view, with GCC's runtime and LLVM's."""

import re
import shutil

import harness
import openmp
import pytest

pytestmark = pytest.mark.plain_build
each_runtime = pytest.mark.parametrize("runtime", openmp.RUNTIMES)

SOURCE = "openmp/constructs.c"
REGION = "omp parallel;omp implicit task"
MS = 1e6


def run_with_adapter(workspace, *command, mode="log,accum", env=None, **settings):
    harness.require_feature("tools")
    # Spinning threads would starve each other on a small machine.
    env = {"OMP_WAIT_POLICY": "passive", **(env or {})}
    command = (harness.PROFILE_CTL, "run", "--openmp", "--", *command)
    result = workspace.run_program(*command, mode=mode, env=env, **settings)
    info = harness.read_view(result.profile, "info")[0]
    assert (info["mismatched"], info["dropped"]) == (
        0,
        0,
    ) and "ucsprof:" not in result.stderr
    return result


def record(workspace, runtime, *arguments, **settings):
    program = openmp.build(SOURCE, runtime)
    return run_with_adapter(workspace, program, *arguments, **settings).profile


def sum_column(profile, view, key, column):
    """Sums `column` by `key`, without the locations in the names."""
    sums: dict = {}
    for row in harness.read_view(profile, view):
        name = re.sub(r" [\w.-]+(:\d+|\+0x\w+)", "", row[key])
        sums[name] = sums.get(name, 0) + (row[column] or 0)
    return sums


def count_paths(profile):
    return sum_column(profile, "tree", "path", "count")


def count_calls(profile):
    return sum_column(profile, "summary", "name", "count")


def sum_times(profile):
    return sum_column(profile, "summary", "name", "total_ns")


def find_line(marker):
    lines = (harness.PROGRAMS / SOURCE).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if marker in line)


class TestRegions:
    @pytest.mark.parametrize("runtime", [*openmp.RUNTIMES, "gcc-on-libomp"])
    @pytest.mark.parametrize("mode", ["accum", "log"])
    def test_workers_lie_under_the_path_that_started_the_region(self, workspace, runtime, mode):
        profile = record(workspace, runtime, "regions", mode=mode)
        # GCC compiles a static loop to no call of the runtime.
        loop = ";omp loop" if runtime.startswith("libomp") else ""
        assert count_paths(profile) == {
            "solver": 1,
            "solver;omp parallel": 5,
            f"solver;{REGION}": 10,
            f"solver;{REGION}{loop}": 10,
            f"solver;{REGION}{loop};iteration": 40,
        }
        assert count_calls(profile)["omp join wait"] == 10
        assert harness.read_view(profile, "inflight") == []

    @each_runtime
    def test_names_have_the_line_of_the_directive(self, workspace, runtime):
        harness.require_feature("libdw")
        for case, construct, marker in (
            ("regions", "parallel", "STATIC_REGION"),
            ("final_tasks", "task", "SLEEPING_TASK"),
        ):
            rows = harness.read_view(record(workspace, runtime, case), "summary")
            names = [row["name"] for row in rows]
            # Optimized code may start at the first statement of the construct.
            lines = (find_line(marker), find_line(marker) + 1)
            assert any(f"omp {construct} constructs.c:{line}" in names for line in lines)

    @each_runtime
    def test_the_fast_clock_keeps_counts_and_paths(self, workspace, runtime):
        profile = record(workspace, runtime, "hot_regions", clock="fast")
        calls = count_calls(profile)
        assert (calls["omp parallel"], calls["iteration"]) == (3000, 24000)
        assert calls["omp implicit task"] == calls["omp join wait"] == 6000
        paths = {path: count for path, count in count_paths(profile).items() if "iter" in path}
        assert len(paths) == 1 and next(iter(paths)).startswith(f"solver;{REGION}")

    @each_runtime
    def test_nested_regions(self, workspace, runtime):
        paths = count_paths(record(workspace, runtime, "nested"))
        assert paths[f"solver;{REGION};omp parallel"] == 2
        assert paths[f"solver;{REGION};{REGION};{REGION};iteration"] == 4

    @each_runtime
    def test_each_primary_thread_has_its_own_team(self, workspace, runtime):
        paths = count_paths(record(workspace, runtime, "two_primaries"))
        assert paths[f"thread;{REGION}"] == 8

    @each_runtime
    @pytest.mark.parametrize("case, iterations", [("league", 16), ("cancellation", 8)])
    def test_scopes_stay_balanced(self, workspace, runtime, case, iterations):
        profile = record(workspace, runtime, case, env={"OMP_CANCELLATION": "true"})
        assert count_calls(profile)["iteration"] == iterations
        assert harness.read_view(profile, "inflight") == []

    @each_runtime
    def test_loops_and_sections(self, workspace, runtime):
        profile = record(workspace, runtime, "worksharing")
        paths, calls = count_paths(profile), count_calls(profile)
        assert paths[f"solver;{REGION};omp loop"] == 12
        assert paths[f"solver;{REGION};omp loop;iteration"] == 40
        assert paths[f"solver;{REGION};omp sections;iteration"] == 2
        assert paths[f"solver;{REGION};omp barrier wait"] == 9
        assert paths[f"solver;{REGION};sleep"] == 3
        assert calls["omp ordered wait"] == 10

    @each_runtime
    def test_the_filter_can_disable_the_domain(self, workspace, runtime):
        paths = count_paths(record(workspace, runtime, "worksharing", filter="-openmp"))
        assert paths == {"solver": 1, "solver;iteration": 42, "solver;sleep": 3}


@each_runtime
class TestWaits:
    def test_barriers_and_the_join(self, workspace, runtime):
        profile = record(workspace, runtime, "barriers")
        times = sum_times(profile)
        assert count_calls(profile)["omp barrier wait"] == 3
        # Two threads wait for a third, up to 100 ms and then 50 ms each if they start in time.
        # The 300 ms between the regions are nobody's wait.
        assert times["omp barrier wait"] > 100 * MS and times["omp join wait"] > 40 * MS
        thread_time = times["omp implicit task"] + times["omp join wait"]
        assert thread_time <= 3 * times["omp parallel"] <= 3 * (times["solver"] - 300 * MS)

    def test_locks_and_critical_sections(self, workspace, runtime):
        profile = record(workspace, runtime, "locks")
        calls, times = count_calls(profile), sum_times(profile)
        assert (calls["omp lock wait"], calls["omp critical wait"]) == (7, 2)
        # One thread waits while the other sleeps. Holding the lock is no wait.
        for name in ("omp lock wait", "omp critical wait"):
            assert 20 * MS < times[name] < times["sleep"] / 2


@each_runtime
class TestTasks:
    def test_tasks_in_the_final_barrier_are_not_waiting(self, workspace, runtime):
        profile = record(workspace, runtime, "final_tasks")
        paths, times = count_paths(profile), sum_times(profile)
        assert paths["solver;omp parallel;omp task;sleep"] == 12
        assert times["omp task"] >= 240 * MS
        assert times["omp task"] + times["omp join wait"] <= 3 * times["omp parallel"]

    def test_recursive_tasks(self, workspace, runtime):
        profile = record(workspace, runtime, "recursive_tasks")
        calls = count_calls(profile)
        assert (calls["omp task"], calls["omp task wait"]) == (464, 232)
        assert all(path.startswith("solver") for path in count_paths(profile))

    def test_task_loops_reductions_and_detached_and_untied_tasks(self, workspace, runtime):
        paths = count_paths(record(workspace, runtime, "task_kinds"))
        assert sum(paths[path] for path in paths if path.endswith("omp task;iteration")) == 11
        assert all(path.startswith("solver") for path in paths)


class TestHosts:
    def test_plugins_keep_their_own_runtimes(self, workspace):
        plugins = [
            openmp.build("openmp/plugin.c", runtime, ["-O2"], plugin=True, link=None)
            for runtime in ("libgomp", "gcc-on-libomp")
        ]
        host = harness.build("openmp/plugin_host.c", link=None)
        calls = count_calls(run_with_adapter(workspace, host, *plugins).profile)
        assert (calls["omp parallel"], calls["omp implicit task"]) == (2, 6)
        assert (calls["omp barrier wait"], calls["omp lock wait"]) == (6, 1)

    def test_fortran(self, workspace):
        program = workspace.directory / "locks"
        source = shutil.copy(harness.PROGRAMS / "openmp/locks.f90", workspace.directory)
        harness.execute(harness.require_program("gfortran"), "-fopenmp", source, "-o", program)
        paths = count_paths(run_with_adapter(workspace, program).profile)
        assert paths[f"{REGION};omp loop;omp lock wait"] == 10

    @each_runtime
    def test_a_program_runs_unchanged_with_profiling_off(self, workspace, runtime):
        program = openmp.build(SOURCE, runtime)
        for case in ("worksharing", "task_kinds"):
            workspace.run_program(program, case, env={"LD_PRELOAD": openmp.ADAPTER})
        assert workspace.list_files() == []


class TestImbalance:
    def read_verdict(self, workspace, runtime, *arguments, **settings):
        result = run_with_adapter(workspace, openmp.build(SOURCE, runtime), *arguments, **settings)
        (row,) = harness.read_view(result.profile, "imbalance")
        text = harness.run_profile_dump("--view=imbalance", result.profile).stdout
        return row, " ".join(text.split()), result.stdout.strip()

    @pytest.mark.timing
    @pytest.mark.parametrize(
        "runtime, own_ms, has_barrier, settings",
        [
            ("libgomp", 50, 0, {"mode": "accum"}),
            ("libgomp", 50, 1, {"mode": "log"}),
            ("libgomp", 2, 0, {"clock": "fast"}),
            ("libomp", 50, 1, {"mode": "accum"}),
            ("libomp-debian", 50, 0, {}),
        ],
    )
    def test_names_the_planted_thread(self, workspace, runtime, own_ms, has_barrier, settings):
        arguments = ("shares", own_ms, has_barrier)
        row, text, tid = self.read_verdict(workspace, runtime, *arguments, **settings)
        assert (row["verdict"], row["outlier_tid"]) == ("imbalanced", int(tid))
        assert (row["count"], row["threads"]) == (10, 3)
        assert 10 * min(own_ms, 20) * MS <= row["min_ns"] < 0.6 * row["max_ns"]
        assert 10 * max(own_ms, 20) * MS <= row["max_ns"] <= row["total_ns"]
        assert "The threads are imbalanced" in text and f"(tid {tid})" in text

    @pytest.mark.timing
    @pytest.mark.parametrize("runtime", openmp.RUNTIMES[:2])
    def test_equal_shares_are_balanced(self, workspace, runtime):
        row, text, _ = self.read_verdict(workspace, runtime, "shares", 20, 1)
        assert (row["verdict"], row["outlier_tid"]) == ("balanced", None)
        assert "The threads are balanced" in text

    @pytest.mark.parametrize(
        "arguments, settings, cause",
        [
            (["varying_teams"], {}, "not all of its calls ran on the same threads"),
            (
                ["shares", 0, 1],
                {"filter": "-omp barrier wait"},
                "lacks some of its calls or waits",
            ),
            (
                ["hot_regions"],
                {"mode": "log", "log_size": "64k"},
                "lacks some of its calls",
            ),
        ],
    )
    def test_is_undecided_without_evidence(self, workspace, arguments, settings, cause):
        row, text, _ = self.read_verdict(workspace, "libgomp", *arguments, **settings)
        assert row["verdict"] == "undecided" and cause in text
