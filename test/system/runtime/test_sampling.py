"""PROFILE_CLOCK=fast: exact counts, close totals, and every long call found."""

import os
import signal

import harness
import pytest
from cases import Profile, assert_no_loss, assert_time, each_mode
from harness import MS, US

pytestmark = [pytest.mark.plain_build, pytest.mark.timing, pytest.mark.cases(source="sampling.c")]


def test_totals_of_periodic_loads_on_busy_cores(runner):
    loads = (("log", 1, 1000 * US), ("accum", 2, 500 * US), ("log,accum", 1, 20 * US))
    runs = [
        runner.launch_case("rhythm", threads, period, mode=mode, clock="fast")
        for mode, threads, period in loads
    ]
    for load, run in zip(loads, runs):
        profile = runner.finish_case(run)
        assert profile.info["clock"] == "fast"
        for name in ("minor", "major"):
            row, true = profile.find_row(name), profile.reference_values[name]
            assert row["count"] == profile.reference_values["calls"]
            assert 0.95 <= row["total_ns"] / true <= 1.05, f"{name} of {load}"


def test_recursion_is_sampled_too(runner):
    profile = runner.run_case("recursive", mode="accum", clock="fast")
    row, wall = profile.find_row("fibonacci"), profile.reference_values["fibonacci"]
    assert row["count"] == 635_621
    assert_time(row["total_ns"], 1, wall)
    assert row["error_ns"] > 0


def test_mutual_recursion_counts_once(runner):
    profile = runner.run_case("mutual", mode="accum", clock="fast")
    assert profile.counts == {"ping": 5_000_000, "pong": 4_000_000}
    values = profile.reference_values
    assert 0.7 * values["cpu"] <= profile.find_row("ping")["total_ns"] <= 1.15 * values["ping"]


def test_counts_of_deep_recursions_are_exact(runner):
    profile = runner.run_case("deep", mode="log", clock="fast")
    pongs = sum(100 + left % 28 for left in range(1, 20_001))
    assert profile.counts == {"ping": pongs + 20_000, "pong": pongs}
    assert_no_loss(profile)


def test_tiny_calls_do_not_outgrow_their_parent(runner):
    profile = runner.run_case("tiny", 0, mode="accum", clock="fast")
    parent, row = profile.find_row("parent")["total_ns"], profile.find_row("call")
    assert 1 <= row["total_ns"] <= parent
    # They are nearly all profiler, whose cost the run has measured.
    assert 0.1 <= profile.info["scope_cost_ns"] * row["count"] / parent <= 2


def test_total_of_rare_slow_calls_on_busy_cores(runner):
    spikes = (30 * US, 150 * US, 400 * US, 900 * US)
    runs = [runner.launch_case("spiky", each, mode="accum", clock="fast") for each in spikes]
    for spike, run in zip(spikes, runs):
        profile = runner.finish_case(run)
        least, most = (
            0.95 * profile.reference_values["spikes"],
            1.05 * profile.reference_values["wall"],
        )
        assert least <= profile.find_row("call")["total_ns"] <= most, f"{spike} ns"


def test_paths_under_begin_and_end_pairs(runner):
    profile = runner.run_case("in_pairs", clock="fast")
    assert profile.counts == {"short": 900, "long": 100, "call": 900 * 3 + 100 * 5000}
    assert profile.paths.keys() == {"short", "short;call", "long", "long;call"}
    assert profile.paths["long;call"] == pytest.approx(100 * 5000, rel=0.05)


def test_percentiles_of_a_hot_scope(runner):
    # The machine's speed varies between runs, so each clock gives its best of three.
    clocks = ("auto", "fast") * 3
    rows = [runner.run_case("hot", mode="accum", clock=clock).find_row("hot") for clock in clocks]
    for column in ("p50_ns", "p99_ns"):
        exact, fast = (min(row[column] for row in rows[first::2]) for first in (0, 1))
        assert 0.9 <= fast / exact <= 1.1, column


@each_mode
def test_long_calls_among_millions(runner):
    profile = runner.run_case("needles", clock="fast", log_size="80m")
    assert profile.counts == {"call": 4_000_003, "neighbour": 4_000_000, "next": 3}
    rows = profile.read_view("slowest")
    calls = [row["duration_ns"] for row in rows if row["name"] == "call"]
    for least, most in zip((5 * MS, 10 * MS, 15 * MS), profile.reference_lists["needle"]):
        # Five short calls may really have been preempted for longer.
        if profile.reference_values["batch"] < least or min(calls) < least:
            assert [c for c in calls if least - 2 * MS <= c <= most + 2 * MS], calls
    others = [row["duration_ns"] for row in rows if row["name"] == "neighbour"]
    assert max(others, default=0) < profile.reference_values["batch"] + 2 * MS


def test_long_calls_beside_a_starved_ticker(runner):
    prefix = ("chrt", "--fifo", 1, "taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    status = harness.execute(*prefix, "true", status=None).returncode
    harness.require("permission to run a real-time thread", status == 0)
    profile = runner.run_case("tiny", 20, mode="accum", clock="fast", prefix=prefix)
    assert profile.find_row("call")["max_ns"] > 4.9 * MS
    assert 95 * MS <= profile.find_row("call")["total_ns"] <= profile.find_row("parent")["total_ns"]


def test_preempted_calls_are_found_without_a_tick(runner):
    prefix = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    profile = runner.run_case("throttled", mode="accum", clock="fast", prefix=prefix)
    stalled_ns, row = profile.reference_values["stalled"], profile.find_row("throttled")
    assert stalled_ns > 10 * MS
    assert row["total_ns"] - 300 * row["count"] >= 0.85 * stalled_ns


def get_notes(profile: Profile, view: str) -> str:
    return harness.run_profile_dump(profile.path, f"--view={view}", "--format=csv").stderr


def test_total_of_slow_calls_beside_a_late_ticker(runner):
    profile = runner.run_case("spiky_with_late_ticker", mode="accum", clock="fast")
    values = profile.reference_values
    assert 0.94 * values["total"] <= profile.find_row("call")["total_ns"] <= 1.06 * values["wall"]


def test_slow_calls_on_a_track_beside_a_late_ticker(runner):
    profile = runner.run_case("track_with_late_ticker", mode="accum", clock="fast")
    total = profile.find_row("call")["total_ns"]
    assert 0.8 * 60 * 900 * US <= total <= 1.1 * profile.reference_values["total"]


def test_long_calls_that_a_late_ticker_misses_are_reported(runner):
    profile = runner.run_case("needles_with_late_ticker", mode="accum", clock="fast")
    found = [row for row in profile.read_view("slowest") if row["duration_ns"] >= 5.9 * MS]
    # A preemption can reveal each of them.
    for view in ("slowest", "summary") if len(found) < 5 else ():
        assert "ticker was late: a scope or span of up to" in get_notes(profile, view)


def test_cold_sites_need_no_ticker(runner):
    profile = runner.run_case("cold_with_late_ticker", mode="accum", clock="fast")
    assert profile.counts == {"call": 5}
    assert "ticker" not in get_notes(profile, "slowest")


def test_stalls_of_untimed_spans(runner):
    profile = runner.run_case("span_needles", clock="fast")
    needles, row = profile.reference_lists["needle"], profile.find_row("span")
    durations = [each["duration_ns"] for each in profile.read_view("slowest")]
    assert row["count"] == 600_003
    for needle in needles:
        assert [d for d in durations if abs(d - needle) < 0.1 * needle], durations
    assert "<== slowest" in harness.run_profile_dump(profile.path, "--trace=span").stdout
    assert 240 * MS <= row["total_ns"] <= 1.1 * profile.reference_values["wall"]


@pytest.mark.parametrize("submits_first", [0, 1])
def test_site_that_starts_and_submits_spans(runner, submits_first):
    profile = runner.run_case("started_and_submitted", submits_first, clock="fast")
    row = profile.find_row("mixed")
    assert row["count"] == 40_000
    margin = 4 * (row["error_ns"] or 0)
    assert 57 * MS <= row["total_ns"] <= 1.05 * profile.reference_values["total"] + margin


def test_errors_of_rare_names_of_one_begin_are_true(runner):
    covered_count = 0
    for seed in range(5):
        profile = runner.run_case("shared_begin", seed, mode="accum", clock="fast")
        for name in ("rare", "last"):
            row, true = profile.find_row(name), profile.reference_values[name]
            margin = 3 * (row["error_ns"] or 0) + 0.2 * true
            covered_count += abs(row["total_ns"] - true) <= margin
    assert covered_count >= 8


def test_idle_program_costs_under_one_percent(runner):
    options: dict = {"mode": "accum", "clock": "fast"}
    for run in [runner.launch_case("idle", how, **options) for how in ("on", "paused")]:
        profile = runner.finish_case(run)
        assert profile.reference_values["cpu"] < profile.reference_values["idle"] / 100
        assert_time(
            profile.find_row("woken")["max_ns"], 18 * MS, profile.reference_values["woken"] + 2 * MS
        )


def test_child_gets_a_running_clock(runner):
    parent = runner.run_case("forked", clock="fast")
    parent.path.unlink()
    row = Profile(runner.directory).find_row("call")
    assert row["count"] == 100_001
    assert_time(row["max_ns"], 48 * MS, parent.reference_values["child"] + 2 * MS)


@pytest.mark.parametrize("thread_count", [1, 8])
def test_counts_of_every_kind_are_exact(runner, thread_count):
    profile = runner.run_case("every_kind", thread_count, clock="fast")
    count = thread_count * 200_000
    names = ("scope", "phase", "pair", "entered", "sample", "marker", "span", "counter")
    expected = dict.fromkeys((*names, "request", "stage", "free"), count)
    assert profile.counts == {**expected, "frame": count - thread_count}
    assert profile.find_row("scope")["volume"] == 8 * count
    assert profile.info["records"] < count * 15 / 2
    assert_no_loss(profile)


def test_killed_thread_shows_its_untimed_scopes(runner):
    profile = runner.run_case("kill_in_scope", clock="fast", status=-signal.SIGKILL)
    assert profile.counts == {"outer": 1_000_000, "inner": 1_000_000}
    assert sorted(row["name"] for row in profile.read_view("inflight")) == ["inner", "outer"]


def test_estimates_of_requests_and_stages(runner):
    profile = runner.run_case("requests", mode="accum", clock="fast")
    rows = {row["stage"]: row for row in profile.read_view("stages")}
    for stage, duration in (("stage", 2 * US), ("free", 6 * US)):
        row, wall_time = rows[stage], profile.reference_values[stage]
        assert row["count"] == pytest.approx(100_000, rel=0.01)
        margin = 4 * (row["error_ns"] or 0)
        assert 0.95 * 100_000 * duration <= row["total_ns"] <= 1.05 * wall_time + margin
    assert rows["free"]["p50_ns"] == pytest.approx(6 * US, rel=0.1)


def test_untimed_scope_that_is_left_by_longjmp_is_a_mismatch(runner):
    profile = runner.run_case("jump_from_untimed", mode="accum", clock="fast")
    assert profile.counts == {"left": 300_000 - 100, "call": 300_000}
    assert profile.info["mismatched"] == 100
    assert profile.paths["left"] > 290_000
    assert "later calls may be shown inside it" in get_notes(profile, "tree")


@pytest.mark.parametrize("should_jump", [0, 1])
def test_false_parent_that_is_never_noticed_is_marked(runner, should_jump):
    profile = runner.run_case("jump_once", should_jump, mode="accum", clock="fast")
    is_marked = "later calls may be shown inside it" in get_notes(profile, "tree")
    # The call that jumps is timed once in some hundred runs, and then the tree is right.
    assert is_marked or ("left;later" not in profile.paths and "later" in profile.paths)
    assert should_jump or not is_marked
