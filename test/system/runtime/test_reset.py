"""Resets: of one name, from another process, and with many run-time names."""

import signal

import harness
import pytest
from cases import Profile, assert_no_loss, assert_time, assert_total_time, each_clock
from harness import MS

pytestmark = pytest.mark.cases(source="resets.c")


@pytest.mark.threads
@each_clock
class TestResetName:
    @pytest.mark.parametrize("exited_count, ending", [(1, "kill"), (1100, "exit")])
    def test_reaches_idle_exited_and_retired_threads(self, runner, exited_count, ending):
        status = -signal.SIGKILL if ending == "kill" else 0
        profile = runner.run_case("reset_name", exited_count, ending, mode="accum", status=status)
        assert profile.counts["call"] == 30_000
        assert profile.counts["other"] == 230_000 + exited_count
        assert {row["name"]: row["count"] for row in profile.read_view("requests")}["request"] == 7
        elapsed = profile.reference_values["end_time"] - profile.reference_values["reset_time"]
        slowest = [row for row in profile.read_view("slowest") if row["name"] == "call"]
        assert slowest and all(row["duration_ns"] <= elapsed for row in slowest)
        assert profile.paths["call"] == 1

    def test_an_open_scope_counts_in_full(self, runner):
        profile = runner.run_case("reset_name_of_open_scope", mode="accum")
        assert profile.counts == {"named": 1, "unnamed": 1}
        assert_total_time(profile, "named", 20 * MS)
        assert (
            19 * MS
            < profile.find_row("unnamed")["total_ns"]
            <= profile.find_row("named")["total_ns"]
        )
        assert_no_loss(profile)


@pytest.mark.threads
@each_clock
class TestFromOutside:
    @pytest.mark.parametrize("first_record", ["begin", "end"])
    def test_has_the_effect_of_ucsprof_reset(self, runner, first_record):
        process = runner.start_case("reset_from_outside", first_record, mode="log,accum")
        harness.execute(harness.PROFILE_CTL, "reset", process.pid)
        assert Profile(process.profile).counts == {}
        profile = runner.finish_case(process)
        call_count = 50_000 + (first_record == "begin")
        assert profile.counts == {"open": 1, "waiter": 1, "other": 50_000, "call": call_count}
        elapsed = profile.reference_values["after_reset"] - profile.reference_values["before_reset"]
        assert_time(profile.find_row("open")["total_ns"], 0, elapsed)
        assert_no_loss(profile)


class TestRunTimeNames:
    @pytest.mark.plain_build
    @pytest.mark.parametrize("threads", ["alone", "threaded"])
    def test_resets_bound_the_memory_and_the_file(self, runner, threads):
        few, many = (
            runner.run_case("new_names_in_each_round", rounds, 30_000, threads, mode="accum")
            for rounds in (4, 40)
        )
        assert many.counts == {"late 0": 1}
        for size in ("memory", "file"):
            assert many.reference_values[size] < 1.2 * few.reference_values[size], size

    @pytest.mark.plain_build
    @pytest.mark.parametrize("threads", ["alone", "threaded"])
    def test_one_reset_frees_private_memory(self, runner, threads):
        sizes = runner.run_case("memory_after_reset", threads, mode="accum").reference_values
        assert sizes["after"] < sizes["before"] / 2

    @each_clock
    @pytest.mark.parametrize("mode", ["log", "accum"])
    def test_what_is_open_keeps_its_name(self, runner):
        profile = runner.run_case("open_across_eviction", filter="-filtered*", log_size="16M")
        once = ["scope 0", "unnamed", "entered", "span 0", "permanent 0", "late 0", "late 1"]
        assert [profile.counts[name] for name in once] == [1] * len(once)
        assert not [name for name in profile.counts if name.startswith(("name ", "(unk"))]
        assert profile.paths["scope 0;unnamed;entered;late 1"] == 1
        if runner.mode == "accum":
            assert [row["name"] for row in profile.read_view("requests")] == ["request 0"]
            assert profile.read_view("stages")[0]["stage"] == "stage 0"
        assert_no_loss(profile)

    @pytest.mark.threads
    def test_eviction_while_threads_record(self, runner):
        profile = runner.run_case("evict_while_recording", 5 if harness.SLOW else 40, mode="accum")
        nested = [path.split(";") for path in profile.paths if ";" in path]
        assert len(nested) > 4000
        assert [path for path in nested if path[0].replace("outer", "inner") != path[1]] == []
        assert set(profile.counts.values()) == {1}
        assert profile.info["mismatched"] == 0

    @each_clock
    def test_suspended_fiber_keeps_its_name(self, runner):
        profile = runner.run_case("suspended_across_eviction", mode="accum")
        assert profile.counts == {"fiber": 1, **{f"late {index}": 1 for index in range(2000)}}
        assert_no_loss(profile)
