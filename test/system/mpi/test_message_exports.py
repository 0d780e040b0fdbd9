"""Messages in the Perfetto, Chrome, Paraver and OTF2 exports."""

import json
import re
from collections import Counter

import exporting
import harness
import mpi
import paraver
import pytest
import simulated_job
import viewers
from harness import MS
from messages import read_messages

STEPS = 5


@pytest.fixture(scope="module")
def ring():
    """Three ranks on hosts with skewed clocks."""
    with harness.Workspace() as workspace:
        ranks = [simulated_job.Rank(rank, 3, rank, -rank * 40 * MS) for rank in range(3)]
        simulated_job.run_ring(ranks, STEPS, lambda rank, _: (rank + 1) * MS)
        yield simulated_job.record(workspace.directory, ranks)


def test_perfetto_has_a_flow_for_each_message(ring):
    with exporting.Exporter("perfetto") as exporter:
        flows = viewers.query(
            exporter.write(ring),
            flows="""select a.name as source, b.name as destination, b.ts - a.ts as latency,
                extract_arg(a.arg_set_id, 'debug.peer') as peer, call.name as call
                from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
                join slice call on call.id = b.parent_id""",
        )["flows"]
    assert Counter(flow["peer"] for flow in flows) == dict.fromkeys(range(3), STEPS)
    ends = {(flow["source"], flow["destination"], flow["call"]) for flow in flows}
    assert ends == {("(send)", "(receive)", "MPI_Recv")}
    assert min(flow["latency"] for flow in flows) > 0


def test_chrome_has_both_ends_of_each_selected_message(ring):
    with exporting.Exporter("chrome") as exporter:
        events = json.loads(exporter.write("--rank=0,1", ring).read_text())["traceEvents"]
    sends, receives = ({e["bind_id"] for e in events if e.get(k)} for k in ("flow_out", "flow_in"))
    assert len(sends) == STEPS and sends == receives


def test_paraver_has_a_communication_for_each_message(ring):
    with exporting.Exporter("paraver") as exporter:
        trace = paraver.Trace(exporter.write(ring))
    expected = {((task, 1), (task % 3 + 1, 1), 8): STEPS for task in (1, 2, 3)}
    assert Counter((a, b, size) for a, b, _, size in trace.messages) == expected
    assert min(latency for _, _, latency, _ in trace.messages) > 0


def print_otf2(*args):
    """Exports, and returns the lines of the events that otf2-print shows."""
    harness.require_feature("libotf2")
    with exporting.Exporter("otf2") as exporter:
        anchor = exporter.write(*args) / "traces.otf2"
        result = harness.execute(harness.require_program("otf2-print"), "-Werror", anchor)
    assert result.stderr == "" and "INVALID" not in result.stdout
    return [line for line in result.stdout.splitlines() if re.match(r"[A-Z_]+ +\d+ +\d+", line)]


def test_otf2_has_the_pairs_of_the_messages_view(ring):
    lines = print_otf2(ring)
    sends = Counter(re.findall(r"MPI_SEND +(\d+) +\d+ +Receiver: (\d+) ", "\n".join(lines)))
    assert sends == {(str(rank), str((rank + 1) % 3)): STEPS for rank in range(3)}
    assert sum(line.startswith("MPI_SEND") for line in print_otf2("--rank=1,2", ring)) == STEPS


def test_otf2_leaves_out_what_a_viewer_would_pair_wrongly(workspace):
    """As in sampled logs, only some ends of messages and members of collectives are logged."""
    a, b = ranks = simulated_job.create_ranks(2)
    b.lines.append("hot")
    for sequence in (2, 5):
        a.call("send", 0, 0, a.message("send", 1, size=sequence, sequence=sequence))
    # The receive that was posted first completes last.
    for sequence, order in ((5, 9), (20, 3)):
        fields = {"sequence": sequence, "post_order": order, "request": order}
        b.call("wait", 0, 0, b.message("receive", 0, size=sequence, **fields))
    for rank in (a, b, a):
        rank.call("barrier", 0, 0, rank.collective("barrier"))
    lines = print_otf2(simulated_job.record(workspace.directory, ranks, clock="fast"))
    events = Counter(line.split()[0] for line in lines if line.startswith("MPI_"))
    collectives = {"MPI_COLLECTIVE_BEGIN": 2, "MPI_COLLECTIVE_END": 2}
    assert events == {"MPI_SEND": 1, "MPI_RECV": 1, **collectives}
    assert re.findall(r"Length: (\d+)", "\n".join(lines)) == ["5", "5"]


def test_otf2_of_a_time_range_has_both_ends_of_each_message(ring):
    events = Counter(line.split()[0] for line in print_otf2("--from=2500us", "--to=8ms", ring))
    assert 0 < events["MPI_SEND"] == events["MPI_RECV"] < 3 * STEPS


@pytest.mark.parametrize("case", [("late_sender", 1), ("collectives",)])
def test_otf2_counts_equal_those_of_a_real_job(workspace, case):
    program = mpi.build("openmpi", "mpi/calls.c")
    path = mpi.record(workspace, "openmpi", 3, program, *case, mode="log,accum").profile
    events = Counter(line.split()[0] for line in print_otf2(path))
    kinds = Counter(message["kind"] for message in read_messages(path))
    assert events["MPI_SEND"] + events["MPI_ISEND"] == kinds["send"]
    assert events["MPI_RECV"] + events["MPI_IRECV"] == kinds["receive"]
    collective_count = events["MPI_COLLECTIVE_END"] + events["NON_BLOCKING_COLLECTIVE_COMPLETE"]
    assert collective_count == kinds["collective"] > 0
    call_count = sum(row["kind"] == "scope_end" for row in harness.read_view(path, "log"))
    assert call_count <= events["ENTER"] == events["LEAVE"] <= call_count + 1  # one is a poll


def test_otf2_of_a_program_without_messages():
    with exporting.Exporter("otf2") as exporter:
        events = Counter(line.split()[0] for line in print_otf2(exporter.record_all_kinds()))
    assert events.keys() == {"ENTER", "LEAVE"} and events["ENTER"] == events["LEAVE"]


def test_otf2_does_not_replace_an_archive(ring):
    harness.require_feature("libotf2")
    with exporting.Exporter("otf2") as exporter:
        directory = exporter.write(ring)
        result = harness.run_profile_dump("--export=otf2", "-o", directory, ring, status=1)
        assert "traces.otf2 exists" in result.stderr and (directory / "traces/0.evt").exists()
