"""ucsprof_path_current(), _enter() and _leave(): call paths that are handed to other threads."""

import json

import harness
import pytest

pytestmark = pytest.mark.threads

WORKERS = 3
OWN_PATHS = {"solver": 1, "solver;step": 1, "worker": WORKERS, "worker;cleanup": WORKERS}


def record(workspace, case, job_count, **settings):
    return workspace.record(harness.build("openmp/thread_pool.c"), case, job_count, **settings)


def count_paths(profile, *options):
    return harness.sum_counts(harness.read_view(profile, "tree", *options), "path")


@pytest.mark.parametrize("mode", [*harness.MODES, "stream"])
def test_jobs_lie_under_the_path_and_no_scope_counts_again(workspace, mode):
    profile = record(workspace, "empty", 5, mode=mode)
    assert count_paths(profile) == {**OWN_PATHS, "solver;step;job": 15}
    counts = {row["name"]: row["count"] for row in harness.read_view(profile, "summary")}
    assert counts == {"solver": 1, "step": 1, "worker": 3, "cleanup": 3, "job": 15}
    assert harness.read_view(profile, "info")[0]["mismatched"] == 0


@pytest.mark.parametrize("mode", ["accum", "log"])
def test_parallel_children_do_not_change_the_times_of_their_parent(workspace, mode):
    profile = record(workspace, "sleep", 2, mode=mode)
    tree, summary = harness.read_view(profile, "tree"), harness.read_view(profile, "summary")
    step, job, worker = (harness.find_row(tree, name) for name in ("step", "job", "worker"))
    assert job["total_ns"] >= 120e6 and 40e6 <= step["total_ns"] == step["self_ns"]
    assert step["total_ns"] == harness.find_row(summary, "step")["total_ns"]
    assert worker["self_ns"] <= worker["total_ns"] - job["total_ns"] + 10
    assert job["share"] < step["share"] <= 1
    assert sum(row["share"] for row in tree if row["depth"] == 0) == pytest.approx(1, abs=0.01)
    slowest = harness.read_view(profile, "slowest")
    assert {row["path"] for row in slowest if row["name"] == "job"} == {"solver;step;job"}
    assert {row["name"] for row in slowest} == {row["name"] for row in summary}


def test_a_path_survives_the_wrapping_of_the_ring(workspace):
    paths = count_paths(record(workspace, "empty", 100000, mode="log", log_size="64k"))
    assert 1000 < paths.pop("solver;step;job") < 300000
    assert paths == OWN_PATHS


def test_a_path_is_in_no_trace_and_no_report(workspace):
    program = harness.build("openmp/thread_pool.c")
    result = workspace.run_program(program, "empty", 2, mode="log,accum")
    names = {"solver", "step", "worker", "cleanup", "job"}
    assert {row["name"] for row in harness.read_view(result.profile, "log")} == names
    trace = json.loads(harness.run_profile_dump("--export=chrome", "-o-", result.profile).stdout)
    assert {event["name"] for event in trace["traceEvents"] if event["ph"] in "XB"} == names
    assert {line.split()[0] for line in result.stdout.splitlines()[2:]} == names


def test_a_path_survives_merging(workspace):
    profiles = [record(workspace, "empty", 1), record(workspace, "empty", 2)]
    merged = workspace.directory / "merged.prof"
    harness.run_profile_dump("--export=prof", "-o", merged, *profiles)
    assert count_paths(merged)["solver;step;job"] == 9


def test_a_worker_can_hand_its_path_on(workspace):
    paths = count_paths(record(workspace, "chain", 2))
    assert paths["solver;step;spawn"] == 6 and paths["solver;step;spawn;job"] == 36


def test_the_empty_path_changes_nothing(workspace):
    assert count_paths(record(workspace, "null", 1))["worker;job"] == WORKERS


def test_untimed_scopes_are_on_the_path(workspace):
    paths = count_paths(record(workspace, "hot", 200000, clock="fast"))
    assert paths["level;level;job"] == pytest.approx(600000, rel=0.01)
    assert {path for path in paths if path.endswith("job")} == {"level;level;job"}


@pytest.mark.parametrize(
    "patterns, expected",
    [
        ("-step", {"solver;job": 3}),
        ("-*,job,solver", {"solver;job": 3}),
        ("solver=alone", {}),
        ("solver=off-tree", {}),
    ],
)
def test_the_filter_applies_as_on_one_thread(workspace, patterns, expected):
    paths = count_paths(record(workspace, "empty", 1, filter=patterns))
    assert {path: count for path, count in paths.items() if "job" in path} == expected


def test_a_path_that_is_too_deep_loses_no_call(workspace):
    profile = record(workspace, "deep", 1)
    assert harness.find_row(harness.read_view(profile, "summary"), "job")["count"] == WORKERS
    assert "job" not in count_paths(profile)


def test_past_the_limit_a_path_loses_its_innermost_scopes(workspace):
    program = harness.build("openmp/thread_pool.c")
    result = workspace.run_program(program, "many", 1, mode="accum")
    assert "reached the limit of 32768" in result.stderr
    assert count_paths(result.profile, "--name=job")["solver;n199;job"] == WORKERS


@pytest.mark.no_sanitizer
def test_a_forked_child_has_its_own_paths(workspace):
    record(workspace, "fork", 1, file=workspace.directory / "%p.prof")
    assert count_paths(workspace.directory)["solver;step;job"] == WORKERS
