"""The requests and stages views with --by=request."""

import re

from harness import MS, read_view, run_profile_dump
from scenario import (
    NEW,
    Script,
    assert_columns,
    read_csv_rows,
    read_text,
    run_script,
    select_columns,
)

BY_REQUEST = "--by=request"


def make_script():
    script = Script()
    script.request("send", {"queued": 100, "free": 5}, size=8)
    script.request("send", {"queued": 200, "retried": 3000, "free": 6}, size=64)
    script.wait(MS)
    script.request("receive", {"free": 70})
    script.record(NEW, "unfreed", 0, 0x2000)
    return script


def test_a_row_per_request_and_a_column_per_stage(workspace):
    profile = run_script(workspace, make_script())
    rows = read_view(profile, "requests", BY_REQUEST)
    stages = ["stage_queued_ns", "stage_retried_ns", "stage_free_ns"]
    assert list(rows[0])[-3:] == stages
    assert select_columns(rows, "name", "param32", "duration_ns", *stages) == [
        ("send", 8, 105, 100, None, 5),
        ("send", 64, 3206, 200, 3000, 6),
        ("receive", 0, 70, None, None, 70),
    ]
    starts = [row for row in read_view(profile, "log") if row["kind"] == "request_new"][:3]
    assert select_columns(rows, "request", "time_ns") == select_columns(
        starts, "request", "time_ns"
    )
    text = read_text(profile, "--view=requests", BY_REQUEST)
    assert re.search(r"queued +retried +free\n", text)
    assert re.search(r"send .* 3.21 us .* 200 ns +3.00 us +6 ns\n", text)


def test_the_stages_view_has_a_row_per_stage_whether_sorted_or_not(workspace):
    profile = run_script(workspace, make_script())
    expected = [(1, "queued", 100), (1, "free", 5), (2, "queued", 200), (2, "retried", 3000)]
    expected += [(2, "free", 6), (3, "free", 70)]
    columns = ("request", "stage", "stage_ns")
    assert select_columns(read_view(profile, "stages", BY_REQUEST), *columns) == expected
    rows = read_view(profile, "stages", BY_REQUEST, "--sort=stage_ns")
    assert select_columns(rows, *columns) == sorted(expected, key=lambda row: -row[2])


def test_sorting_and_selection(workspace):
    profile = run_script(workspace, make_script())
    for option in ("--sort=duration", "--sort=stage_queued_ns"):
        (row,) = read_view(profile, "requests", BY_REQUEST, option, "--top=1")
        assert_columns(row, duration_ns=3206, stage_retried_ns=3000)
    for option in ("--name=receive", "--from=-0.5ms"):
        assert select_columns(read_view(profile, "requests", BY_REQUEST, option), "name") == [
            "receive"
        ]


def test_stage_names_stay_text_in_headers(workspace):
    names = ['a,"b"\n', "x" * 200, "\x1b[31m"]
    script = Script()
    script.request("send", {**dict.fromkeys(names, 7), "free": 1})
    profile = run_script(workspace, script)
    (json_row,) = read_view(profile, "requests", BY_REQUEST)
    (csv_row,) = read_csv_rows(profile, "--view=requests", BY_REQUEST)
    assert [json_row[f"stage_{name}_ns"] for name in names] == [7, 7, 7]
    assert [csv_row[f"stage_{name}_ns"] for name in names[:2]] == ["7", "7"]
    assert "\x1b" not in read_text(profile, "--view=requests", BY_REQUEST)


def test_stages_past_the_column_limit_are_summed(workspace):
    script = Script()
    script.request("send", {**{f"s{ns}": ns for ns in range(1, 31)}, "free": 100})
    (row,) = read_view(run_script(workspace, script), "requests", BY_REQUEST)
    times = [value for key, value in row.items() if key.startswith("stage_")]
    assert (len(times), sum(times)) == (25, row["duration_ns"])
    assert row["stage_(other)_ns"] == sum(range(25, 31)) + 100


def test_says_that_it_needs_a_log(workspace):
    profile = run_script(workspace, make_script(), "accum")
    result = run_profile_dump(profile, "--view=requests", BY_REQUEST, "--format=json")
    assert result.stdout == "[]\n"
    assert "log" in result.stderr
