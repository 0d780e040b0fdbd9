"""Under PROFILE_CLOCK=fast the log has only the timed calls, and every export of it says so."""

import gzip
import json
from collections import Counter
from pathlib import Path

import harness
import pages
import paraver
import pytest
from harness import Workspace

STEP_COUNT = 2_000_000
NOTICE = "(timed calls only)"
# With a time range, a call tree comes from the log and not from the totals.
FROM_LOG = "--from=1ns"


def record_sampled(workspace: Workspace) -> Path:
    program = harness.build("exports/edge_cases.c")
    return workspace.record(program, "steps", STEP_COUNT, clock="fast")


def run_export(workspace: Workspace, name: str, profile: Path, *options: str) -> Path:
    output = workspace.directory / "export"
    result = harness.run_profile_dump(f"--export={name}", "-o", output, *options, profile)
    assert "logged only the sampled calls" in result.stderr
    return output


def test_chrome_has_the_logged_calls_and_a_notice(workspace):
    profile = record_sampled(workspace)
    events = json.loads(run_export(workspace, "chrome", profile).read_text())["traceEvents"]
    counts = Counter(each["name"] for each in events if each["ph"] in "BXbi")
    logged = Counter(row["name"] for row in harness.read_view(profile, "log"))
    assert 0 < counts["part"] < STEP_COUNT / 2
    assert logged["part"] / 2 <= counts["part"] <= logged["part"]
    assert counts[NOTICE] == 1
    assert harness.find_row(events, "process_name")["args"]["name"] == f"edge_cases {NOTICE}"


def test_paraver_task_is_marked(workspace):
    trace = paraver.Trace(run_export(workspace, "paraver", record_sampled(workspace)))
    assert trace.names["TASK"] == [f"edge_cases {NOTICE}"]
    assert 0 < len(trace.get_intervals("Scope")) < STEP_COUNT


def test_page_has_a_note(workspace):
    notes = pages.read_data(pages.export(record_sampled(workspace)))["timeline"]["notes"]
    assert "logged only the sampled calls" in " ".join(notes)


def test_folded_stacks_of_a_log_are_under_one_frame(workspace):
    output = run_export(workspace, "folded", record_sampled(workspace), FROM_LOG)
    lines = output.read_text().splitlines()
    assert {line.split(";")[0] for line in lines} == {NOTICE}


@pytest.mark.parametrize("options, expected", [([FROM_LOG], True), ([], False)])
def test_pprof_sample_types_say_if_calls_are_missing(workspace, options, expected):
    harness.require_feature("protobuf-c")
    output = workspace.directory / "export.pprof"
    harness.run_profile_dump("-o", output, *options, record_sampled(workspace))
    assert (b"time_of_timed_calls" in gzip.decompress(output.read_bytes())) == expected
