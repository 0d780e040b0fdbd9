"""Phases, spans, volume, data, counters, markers, frames, thread names and CPUs."""

import re

import cases
import harness
import pytest
from cases import assert_no_loss, assert_time, assert_total_time, each_mode
from harness import MS, US

pytestmark = [pytest.mark.runtime, pytest.mark.cases(source="record_kinds.c")]

VALUES = {
    "negative": str(-(2**63)),
    "unsigned": str(2**64 - 1),
    "small": "-3",
    "zero": "0",
    "bits": "-7",
    "real": "2.5",
    "pointer": "0xabc0",
    "text": "copied",
    "empty": "",
    "null": "0x0",
    "long_text": "x" * 4096 + "... (cut from 9999 bytes)",
    "blob": "0100ff",
    "long_blob": "78" * 4096 + "... (cut from 10000 bytes)",
    "shorts": "[-1, 2, 3]",
    "doubles": "[0.5, -2]",
}


@each_mode
def test_phases_are_children_of_their_scope(runner):
    profile = runner.run_case("phases")
    twice = dict.fromkeys(("job", "job;read", "job;read;helper", "job;write"), 2)
    assert profile.paths == {**twice, "pair": 1, "pair;only": 1}
    assert_total_time(profile, "job", 12 * MS)
    assert_total_time(profile, "read", 4 * MS)
    assert_time(
        profile.find_row("write")["total_ns"], 6 * MS, profile.reference_values["job"] - 6 * MS
    )
    assert_time(
        profile.find_row("job")["self_ns"], 2 * MS, profile.reference_values["job"] - 10 * MS
    )
    assert (profile.find_row("read")["volume"], profile.find_row("job")["volume"]) == (20, 20)
    assert_no_loss(profile)


@pytest.mark.threads
@each_mode
def test_spans_overlap_and_stop_on_another_thread(runner):
    profile = runner.run_case("spans")
    assert profile.counts == {"first": 1, "second": 1}
    assert_total_time(profile, "first", 3 * MS)
    assert_total_time(profile, "second", 6 * MS)
    assert profile.find_row("first")["volume"] == 300
    assert [row["name"] for row in profile.read_view("inflight")] == ["unstopped"]


@each_mode
def test_span_submitted_afterwards(runner):
    row = runner.run_case("submitted").find_row("past")
    assert_time(row["total_ns"], 500 * MS, 500 * MS)
    assert (row["count"], row["volume"]) == (1, 4096)


@each_mode
def test_volume_goes_to_the_innermost_scope(runner):
    volumes = {
        row["name"]: row["volume"] for row in runner.run_case("volumes").read_view("summary")
    }
    assert volumes == {"outer": 3 * (5 * 2**30 + 1), "inner": 21, "pair": 11}


@pytest.mark.parametrize("cxx", (False, True))
def test_data_is_copied_and_truncation_is_marked(runner, cxx):
    profile = runner.run_case("data", program=cases.build(runner.source, cxx=cxx))
    rows = [row for row in profile.read_view("log") if row["kind"] == "arg"]
    assert {row["name"]: str(row["value"]) for row in rows} == VALUES


@each_mode
def test_counters(runner):
    rows = runner.run_case("counters").read_view("counters")
    found = {row["name"]: [row[key] for key in ("count", "min", "max", "last")] for row in rows}
    assert found["integer"] == [4, -9, 12, 3]
    assert found["double"] == [4, -2.25, 3, 0.75]
    assert found["large"] == [4, 2**62 - 9, 2**62 + 12, 2**62 + 3]
    assert found["with_nan"] == [4, -9, 12, 3]
    assert found["shared"] == [3, 1, 8, 4]


@each_mode
def test_lasting_marker_ends_at_the_next_lasting_one(runner):
    profile = runner.run_case("markers")
    names = ("global", "process", "loading", "thread", "serving")
    assert profile.counts == dict.fromkeys(names, 1)
    assert_total_time(profile, "loading", 2 * MS)
    if runner.mode != "accum":
        reaches = "global process lasting thread lasting".split()
        assert [row["value"] for row in profile.read_view("log")] == reaches


@each_mode
def test_frames_from_inside_and_outside(runner):
    profile = runner.run_case("frames")
    references, lengths = profile.reference_values, profile.reference_lists["frame"]
    assert_time(references["last"], 3 * MS, lengths[-1])
    assert_time(references["average"], 4 * MS, sum(lengths) / 3)
    assert_time(references["max"], 8 * MS, max(lengths))
    rows = [row for row in profile.read_view("summary") if row["total_ns"]]
    assert_time(sum(row["total_ns"] for row in rows), 12 * MS, sum(lengths))


@pytest.mark.threads
def test_thread_names(runner):
    rows = runner.run_case("thread_names").read_view("summary", "--by=thread")
    expected = {"by_system": "system", "by_system_later": "renamed"}
    expected["by_call"] = "a name longer than the system allows"
    assert {row["name"]: row["thread"] for row in rows} == expected


@each_mode
def test_thread_start_and_end(runner):
    profile = runner.run_case("lifetime")
    [row] = profile.read_view("threads")
    assert_time(row["end_ns"] - row["start_ns"], 5 * MS, profile.reference_values["thread"])


def test_cpu_of_each_record(runner):
    profile = runner.run_case("migrate", program=cases.build("timing.c"), extra="CPU")
    assert [row["cpu"] for row in profile.read_log("arrived")] == profile.reference_lists["cpu"]


@cases.each_clock
@pytest.mark.plain_build
@pytest.mark.parametrize("kind", ("volume", "argument", "track"))
def test_records_without_totals_add_to_the_stated_cost(runner, kind):
    profile = runner.run_case("uncounted_records", kind)
    text = harness.run_profile_dump("--view=summary", profile.path).stdout
    value, unit = re.findall(r"own cost is about ([\d.]+) (us|ms)", text)[0]
    cost_ns = float(value) * {"us": US, "ms": MS}[unit]
    assert 1.25 <= cost_ns / (200_000 * profile.info["scope_cost_ns"]) <= 20
