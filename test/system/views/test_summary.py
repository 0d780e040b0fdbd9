"""The summary, tree, counters, info and threads views, from totals and from the log alike."""

import collections
import random
import re

import harness
import pages
import pytest
import scenario
from harness import MS, US, find_row, read_view
from scenario import Script, assert_columns, read_text, each_source, run_script, select_columns


def make_nested_script() -> Script:
    script = Script()
    for _ in range(10):
        with script.scope("outer"):
            script.wait(100)
            script.call("inner", 300, times=2)
            script.record(scenario.SAMPLE, "tick")
    script.thread = 1
    script.step("name", name="worker")
    script.call("inner", 50, times=4)
    return script


class TestSummary:
    @each_source
    def test_rows_are_merged_over_threads(self, workspace, mode):
        profile = run_script(workspace, make_nested_script(), mode)
        rows = read_view(profile, "summary")
        assert select_columns(rows, "name") == ["outer", "inner", "tick"]
        assert_columns(rows[0], kind="scope", count=10, total_ns=7000, self_ns=1000, avg_ns=700)
        assert_columns(rows[1], count=24, total_ns=6200, min_ns=50, max_ns=300, error_ns=None)
        assert_columns(rows[1], file="dir/script.c", line=1, function="play")
        assert_columns(rows[2], kind="sample", count=10, total_ns=None, p50_ns=None)

    @each_source
    def test_percentiles_are_within_4_percent(self, workspace, mode):
        durations = [int(10 ** random.Random(i).uniform(2, 7)) for i in range(3000)]
        script = Script()
        for ns in durations:
            script.call("varied", ns)
        durations.sort()
        profile = run_script(workspace, script, mode)
        varied = find_row(read_view(profile, "summary"), "varied")
        for key, rank in (("p50_ns", 1500), ("p99_ns", 2970), ("p999_ns", 2997)):
            assert varied[key] == pytest.approx(durations[rank - 1], rel=0.04)

    @each_source
    def test_rows_by_thread_and_by_name(self, workspace, mode):
        script = make_nested_script()
        script.call("inner", 1000, line=2)
        profile = run_script(workspace, script, mode)
        by_thread = read_view(profile, "summary", "--by=thread", "--name=inner")
        assert select_columns(by_thread, "count", "line") == [(20, 1), (1, 2), (4, 1)]
        assert by_thread[1]["thread"] == "worker"
        assert_columns(find_row(read_view(profile, "summary", "--by=name"), "inner"), total_ns=7200)

    @each_source
    def test_a_begin_only_site_has_no_row(self, workspace, mode):
        script = Script()
        script.record(scenario.BEGIN, "")
        script.wait(40)
        script.record(scenario.END, "named late")
        profile = run_script(workspace, script, mode)
        assert select_columns(read_view(profile, "summary"), "name", "total_ns") == [
            ("named late", 40)
        ]

    @each_source
    def test_phases_stay_below_their_scope_when_sorted(self, workspace, mode):
        script = Script()
        with script.scope("job"):
            for phase, ns in (("load", 10), ("run", 500)):
                script.record(scenario.PHASE, phase)
                script.wait(ns)
        script.call("between", 100)
        profile = run_script(workspace, script, mode)
        rows = read_view(profile, "summary", "--sort=total", "--reverse")
        assert select_columns(rows, "name") == ["between", "job", "load", "run"]
        assert_columns(rows[3], kind="phase", owner="job", total_ns=500)
        assert re.search(r"\njob .*\n  load .*\n  run ", read_text("--view=summary", profile))

    @each_source
    def test_spans_frames_markers_and_volume(self, workspace, mode):
        script = Script()
        for ns in (16 * MS, 20 * MS, 5 * MS):
            script.record(scenario.FRAME, "frame")
            script.wait(ns)
        script.record(scenario.MARKER, "loading", scenario.LASTING)
        script.step("start", name="transfer")
        with script.scope("copy"):
            script.step("volume", 2**20)
            script.wait(MS)
        script.thread = 1
        script.step("stop", 500)
        script.thread = 0
        script.record(scenario.MARKER, "playing", scenario.LASTING)
        profile = run_script(workspace, script, mode)
        rows = read_view(profile, "summary")
        assert_columns(find_row(rows, "frame"), kind="frame", count=2, avg_ns=18 * MS)
        assert_columns(find_row(rows, "loading"), kind="marker", count=1, total_ns=MS)
        assert_columns(find_row(rows, "transfer"), kind="span", total_ns=MS, volume=500)
        assert_columns(find_row(rows, "copy"), volume=2**20, throughput=1000 * 2**20)
        assert re.search(r"\ncopy .* 1\.00 MiB +1000 MiB/s", read_text(profile))

    @each_source
    def test_a_track_has_running_and_suspended_time_apart(self, workspace, mode):
        script = Script()
        script.step("track", 1, name="fiber")
        with script.scope("await"):
            script.wait(100)
            script.step("track", 0)
            script.wait(5000)
            script.thread = 1
            script.step("track", 1)
            script.wait(20)
        script.step("track", 0)
        profile = run_script(workspace, script, mode)
        assert_columns(
            find_row(read_view(profile, "summary"), "await"), total_ns=120, suspended_ns=5000
        )
        assert_columns(
            find_row(read_view(profile, "threads"), "fiber"), kind="track", group="fibers"
        )

    def test_allocations_show_only_where_there_are_some(self, workspace):
        script = Script()
        with script.scope("parse"):
            script.wait(1)
            script.step("allocate", 1000)
            script.step("allocate", 24)
        profile = run_script(workspace, script, "accum")
        assert_columns(
            find_row(read_view(profile, "summary"), "parse"), allocations=2, allocated=1024
        )
        assert re.search(r"allocations +allocated(.*\n)+parse .* 2 +1\.00 KiB", read_text(profile))
        assert "allocat" not in read_text(
            "--view=summary", run_script(workspace, make_nested_script())
        )

    def test_a_log_says_what_range_it_covers(self, workspace):
        script = Script()
        script.record(scenario.END, "stray")
        script.call("step", US, times=30_000)
        profile = run_script(workspace, script, "log", log_size="64k")
        rows, info = read_view(profile, "summary"), read_view(profile, "info")[0]
        logged_count = find_row(rows, "step")["count"]
        assert 3000 <= logged_count <= 12_000
        assert 2 * logged_count - 1 <= info["records"] - info["overwritten"] <= 2 * logged_count
        notes = harness.run_profile_dump("--format=csv", profile).stderr
        assert re.search(r"from the log, and covers .* to 0\.030000000 s", notes)
        assert f"the oldest {info['overwritten']:,} of 60,001 records" in notes
        assert 'Mismatched 1 time: "stray" at script.c:1 in play' in notes
        assert info["mismatch_sites"] == '"stray" at script.c:1 in play'

    @pytest.mark.parametrize("work, distorts", ((0, True), (10 * US, False)))
    @each_source
    def test_points_to_the_fast_clock_only_when_the_profiler_distorts(
        self, workspace, mode, work, distorts
    ):
        script = Script()
        with script.scope("loop"):
            script.call("body", work, times=1000)
        profile = run_script(workspace, script, mode, env={"CLOCK_STEP": 10})
        assert_columns(find_row(read_view(profile, "summary"), "loop"), overhead_ns=20 * US)
        text = read_text("--view=summary", profile)
        assert "The profiler's own cost is about 20.0 us" in text
        assert ('distorts "loop"' in text) == distorts
        assert ("PROFILE_CLOCK=fast" in text) == distorts

    @each_source
    @pytest.mark.parametrize("has_scope", (True, False))
    def test_the_profilers_share_counts_every_kind_of_record(self, workspace, mode, has_scope):
        """Only clock reads take time here, and each record has one."""
        script = Script()
        script.record(scenario.SAMPLE, "start")
        if has_scope:
            script.enter("outer")
        for _ in range(500):
            script.record(scenario.NEW, "request", 0, 0x1000)
            script.record(scenario.EVENT, "matched", 0, 0x1000)
            script.record(scenario.FREE, "free", 0, 0x1000)
            script.record(scenario.SAMPLE, "tick")
            script.step("int", 1, scenario.COUNTER, "depth")
        if has_scope:
            script.step("leave")
        profile = run_script(workspace, script, mode, env={"CLOCK_STEP": 10})
        text = read_text("--view=summary", profile)
        (info,) = read_view(profile, "info")
        assert 10 <= info["request_cost_ns"] <= 30
        cost_us, share = re.findall(r"own cost is about ([\d.]+) us, or (.*)\.\n", text)[0]
        expected_ns = 1500 * info["request_cost_ns"] + 1001 * info["scope_cost_ns"] / 2
        assert float(cost_us) * US == pytest.approx(expected_ns, rel=0.05)
        assert re.match(r"9\d\.\d%|100%|nearly all|more than", share)
        assert ('distorts "outer"' in text) == has_scope

    @each_source
    def test_an_empty_name_is_shown_as_its_location(self, workspace, mode):
        script = Script()
        script.call("", 200, line=7)
        script.call("", 100, line=9)
        profile = run_script(workspace, script, mode)
        for view in (["summary", "--by=name"], ["tree"], ["slowest"]):
            assert select_columns(read_view(profile, *view), "name") == ["script.c:7", "script.c:9"]

    def test_a_call_inside_an_unfinished_one_of_the_same_name_counts(self, workspace):
        script = Script()
        for _ in range(2):
            with script.scope("lock", line=1):
                script.call("lock", MS, line=2)
                script.wait(MS)
        rows = read_view(run_script(workspace, script), "summary", "--by=name", "--to=3.5ms")
        assert select_columns(rows, "count", "total_ns") == [(3, 3 * MS)]

    @pytest.mark.plain_build
    def test_a_million_names_fit_in_300_mib(self, workspace):
        profile = workspace.record(pages.build_program(), "sites", 1_000_000, mode="accum")
        table = harness.run_profile_dump(
            "--view=summary", "--sort=name", profile, preexec_fn=harness.make_memory_limiter(300)
        ).stdout
        assert len(set(re.findall(r"^site_\d+", table, re.MULTILINE))) == 1_000_000


class TestTree:
    @each_source
    def test_top_down_and_by_callers(self, workspace, mode):
        columns = ("path", "count", "total_ns", "self_ns")
        profile = run_script(workspace, make_nested_script(), mode)
        assert select_columns(read_view(profile, "tree"), *columns) == [
            ("outer", 10, 7000, 1000),
            ("outer;inner", 20, 6000, 6000),
            ("inner", 4, 200, 200),
        ]
        assert select_columns(read_view(profile, "callers", "--name=inner"), *columns) == [
            ("inner", 24, 6200, 6200),
            ("inner;outer", 20, 6000, 6000),
        ]

    def test_a_name_selects_the_paths_through_it(self, workspace):
        script = make_nested_script()
        with script.scope("other"):
            script.call("leaf", 5)
        profile = run_script(workspace, script)
        assert select_columns(read_view(profile, "tree", "--name=leaf"), "path") == [
            "other",
            "other;leaf",
        ]
        assert len(read_view(profile, "tree", "--name=outer")) == 2

    @each_source
    def test_an_open_scope_covers_what_ended_inside_it(self, workspace, mode):
        script = Script()
        script.wait(1)
        script.enter("main")
        script.call("work", 700, times=3)
        script.kill()
        profile = run_script(workspace, script, mode)
        assert_columns(read_view(profile, "tree")[0], count=0, total_ns=2100, unfinished=True)
        assert re.search(r"\nmain +0 +>=2\.10 us", read_text("--view=tree", profile))

    @each_source
    def test_deep_recursion_counts_time_once_in_a_bounded_tree(self, workspace, mode):
        script = Script()
        for _ in range(20_000):
            script.enter("again")
            script.wait(10)
        for _ in range(20_000):
            script.step("leave")
        profile = run_script(workspace, script, mode)
        assert_columns(
            find_row(read_view(profile, "summary"), "again"), count=20_000, total_ns=200 * US
        )
        rows = read_view(profile, "tree")
        assert 250 <= len(rows) <= 257
        assert sum(select_columns(rows, "count")) == 20_000
        assert sum(select_columns(rows, "self_ns")) == 200 * US
        assert_columns(find_row(read_view(profile, "callers"), path="again"), total_ns=200 * US)
        assert read_view(profile, "slowest")[0]["duration_ns"] == 200 * US

    @pytest.mark.parametrize("seed", range(10))
    @each_source
    def test_random_programs_match_a_model(self, workspace, mode, seed):
        script, paths, totals = make_random_program(random.Random(seed))
        profile = run_script(workspace, script, mode)
        tree = {r["path"]: [r["count"], r["total_ns"]] for r in read_view(profile, "tree")}
        assert tree == paths
        assert dict(select_columns(read_view(profile, "ranks"), "name", "max_ns")) == totals
        for rows in (read_view(profile, "summary", "--by=name"), read_view(profile, "callers")):
            tops = [each for each in rows if not each.get("depth")]
            assert dict(select_columns(tops, "name", "total_ns")) == totals


def make_random_program(rng: random.Random) -> tuple[Script, dict, dict]:
    """A script, its count and total by path, and its total by name, which has several sites."""
    script = Script()
    paths: dict[str, list[int]] = collections.defaultdict(lambda: [0, 0])
    totals: dict[str, int] = collections.Counter()

    def add_call(callers: list[str]) -> None:
        name, begin = rng.choice("abcd"), script.now
        with script.scope(name, line=rng.randrange(3)):
            script.wait(rng.choice((1, 50, 40_000, 7 * MS)))
            for _ in range(rng.randrange(4) if len(callers) < 5 else 0):
                add_call([*callers, name])
        stats = paths[";".join([*callers, name])]
        stats[:] = stats[0] + 1, stats[1] + script.now - begin
        totals[name] += 0 if name in callers else script.now - begin

    for _ in range(20):
        script.thread = rng.randrange(3)
        add_call([])
    return script, paths, totals


class TestCounters:
    @each_source
    def test_range_and_latest_value_over_threads(self, workspace, mode):
        script = Script()
        for script.thread, value in ((0, 5), (1, -(2**62)), (1, 2**62 + 1), (0, 7)):
            script.wait(10)
            script.step("int", value, scenario.COUNTER, "depth")
            script.step("real", value % 1000, scenario.COUNTER, "load")
        profile = run_script(workspace, script, mode)
        depth, load = read_view(profile, "counters")
        assert_columns(depth, name="depth", count=4, min=-(2**62), max=2**62 + 1, last=7)
        assert_columns(load, name="load", count=4, min=0.005, max=0.905, last=0.007)
        assert_columns(find_row(read_view(profile, "summary"), "load"), kind="counter", count=4)

    @each_source
    def test_integers_of_each_type_keep_their_exact_values(self, workspace, mode):
        script = Script()
        for op, value in (
            ("uint", 2**64 - 1),
            ("int", -(2**63)),
            ("real", 500),
            ("uint", 2**63 + 1),
        ):
            script.wait(10)
            script.step(op, value, scenario.COUNTER, "mixed")
        profile = run_script(workspace, script, mode)
        expected = {"min": -(2**63), "max": 2**64 - 1, "last": 2**63 + 1}
        assert_columns(read_view(profile, "counters")[0], **expected)
        (row,) = scenario.read_csv_rows("--view=counters", profile)
        assert {key: int(row[key]) for key in expected} == expected
        assert re.search(
            " +".join(f"{value:,}" for value in expected.values()),
            read_text("--view=counters", profile),
        )


class TestSelection:
    def test_threads_by_number_name_and_tid(self, workspace):
        profile = run_script(workspace, make_nested_script())
        tid = find_row(read_view(profile, "threads"), "worker")["tid"]
        for option in ("-T2", "--threads= WORK* ", f"--tid={tid}", "-T 2-5,9"):
            assert select_columns(read_view(profile, "summary", option), "count") == [4], option
        for option in ("-Tall", "-T1,2"):
            assert read_view(profile, "summary", option) == read_view(profile, "summary")

    def test_time_ranges_add_up_to_the_whole_run(self, workspace):
        script = Script()
        script.call("step", MS, times=100)
        profile = run_script(workspace, script)
        for options, count in (
            (["--to=30.5ms"], 30),
            (["--from", "30.5 MS"], 70),
            (["--from=-10.5ms", "--to=95500us"], 6),
        ):
            for name in ("summary", "tree"):
                assert_columns(
                    read_view(profile, name, *options)[0], count=count, total_ns=count * MS
                )
        assert "outside the log" in read_text("--view=summary", "--from=5s", profile)
        without_log = read_text("--view=tree", "--from=1ms", run_script(workspace, script, "accum"))
        assert re.search(
            "\\A.*\nThe process recorded only totals, and this needs a log", without_log
        )

    def test_an_empty_view_points_to_the_filter(self, workspace):
        script = Script()
        script.call("send", 1)
        profile = run_script(workspace, script, env={"PROFILE_FILTER": "sned"})
        assert 'the filter "sned"' in read_text("--view=summary", profile)

    def test_names_sorting_and_top(self, workspace):
        script = Script()
        for name, ns, times in (("b", 900, 1), ("f(int, int)", 10, 9), ("A", 100, 5)):
            script.call(name, ns, times)
        profile = run_script(workspace, script)
        for options, names in (
            (["-r"], ["b", "A", "f(int, int)"]),
            (["--top=1"], ["b"]),
            (["--sort=name"], ["A", "b", "f(int, int)"]),
            (["--sort= Count", "--top=2"], ["f(int, int)", "A"]),
            (["--sort=p99.9", "--reverse", "--top=1"], ["f(int, int)"]),
            (["--name=a, B"], ["b", "A"]),
            (["--name=f(int, int)", "--name=a"], ["A", "f(int, int)"]),
            (["--name=none*"], []),
        ):
            assert select_columns(read_view(profile, "summary", *options), "name") == names, options


class TestInfo:
    def test_a_truncated_file_says_what_it_lacks(self, workspace):
        script = Script()
        script.call("step", US, times=100_000)
        profile = run_script(workspace, script)
        profile.write_bytes(profile.read_bytes()[: profile.stat().st_size // 2])
        (info,) = read_view(profile, "info", status=1)
        assert_columns(info, truncated=True, overwritten=0)
        assert info["lost"] + len(read_view(profile, "log", status=1)) == 200_000
        text = read_text("--view=summary", profile, status=1)
        assert "left a truncated file" in text
        assert f"{info['lost']:,} log records are lost" in text

    def test_metadata(self, workspace):
        profile = run_script(workspace, make_nested_script(), metadata="commit=1a2b,config=tuned")
        assert read_view(profile, "info")[0]["metadata"] == "commit=1a2b, config=tuned"
