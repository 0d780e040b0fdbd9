"""The paraver export, against the grammar of its files."""

import resource
from collections import Counter

import exporting
import harness
import paraver
import pytest
from exporting import Exporter
from harness import MS, Arg, assert_same_items


@pytest.fixture
def export_format():
    return "paraver"


def load_trace(exporter: Exporter, *args: Arg) -> paraver.Trace:
    return paraver.Trace(exporter.write(*args))


def test_scopes_nest_and_equal_the_log(exporter):
    profile = exporter.record_all_kinds()
    trace = load_trace(exporter, profile)
    scopes = trace.get_intervals("Scope")
    assert Counter(each.path for each in scopes)["outer;inner;leaf"] == 3
    (outer,) = [each for each in scopes if each.path == "outer"]
    assert 7 * MS <= outer.duration <= exporter.outer_ns
    assert trace.get_thread_name(outer.thread) == "all_kinds: client"
    others = ("load", "solve", "on fiber")
    expected = [row for row in exporting.read_logged_scopes(profile) if row["name"] not in others]
    assert_same_items(
        [(each.path.split(";")[-1], each.duration) for each in scopes if each.path != others[2]],
        [(row["name"], row["duration_ns"]) for row in expected],
    )


def test_a_note_counts_the_values_that_are_not_finite(exporter):
    output = exporter.directory / "run.prv"
    result = harness.run_profile_dump("-o", output, exporter.record_all_kinds())
    assert "1 such value is left out" in result.stderr


def test_described_types_labels_and_colors(exporter):
    trace = load_trace(exporter, exporter.record_all_kinds())
    load, solve, job = trace.get_intervals("job")
    assert [load.path, solve.path, job.path] == ["job;load", "job;solve", "job"]
    assert 3 * MS <= solve.duration <= job.duration - MS
    assert (trace.get_type("job").number, trace.get_type("job").labels[2]) == (4000, "solve")
    assert (trace.get_type("tick").number, trace.get_labels("tick")) == (4001, ["seventh"])
    colors = {
        name: trace.colors.get(value) for value, name in trace.get_type("Scope").labels.items()
    }
    assert (colors["job"], colors["outer"]) == ("{176,0,0}", None)


def test_data_markers_frames_and_spans(exporter):
    trace = load_trace(exporter, exporter.record_all_kinds())
    expected = {"queue": [-5, 5, 15], "load factor (times 1e2)": [0, 25, 50]}
    expected.update(signed=[-7, 8], numbers=[-1, 2, 300], volume_bytes=[4096, 64, 64])
    for name, values in expected.items():
        assert sorted(event.value for event in trace.get_events(name)) == sorted(values), name
    assert trace.get_labels("text") == ['a "b"\\n\ufffd']
    assert trace.get_labels("Marker") == ["for all", "for process", "for thread"]
    lasting, frames = trace.get_intervals("Lasting marker"), trace.get_intervals("Frames of frame")
    assert [each.path for each in lasting + frames] == "calm busy calm 1 2".split()
    spans = trace.get_intervals("Span")
    names = [trace.get_thread_name(each.thread) for each in spans]
    assert names == ["all_kinds: transfer", "all_kinds: overlap"] * 2
    assert min(each.duration for each in lasting + frames + spans) > MS


def test_requests_are_messages(exporter):
    trace = load_trace(exporter, exporter.record_all_kinds())
    routes = [(*map(trace.get_thread_name, each[:2]), each[3]) for each in trace.messages]
    client, server = "all_kinds: client", "all_kinds: server"
    assert Counter(routes) == {(client, server, 512): 4, (server, client, 512): 4}
    assert Counter(trace.get_labels("Request stage")) == dict(send=4, served=4, free=4)


def test_states_and_cpus(exporter):
    result = exporter.run_program(
        harness.build("exports/all_kinds.c"), mode="log", extra="cpu,switches"
    )
    trace = load_trace(exporter, result.profile)
    assert 0 not in [event.cpu for event in trace.get_events("Scope")]
    fiber = [each for each in trace.states if "fibers: first" in trace.get_thread_name(each.thread)]
    assert max(each.duration for each in fiber if each.path == "Suspended") > 5 * MS
    client = [each for each in trace.states if each.thread == (1, 1)]
    for before, after in zip(client, client[1:]):
        assert before.begin + before.duration == after.begin
    harness.require_switches(result.stderr)
    blocked = sum(each.duration for each in client if each.path == "Blocked")
    assert 15 * MS <= blocked <= trace.end


def test_ranks_are_tasks(exporter):
    program = harness.build("exports/edge_cases.c")
    for rank in (1, 2, 0):
        exporter.record(program, "steps", rank + 1, env={"PMI_RANK": rank})
    trace = load_trace(exporter, exporter.directory)
    assert [name[:6] for name in trace.names["TASK"]] == ["rank 0", "rank 1", "rank 2"]
    steps = [each.thread for each in trace.get_intervals("Scope") if each.path == "run;step"]
    assert Counter(steps) == {(1, 1): 1, (2, 1): 2, (3, 1): 3}
    assert len(load_trace(exporter, "--rank=1", *exporter.directory.glob("*.prof")).tasks) == 1


def test_hosts_are_nodes_and_equal_tids_stay_apart(exporter):
    trace = load_trace(exporter, *exporter.record_same_ids_on_two_hosts())
    assert (trace.names["NODE"], trace.tasks) == (["alpha", "beta"], [(2, 1), (2, 2)])
    threads = [each.thread for each in trace.get_intervals("Scope") if each.path == "all"]
    assert_same_items(threads, [(1, 1), (1, 2), (2, 1), (2, 2)])


def test_killed_process_with_a_wrapped_ring(exporter):
    trace = load_trace(exporter, exporter.record_edge_case("die", 50_000, log_size="64k"))
    assert trace.get_intervals("Scope")[-1].path == "stuck"
    assert trace.get_labels("Notice") == ["(records lost)", "(died)"]


def test_depth_is_unlimited(exporter):
    assert (
        len(load_trace(exporter, exporter.record_edge_case("deep", 1000)).get_intervals("Scope"))
        == 1000
    )


def test_names_stay_on_their_lines(exporter):
    paths = [
        each.path
        for each in load_trace(exporter, exporter.record_edge_case("names")).get_intervals("Scope")
    ]
    assert paths == [name.replace("\n", "\\n") for name in exporting.SPECIAL_NAMES]


def test_coarse_clock_is_marked(exporter):
    trace = load_trace(exporter, exporter.unpack_coarse_profile())
    assert trace.names["TASK"] == ["steps (estimated times)"]
    assert Counter(each.path for each in trace.get_intervals("Scope"))["run;step;part"] == 2000


def test_records_of_several_processes_are_merged_by_time(exporter):
    """paraver.Trace checks the order. The records exceed what the sorter holds in memory."""
    program = harness.build("exports/edge_cases.c")
    processes = [exporter.start_program(program, "outlier", 6000, mode="stream") for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    trace = load_trace(exporter, exporter.directory)
    calls = [each.thread for each in trace.get_intervals("Scope") if each.path == "all;call"]
    assert Counter(calls) == {(1, 1): 6000, (2, 1): 6000}


@pytest.mark.plain_build
def test_sorting_needs_no_memory_per_record(exporter):
    profile = exporter.record_edge_case("steps", 500_000, mode="stream")
    output = exporter.directory / "large.prv"
    limit = (20 << 20, 20 << 20)
    harness.run_profile_dump(
        "-o", output, profile, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit)
    )
    # The header, one state, and a begin and an end for each scope.
    assert output.read_bytes().count(b"\n") == 2 + 2 * (1 + 2 * 500_000)


def test_unusable_temporary_directory_is_an_error(exporter):
    profile = exporter.record_edge_case("steps", 100_000, mode="stream")
    missing = exporter.directory / "missing"
    result = harness.run_profile_dump(
        "-o",
        exporter.directory / "export.prv",
        profile,
        env=harness.make_environment({"TMPDIR": missing}),
        status=1,
    )
    assert f"{missing} (TMPDIR): No such file or directory" in result.stderr
    assert list(exporter.directory.glob("export*")) == []


def test_names_that_share_a_type_are_reported(exporter):
    profile = exporter.record_edge_case("shared_type")
    output = exporter.directory / "export.prv"
    notes = harness.run_profile_dump("-o", output, profile).stderr
    assert '"first", "second" share the Paraver event type 4000' in notes
    assert "4001" not in notes
    trace = paraver.Trace(output)
    assert (trace.get_values("first, second"), trace.get_values("alone")) == ([1, 2], [3, 4])
    assert harness.run_profile_dump("--name=first", "-o", output, profile).stderr == ""


def test_integers_are_exact(exporter):
    trace = load_trace(exporter, exporter.record_edge_case("integers"))
    for name, expected in exporting.EXTREME_INTEGERS.items():
        assert trace.get_values(name) == [min(expected, 2**63 - 1)], name
        if expected >= 2**63:
            assert trace.get_values(f"{name} (minus 2^63)") == [expected - 2**63], name


def test_integer_in_a_scaled_type_is_exact(exporter):
    trace = load_trace(exporter, exporter.record_edge_case("mixed_counter"))
    assert trace.get_values("mixed (exact)") == [2**63 - 3]


def test_pause_is_marked_and_ends_counters(exporter):
    trace = load_trace(exporter, exporter.record_edge_case("pause_counter"))
    (pause,) = trace.get_intervals("(paused)")
    before, ended, after = trace.get_events("depth")
    assert (before.value, ended.value, after.value) == (5, 0, 7)
    assert ended.time == pause.begin >= before.time + MS
    assert 20 * MS <= pause.duration <= after.time - pause.begin - 5 * MS


def test_profile_without_a_log_is_refused(exporter):
    exporter.assert_refused("PROFILE_MODE=log", exporter.record_all_kinds(mode="accum"))
