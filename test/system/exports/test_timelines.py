"""The perfetto and chrome exports, as Perfetto's own trace processor reads them."""

import json
import math
import re
import resource
from collections import Counter
from pathlib import Path
from typing import Any

import cases
import exporting
import harness
import pytest
import viewers
from exporting import EXTREME_INTEGERS, UCX_ROUNDS, Exporter
from harness import MS, Arg, Row

SLICES = """
    select slice.id, slice.name, ts, dur, depth, category, slice.parent_id as parent,
        slice.track_id, slice.arg_set_id, track.type, utid,
        coalesce(track.name, thread.name) as track
    from slice join track on slice.track_id = track.id
        left join thread_track on thread_track.id = track.id left join thread using (utid)
    order by ts, depth"""
ARGS = "select arg_set_id, key, coalesce(int_value, real_value, string_value) as value from args"
COUNTERS = """select name, ts, value
    from counter join counter_track t on track_id = t.id order by ts"""
THREADS = """select process.name as process, thread.name, utid, upid
    from thread join process using (upid) where utid in (select utid from thread_track)"""
ERRORS = "select name, value from stats where value > 0 and severity != 'info'"


class Trace:
    def __init__(self, path: Path) -> None:
        self.tables = viewers.query(
            path,
            slices=SLICES,
            args=ARGS,
            counters=COUNTERS,
            threads=THREADS,
            flows="select slice_out, slice_in from flow",
            errors=ERRORS,
        )
        self.slices = self.tables["slices"]
        self.counts = Counter(each["name"] for each in self.slices)

    def find_all(self, name: str) -> list[Row]:
        return [each for each in self.slices if each["name"] == name]

    def find_one(self, name: str, **columns: Any) -> Row:
        return harness.find_row(self.slices, name, **columns)

    def get_children(self, parent: Row) -> list[Row]:
        return [each for each in self.slices if each["parent"] == parent["id"]]

    def get_args(self, owner: Row) -> dict[str, Any]:
        """Without the prefix that says which format they came in."""
        rows = [each for each in self.tables["args"] if each["arg_set_id"] == owner["arg_set_id"]]
        return {each["key"].split(".", 1)[-1]: each["value"] for each in rows}


@pytest.mark.viewer
class TestPerfetto:
    @pytest.fixture
    def export_format(self):
        return "perfetto"

    # How far a duration may be from the log's, in nanoseconds.
    tolerance = 0

    def load(self, exporter: Exporter, *args: Arg) -> Trace:
        trace = Trace(exporter.write(*args))
        assert trace.tables["errors"] == []
        return trace

    def assert_site(self, trace: Trace, scope: Row, line: int) -> None:
        args = trace.get_args(scope)
        assert re.search("all_kinds.c$", args["file_name"])
        assert (args["line_number"], args["function_name"]) == (line, "scopes")
        assert scope["category"] == "all_kinds"
        assert trace.get_args(trace.find_one("job"))["color"] == "#b00000"

    def get_open_args(self, trace: Trace, name: str) -> dict[str, Any]:
        assert trace.find_one(name)["dur"] == -1
        return harness.find_row(
            [trace.get_args(each) for each in trace.find_all("(still open)")], slice=name
        )

    def assert_equal_to_log(self, trace: Trace, *args: Arg) -> None:
        """Every finished scope is a slice with its depth and duration, and there are no others."""
        expected = [row for row in exporting.read_logged_scopes(*args) if row["name"] != "on fiber"]
        assert len(expected) > 4
        for name in {row["name"] for row in expected}:
            rows = sorted(
                (row["depth"], row["duration_ns"]) for row in expected if row["name"] == name
            )
            slices = sorted((each["depth"], each["dur"]) for each in trace.find_all(name))
            assert [depth for depth, _ in slices] == [depth for depth, _ in rows], name
            for (_, actual), (_, duration) in zip(slices, rows):
                assert actual == pytest.approx(duration, abs=self.tolerance), name

    def test_every_kind_of_record(self, exporter):
        profile = exporter.record_all_kinds()
        trace = self.load(exporter, profile)
        self.assert_equal_to_log(trace, profile)
        self.check_scopes(exporter, trace)
        self.check_data(trace)
        self.check_markers(trace)
        self.check_spans(trace)
        self.check_requests(trace)
        self.check_tracks(trace)

    def check_scopes(self, exporter: Exporter, trace: Trace) -> None:
        outer = trace.find_one("outer", track="client")
        assert 7 * MS <= outer["dur"] <= exporter.outer_ns
        names = [each["name"] for each in trace.get_children(outer)]
        assert names == ["inner", "inner", "inner", "named late"]
        source = (harness.PROGRAMS / "exports/all_kinds.c").read_text().splitlines()
        self.assert_site(trace, outer, source.index('    UCS_PROFILE_SCOPE("outer");') + 1)
        tick = harness.find_row(trace.get_children(trace.find_one("named late")), "tick")
        assert [trace.get_args(tick)[key] for key in ("param32", "param64")] == [7, 9]
        load, solve = trace.get_children(trace.find_one("job"))
        assert (load["name"], solve["name"]) == ("load", "solve")
        assert load["ts"] + load["dur"] == pytest.approx(solve["ts"], abs=self.tolerance)

    def check_data(self, trace: Trace) -> None:
        args = trace.get_args(trace.find_one("data"))
        expected = {"signed": -7, "real": 2.5, "text": 'a "b"\n\ufffd', "volume_bytes": 4096}
        expected.update({"numbers[0]": -1, "numbers[2]": 300, "large[0]": 0.5, "large[511]": 0})
        expected.update(blob="01ab", large_cut_from_bytes=8000)
        assert {key: args.get(key) for key in expected} == expected
        assert args["pointer"] in (0x1234, "0x1234")
        assert trace.get_args(trace.find_one("signed"))["signed"] == 8
        assert trace.counts["undefined"] == 1
        for name, values in (("queue", [-5, 5, 15]), ("load factor", [0, 0.25, 0.5])):
            points = [each for each in trace.tables["counters"] if each["name"].startswith(name)]
            assert [each["value"] for each in points] == values

    def check_markers(self, trace: Trace) -> None:
        trace.find_one("for all", type="track")
        trace.find_one("for process", type="process_track")
        trace.find_one("for thread", track="client")
        lasting = [each for each in trace.slices if each["track"] == "client: markers"]
        assert [each["name"] for each in lasting] == ["calm", "busy", "calm"]
        frames = [each for each in trace.find_all("frame") if each["dur"] > 0]
        assert [each["track"] for each in frames] == ["client: frame"] * 2
        for first, second in (lasting[:2], frames):
            assert first["dur"] > MS
            assert first["ts"] + first["dur"] == pytest.approx(second["ts"], abs=self.tolerance)

    def check_spans(self, trace: Trace) -> None:
        assert (trace.counts["transfer"], trace.counts["overlap"]) == (2, 2)
        for first, second in zip(trace.find_all("transfer"), trace.find_all("overlap")):
            assert MS <= first["dur"] <= second["ts"] + second["dur"] - first["ts"] - MS
            assert first["ts"] + first["dur"] >= second["ts"]
            assert trace.get_args(first)["volume_bytes"] == 64

    def check_requests(self, trace: Trace) -> None:
        requests = [each for each in trace.find_all("send") if each["type"] == "process_track"]
        assert (len(requests), len({each["track_id"] for each in requests})) == (4, 2)
        for request in requests:
            served, freed = trace.get_children(request)
            assert (served["name"], freed["name"]) == ("served", "free")
            assert served["dur"] > MS
            assert served["dur"] + freed["dur"] == pytest.approx(request["dur"], abs=self.tolerance)
            assert trace.get_args(request)["param32"] == 512
        by_id = {each["id"]: each for each in trace.slices}
        flows = [[by_id[end] for end in flow.values()] for flow in trace.tables["flows"]]
        assert Counter(
            tuple(f"{end['name']} on {end['track']}" for end in ends) for ends in flows
        ) == {("send on client", "served on server"): 4, ("served on server", "free on client"): 4}
        for start, end in flows:
            assert trace.get_args(start)["request"] == trace.get_args(end)["request"]

    def check_tracks(self, trace: Trace) -> None:
        scope = trace.find_one("on fiber", track="fibers: first")
        (inactive,) = trace.get_children(scope)
        assert inactive["name"] == "(suspended)"
        assert 5 * MS <= inactive["dur"] <= scope["dur"] - MS
        assert trace.get_args(scope)["suspended_ns"] == pytest.approx(inactive["dur"], abs=2)

    def test_cpus_and_context_switches(self, exporter):
        result = exporter.run_program(
            harness.build("exports/all_kinds.c"), mode="log", extra="cpu,switches"
        )
        trace = self.load(exporter, result.profile)
        cpus = [each["name"] for each in trace.slices if each["track"] == "client: CPU"]
        assert re.search(r"^CPU \d+(,CPU \d+)*$", ",".join(cpus))
        harness.require_switches(result.stderr)
        leaf = trace.find_all("leaf")[0]
        inactive = [each for each in trace.slices if each["track"] == "client: off CPU"]
        inactive = [
            each for each in inactive if leaf["ts"] <= each["ts"] < leaf["ts"] + leaf["dur"]
        ]
        assert "blocked" in [each["name"] for each in inactive]
        assert 1.5 * MS <= sum(each["dur"] for each in inactive) <= leaf["dur"] + 0.1 * MS

    def test_wrapped_ring_is_marked(self, exporter):
        profile = exporter.record_edge_case("steps", 50_000, log_size="64k")
        trace = self.load(exporter, profile)
        notice = trace.find_one("(records lost)")
        lost = trace.get_args(notice)["records"]
        # A step is four records, of which the first step here may have lost some.
        assert 200_001 <= lost + 4 * trace.counts["step"] <= 200_004
        assert 1000 <= trace.counts["step"] <= 10_000
        assert (
            trace.find_all("step")[0]["ts"] - MS <= notice["ts"] <= trace.find_all("step")[1]["ts"]
        )
        total = harness.find_row(harness.read_view(profile, "summary"), "run")["total_ns"]
        assert trace.find_one("run", depth=0)["dur"] == pytest.approx(total, abs=total / 1000)

    def test_recycled_threads_are_marked(self, exporter):
        trace = self.load(exporter, exporter.record_edge_case("threads", 1200))
        assert 500 <= trace.counts["brief"] <= 1199
        lost = 2 * (1200 - trace.counts["brief"])
        assert f"with {lost:,} records" in trace.get_args(trace.find_one("(records lost)"))["note"]

    def test_outliers_join_the_timeline(self, exporter):
        profile = exporter.record_edge_case("outlier", 20_000, log_size="64k")
        trace = self.load(exporter, "--outliers", profile)
        stall = trace.find_one("stall", depth=2)
        expected = harness.find_row(harness.read_view(profile, "summary"), "stall")["total_ns"]
        assert 50 * MS <= stall["dur"] <= expected * 1.001
        assert trace.find_all("(records lost)")[-1]["ts"] > stall["ts"]
        # No request reaches across a gap to another at its address.
        requests = [each for each in trace.find_all("ask") if each["type"] == "process_track"]
        for gap in trace.find_all("(records lost)"):
            assert [r for r in requests if r["ts"] < gap["ts"] <= r["ts"] + r["dur"]] == []
        assert max(each["dur"] for each in requests) > stall["dur"]

    def test_killed_process_shows_what_was_open(self, exporter):
        trace = self.load(exporter, exporter.record_edge_case("die", 10))
        assert (trace.counts["step"], trace.counts["(died)"]) == (10, 1)
        assert self.get_open_args(trace, "stuck")["fd"] == 3
        for name in ("stuck", "(unnamed)", "unstopped"):
            assert self.get_open_args(trace, name)["ended"] == "still open"

    def test_request_older_than_the_ring_is_open(self, exporter):
        trace = self.load(exporter, exporter.record_edge_case("die", 50_000, log_size="64k"))
        assert self.get_open_args(trace, "unanswered")["ended"] == "still open"

    @pytest.mark.plain_build
    def test_unfreed_requests_older_than_the_ring_take_no_memory(self, exporter):
        profile = exporter.record_edge_case("unfreed", 400_000, log_size="64k")
        exporter.write(profile)
        limit = (16 << 20, 16 << 20)
        harness.run_profile_dump(
            f"--export={exporter.format}",
            "-o",
            "limited",
            profile,
            cwd=exporter.directory,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit),
        )
        written = (exporter.directory / "limited").read_bytes()
        assert written == (exporter.directory / "export").read_bytes()
        assert written.count(b"still open") == 400_000 + (exporter.format == "perfetto")

    def test_request_whose_end_is_lost_is_not_open(self, exporter):
        trace = self.load(exporter, exporter.record_edge_case("lose_free", 50_000, log_size="64k"))
        request = trace.find_one("answered", type="process_track")
        assert trace.get_args(request)["ended"] == "its end may be lost"

    def test_scopes_too_deep_for_perfetto_are_counted(self, exporter):
        levels = self.load(exporter, exporter.record_edge_case("deep", 1000))
        assert [each["depth"] for each in levels.slices] == list(range(250))
        assert levels.get_args(levels.slices[-1])["deeper_scopes_left_out"] == 750

    def test_spans_take_as_many_tracks_as_overlap(self, exporter):
        spans = self.load(exporter, exporter.record_edge_case("overlaps", 20)).find_all("span")
        assert [each["depth"] for each in spans] == [0] * 60
        assert len({each["track_id"] for each in spans}) == 3

    def test_names_stay_text(self, exporter):
        trace = self.load(exporter, exporter.record_edge_case("names"))
        assert [each["name"] for each in trace.slices] == exporting.SPECIAL_NAMES
        assert trace.slices[0]["track"] == "new\nline"

    def test_coarse_clock_keeps_nesting_and_is_marked(self, exporter):
        trace = self.load(exporter, exporter.unpack_coarse_profile())
        shapes = Counter((each["name"], each["depth"]) for each in trace.slices)
        note = ("(estimated times)", 0)
        assert shapes == {("run", 0): 1, ("step", 1): 2000, ("part", 2): 2000, note: 1}
        assert "estimated" in trace.tables["threads"][0]["process"]

    def test_ucx_file(self, exporter):
        profile = exporter.record_with_ucx()
        trace = self.load(exporter, profile)
        self.assert_equal_to_log(trace, profile)
        assert trace.counts["inner"] == 4 * UCX_ROUNDS
        assert len(trace.tables["flows"]) == 4 * UCX_ROUNDS

    def test_equal_pids_and_tids_stay_apart(self, exporter):
        trace = self.load(exporter, *exporter.record_same_ids_on_two_hosts())
        assert [each["depth"] for each in trace.find_all("all")] == [0] * 4
        assert len({each["utid"] for each in trace.find_all("all")}) == 4
        processes = Counter(each["process"] for each in trace.tables["threads"])
        assert list(processes.values()) == [2, 2]
        assert re.search(
            r"on alpha \(pid (\d+) #1\)\n.* on beta \(pid \1 #2\)$", "\n".join(sorted(processes))
        )

    def test_containers_with_pid_1_stay_apart(self, exporter):
        prefix = cases.require_namespaces("--pid", "--fork")
        program = harness.build("exports/edge_cases.c")
        profiles = [exporter.record(*prefix, program, "steps", 1) for _ in range(3)]
        trace = self.load(exporter, *profiles)
        assert len({each["utid"] for each in trace.find_all("run")}) == 3
        threads = sorted(trace.tables["threads"], key=lambda thread: thread["process"])
        assert len({each["upid"] for each in threads}) == 3
        assert [each["process"][-10:] for each in threads] == [f"(pid 1 #{n})" for n in (1, 2, 3)]

    def test_pause_is_marked_and_ends_counters(self, exporter):
        trace = self.load(exporter, exporter.record_edge_case("pause_counter"))
        pause = trace.find_one("(paused)", type="process_track")
        before, ended, after = trace.tables["counters"]
        assert (before["value"], after["value"]) == (5, 7)
        assert ended["value"] is None or math.isnan(ended["value"])
        assert ended["ts"] == pause["ts"] >= before["ts"] + MS
        assert 20 * MS <= pause["dur"] <= after["ts"] - pause["ts"] - 5 * MS

    def test_pause_is_clipped_to_the_selected_time(self, exporter):
        profile = exporter.record_edge_case("pause_counter")
        start = self.load(exporter, profile).find_one("(paused)")["ts"] + MS
        trace = self.load(exporter, f"--from={start}ns", f"--to={start + MS}ns", profile)
        pause = trace.find_one("(paused)")
        assert (pause["ts"], pause["dur"]) == pytest.approx((start, MS), abs=self.tolerance)

    def read_integers(self, trace: Trace) -> dict[str, int]:
        values = trace.get_args(trace.find_one("integers"))
        values["array_uint64"] = values["array_uint64[0]"]
        # The trace processor returns an unsigned annotation's bits as signed.
        for name in ("arg_uint64", "array_uint64"):
            values[name] %= 2**64
        for counter in trace.tables["counters"]:
            instant = trace.find_one(counter["name"], ts=counter["ts"])
            values[counter["name"]] = int(trace.get_args(instant)["exact_value"])
            assert counter["value"] == float(values[counter["name"]])
        return values

    def test_integers_are_exact(self, exporter):
        values = self.read_integers(self.load(exporter, exporter.record_edge_case("integers")))
        assert {key: values[key] for key in EXTREME_INTEGERS} == EXTREME_INTEGERS

    def test_selection_by_name_and_thread(self, exporter):
        profile = exporter.record_all_kinds()
        trace = self.load(exporter, "--name=outer,leaf", profile)
        assert trace.counts == {"outer": 1, "leaf": 3}
        assert len(trace.get_children(trace.find_one("outer"))) == 3
        assert self.load(exporter, "-T", "server", profile).counts == {"serve": 4, "served": 4}

    def test_selection_by_time_cuts_scopes_and_requests(self, exporter):
        profile = exporter.record_all_kinds()
        end = min(row["time_ns"] for row in exporting.read_logged_scopes(profile, "--name=serve"))
        start, stop = end - MS // 2, end + MS // 2
        trace = self.load(exporter, f"--from={start}ns", f"--to={stop}ns", profile)
        assert min(each["ts"] for each in trace.slices) == pytest.approx(start, abs=self.tolerance)
        ends = [each["ts"] + each["dur"] for each in trace.slices]
        assert max(ends) == pytest.approx(stop, abs=self.tolerance)
        assert (trace.counts["outer"], trace.counts["send"]) == (0, 2)
        assert trace.get_args(trace.find_all("send")[0])["ended"] == "after the selected time"

    def test_profile_without_a_log_is_refused(self, exporter):
        exporter.assert_refused("PROFILE_MODE=log", exporter.record_all_kinds(mode="accum"))


class TestChrome(TestPerfetto):
    @pytest.fixture
    def export_format(self):
        return "chrome"

    # Perfetto rounds microseconds down, and begins and ends at one time are moved apart.
    tolerance = 4

    def load(self, exporter: Exporter, *args: Arg) -> Trace:
        trace = super().load(exporter, *args)
        self.events = json.loads(
            (exporter.directory / "export").read_text(), parse_constant=pytest.fail
        )
        return trace

    def read_integers(self, trace: Trace) -> dict[str, int]:
        events = self.events["traceEvents"]
        (values,) = [each["args"] for each in events if each["ph"] == "E"]
        (values["array_uint64"],) = values["array_uint64"]
        # JavaScript would round these if they were numbers.
        assert (values["arg_odd"], values["arg_uint32"]) == (str(2**53 + 1), 2**32 - 1)
        values.update({each["name"]: each["args"]["value"] for each in events if each["ph"] == "C"})
        return {name: int(value) for name, value in values.items()}

    def test_a_slice_with_nothing_inside_is_one_event(self, exporter):
        profile = exporter.record_edge_case("steps", 1000)
        self.assert_equal_to_log(self.load(exporter, profile), profile)
        kinds = Counter((each["name"], each["ph"]) for each in self.events["traceEvents"])
        assert (kinds["step", "B"], kinds["part", "B"] + kinds["part", "X"]) == (1000, 1000)
        assert kinds["part", "X"] > 0

    def assert_site(self, trace: Trace, scope: Row, line: int) -> None:
        assert re.search(f"^all_kinds,.*all_kinds.c:{line} in scopes$", scope["category"])
        colored = [each for each in self.events["traceEvents"] if "cname" in each]
        assert [(each["name"], each["cname"]) for each in colored] == [("job", "terrible")]

    def get_open_args(self, trace: Trace, name: str) -> dict[str, Any]:
        scope = trace.find_one(name)
        assert scope["ts"] + scope["dur"] == pytest.approx(trace.find_one("(died)")["ts"], abs=4)
        return trace.get_args(scope)
