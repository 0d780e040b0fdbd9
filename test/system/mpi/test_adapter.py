"""profile_ctl run --mpi, under the launchers of Open MPI and MPICH."""

import re
import signal
from collections import Counter, defaultdict

import harness
import messages
import mpi
import pytest
from harness import MS, find_row, read_view

SOURCE = harness.PROGRAMS / "mpi/calls.c"
INT = 4

each_library = pytest.mark.parametrize("library", mpi.LIBRARIES)
each_abi = pytest.mark.parametrize("library", [*mpi.LIBRARIES, mpi.STANDARD_ABI])


def record(workspace, library, rank_count, *arguments, **settings):
    program = mpi.build(library, SOURCE)
    return mpi.record(workspace, library, rank_count, program, *arguments, **settings).profile


def read_amounts(profile, *kinds):
    return {
        key: (totals.count, totals.bytes)
        for key, totals in messages.read_traffic(profile).items()
        if key[1] in kinds
    }


def select(rows, kind, *fields, rank=None):
    chosen = [row for row in rows if row["kind"] == kind and rank in (None, row["rank"])]
    return [tuple(row[field] for field in fields) for row in chosen]


def assert_messages_match(rows):
    """Each logged send has a receive with the same channel, sequence number and size."""
    fields = ("communicator", "tag", "sequence", "bytes")
    sends = select(rows, "send", "rank", "peer", *fields)
    assert sorted(sends) == sorted(select(rows, "receive", "peer", "rank", *fields))
    assert len(set(sends)) == len(sends) > 0


def assert_nothing_is_open(profile):
    assert read_view(profile, "inflight") == []
    assert {row["mismatched"] for row in read_view(profile, "info")} == {0}


def assert_selected_are_logged(profile, count, channel_counts):
    """Each channel has had `count` messages. `channel_counts` is by kind."""
    selected = {number for number in range(1, count + 1) if number * 0x9E3779B1 % 2**32 < 2**22}
    logged = defaultdict(set)
    for row in messages.read_messages(profile):
        if row["kind"] in channel_counts:
            logged[row["kind"], row["communicator"], row["tag"]].add(row["sequence"])
    assert Counter(kind for kind, _, _ in logged) == channel_counts
    assert all(numbers >= selected and max(numbers) <= count for numbers in logged.values())


def assert_both_ranks_sent(profile, tags):
    amounts = (len(tags), INT * sum(tags))
    assert read_amounts(profile, "SENDS", "RECEIVES") == {
        (rank, kind, 1 - rank): amounts for rank in (0, 1) for kind in ("SENDS", "RECEIVES")
    }
    rows = messages.read_messages(profile)
    assert sorted(select(rows, "receive", "tag", "bytes")) == sorted(
        2 * [(tag, INT * tag) for tag in tags]
    )
    assert_messages_match(rows)
    assert_nothing_is_open(profile)


@each_abi
class TestPointToPoint:
    def test_every_form_of_send_wait_test_and_probe(self, workspace, library):
        profile = record(workspace, library, 2, "point_to_point")
        amounts = (24, INT * sum(range(25)))
        assert read_amounts(profile, "SENDS", "RECEIVES") == {
            (0, "SENDS", 1): amounts,
            (1, "RECEIVES", 0): amounts,
        }
        rows = messages.read_messages(profile)
        assert_messages_match(rows)
        senders = "Send Bsend Ssend Rsend Isend Ibsend Issend Irsend".split() + 16 * ["Send"]
        receivers = "Wait Waitall Waitall Waitany Waitany Waitsome Waitsome Waitsome".split()
        receivers += [name.replace("Wait", "Test") for name in receivers]
        receivers += ["Recv", "Recv", "Mrecv"] + 5 * ["Wait"]
        for kind, names in (("send", senders), ("receive", receivers)):
            assert sorted(select(rows, kind, "tag", "call", "bytes")) == [
                (tag, f"MPI_{name}", INT * tag) for tag, name in enumerate(names, 1)
            ]
        assert select(rows, "probe", "call", "peer", "tag", "sequence") == [
            (f"MPI_{name}", 0, tag, 1)
            for tag, name in enumerate(("Probe", "Iprobe", "Mprobe", "Improbe"), 17)
        ]
        assert_nothing_is_open(profile)

        counts = harness.read_counts(profile)
        assert (counts["MPI_Send"], counts["MPI_Irecv"], counts["MPI_Recv"]) == (18, 21, 3)
        assert (counts["MPI_Init_thread"], counts["MPI_Finalize"]) == (2, 2)
        requests = read_view(profile, "requests")
        assert harness.sum_counts(requests, "name")["MPI_Irecv request"] == 21

        site = find_row(read_view(profile, "summary"), "MPI_Ssend")
        assert (site["domain"], site["volume"]) == ("mpi", 3 * INT)
        if "libdw" in harness.CONFIG["features"]:
            assert site["file"].endswith("calls.c")
            assert "MPI_Ssend(" in SOURCE.read_text().splitlines()[site["line"] - 1]

    def test_persistent_requests_exchanges_and_derived_types(self, workspace, library):
        profile = record(workspace, library, 2, "exchange")
        assert_both_ranks_sent(profile, 3 * [1, 2] + [3, 4] + 40 * [5])
        posts = select(messages.read_messages(profile), "receive", "tag", "post_order", rank=0)
        assert [order for _, order in posts] == list(range(1, 49))
        counts = harness.read_counts(profile)
        assert counts["MPI request awaited"] == counts["MPI request completed"] == 2 * (12 + 80)

    def test_failed_truncated_and_cancelled_calls(self, workspace, library):
        profile = record(workspace, library, 2, "errors")
        rows = messages.read_messages(profile)
        assert select(rows, "send", "rank", "sequence") == [(0, 1), (0, 2), (0, 3)]
        assert select(rows, "receive", "peer", "sequence") == [(0, 1), (0, 2), (0, 3)]
        assert select(rows, "cancel", "rank", "tag") == [(0, 99), (1, 99)]
        assert harness.read_counts(profile)["MPI request cancelled"] == 2
        assert_nothing_is_open(profile)


@pytest.mark.parametrize(("library", "model"), [("mpich", "world"), (mpi.STANDARD_ABI, "alone")])
def test_sessions(workspace, library, model):
    profile = mpi.record(workspace, library, 2, mpi.build(library, "mpi/sessions.c"), model).profile
    assert_both_ranks_sent(profile, [1, 2, 3])
    counts = harness.read_counts(profile)
    assert (counts["MPI_Session_init"], counts["MPI_Comm_create_from_group"]) == (4, 6)


def test_large_counts_partitions_and_persistent_collectives(workspace):
    profile = record(workspace, "mpich", 2, "version_4")
    assert_both_ranks_sent(profile, [1, 2, 3])
    rows = messages.read_messages(profile)
    assert select(rows, "collective", "sequence", "bytes", "received_bytes", rank=0) == [
        (1, 3 * INT, 5 * INT),
        (2, 4 * INT, 4 * INT),
        (3, 4 * INT, 4 * INT),
    ]


@each_abi
class TestCollectives:
    def test_each_has_its_root_number_and_bytes(self, workspace, library):
        profile = record(workspace, library, 3, "collectives")
        rows = messages.read_messages(profile)
        # The bytes sent and received by the root, and by world rank 0, which is its rank 2.
        expected = {
            "Barrier": ((0, 0), (0, 0)),
            "Bcast": ((20, 0), (0, 20)),
            "Gather": ((8, 24), (8, 0)),
            "Gatherv": ((4, 24), (12, 0)),
            "Scatter": ((24, 8), (0, 8)),
            "Scatterv": ((24, 4), (0, 12)),
            "Allgather": ((8, 24), (8, 24)),
            "Allgatherv": ((4, 24), (12, 24)),
            "Alltoall": ((24, 24), (24, 24)),
            "Alltoallv": ((24, 12), (24, 36)),
            "Alltoallw": ((13, 3), (13, 24)),
            "Reduce": ((12, 12), (12, 0)),
            "Allreduce": ((12, 12), (12, 12)),
            "Scan": ((4, 4), (4, 4)),
            "Reduce_scatter": ((24, 4), (24, 12)),
            "Reduce_scatter_block": ((24, 8), (24, 8)),
            "Neighbor_allgather": ((12, 24), (12, 24)),
            "Neighbor_alltoall": ((24, 24), (24, 24)),
        }
        for column, rank in enumerate((2, 0)):
            found = select(rows, "collective", "call", "bytes", "received_bytes", rank=rank)
            assert [each for each in found if each[0] != "MPI_Wait"] == [
                (f"MPI_{name}", *amounts[column]) for name, amounts in expected.items()
            ]
        keys = [
            select(rows, "collective", "communicator", "sequence", "operation", "peer", rank=rank)
            for rank in range(3)
        ]
        assert keys[0] == keys[1] == keys[2]
        assert [key[1] for key in keys[0]] == [*range(1, 17), 18, 17, 1, 2]
        assert {key[3] for key in keys[0]} == {2, -2}
        assert select(rows, "collective_start", "call", "sequence", "received_bytes", rank=0) == [
            ("MPI_Ibarrier", 17, 0),
            ("MPI_Ibcast", 18, 28),
        ]
        assert read_amounts(profile, "COLLECTIVES")[1, "COLLECTIVES", keys[0][0][0]][0] == 18
        assert find_row(read_view(profile, "summary"), "MPI_Ibcast")["volume"] == 3 * 28
        assert_nothing_is_open(profile)

    def test_members_agree_on_the_id_of_a_communicator(self, workspace, library):
        profile = record(workspace, library, 3, "communicators")
        rows = messages.read_messages(profile)
        members = defaultdict(list)
        for row in (each for each in rows if each["kind"] == "collective"):
            members[row["communicator"], row["sequence"]].append(row)
        for group in members.values():
            assert sorted(row["member_index"] for row in group) == [
                *range(group[0]["member_count"])
            ]
        assert Counter(len(group) for group in members.values()) == {1: 3, 2: 1, 3: 7}
        # The communicator that is freed and created again keeps its id.
        assert len({communicator for communicator, _ in members}) == 7
        broadcast = [row for row in rows if row["call"] == "MPI_Bcast"]
        assert select(broadcast, "collective", "peer", "bytes", "received_bytes") == [
            (0, 8, 0),
            (0, 0, 8),
            (0, 0, 8),
        ]
        assert select(rows, "send", "rank", "peer") == [(0, 2)]
        assert_messages_match(rows)


@each_abi
def test_one_sided_calls_and_files(workspace, library):
    profile = record(workspace, library, 2, "transfers")
    expected = {"PUTS": (4, INT * (10 + 3 + 1 + 7)), "GETS": (3, INT * (20 + 1 + 5))}
    assert read_amounts(profile, "PUTS", "GETS", "SENDS") == {
        (rank, kind, 1 - rank): amounts for rank in (0, 1) for kind, amounts in expected.items()
    }
    summary = read_view(profile, "summary")
    for name, volume in (("write_at_all", 400), ("read_at", 100), ("iread_at", 24)):
        assert find_row(summary, f"MPI_File_{name}")["volume"] == 2 * volume
    counts = harness.read_counts(profile)
    # The calls that the library makes inside MPI_File_open are not the program's.
    assert (counts["MPI_Win_fence"], counts["MPI_Barrier"], counts["MPI_File_open"]) == (4, 2, 2)
    assert "MPI_Bcast" not in counts and "MPI_Comm_dup" not in counts
    assert counts["MPI request completed"] == 4
    assert_nothing_is_open(profile)


@each_library
@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
def test_a_fortran_call_counts_once(workspace, tmp_path, library, module):
    harness.require_plain_build()
    source, program = harness.PROGRAMS / "mpi/calls.F90", tmp_path / "calls"
    flags = ["-DF08"] if module == "mpi_f08" else []
    compiler = harness.require_program(f"mpif90.{library}")
    harness.execute(compiler, "-g", "-O1", *flags, source, "-o", program)
    profile = mpi.record(workspace, library, 2, program).profile

    assert_both_ranks_sent(profile, range(1, 8))
    expected = Counter(re.findall(r"call (MPI_\w+)", source.read_text()))
    for name in ("MPI_Comm_rank", "MPI_Get_count", "MPI_Pcontrol", "MPI_Test"):
        del expected[name]
    expected["MPI_Barrier"] -= 1  # between the calls of MPI_Pcontrol
    scopes = [row for row in read_view(profile, "summary") if row["kind"] == "scope"]
    counts = harness.sum_counts(scopes, "name")
    assert counts.pop("MPI_Test") >= 2
    assert counts == {name: 2 * count for name, count in expected.items()}
    for name, volume in (("Allreduce", 24), ("Allgather", 24), ("Put", 36), ("File_write_at", 40)):
        assert find_row(scopes, f"MPI_{name}")["volume"] == 2 * volume
    assert read_amounts(profile, "PUTS") == {(0, "PUTS", 1): (1, 36), (1, "PUTS", 0): (1, 36)}
    assert all(row["file"].startswith(("calls+", str(source))) for row in scopes)


class TestWaiting:
    @each_library
    def test_accum_alone_shows_the_late_sender(self, workspace, library):
        traffic = messages.read_traffic(
            record(workspace, library, 3, "late_sender", 0, mode="accum")
        )
        assert 300 * MS < traffic[0, "RECEIVES", 2].wait_ns < 2000 * MS
        assert traffic[0, "RECEIVES", 1].wait_ns < traffic[0, "RECEIVES", 2].wait_ns / 2

    @pytest.mark.parametrize("clock", ["auto", "fast"])
    def test_a_polling_loop_is_counted_and_not_logged(self, workspace, clock):
        program = mpi.build("openmpi", SOURCE)
        result = mpi.record(workspace, "openmpi", 3, program, "late_sender", 1, clock=clock)
        poll_count = int(result.stdout)
        polls = find_row(read_view(result.profile, "summary"), "MPI_Test")
        assert polls["count"] == poll_count > 10
        assert sum(row["records"] for row in read_view(result.profile, "info")) < 150
        waiting = messages.read_traffic(result.profile)[0, "RECEIVES", 2].wait_ns
        assert waiting == pytest.approx(polls["total_ns"], rel=0.3, abs=MS)

    @each_library
    def test_a_hung_job_shows_who_waits_for_whom(self, workspace, library):
        command = mpi.get_command(library, 2, mpi.build(library, SOURCE), "deadlock")
        job = workspace.start_program(*command, file=None)

        def read_waits():
            if len(list(workspace.directory.glob("*.prof"))) < 2:
                return None
            rows = read_view(workspace.directory, "inflight", status=None)
            found = {(row["rank"], row["name"], row["peer"], row["tag"]) for row in rows}
            return {"MPI_Recv", "MPI_Wait"} <= {row["name"] for row in rows} and found

        try:
            assert harness.wait_until(read_waits, "both ranks to block") == {
                (0, "MPI_Recv", 1, 42),
                (1, "MPI_Wait", 0, 43),
                (1, "MPI_Irecv request", -1, -1),
                (1, "MPI_Irecv request", 0, 43),
            }
        finally:
            # The ranks have process groups of their own, so the launcher must end them.
            job.send_signal(signal.SIGTERM)
            job.wait(harness.TIMEOUT)

    def test_a_hung_waitall_shows_which_message_was_not_sent(self, workspace):
        command = mpi.get_command("openmpi", 2, mpi.build("openmpi", SOURCE), "partial_wait")
        job = workspace.start_program(*command, file=None)

        def is_blocked():
            if len(list(workspace.directory.glob("*.prof"))) < 2:
                return False
            rows = read_view(workspace.directory, "inflight", status=None)
            return {"MPI_Recv", "MPI_Waitall"} <= {row["name"] for row in rows}

        def read_marks(path):
            rows = read_view(path, "inflight")
            return {row["tag"]: row["is_unsent"] for row in rows if row["kind"] != "scope"}

        try:
            harness.wait_until(is_blocked, "both ranks to block")
            assert read_marks(workspace.directory) == {2: False, 3: True}
            # Without the sender's file, nothing is known.
            assert read_marks(workspace.directory / "1.prof") == {2: False, 3: False}
            text = harness.run_profile_dump("--view=inflight", workspace.directory).stdout
            assert "rank 0, tag 3: not sent" in text and "may be complete already" in text
        finally:
            job.send_signal(signal.SIGTERM)
            job.wait(harness.TIMEOUT)

    @pytest.mark.parametrize("clock", ["auto", "fast"])
    def test_receives_that_are_freed_cancelled_or_reordered(self, workspace, clock):
        profile = record(workspace, "openmpi", 1, "reordered", clock=clock)
        receives = select(messages.read_messages(profile), "receive", "sequence", "bytes")
        assert [size // INT for _, size in receives] == [4, 3, 2, 5]
        # The reader reorders the numbers of a complete log, and cannot those of a sampled one.
        expected = [4, 3, 2, 5] if clock == "fast" else [2, 3, 4, 5]
        assert [sequence for sequence, _ in receives] == expected

    @pytest.mark.parametrize(
        ("kind", "order", "count"),
        [
            ("wildcard", "posted", 0),
            ("wildcard", "reversed", 3),
            ("known", "posted", 3),  # it gets its number when it is posted
            ("blocking", "posted", 0),
            ("blocking", "reversed", 3),
        ],
    )
    def test_the_fast_clock_reports_misnumbered_wildcards(self, workspace, kind, order, count):
        profile = record(workspace, "openmpi", 1, "wildcard_order", kind, order, clock="fast")
        assert harness.read_counts(profile).get("(MPI receive reordered)", 0) == count
        text = harness.run_profile_dump("--view=messages", profile).stdout
        assert ("neighboring receive" in text) == (count > 0)


class TestControl:
    @pytest.mark.plain_build
    def test_open_mpi_still_prints_a_stack_trace_for_sigbus(self, workspace):
        command = mpi.get_command("openmpi", 1, mpi.build("openmpi", SOURCE), "bus_error")
        result = workspace.run_program(*command, file=None, status=128 + signal.SIGBUS)
        assert "Signal: Bus error" in result.stderr and "Failing at address" in result.stderr
        assert find_row(read_view(result.profile, "info"))["ended"] == "died"

    @each_library
    def test_pcontrol_pauses_and_keeps_messages_matched(self, workspace, library):
        profile = record(workspace, library, 2, "pcontrol")
        assert_both_ranks_sent(profile, [1, 1])
        assert select(messages.read_messages(profile), "send", "sequence", rank=0) == [(1,), (3,)]

    @each_abi
    def test_thread_multiple(self, workspace, library):
        count = 500
        profile = record(workspace, library, 1, "threads", count)
        amounts = (4 * count, INT * 10 * count)
        assert read_amounts(profile, "SENDS", "RECEIVES") == {
            (0, "SENDS", 0): amounts,
            (0, "RECEIVES", 0): amounts,
        }
        assert_messages_match(messages.read_messages(profile))
        assert_nothing_is_open(profile)
        tail = harness.run_profile_dump("--view=tail", profile).stdout
        assert "MPI_Irecv request" in tail and "MPI request completed" in tail

    def test_the_fast_clock_counts_exactly(self, workspace):
        count = 200_000
        profile = record(workspace, "openmpi", 1, "many", count, 0, clock="fast", log_size="64M")
        assert read_amounts(profile, "SENDS", "RECEIVES") == {
            (0, "SENDS", 0): (count, 2 * INT * count),
            (0, "RECEIVES", 0): (count, 2 * INT * count),
        }
        counts = harness.read_counts(profile)
        assert [counts[f"MPI_{name}"] for name in ("Irecv", "Send", "Wait")] == 3 * [count]
        assert read_view(profile, "info")[0]["records"] < 9 * count / 2
        assert_nothing_is_open(profile)
        assert_selected_are_logged(profile, count, {"send": 1, "receive": 1})

    @each_library
    def test_the_fast_clock_counts_repeated_blocking_calls(self, workspace, library):
        count = 4000
        profile = record(workspace, library, 2, "repeated", count, clock="fast")
        amounts = read_amounts(profile, "SENDS", "RECEIVES")
        assert amounts[0, "SENDS", 1] == (4 * count, 6 * INT * count)
        # The libraries differ in the size that they report for a truncated message.
        assert amounts[1, "RECEIVES", 0][0] == 4 * count
        assert 0 <= 6 * INT * count - amounts[1, "RECEIVES", 0][1] <= 4 * INT
        receives = find_row(read_view(profile, "summary"), "MPI_Recv")
        assert (receives["count"], receives["volume"]) == amounts[1, "RECEIVES", 0]
        assert_nothing_is_open(profile)
        assert_selected_are_logged(profile, count, {"send": 4, "receive": 4, "collective": 1})

    def test_channels_beyond_the_limit_have_no_sequence_numbers(self, workspace):
        count = 2**17 + 10
        profile = record(workspace, "openmpi", 1, "many", count, 1, log_size="64K")
        assert read_amounts(profile, "RECEIVES") == {(0, "RECEIVES", 0): (count, 2 * INT * count)}
        sends = select(messages.read_messages(profile), "send", "tag", "sequence")
        assert sends[-12:] == [(tag, int(tag < 2**17)) for tag in range(count - 12, count)]


class TestLoading:
    def test_around_the_launcher_only_the_ranks_write_files(self, workspace):
        harness.require_plain_build()
        command = [*mpi.get_launcher("openmpi", 2), mpi.build("openmpi", SOURCE), "pcontrol"]
        workspace.run_program(harness.PROFILE_CTL, "run", "--mpi", "--", *command, file=None)
        assert len(workspace.list_files()) == 2
        assert [row["rank"] for row in read_view(workspace.directory, "info")] == [0, 1]

    @each_library
    def test_a_library_that_is_opened_locally(self, workspace, library):
        plugin = mpi.build(library, SOURCE, plugin=True, flags=["-Dmain=run_plugin", "-g0"])
        host = harness.build("mpi/plugin_host.c", link=None)
        profile = mpi.record(workspace, library, 2, host, plugin, "pcontrol").profile
        assert_both_ranks_sent(profile, [1, 1])
        site = find_row(read_view(profile, "summary"), "MPI_Finalize")
        assert re.fullmatch(r"calls\.so\+0x[0-9a-f]+", site["file"])

    def test_an_unknown_library_runs_unrecorded(self, workspace):
        harness.require_plain_build()
        stub = harness.write_source("mpi_stub.c", "int MPI_Barrier(int comm) { return comm + 1; }")
        caller = "int MPI_Barrier(int);\nint main() { return MPI_Barrier(2) + MPI_Barrier(3); }"
        flags: list[harness.Arg] = [
            "-Wl,--no-as-needed",
            harness.build(stub, plugin=True, link=None),
        ]
        program = harness.build(harness.write_source("mpi_user.c", caller), flags=flags, link=None)
        command = [harness.PROFILE_CTL, "run", "--mpi", "--", program]
        stderr = workspace.run_program(*command, status=7).stderr
        assert stderr.count("the MPI library has an unknown ABI") == 1
