"""The slowest view and --trace."""

import re

import harness
import pages
import pytest
import scenario
from harness import MS, US, find_row, read_view
from scenario import (
    LASTING,
    MARKER,
    Script,
    assert_columns,
    each_source,
    read_text,
    run_script,
    select_columns,
)


class TestSlowest:
    @each_source
    def test_the_five_slowest_of_each_name_with_time_thread_and_path(self, workspace, mode):
        script = Script()
        script.call("query", 150)
        script.thread = 1
        script.step("name", name="worker")
        with script.scope("serve"):
            for ns in (100, 900, 300, 200, 700, 500):
                script.call("query", ns, line=ns % 200)
        profile = run_script(workspace, script, mode)
        rows = read_view(profile, "slowest")
        assert select_columns(rows, "duration_ns") == [2700, 900, 700, 500, 300, 200]
        tid = find_row(read_view(profile, "threads"), "worker")["tid"]
        assert_columns(rows[1], time_ns=250, tid=tid, thread="worker", path="serve;query")
        assert_columns(rows[1], blocked_ns=None, error_ns=None)

    @each_source
    def test_lasting_markers_rank_by_how_long_they_were_in_force(self, workspace, mode):
        script = Script()
        script.thread = 1
        script.record(MARKER, "load", LASTING)
        script.wait(300)
        script.record(MARKER, "instant")
        with script.scope("step"):
            script.wait(100)
            script.record(MARKER, "run", LASTING)
        script.wait(900)
        script.record(MARKER, "load", LASTING)
        script.wait(200)
        expected = [("run", 400, 900), ("step;load", 0, 400), ("load", 1300, 200)]
        profile = run_script(workspace, script, mode)
        rows = read_view(profile, "slowest", "--name=load,run,instant")
        assert select_columns(rows, "path", "time_ns", "duration_ns") == expected
        if mode == "log":
            trace = read_text("--trace=run", profile)
            assert re.search(r"took 900 ns(.*\n)+.*run.*<== slowest", trace)

    def test_a_marker_whose_end_the_ring_has_lost_is_not_ranked(self, workspace):
        script = Script()
        script.thread = 1
        with script.scope("call"):
            script.record(MARKER, "load", LASTING)
            script.wait(50 * MS)
        script.call("call", 100, times=20_000)
        script.record(MARKER, "run", LASTING)
        script.call("call", 100, times=20_000)
        script.record(MARKER, "save", LASTING)
        script.wait(700)
        profile = run_script(workspace, script, "log", log_size="64k")
        assert "load" in select_columns(read_view(profile, "log", "--outliers"), "name")
        rows = read_view(profile, "slowest", "--name=load,run,save")
        assert select_columns(rows, "name", "duration_ns") == [("save", 700)]

    def test_a_table_looks_the_same_whether_or_not_it_is_buffered_for_sorting(self, workspace):
        script = Script()
        for ns, name in enumerate(("\u6f22\u5b57" * 20, "tab\t", "x" * 50, "y"), 1):
            with script.scope("outer"):
                script.call(name, 10**ns, times=3)
        script.request("ask", {"free": 5}, size=7)
        profile = run_script(workspace, script)
        for options in (["--width=0"], ["--width=70"], ["--top=3"]):
            table = read_text("--view=slowest", *options, profile)
            assert table == read_text("--view=slowest", "--sort=duration", *options, profile)
        assert "14 more rows" in table

    @pytest.mark.plain_build
    def test_a_table_of_many_sites_is_not_held_in_memory(self, workspace):
        profile = workspace.record(pages.build_program(), "sites", 100_000, mode="accum")
        table = harness.run_profile_dump(
            "--view=slowest", profile, preexec_fn=harness.make_memory_limiter(72)
        ).stdout
        assert len(set(re.findall(r"^site_\d+", table, re.MULTILINE))) == 100_000

    @pytest.mark.parametrize("mode", ("log", "log,accum"))
    def test_a_stall_and_its_children_survive_a_wrapped_ring(self, workspace, mode):
        script = Script()
        script.call("call", 100, times=50)
        with script.scope("call"):
            script.call("lock", 49 * MS)
            script.call("copy", MS)
        script.call("call", 100, times=60_000)
        profile = run_script(workspace, script, mode, log_size="64k")
        assert_columns(
            read_view(profile, "slowest")[0], name="call", duration_ns=50 * MS, time_ns=5000
        )
        trace = read_text("--trace=CALL", profile)
        assert re.search(r"50\.0 ms  call +<== slowest\n.* 49\.0 ms    lock\n.*    copy\n", trace)
        assert 12 <= len(trace.splitlines()) <= 20
        assert "lock" not in select_columns(read_view(profile, "log"), "name")
        assert "lock" in select_columns(read_view(profile, "log", "--outliers"), "name")

    def test_a_range_that_starts_in_a_gap_does_not_lengthen_the_calls_before_it(self, workspace):
        script = Script()
        with script.scope("run"):
            for index in range(20_000):
                with script.scope("iteration"), script.scope("call"):
                    script.call("step", 50 * MS if index == 0 else 1000, times=1 + index % 2)
        profile = run_script(workspace, script, "log", log_size="64k")
        trace = read_text("--view=log", "--outliers", "--from=60ms", profile)
        assert re.search(r"records missing.*\n.* 80\.0 ms  run +continued\n", trace)
        assert "its end is lost" not in trace

    @pytest.mark.parametrize("mode", ("log", "log,accum"))
    def test_a_trace_has_all_of_a_scope_that_was_suspended(self, workspace, mode):
        script = Script()
        script.step("track", 1, name="fiber")
        with script.scope("await"):
            script.call("before", 100)
            script.step("track", 0)
            script.wait(MS)
            script.step("track", 1)
            script.call("step", 10, times=20)
        script.step("track", 0)
        trace = read_text("--trace=await", run_script(workspace, script, mode))
        assert re.search(r"300 ns  await +<== slowest, suspended 1\.00 ms\n", trace)
        assert trace.count(" step\n") == 20

    def test_a_trace_highlights_its_own_call_and_no_neighbour(self, workspace):
        script = Script()
        with script.scope("call"):
            script.wait(1)
            script.call("call", 999)
        script.record(scenario.MARKER, "loading", scenario.LASTING)
        script.wait(500)
        script.record(scenario.MARKER, "ready", scenario.LASTING)
        profile = run_script(workspace, script)
        for name, time in (("call", "0.000000000"), ("loading", "0.000001000")):
            highlighted = re.findall(
                r"(\S+) s .*<== slowest", read_text(f"--trace={name}", profile)
            )
            assert highlighted == [time]

    @pytest.mark.parametrize("clock", ("auto", "monotonic", "fast"))
    def test_the_page_finds_every_slowest_call_in_the_log_under_each_clock(self, workspace, clock):
        profile = workspace.record(pages.build_program(), "server", clock=clock)
        data = pages.read_data(pages.export(profile))
        highlighted = [item for item in pages.iter_items(data) if "callId" in item.details]
        assert len(highlighted) == len(data["slowest"]["rows"])
        assert {item.track for item in highlighted} == {"scopes", "requests"}
        steps = [len(item.details["steps"]) // 3 for item in highlighted if item.name == "get"]
        assert steps == [5] * 5
        for name, lines in (("disk", 1), ("get", 5)):
            assert read_text(f"--trace={name}", profile).count("<== slowest") == lines

    def test_a_trace_says_what_it_lacks(self, workspace):
        script = Script()
        script.call("call", 100)
        result = harness.run_profile_dump("--trace=other", run_script(workspace, script), status=2)
        assert "no finished call or request is named 'other'" in result.stderr
        result = harness.run_profile_dump(
            "--trace=call", run_script(workspace, script, "accum"), status=2
        )
        assert "PROFILE_MODE=log" in result.stderr


class TestTimeRange:
    @pytest.fixture
    def profile(self, workspace, kind):
        """Slow calls of 200, 90, 80, 70 and 50 ms end at 0.2, 0.3, 0.4, 0.5 and 0.6 s.

        The ring holds only the last fast ones.
        """
        script = Script()

        def add_call(ns):
            if kind == "scope":
                script.call("query", ns)
            else:
                script.request("query", {"free": ns})

        for index, duration in enumerate((200, 90, 80, 70, 50)):
            script.wait((200 + 100 * index - duration) * MS - script.now)
            add_call(duration * MS)
            for _ in range(8000 if index == 4 else 3000):
                add_call(100)
        add_call(7 * US)
        return run_script(workspace, script, log_size="48k")

    @pytest.mark.parametrize("kind", ("scope", "request"))
    def test_a_trace_finds_the_slowest_in_the_range_or_says_what_is_gone(self, profile):
        trace = read_text("--trace=query", "--from=550ms", profile)
        assert "took 50.0 ms, from 0.550000000 s" in trace
        assert ("<== slowest" in trace) != ("Its records are not in the log" in trace)
        assert "overwritten" not in trace

        trace = read_text("--trace=query", "--from=600.1ms", profile)
        assert re.search(r"took 7\.00 us(.*\n)+.*<== slowest", trace)
        assert "A slower call may have been overwritten, of up to 50.0 ms" in trace

        trace = read_text("--trace=query", "--from=500.15ms", "--to=500.16ms", profile)
        assert trace.startswith("Records in the selected range are gone")

    @pytest.mark.parametrize("kind", ("scope", "request"))
    def test_a_call_in_both_the_log_and_the_totals_is_listed_once(self, profile):
        rows = read_view(profile, "slowest", "--from=1ns")
        assert select_columns(rows, "duration_ns") == [ms * MS for ms in (200, 90, 80, 70, 50)]
