"""A directory of real profiles: several files of one process, several jobs, and containers."""

import json
import time

import harness
import pytest
from harness import read_counts, read_view, run_profile_dump

USER_NAMESPACE = ("unshare", "--user", "--map-root-user", "--fork")


@pytest.fixture
def program():
    return harness.build("reader/snapshots.c")


@pytest.mark.parametrize("mode", ("accum", "log", "stream,accum"))
@pytest.mark.parametrize("case", ("dumps", "resets"))
def test_every_call_of_several_dumps_counts_once(workspace, program, case, mode):
    workspace.record(program, case, mode=mode)
    expected = {"step": 607, "interval1": 1, "interval2": 1, "interval3": 1}
    assert read_counts(workspace.directory) == expected
    paths = harness.read_path_counts(workspace.directory)
    assert [paths[f"interval{i};step"] for i in (1, 2, 3)] == [100, 200, 300]
    (info,) = read_view(workspace.directory, "info")
    assert (info["threads"], info["ended"], info["overwritten"]) == (1, "exit", 0)

    merged = workspace.directory / "merged.prof"
    run_profile_dump("--export=prof", "-o", merged, workspace.directory)
    assert read_counts(merged) == expected
    assert read_counts(workspace.directory) == expected, "the merged file adds only copies"


def test_trigger_files_keep_the_calls_that_the_ring_has_lost(workspace, program):
    settings = {"log_size": "64k", "trigger": "slow>1ms,every=1us", "file": "run.prof"}
    last = workspace.record(program, "triggers", mode="log", **settings)
    assert "slow" not in read_counts(last)
    assert read_counts(workspace.directory)["slow"] == 3
    calls = [row for row in read_view(workspace.directory, "slowest") if row["name"] == "slow"]
    assert len({row["time_ns"] for row in calls}) == len(calls) == 3


def test_a_smaller_mpi_job_is_not_mixed_with_the_job_that_it_overwrote(workspace, program):
    harness.require_program("mpirun")
    harness.require_no_emulator()
    for rank_count, step_count in ((3, 100), (2, 1)):
        launcher = harness.get_mpirun_command(rank_count)
        workspace.record(*launcher, program, "steps", step_count, file="%r.prof")
    assert read_counts(workspace.directory) == {"step": 2}
    assert "2.prof: skipped rank 2 of job" in run_profile_dump(workspace.directory).stderr


def test_a_duplicate_rank_is_reported(workspace, program):
    for rank in (0, 1, 1):
        workspace.record(program, "steps", rank=rank)
    assert "duplicate rank 1" in run_profile_dump(workspace.directory).stderr


def require_namespace(*options):
    harness.require_no_emulator()
    harness.require_no_sanitizer()
    result = harness.execute(*USER_NAMESPACE, *options, "true", status=None)
    harness.require("user, pid and time namespaces", result.returncode == 0)


def test_containers_that_are_all_pid_1_are_told_apart(workspace, program):
    require_namespace("--pid")
    for step_count in (1, 2):
        workspace.record(*USER_NAMESPACE, "--pid", program, "steps", step_count)
    rows = read_view(workspace.directory, "summary", "--by=process")
    assert [(row["pid"], row["count"]) for row in rows] == [(1, 1), (1, 2)]
    for view in ("info", "slowest", "log", "ranks"):
        text = run_profile_dump(f"--view={view}", workspace.directory).stdout
        assert "pid 1 #2" in text, view

    trace = workspace.directory / ".trace.json"
    run_profile_dump("--export=chrome", "-o", trace, workspace.directory)
    events = json.loads(trace.read_text())["traceEvents"]
    pids = [event["pid"] for event in events if event.get("name") == "step"]
    assert sorted(pids.count(pid) for pid in set(pids)) == [1, 2]


@pytest.mark.parametrize("clock", ("auto", "monotonic"))
def test_a_time_namespace_does_not_misalign_a_merge(workspace, program, clock):
    options = ("--time", "--monotonic", 86400)
    require_namespace(*options)
    start = time.monotonic_ns()
    for prefix in ((), (*USER_NAMESPACE, *options), ()):
        workspace.record(*prefix, program, "steps", clock=clock)
    elapsed = time.monotonic_ns() - start
    rows = sorted(read_view(workspace.directory, "info"), key=lambda row: row["path"])
    first, second, third = (row["start_ns"] for row in rows)
    assert first < second < third < elapsed


def test_metadata_reaches_info_and_a_merged_file(workspace, program):
    path = workspace.record(program, "steps", metadata=" commit = 1a2b, tls=rc,ud ")
    merged = workspace.directory / "merged.prof"
    run_profile_dump("--export=prof", "-o", merged, path)
    for each in (path, merged):
        (info,) = read_view(each, "info")
        assert "commit=1a2b" in info["metadata"] and "tls=rc,ud" in info["metadata"]


def test_a_million_names_are_read_in_300_mib(workspace, program):
    harness.require_plain_build()
    path = workspace.record(program, "names", 1_000_000, mode="accum")
    result = run_profile_dump(
        "--view=summary", "--format=csv", path, preexec_fn=harness.make_memory_limiter(300)
    )
    assert result.stdout.count("GET /user/") == 1_000_000
