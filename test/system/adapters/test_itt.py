"""libucsprof-itt.so, under Intel's own stub and under unmodified oneDNN and oneTBB."""

import re
from collections import Counter
from typing import Any

import harness
import pytest
from adapters import ITT, get_itt_flags, read_slice_arguments
from harness import MS, Workspace, find_row, read_counts, read_path_counts, read_view


def run_collector(workspace: Workspace, case: str, **settings: Any) -> Any:
    program = harness.build("adapters/itt.c", flags=get_itt_flags(), link=None)
    settings.setdefault("mode", "log,accum")
    # Fields that the stub leaves uninitialized must not happen to be zero.
    env: dict[str, harness.Arg] = {**ITT, "MALLOC_PERTURB_": 85}
    result = workspace.run_program(program, case, env=env, **settings)
    assert result.stderr == ""
    return result


class TestStub:
    @pytest.mark.parametrize("mode", harness.MODES)
    def test_tasks_nest_and_are_timed(self, workspace, mode):
        result = run_collector(workspace, "tasks", mode=mode)
        expected = {"outer": 1, "outer;inner": 100, "outer;read": 1, "outer;usleep": 1}
        assert read_path_counts(result.profile) == expected
        read = find_row(read_view(result.profile, "summary"), "read")["total_ns"]
        assert 19.9 * MS <= read <= int(result.stdout) * 1.01

    def test_domains_can_be_filtered(self, workspace):
        assert read_path_counts(run_collector(workspace, "tasks", filter="disk").profile) == {
            "read": 1
        }

    def test_markers_keep_their_reach(self, workspace):
        log = read_view(run_collector(workspace, "tasks").profile, "log")
        markers = [(each["name"], each["value"]) for each in log if each["kind"] == "marker"]
        assert markers == [(name, name) for name in ("global", "process", "thread", "lasting")]

    @pytest.mark.threads
    def test_overlapped_tasks_end_out_of_order_and_on_another_thread(self, workspace):
        result = run_collector(workspace, "spans")
        rows, (first, both) = read_view(result.profile, "summary"), map(int, result.stdout.split())
        assert 9.9 * MS <= find_row(rows, "first", count=1)["total_ns"] <= first * 1.01
        assert 29.9 * MS <= find_row(rows, "second", count=1)["total_ns"] <= both - 9 * MS

    @pytest.mark.threads
    def test_many_open_spans_each_end_their_own(self, workspace):
        profile = run_collector(workspace, "many_spans").profile
        rows = read_view(profile, "summary")
        assert find_row(rows, "one of many")["count"] == 19_990
        assert find_row(rows, "inner region")["count"] == 2
        still_open = Counter(each["name"] for each in read_view(profile, "inflight"))
        assert still_open == {"one of many": 10, "outer region": 2}

    def test_timestamps_of_a_clock_domain_and_events(self, workspace):
        profile = run_collector(workspace, "timestamps").profile
        rows = read_view(profile, "summary")
        for name, total_ms in (("outer", 4), ("overlapped", 7), ("usleep", 1), ("marker", 0)):
            row = find_row(rows, name, kind="span", count=1)
            assert row["total_ns"] == pytest.approx(total_ms * MS, rel=0.01, abs=1000)
        assert find_row(rows, "event", kind="sample")["count"] == 2
        assert find_row(rows, "event", kind="span", count=1)["total_ns"] >= 1.9 * MS
        assert find_row(read_view(profile, "counters"), "level")["last"] == 1_000_000

    def test_regions_and_frames(self, workspace):
        profile = run_collector(workspace, "spans").profile
        rows = read_view(profile, "summary")
        outer, inner = (find_row(rows, f"{name} region", count=1) for name in ("outer", "inner"))
        assert outer["total_ns"] - inner["total_ns"] > 9.9 * MS
        assert find_row(rows, "frames", count=3)["min_ns"] > 0.99 * MS
        assert 4.95 * MS <= find_row(rows, "submitted", count=1)["total_ns"] <= 5.05 * MS
        assert [each["name"] for each in read_view(profile, "inflight")] == ["never ended"]

    def test_metadata_are_arguments(self, workspace):
        log = read_view(run_collector(workspace, "values").profile, "log")
        found = {each["name"]: each["value"] for each in log if each["kind"] == "arg"}
        expected: dict = {"small": -7, "list": "[4, 5, 6]", "ratio": 0.25, "terminated": "abcdef"}
        assert found == {**expected, "part": "abc", "pointer": "0x10"}

    def test_counters_and_seapi_metadata_are_counters(self, workspace):
        rows = read_view(run_collector(workspace, "values").profile, "counters")
        found = {
            each["name"]: [each[key] for key in ("count", "min", "max", "last")] for each in rows
        }
        expected = {
            "seapi": [4, 1.5, 6, 6],
            "early": [1, -5, -5, -5],
            "queue": [4, 6, 11, 6],
            "level": [1, 2.5, 2.5, 2.5],
            "named": [2, 2, 3, 2],
        }
        assert found == expected

    def test_tracks_and_thread_names(self, workspace):
        profile = run_collector(workspace, "tracks").profile
        assert read_path_counts(profile) == {"on thread": 1, "on track": 2}
        rows = read_view(profile, "summary", "--by=thread")
        assert find_row(rows, "on thread")["thread"] == "conductor"
        assert re.search("gpu.*queue 0", find_row(rows, "on track")["thread"])

    def test_pause_and_resume_keep_tasks_balanced(self, workspace):
        assert read_path_counts(run_collector(workspace, "paused").profile) == {
            "around": 1,
            "around;resumed": 1,
        }

    def test_only_the_host_scope_pauses_and_resumes(self, workspace):
        profile = run_collector(workspace, "scoped_pause").profile
        assert read_counts(profile) == {"offload paused": 1, "resumed": 1}

    def test_detach_is_final(self, workspace):
        profile = run_collector(workspace, "detached").profile
        assert read_counts(profile) == {"around": 1}
        assert read_view(profile, "info")[0]["mismatched"] == 0

    @pytest.mark.threads
    def test_a_thread_ends_its_own_region_among_those_with_one_id(self, workspace):
        profile = run_collector(workspace, "shared_region_id").profile
        assert read_counts(profile) == {"first": 1}
        assert [row["name"] for row in read_view(profile, "inflight")] == ["second"]

    @pytest.mark.threads
    def test_metadata_go_to_the_instance_that_their_id_names(self, workspace):
        profile = run_collector(workspace, "metadata_by_id").profile
        assert read_slice_arguments(profile) == {
            "outer": {"outer text": "text", "outer from thread": "text"},
            "middle": {"middle text": "text"},
            "inner": {"inner text": "text"},
            "region": {"region text": "text", "region from thread": "text"},
            "overlapped": {"overlapped number": 7},
        }

    def test_discarded_metadata_are_counted_and_noted(self, workspace):
        profile = run_collector(workspace, "metadata_limits").profile
        assert read_counts(profile)["(ITT metadata discarded)"] == (1030 - 1024) + 3
        assert "ITT metadata is missing" in harness.run_profile_dump(profile).stdout

    def test_switched_off_it_leaves_no_file(self, workspace):
        for case in ("tasks", "spans", "values", "tracks", "paused"):
            run_collector(workspace, case, mode=None)
        assert list(workspace.directory.iterdir()) == []


class TestLibraries:
    def test_onednn_primitives(self, workspace):
        harness.require_file("libdnnl-dev", "/usr/include/dnnl.h")
        program = harness.build("adapters/onednn.c", flags=["-ldnnl"], link=None)
        profile = workspace.record(program, env=ITT | {"OMP_NUM_THREADS": 1})
        assert read_counts(profile)["eltwise"] == 25
        assert read_view(profile, "info")[0]["mismatched"] == 0

    def test_onetbb_tasks_hold_the_loops_time(self, workspace):
        harness.require_file("libtbb-dev", "/usr/include/tbb/parallel_for.h")
        program = harness.build("adapters/onetbb.cpp", flags=["-ltbb"], link=None)
        result = workspace.run_program(program, mode="log,accum", env=ITT)
        tasks = find_row(read_view(result.profile, "summary"), "tbb_parallel_for")
        # A worker's last task may still be open at exit.
        still_open = sum(each["age_ns"] for each in read_view(result.profile, "inflight"))
        assert tasks["total_ns"] + still_open > 40 * MS
        assert MS <= tasks["max_ns"] <= int(result.stdout) + 1000 * MS
