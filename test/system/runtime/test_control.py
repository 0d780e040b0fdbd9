"""Start, pause, reset, measure and report from inside the program, in C and from Python."""

import errno
import sys

import harness
import pytest
from cases import Profile, assert_no_loss, assert_time, assert_total_time, each_clock, each_mode
from harness import MS


@pytest.mark.runtime
@pytest.mark.cases(source="control.c")
class TestControl:
    def test_start_with_settings_in_code(self, runner):
        runner.run_case("started_in_code", mode=None, file=None, warnings=1)
        assert runner.list_files() == ["own.prof", "snapshot.prof"]
        for name, ended in (("own.prof", "exit"), ("snapshot.prof", "snapshot")):
            profile = Profile(runner.directory / name)
            assert profile.counts == {"sample": 10}
            assert (profile.info["mode"], profile.info["ended"]) == ("accum", ended)

    def test_every_function_is_safe_while_off_or_on(self, runner):
        runner.run_case("every_function", mode=None)
        assert runner.list_files() == []
        runner.run_case("every_function")

    @each_mode
    def test_pause_lets_open_scopes_and_requests_finish(self, runner):
        names = ("request", "free", "open_at_pause", "pair_open_at_pause")
        for on in (0, 1):
            profile = runner.run_case("paused", mode=f"{runner.mode}{'' if on else ',paused'}")
            assert profile.reference_values["on"] == on
            counts = profile.counts
            assert counts.pop("at_start", 0) == on
            assert counts == {**dict.fromkeys(names, 1), "resumed": 2}
            assert_total_time(profile, "open_at_pause", MS)
            assert profile.read_view("inflight") == []
            assert_no_loss(profile)

    @each_mode
    @each_clock
    def test_paused_records_stop_calling_the_library(self, runner):
        profile = runner.run_case("paused_calls")
        assert profile.reference_values == {"before": 9, "paused": 0, "after": 9}
        assert {profile.counts[name] for name in ("scope", "phase", "pair", "free")} == {2}
        assert_no_loss(profile)

    @each_clock
    def test_scope_open_across_a_reset_counts_from_it(self, runner):
        profile = runner.run_case("reset_in_scope")
        outer, call = profile.find_row("outer"), profile.find_row("call")
        values = profile.reference_values
        assert_time(outer["total_ns"], 2 * MS, values["after"] - values["before"])
        assert outer["total_ns"] == pytest.approx(outer["self_ns"] + call["total_ns"], abs=2)

    @each_clock
    def test_long_pause_does_not_overwrite_the_ring(self, runner):
        profile = runner.run_case("long_pause", log_size="1k")
        assert profile.counts == {"outer": 1, "call": 10_001, "before": 6}
        assert len(profile.read_log("before")) == 12
        assert_time(profile.find_row("call")["max_ns"], 9 * MS, profile.reference_values["wall"])
        assert_no_loss(profile)

    @pytest.mark.threads
    @each_mode
    def test_reset_clears_every_thread(self, runner):
        profile = runner.run_case("reset")
        assert profile.paths == {"open": 1, "open;after": 3, "both": 1}
        assert_time(
            profile.find_row("both", count=1)["max_ns"], MS, profile.reference_values["both"]
        )
        assert (profile.read_log("before"), profile.info["overwritten"] or 0) == ([], 0)
        assert_no_loss(profile)

    @pytest.mark.threads
    @each_mode
    @each_clock
    def test_reset_while_threads_record(self, runner):
        profile = runner.run_case("reset_under_load")
        assert profile.paths == {"outer": 60_000, "outer;inner": 120_000}
        assert_no_loss(profile)

    @pytest.mark.threads
    @pytest.mark.parametrize("count", [1, 100])
    def test_pauses_since_the_reset_are_counted(self, runner, count):
        assert runner.run_case("repeated_pauses", count).info["pauses"] == count

    def test_measure_adds_up_threads(self, runner):
        profile = runner.run_case("measured", "quiet", mode="accum")
        references, inner, outer = (
            profile.reference_values,
            profile.reference_lists["inner"],
            profile.reference_lists["copy"],
        )
        assert (references["result"], references["count"], references["volume"]) == (0, 3, 3072)
        assert_time(references["total"], sum(inner), sum(outer))
        assert_time(references["min"], min(inner), min(outer))
        assert_time(references["max"], max(inner), max(outer))
        assert_time(references["last"], inner[-1], outer[-1])

    def test_measure_counts_nested_sites_of_one_name_once(self, runner):
        references = runner.run_case("overloads", mode="accum").reference_values
        assert_time(references["total"], 6 * MS, references["overload"])

    def test_measure_adds_up_requests_of_all_sizes(self, runner):
        profile = runner.run_case("measured_requests")
        assert profile.reference_values["count"] == 33
        total = harness.find_row(profile.read_view("requests"), "request")["total_ns"]
        assert_time(profile.reference_values["total"], max(330_000, 0.99 * total), 1.01 * total)

    def test_measure_gives_percentiles_over_all_threads(self, runner):
        measured = runner.run_case("percentiles", mode="accum").reference_values
        expected_us = {"p50_ns": 1000, "p90_ns": 1800, "p99_ns": 1980, "p999_ns": 1998}
        for key, value in expected_us.items():
            assert measured[key] == pytest.approx(value * 1000, rel=0.04), key

    def test_measure_needs_accum(self, runner):
        assert (
            runner.run_case("measured", "quiet", mode="log").reference_values["result"]
            == errno.ENOENT
        )

    def test_report_on_a_call_and_at_exit(self, runner):
        for profile in (
            runner.run_case("measured", "report", warnings=None),
            runner.run_case("measured", "quiet", warnings=None, report="1"),
        ):
            assert profile.warnings[1].split() == "name count time share volume".split()
            name, count, time, unit, share, volume = profile.warnings[2].split()
            assert (name, count, unit, volume) == ("copy", "3", "ms", "3072")
            assert_time(
                float(time) * MS,
                profile.reference_values["inner"],
                profile.reference_values["copy"],
            )
            expected = 100 * float(time) * MS / profile.info["duration_ns"]
            assert expected - 0.1 <= float(share.rstrip("%")) <= 100


class TestOtherLanguages:
    @pytest.mark.plain_build
    @each_mode
    def test_python_through_ctypes(self, runner):
        script = harness.PROGRAMS / "runtime/from_python.py"
        library = harness.LIBDIR / "libucsprof.so"
        profile = runner.run_case(library, prefix=[sys.executable], program=script)
        assert profile.counts == {"step": 3, "tick": 3, "load": 3}
        assert_total_time(profile, "step", 6 * MS)
        assert profile.find_row("step", file="job.py", line=7)["volume"] == 300
        assert harness.find_row(profile.read_view("counters"), "load")["last"] == 1
