"""The messages view, clock correction, and the straggler verdict from messages."""

import random

import harness
import mpi
import pytest
import simulated_job
from harness import MS
from simulated_job import LATENCY, Rank, create_ranks, run_ring


@pytest.fixture
def record(workspace):
    return lambda *args, **options: simulated_job.record(workspace.directory, *args, **options)


def read_column(path, column, *args):
    """The values that are not 0, by source and destination."""
    rows = harness.read_view(path, "messages", *args)
    return {(r["source_rank"], r["destination_rank"]): r[column] for r in rows if r[column]}


def read_text(path, view, *args):
    return " ".join(harness.run_profile_dump(f"--view={view}", *args, path).stdout.split())


def read_stragglers(path):
    rows = harness.read_view(path, "ranks")
    return [(row["straggler_rank"], row["name"]) for row in rows if row["is_straggler"]]


def create_late_sender():
    a, b = ranks = create_ranks(2)
    a.call("send", 5000, 5100, a.message("send", 1, size=100))
    a.call("send", 6000, 6100, a.message("send", 1, size=20))
    b.call("recv", 1000, 5500, b.message("receive", 0, size=100))
    b.call("recv", 9000, 9200, b.message("receive", 0, size=20))
    return ranks


@pytest.mark.parametrize(("mode", "wait"), [("log", 4000), ("log,accum", 4000), ("accum", 4700)])
def test_matrix_in_each_mode(record, mode, wait):
    [row] = harness.read_view(record(create_late_sender(), mode), "messages")
    assert list(row.values())[:5] == [0, 1, 2, 120, wait]
    assert row["late_sender_ns"] == (None if mode == "accum" else 4000)
    assert not row["at_least"]


@pytest.mark.parametrize("is_hot", [False, True])
def test_fast_clock_gives_lower_bounds_once_a_call_is_untimed(record, is_hot):
    ranks = create_late_sender()
    ranks[0].lines[1:1] = ["hot"] * is_hot
    assert ("lower bounds" in read_text(record(ranks, clock="fast"), "messages")) == is_hot


def test_overview_points_to_the_view(record):
    assert "ranks, messages," in harness.run_profile_dump(record(create_late_sender())).stdout


def test_receiver_alone_gives_counts_and_its_time_in_receives(record):
    path = record(create_late_sender()) / "1.prof"
    assert list(harness.read_view(path, "messages")[0].values())[:5] == [0, 1, 2, 120, 4700]
    assert "send is in no log: 2" in read_text(path, "messages")


def test_time_range_counts_a_message_where_it_was_sent(record):
    path = record(create_late_sender())
    assert read_column(path, "bytes", "--to=5800ns") == {(0, 1): 100}
    assert read_column(path, "bytes", "--from=5800ns") == {(0, 1): 20}
    assert read_column(path, "bytes", "--from=7us") == {}


@pytest.mark.parametrize("is_numbered", [True, False])
def test_receives_match_in_the_order_of_posting(record, is_numbered):
    a, b = ranks = create_ranks(2)
    fields = {} if is_numbered else {"sequence": 0}
    a.call("send", 2000, 2100, a.message("send", 1, **fields))
    a.call("send", 8000, 8100, a.message("send", 1, **fields))
    b.call("wait", 1000, 8500, b.message("receive", 0, post_order=2, **fields))
    b.call("wait", 8600, 8700, b.message("receive", 0, post_order=1, **fields))
    assert read_column(record(ranks), "wait_ns") == {(0, 1): 7000}


def test_call_with_several_receives_is_charged_to_the_last_sender(record):
    a, b, c = ranks = create_ranks(3)
    a.call("send", 7000, 7100, a.message("send", 2))
    b.call("send", 3000, 3100, b.message("send", 2))
    c.call("waitall", 1000, 7500, c.message("receive", 0), c.message("receive", 1))
    assert read_column(record(ranks), "wait_ns") == {(0, 2): 6000}


def test_call_is_not_charged_if_its_last_sender_is_unknown(record):
    a, _, c = ranks = create_ranks(3)
    a.call("send", 7000, 7100, a.message("send", 2))
    c.call("waitall", 1000, 9500, c.message("receive", 0), c.message("receive", 1))
    assert read_column(record(ranks), "late_sender_ns") == {}


def test_wait_is_at_least_the_logged_lateness(record):
    """The totals give each sender half of the call."""
    a, b, c = ranks = create_ranks(3)
    a.call("send", 7000, 7100, a.message("send", 2))
    b.call("send", 3000, 3100, b.message("send", 2))
    c.call("waitall", 1000, 7500, c.message("receive", 0), c.message("receive", 1))
    c.call("recv", 8000, 8100, c.message("receive", 1))
    assert read_column(record(ranks), "wait_ns") == {(0, 2): 6000, (1, 2): 3350}


def test_completion_does_not_take_the_start_of_an_earlier_request(record):
    a, b = ranks = create_ranks(2)
    b.call("irecv", 3000, 3100, b.message("receive_post", 0, request=5, post_order=1))
    a.call("send", 1000, 9000, a.message("send", 1, sequence=7))
    b.call("wait", 9300, 9600, b.message("receive", 0, request=5, post_order=7, sequence=7))
    assert read_column(record(ranks), "late_receiver_ns") == {}


def test_cancelled_send_is_not_counted_or_matched(record):
    a, b = ranks = create_ranks(2)
    a.call("isend", 1000, 1100, a.message("send", 1, size=100, request=9, sequence=0))
    a.call("wait", 1200, 1300, a.message("cancel", 1, request=9, sequence=0))
    a.call("send", 5000, 5100, a.message("send", 1, sequence=0))
    b.call("recv", 500, 5500, b.message("receive", 0, sequence=0))
    [row] = harness.read_view(record(ranks, "log"), "messages")
    assert (row["count"], row["bytes"], row["wait_ns"]) == (1, 8, 4500)


def test_long_logs_are_matched_through_temporary_files(record):
    """The records take over 1 MiB in each stage."""
    steps = 5000
    ranks = [Rank(rank, 2, rank, rank * 50 * MS) for rank in range(2)]
    run_ring(ranks, steps, lambda rank, _: 30_000 if rank == 1 else 10_000)
    for rank in ranks:
        rank.call("barrier", 200 * MS, 200 * MS + LATENCY, rank.collective("barrier"))
    path = record(ranks, "log")
    assert read_column(path, "count") == {(0, 1): steps, (1, 0): steps}
    assert read_column(path, "late_sender_ns") == {(1, 0): pytest.approx(steps * 18_100, rel=0.01)}


def test_probe_and_late_receiver(record):
    a, b = ranks = create_ranks(2)
    a.call("isend", 4000, 4100, a.message("send", 1, request=9))
    a.call("wait", 5000, 9500, a.message("send_complete", 1, request=9))
    b.call("probe", 1000, 4200, b.message("probe", 0))
    b.call("irecv", 9000, 9100, b.message("receive_post", 0, request=5))
    b.call("wait", 9300, 9600, b.message("receive", 0, request=5))
    [row] = harness.read_view(record(ranks), "messages")
    assert (row["count"], row["wait_ns"], row["late_receiver_ns"]) == (1, 3000, 4000)


@pytest.mark.parametrize(
    ("operation", "root", "expected"),
    [
        ("allreduce", -2, {(1, 0): 8000, (1, 2): 5000}),
        ("broadcast", 2, {(2, 0): 3000}),
        ("scan", -2, {(1, 2): 5000}),
        ("neighbor", -2, {}),
    ],
)
def test_collective_is_charged_to_the_rank_that_it_needs(record, operation, root, expected):
    ranks = create_ranks(3)
    for rank, begin in zip(ranks, (1000, 9000, 4000)):
        rank.call(operation, begin, 9500, rank.collective(operation, root))
    assert read_column(record(ranks), "wait_ns") == expected


def test_wrapped_ring_keeps_exact_counts_and_the_verdict(record):
    ranks = create_ranks(3)
    run_ring(ranks, 4000, lambda rank, _: 30_000 if rank == 1 else 10_000)
    path = record(ranks, log_size="64k")
    assert read_column(path, "count") == {(0, 1): 4000, (1, 2): 4000, (2, 0): 4000}
    assert 0 < read_column(path, "late_sender_ns")[1, 2] < 3000 * 20_000
    assert read_column(path, "wait_ns")[1, 2] == pytest.approx(4000 * 20_000, rel=0.01)
    assert "lower bounds" in read_text(path, "messages")
    assert read_stragglers(path) == [(1, "MPI_Recv")]


@pytest.mark.parametrize("drift", [0, 200])
def test_skewed_clocks_are_corrected(record, drift):
    clocks = [(0, 0, 0), (1, -70 * MS, drift), (2, 3000 * MS, -drift), (1, -70 * MS, drift)]
    ranks = [Rank(rank, 4, *clock) for rank, clock in enumerate(clocks)]
    run_ring(ranks, 100, lambda rank, step: 3 * MS if rank == 2 and step >= 10 else MS)
    path = record(ranks)
    log = harness.read_view(path, "log")
    pids = [row["pid"] for row in harness.read_view(path, "info")]

    def get_times(rank, kind, name):
        key = (pids[rank], kind, name)
        return [row["time_ns"] for row in log if (row["pid"], row["kind"], row["name"]) == key]

    for rank in range(4):
        sends = get_times(rank - 1, "scope_begin", "MPI_Send")
        receives = get_times(rank, "scope_end", "MPI_Recv")
        assert len(sends) == len(receives) == 100
        assert all(send < receive for send, receive in zip(sends, receives))
        assert sends[0] == pytest.approx(MS, abs=4 * LATENCY + 4000 * drift)
    assert read_column(path, "wait_ns")[2, 3] == pytest.approx(180 * MS, rel=0.1 if drift else 0.01)
    assert "corrected by up to 3.07" in read_text(path, "messages")
    assert read_stragglers(path) == [(2, "MPI_Recv")]


def test_barriers_alone_correct_clocks(record):
    ranks = [Rank(rank, 3, rank, skew) for rank, skew in enumerate((50 * MS, -20 * MS, 0))]
    for rank, begin in zip(ranks, (MS, 9 * MS, 4 * MS)):
        rank.call("barrier", begin, 9 * MS + LATENCY, rank.collective("barrier"))
    expected = {(1, 0): 8 * MS, (1, 2): 5 * MS}
    assert read_column(record(ranks), "wait_ns") == pytest.approx(expected, abs=2 * LATENCY)


def test_messages_overrule_a_name_that_suggests_waiting(record):
    ranks = create_ranks(6)
    run_ring(ranks, 50, lambda rank, _: 2 * MS if rank == 4 else MS, scope="reduce_locally")
    assert read_stragglers(record(ranks)) == [(4, "reduce_locally")]


def test_rank_selection_and_sorting(record):
    ranks = create_ranks(4)
    run_ring(ranks, 5, lambda rank, _: 2 * MS if rank == 2 else MS)
    path = record(ranks)
    assert read_column(path, "count", "--rank=1") == {(0, 1): 5, (1, 2): 5}
    assert read_column(path, "count", "--sort=wait", "--top=1") == {(2, 3): 5}
    refused = harness.run_profile_dump("--view=messages", "--name=x", path, status=2)
    assert "does not apply" in refused.stderr


def test_jitter_is_no_straggler(record):
    rng = random.Random(1)
    ranks = create_ranks(6)
    run_ring(ranks, 200, lambda *_: rng.randrange(MS, 3 * MS))
    assert "There is no straggler" in read_text(record(ranks), "ranks")


def test_one_stall_is_undecided(record):
    ranks = create_ranks(3)
    run_ring(ranks, 20, lambda *key: 100 * MS if key == (1, 5) else MS)
    text = read_text(record(ranks), "ranks")
    assert "Undecided" in text and "rank 1 " in text and "too few calls" in text


@pytest.mark.timing
@pytest.mark.parametrize(
    ("library", "pattern", "clock"), [("openmpi", "ring", "auto"), ("mpich", "barrier", "fast")]
)
def test_late_rank_under_mpirun(workspace, library, pattern, clock):
    """No site becomes hot, so the fast clock logs every call too."""
    program = mpi.build(library, "mpi/late_rank.c")
    path = mpi.record(workspace, library, 3, program, pattern, 1, 25, clock=clock).profile
    is_ring = pattern == "ring"
    expected = {(0, 1): 2500, (1, 2): 2500, (2, 0): 2500} if is_ring else {}
    assert read_column(path, "bytes") == expected
    assert 300 * MS < read_column(path, "wait_ns")[1, 2] < 1200 * MS
    assert "lower bounds" not in read_text(path, "messages")
    assert read_stragglers(path) == [(1, "MPI_Recv" if is_ring else "MPI_Barrier")]


@pytest.mark.timing
def test_balanced_job_under_mpirun(workspace):
    program = mpi.build("openmpi", "mpi/late_rank.c")
    path = mpi.record(workspace, "openmpi", 2, program, "ring", -1, 20, mode="log,accum").profile
    assert read_column(path, "count") == {(0, 1): 20, (1, 0): 20}
    assert read_stragglers(path) == []
