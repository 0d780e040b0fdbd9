"""<ucsprof/message.h>, without an MPI library."""

import signal

import harness
import messages
import pytest
from harness import MS, US, find_row, read_view

CLOCKS = ("auto", "monotonic", "fast")


@pytest.fixture(scope="module")
def program():
    return harness.build("mpi/message_api.c")


def read_traffic(profile):
    return {key[1:]: totals for key, totals in messages.read_traffic(profile).items()}


def read_amounts(profile):
    return {key: (each.count, each.bytes) for key, each in read_traffic(profile).items()}


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_receives_of_a_call_share_its_time(workspace, program, clock):
    profile = workspace.record(program, "wait_all", mode="accum", clock=clock)
    call = find_row(read_view(profile, "summary"), "wait")
    assert call["volume"] == 100 + 2**40
    assert read_amounts(profile) == {("RECEIVES", 1): (1, 100), ("RECEIVES", 2): (1, 2**40)}
    for totals in read_traffic(profile).values():
        assert 9.9 * MS <= totals.wait_ns <= call["total_ns"] / 2 + 10 * US


def test_the_log_has_the_messages_inside_their_call(workspace, program):
    profile = workspace.record(program, "wait_all", mode="log")
    rows = [row for row in read_view(profile, "log") if row["kind"] != "volume"]
    assert [row["kind"] for row in rows] == ["scope_begin", *3 * ["message"], "scope_end"]
    assert [row["value"] for row in rows[1:4]] == [
        "receive from rank 1, tag 7, 100 bytes, communicator 0xabc",
        "complete send to rank 3, tag 0, 5 bytes",
        f"receive from rank 2, tag {2**31 - 1}, {2**40} bytes",
    ]
    assert harness.read_counts(profile) == {"wait": 1}
    assert "receive from rank 1, tag 7" in harness.run_profile_dump("--view=log", profile).stdout


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_hot_site_has_exact_counts_and_waiting_by_peer(workspace, program, clock):
    rounds = 100_000
    profile = workspace.record(program, "hot", rounds, mode="accum", clock=clock)
    assert read_amounts(profile) == {
        ("RECEIVES", 0): (rounds, 8 * rounds),
        ("RECEIVES", 1): (rounds, 8 * rounds),
        ("RECEIVES", 2): (rounds, 2 * rounds),
        ("SENDS", 2): (rounds, rounds),
    }
    summary = read_view(profile, "summary")
    call = find_row(summary, "receive")
    assert (call["count"], call["volume"]) == (2 * rounds, 16 * rounds)
    assert find_row(summary, "exchange")["volume"] == 3 * rounds
    traffic = read_traffic(profile)
    immediate, late = (traffic["RECEIVES", peer].wait_ns for peer in (0, 1))
    assert late > 0.7 * rounds * US
    assert immediate + late == pytest.approx(call["total_ns"], rel=0.2)


@pytest.mark.parametrize("clock", CLOCKS)
def test_failed_polls_are_counted_as_waiting_and_not_logged(workspace, program, clock):
    failures = 50_000
    profile = workspace.record(program, "poll", failures, clock=clock)
    summary = read_view(profile, "summary")
    test, loop = find_row(summary, "test"), find_row(summary, "loop")
    assert (test["count"], test["volume"]) == (failures + 1, 64)
    assert 0.8 * failures * US < test["total_ns"] <= loop["total_ns"]
    assert loop["self_ns"] == pytest.approx(loop["total_ns"] - test["total_ns"], abs=MS)
    assert set(harness.read_path_counts(profile)) == {"loop", "loop;test"}
    totals = read_traffic(profile)["RECEIVES", 4]
    assert (totals.count, totals.bytes) == (1, 64)
    assert totals.wait_ns == pytest.approx(test["total_ns"], rel=0.25)
    assert read_view(profile, "info")[0]["records"] <= 4


def test_retired_threads_keep_their_totals(workspace, program):
    profile = workspace.record(program, "threads", 1100, mode="accum")
    assert read_amounts(profile) == {("SENDS", 1): (1100, 11000)}


def test_a_reset_and_a_pause_apply_to_messages(workspace, program):
    assert read_amounts(workspace.record(program, "reset_and_pause")) == {("SENDS", 1): (2, 20)}


@pytest.mark.parametrize("mode", harness.MODES)
def test_a_killed_process_shows_what_it_waited_for(workspace, program, mode):
    requests = [(0, 0, 0), (-1, -1, 1), (4095, 2**31 - 1, 127), (2**20, 2**31 - 1, 2**20)]
    arguments = [number for request in requests for number in request]
    profile = workspace.record(program, "killed", *arguments, mode=mode, status=-signal.SIGKILL)
    assert [(row["name"], row["peer"], row["tag"]) for row in read_view(profile, "inflight")] == [
        ("outer", None, None),
        ("receive", 0, 9),
        ("request", 0, 0),
        ("request", -1, -1),
        ("request", 4095, 2**31 - 1),
        ("request", 2**20, None),
    ]
    text = harness.run_profile_dump("--view=inflight", profile).stdout
    assert "rank 0, tag 9" in text and "any rank, any tag" in text
    assert read_amounts(profile) == ({} if mode == "log" else {("SENDS", 1): (1, 10)})
