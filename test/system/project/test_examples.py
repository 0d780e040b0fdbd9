"""The profiles of the examples show what the guides describe."""

import re

import harness
import pytest
from harness import MS, find_row, read_view
from scenario import read_text, select_columns

EXAMPLES = harness.BUILD / "contrib/examples"
FILES = 40
FLUSH = 30 * MS


class TestWordcount:
    @pytest.mark.threads
    @pytest.mark.runtime
    def test_profile_agrees_with_the_files(self, workspace):
        text = "one two, two three\n" * 100
        (workspace.directory / "texts").mkdir()
        for index in range(FILES):
            (workspace.directory / f"texts/{index}").write_text(text)

        program = EXAMPLES / "wordcount"
        run = workspace.run_program(program, "texts", mode="log,accum")
        assert run.stdout == "40 files, 16000 words, 120 of them new to their file\n"

        summary = read_view(run.profile, "summary")
        for scope in ("read_file", "count_words", "split", "sort", "tally"):
            assert find_row(summary, scope)["count"] == FILES
        assert find_row(summary, "read_file")["volume"] == FILES * len(text)
        assert find_row(read_view(run.profile, "requests"), "file")["count"] == FILES


class TestEchoServer:
    @pytest.mark.threads
    @pytest.mark.timing
    def test_the_views_find_the_injected_stall(self, workspace):
        profile = workspace.record(EXAMPLES / "echo_server", 1100)
        echo = find_row(read_view(profile, "requests"), "echo")
        assert echo["count"] == 2200
        assert echo["max_ns"] >= FLUSH
        # Two of the slowest 22 have the stall. A busy machine may add its own to other stages.
        journaled = find_row(read_view(profile, "tail"), stage="journaled")
        # The view reports the two as outliers if they dominate a tail that has other slow requests.
        if (journaled["outlier_ns"] or 0) >= FLUSH:
            assert journaled["outlier_ns"] <= echo["max_ns"]
        else:
            assert 2 * FLUSH / 23 <= journaled["tail_ns"] <= echo["max_ns"]
        assert journaled["median_ns"] < MS / 10
        flushes = read_view(profile, "slowest", "--name=flush*")
        assert select_columns(flushes, "path") == ["handle;write_journal;flush_journal"] * 2
        assert re.search(
            r"slowest\n.* entries += 1024\n", read_text("--trace=flush_journal", profile)
        )
        assert read_view(profile, "inflight") == []

    def test_a_long_request_is_marked_from_start_to_end(self, workspace):
        profile = workspace.record(EXAMPLES / "echo_server", 1100)
        assert re.search(r" free +<== slowest", read_text("--trace=echo", profile))
        # A trace finds its call by time, so the totals and the log must convert ticks identically.
        begins = set(select_columns(read_view(profile, "log"), "name", "time_ns"))
        slowest = set(select_columns(read_view(profile, "slowest"), "name", "time_ns"))
        assert len(slowest) >= 20
        assert slowest - begins == set()

    @pytest.mark.timing
    @pytest.mark.plain_build
    def test_the_stalls_lead_to_the_unprofiled_function(self, workspace):
        harness.require_feature("libdw")
        profile = workspace.record(EXAMPLES / "echo_server", extra="stalls")
        rows = read_view(profile, "stalls")
        assert any(r["cause"] == "sleep" and "write_journal" in r["path"] for r in rows)
        assert any(r["name"] == "lookup" and "lookup;rebuild_index" in r["detail"] for r in rows)
        assert any(r["name"] == "rebuild_index" and "sort_keys" in r["detail"] for r in rows)

    @pytest.mark.parametrize("mode", ("accum", "log"))
    def test_a_sleep_shows_as_blocked_time(self, workspace, mode):
        result = workspace.run_program(EXAMPLES / "echo_server", 1100, mode=mode, extra="switches")
        harness.require_switches(result.stderr)
        flush = read_view(result.profile, "slowest", "--name=flush*")[0]
        assert 0.9 * FLUSH <= flush["blocked_ns"] <= flush["duration_ns"]
        assert re.search("duration +blocked", read_text("--view=slowest", result.profile))


class TestMpi:
    @pytest.mark.timing
    def test_the_slow_rank_is_named(self, workspace):
        harness.require_feature("mpi")
        job = workspace.directory / "job"
        job.mkdir()
        command = [*harness.get_mpirun_command(3), "--mca", "mpi_yield_when_idle", "1"]
        # Open MPI leaks by design.
        env = {"ASAN_OPTIONS": "detect_leaks=0"}
        workspace.record(*command, EXAMPLES / "mpi_heat", 50, file=job / "%r.prof", env=env)

        assert select_columns(read_view(job, "info"), "rank", "ended") == [
            (r, "exit") for r in range(3)
        ]
        compute = find_row(read_view(job, "ranks"), "compute")
        assert compute["slowest_rank"] == 2
        assert compute["max_ns"] >= 50 * 3 * MS
        assert compute["min_ns"] < compute["max_ns"] / 2
        assert re.search(r'straggler is rank 2 .*"compute"', read_text("--view=ranks", job))
        assert find_row(read_view(job, "summary"), "step")["count"] == 150
        # No rank can leave a reduction before the last has entered it.
        log = read_view(job, "log", "--name=MPI_Allreduce", "--last=3")
        begins = [each["time_ns"] - each["duration_ns"] for each in log]
        assert len(log) == 3
        assert max(begins) <= min(select_columns(log, "time_ns"))
