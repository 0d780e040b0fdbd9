"""The ranks view and its verdict. test/unit/test_straggler.c simulates many more jobs."""

import re
import tempfile
from pathlib import Path
from typing import Any

import harness
import pytest
from harness import MS, US, Workspace, find_row, read_view
from scenario import Script, assert_columns, read_text, run_script, select_columns


def record_ranks(workspace: Workspace, scripts: list[Script], **options: Any) -> Path:
    directory = Path(tempfile.mkdtemp(dir=workspace.directory))
    options.setdefault("mode", "accum")
    for rank, script in enumerate(scripts):
        file = directory / f"{rank}.prof"
        run_script(workspace, script, file=file, env={"PMI_RANK": rank}, **options)
    return directory


def record_job(
    workspace: Workspace, compute_times: list[int], wait_name: str = "barrier", **options: Any
) -> Path:
    """Each rank computes for its time, and then waits for the slowest."""
    scripts = [Script() for _ in compute_times]
    for script, ns in zip(scripts, compute_times):
        with script.scope("step"):
            script.call("compute", ns)
            script.call(wait_name, max(compute_times) - ns + US)
    return record_ranks(workspace, scripts, **options)


def read_verdict(job: Path, *options: str) -> list[tuple[str, int]]:
    """The scope and the rank of each row that has is_straggler."""
    rows = [row for row in read_view(job, "ranks", *options) if row["is_straggler"]]
    return select_columns(rows, "name", "straggler_rank")


def test_imbalance_and_straggler(workspace):
    job = record_job(workspace, [10 * MS, 10 * MS, 50 * MS, 10 * MS])
    compute = read_view(job, "ranks")[0]
    assert_columns(compute, name="compute", min_ns=10 * MS, mean_ns=20 * MS, max_ns=50 * MS)
    assert_columns(compute, slowest_rank=2, ranks=4, imbalance=1.5)
    assert read_verdict(job) == [("compute", 2)]
    assert re.search(
        r'is rank 2 .*"compute" is 50\.0 ms.* 10\.0 ms', read_text("--view=ranks", job)
    )
    assert_columns(find_row(read_view(job, "summary"), "compute"), count=4, total_ns=80 * MS)


@pytest.mark.parametrize("compute_times, rank", (([MS, 9 * MS], 1), ([9 * MS, MS], 0)))
def test_of_two_ranks_the_one_that_waits_is_not_blamed(workspace, compute_times, rank):
    assert read_verdict(record_job(workspace, compute_times)) == [("compute", rank)]


def test_a_rank_that_never_ran_a_scope_spent_zero_in_it(workspace):
    scripts = [Script() for _ in range(4)]
    for rank, script in enumerate(scripts):
        script.call("compute", 10 * MS)
        script.call("checkpoint", 40 * MS, times=rank == 0)
        script.call("MPI_Barrier", US if rank == 0 else 40 * MS)
    job = record_ranks(workspace, scripts)
    checkpoint = find_row(read_view(job, "ranks"), "checkpoint")
    assert_columns(checkpoint, ranks=1, min_ns=0, mean_ns=10 * MS, max_ns=40 * MS, fastest_rank=1)
    assert read_verdict(job) == [("checkpoint", 0)]


@pytest.mark.parametrize("compute_times", ([1, 9], [300, 10, 280, 280], [10, 10, 50, 10]))
def test_no_verdict_if_waiting_cannot_be_told_from_work(workspace, compute_times):
    job = record_job(workspace, [ms * MS for ms in compute_times], wait_name="update_timestep")
    assert read_verdict(job) == []
    assert re.search("Undecided.* may be waiting", read_text("--view=ranks", job))


def test_a_rank_that_outlives_the_others_cannot_be_waiting_for_them(workspace):
    scripts = [Script() for _ in range(3)]
    for script, seconds in zip(scripts, (100, 500, 100)):
        script.call("compute", seconds * 1000 * MS)
    assert read_verdict(record_ranks(workspace, scripts)) == [("compute", 1)]


@pytest.mark.parametrize("compute_times", ([100, 101, 99], [300, 10, 280, 280]))
def test_no_straggler_if_no_rank_is_much_slower_than_the_median(workspace, compute_times):
    job = record_job(workspace, [ms * MS for ms in compute_times])
    assert read_verdict(job) == []
    assert "There is no straggler" in read_text("--view=ranks", job)


def test_one_stall_makes_no_straggler(workspace):
    scripts = [Script() for _ in range(3)]
    for rank, script in enumerate(scripts):
        script.call("compute", MS, times=50)
        script.call("compute", 30 * MS if rank == 0 else MS)
        script.call("barrier", US if rank == 0 else 29 * MS)
    job = record_ranks(workspace, scripts)
    assert read_verdict(job) == []
    assert "variation among its calls" in read_text("--view=ranks", job)


def test_equally_slow_ranks_are_counted(workspace):
    job = record_job(workspace, [10 * MS, 48 * MS, 10 * MS, 50 * MS, 10 * MS])
    assert re.search("is rank 3 .* 1 other process is", read_text("--view=ranks", job))


def test_a_selection_of_names_does_not_hide_the_waiting(workspace):
    job = record_job(workspace, [MS, 9 * MS])
    assert select_columns(read_view(job, "ranks", "--name=compute"), "name") == ["compute"]
    assert read_verdict(job, "--name=compute") == [("compute", 1)]


def test_no_verdict_from_a_log_that_has_wrapped(workspace):
    assert read_verdict(record_job(workspace, [MS, 9 * MS], mode="log")) == [("compute", 1)]
    scripts = [Script(), Script()]
    for script, ns in zip(scripts, (US, 9 * US)):
        script.call("compute", ns, times=20_000)
    job = record_ranks(workspace, scripts, mode="log", log_size="64k")
    assert "the logs lack part of the time range" in read_text("--view=ranks", job)


def test_no_verdict_if_a_profile_is_incomplete(workspace):
    scripts = [Script() for _ in range(3)]
    for script, ms in zip(scripts, (2, 2, 9)):
        script.call("compute", ms * MS)
        script.call("barrier", (10 - ms) * MS)
    scripts[0].kill()
    job = record_ranks(workspace, scripts)
    assert read_verdict(job) == [("compute", 2)]
    (live_file,) = job.glob(".*.live")
    live_file.unlink()
    assert "a process is incomplete" in read_text("--view=ranks", job, status=1)


def test_selection_by_process(workspace):
    job = record_job(workspace, [1000, 2000, 4000, 8000])
    pid = find_row(read_view(job, "info"), rank=3)["pid"]
    for option, total in (("--rank=0,2", 5000), ("--rank=1-3", 14000), (f"--pid={pid}", 8000)):
        assert_columns(find_row(read_view(job, "summary", option), "compute"), total_ns=total)
    rows = read_view(job, "summary", "--by=process", "--name=compute")
    assert select_columns(rows, "rank", "total_ns") == list(enumerate((1000, 2000, 4000, 8000)))
    assert re.search(r"\ncompute .* \d+ +0\n", read_text("--view=summary", "--by=process", job))
    assert "no process" in harness.run_profile_dump("--host=no-such-*", job, status=2).stderr


def test_reducing_per_node_changes_no_view(workspace):
    job = record_job(workspace, [1000, 2000, 4000, 8000])
    nodes = workspace.directory / "nodes"
    nodes.mkdir()
    for node, ranks in enumerate(("0,3", "1,2")):
        output = nodes / f"{node}.prof"
        harness.run_profile_dump("--export=prof", f"--rank={ranks}", "-o", output, job)
    for name in ("summary", "tree", "ranks", "slowest"):
        assert read_view(nodes, name) == read_view(job, name), name
