"""Durations, percentiles, recursion and the ring, against what the program measured itself."""

import math
import time

import cases
import harness
import pytest
from cases import assert_no_loss, assert_time, assert_total_time, each_mode
from harness import KIB, MS, US


def get_percentile(values: list[int], share: float, rank_offset: int = 0) -> int:
    rank = math.ceil(share * len(values)) + rank_offset
    return sorted(values)[min(rank, len(values)) - 1]


@pytest.mark.runtime
@pytest.mark.cases(source="timing.c")
class TestTiming:
    def test_one_second_is_within_a_thousandth(self, runner):
        clocks = ("auto", "cycles", "monotonic")
        runs = [runner.launch_case("sleep_ms", 1000, mode="log", clock=c) for c in clocks]
        for clock, run in zip(clocks, runs):
            profile = runner.finish_case(run)
            assert_total_time(profile, "sleep", profile.reference_values["inner"])
            if clock != "auto":
                assert profile.info["clock"] == clock

    @each_mode
    def test_percentiles_are_within_four_percent(self, runner):
        profile = runner.run_case("varied_durations")
        row, inner, outer = (
            profile.find_row("call"),
            profile.reference_lists["inner"],
            profile.reference_lists["outer"],
        )
        assert row["count"] == 3000
        for column, share in (("p50_ns", 0.5), ("p99_ns", 0.99), ("p999_ns", 0.999)):
            low, high = get_percentile(inner, share), get_percentile(outer, share, rank_offset=1)
            assert 0.96 * low <= row[column] <= 1.04 * high, column
        assert_time(row["min_ns"], min(inner), min(outer))
        assert_time(row["max_ns"], max(inner), max(outer))
        assert_time(row["total_ns"], sum(inner), sum(outer))
        assert_time(row["avg_ns"], sum(inner) / 3000, sum(outer) / 3000)

    @each_mode
    def test_self_time_and_call_paths(self, runner):
        profile = runner.run_case("parent_and_child")
        inner, outer = profile.reference_lists["inner"], profile.reference_lists["child"]
        assert profile.paths == {"parent": 1, "parent;child": 2, "child": 1}
        assert_total_time(profile, "child", sum(inner))
        max_self_ns = profile.reference_values["parent"] - sum(inner[:2])
        assert_time(
            profile.find_row("parent")["self_ns"], profile.reference_values["own"], max_self_ns
        )
        nested = harness.find_row(profile.read_view("tree"), path="parent;child")
        assert_time(nested["total_ns"], sum(inner[:2]), sum(outer[:2]))

    @each_mode
    @pytest.mark.parametrize("form", ("scope", "pair", "alternating"))
    @pytest.mark.parametrize("depth", (4, 2000 if harness.SLOW else 100000))
    def test_recursion_is_counted_at_each_level_and_timed_once(self, runner, form, depth):
        profile = runner.run_case("recursion", form, depth, log_size="8m")
        names = ("deep", "other") if form == "alternating" else ("deep",)
        assert profile.counts == dict.fromkeys(names, 2 * depth // len(names))
        rows, wall = [profile.find_row(name) for name in names], profile.reference_values["deep"]
        for row in rows:
            assert_time(row["total_ns"], 10 * MS, wall)
        assert_time(sum(row["self_ns"] for row in rows), 10 * MS, wall)
        assert_no_loss(profile)

    @each_mode
    def test_recursion_under_one_begin_with_two_ends(self, runner):
        profile = runner.run_case("two_ends")
        assert profile.paths == {"usual": 2, "usual;rare": 1, "usual;rare;rare": 1}
        assert_total_time(profile, "usual", 4 * MS)
        assert_time(
            profile.find_row("rare")["total_ns"], 2 * MS, profile.reference_values["usual"] - 2 * MS
        )

    def test_ring_keeps_the_newest_and_counts_the_rest(self, runner):
        profile = runner.run_case("numbered", 100_000, log_size="256k")
        kept = [(each["param32"], each["param64"]) for each in profile.read_view("log")]
        # A sample with both parameters takes 18 bytes.
        assert 0.85 * 256 * KIB / 18 <= len(kept) <= 256 * KIB / 18
        newest = range(100_000 - len(kept), 100_000)
        assert kept == [(2**32 - 1 - i, 2**64 - 1 - i) for i in newest]
        assert profile.info["overwritten"] == 100_000 - len(kept)
        assert profile.counts == {"number": 100_000}

    @each_mode
    def test_small_run_leaves_a_small_file(self, runner):
        profile = runner.run_case("loop", 10)
        assert (profile.counts, profile.info["ended"]) == ({"step": 10}, "exit")
        assert profile.path.stat().st_blocks * 512 < 16 * KIB
        assert profile.path.stat().st_size < 4 * KIB
        assert runner.list_files() == [profile.path.name]

    def test_short_scope_takes_at_most_ten_bytes(self, runner):
        profile = runner.run_case("loop", 200_000, mode="log")
        assert profile.counts == {"step": 200_000}
        assert 2 <= profile.path.stat().st_size / 200_000 <= 10

    @each_mode
    def test_migrating_thread(self, runner):
        profile = runner.run_case("migrate")
        assert_total_time(profile, "move", 100 * 10 * US)
        assert_time(
            profile.find_row("move")["min_ns"], 10 * US, min(profile.reference_lists["move"])
        )
        assert_time(
            profile.find_row("move")["max_ns"], 10 * US, max(profile.reference_lists["move"])
        )


@pytest.mark.cases(source="timing.c")
class TestSteppingClock:
    @each_mode
    def test_no_negative_or_huge_duration(self, runner):
        mock = cases.build("stepping_clock.c", plugin=True, link=None, flags=["-fno-sanitize=all"])
        env = {"LD_PRELOAD": mock, "ASAN_OPTIONS": "verify_asan_link_order=0"}
        cases.build(runner.source)
        start = time.monotonic_ns()
        profile = runner.run_case("mixed", clock="monotonic", env=env)
        wall = time.monotonic_ns() - start
        assert profile.reference_values["steps"] > 50
        assert (profile.counts["outer"], profile.counts["inner"]) == (1000, 2000)
        assert_time(profile.find_row("all")["total_ns"], 20 * MS, wall)
        for row in (
            profile.read_view("summary") + profile.read_view("requests") + profile.read_view("tree")
        ):
            for column in ("total_ns", "self_ns", "min_ns", "max_ns"):
                assert 0 <= (row.get(column) or 0) <= wall, f"{column} of {row}"
