"""The log view: a row for each record in CSV and JSON, and an indented trace as text."""

import re

import harness
import pytest
import scenario
from harness import MS, US, find_row, read_view
from scenario import EVENT, FREE, NEW, Script, assert_columns, read_text, run_script, select_columns


def make_small_script() -> Script:
    script = Script()
    with script.scope("outer"):
        script.wait(1000)
        script.record(scenario.BEGIN, "")
        script.record(scenario.SAMPLE, "tick", 7, 2**64 - 1)
        script.wait(234)
        script.record(scenario.END, "inner", 8, 9)
    return script


def test_one_row_for_each_record(workspace):
    rows = read_view(run_script(workspace, make_small_script()), "log")
    assert select_columns(
        rows, "time_ns", "kind", "name", "depth", "duration_ns", "param32", "param64"
    ) == [
        (0, "scope_begin", "outer", 0, 1234, 0, 0),
        (1000, "scope_begin", "inner", 1, 234, 0, 0),
        (1000, "sample", "tick", 2, None, 7, 2**64 - 1),
        (1234, "scope_end", "inner", 1, 234, 8, 9),
        (1234, "scope_end", "outer", 0, 1234, 0, 0),
    ]


def test_the_text_format_is_an_indented_trace(workspace):
    assert read_text("--view=log", run_script(workspace, make_small_script())).splitlines()[3:] == [
        "0.000000000 s    1.23 us  outer",
        "0.000001000 s     234 ns    inner",
        "0.000001000 s                 tick          param32 7, param64 0xffffffffffffffff",
        "0.000001234 s               inner           end, param32 8, param64 0x9",
    ]


def test_a_wrapped_ring_adds_no_rows_and_says_what_is_gone(workspace):
    script = Script()
    script.enter("main")
    script.call("step", US, times=30_000)
    profile = run_script(workspace, script, log_size="64k")
    (info,), rows = read_view(profile, "info"), read_view(profile, "log")
    assert len(rows) + info["overwritten"] == 60_001
    assert set(select_columns(rows, "name", "depth")) == {("step", 1)}
    note = f"the oldest {info['overwritten']:,} of 60,001 records were overwritten"
    assert note in harness.run_profile_dump("--view=log", "--format=csv", profile).stderr
    assert re.search(
        rf"\n0\.0+ s .* main +continued(.*\n)+.*{note}", read_text("--view=log", profile)
    )
    assert read_view(profile, "log", "--last=7") == rows[-7:]


def test_a_request_has_one_number_on_all_threads(workspace):
    script, count = Script(), 5000
    for first in range(0, count, 500):
        for script.thread, kind in ((0, NEW), (1, EVENT), (2, FREE)):
            for i in range(500) if kind == NEW else reversed(range(500)):
                script.wait(1)
                script.record(kind, "job", first + i + 1, 0x1000 + i)
    profile = run_script(workspace, script)
    for options in (["-Tall"], ["-T2"], ["--last=3"], ["--from=7us", "--to=9us"]):
        rows = read_view(profile, "log", *options)
        assert len(rows) > 8
        assert select_columns(rows, "request") == select_columns(rows, "param32"), options
    assert len(re.findall(r"request #4321, param32 4321,", read_text("--view=log", profile))) == 3


@pytest.mark.parametrize("thread", (0, 1))
def test_two_requests_at_one_address_do_not_share_a_number_across_a_gap(workspace, thread):
    """The pinned blocks around the stall end inside a request, and the ring starts in another."""
    script = Script()
    for index in range(1, 2001):
        with script.scope("call"):
            script.record(NEW, "ask", index, 0x1000)
            script.wait(50 * MS if index == 100 else 10)
            for stage in range(10):
                script.thread = thread if stage == 9 else 0
                script.wait(1)
                script.record(EVENT, "wait", index, 0x1000)
            script.thread = 0
            script.wait(1)
            script.record(FREE, "free", index, 0x1000)
    profile = run_script(workspace, script, log_size="64k")
    assert "records missing" in read_text("--view=log", "--outliers", profile)
    rows = [row for row in read_view(profile, "log", "--outliers") if row["request"]]
    indices_by_number: dict[int, set[int]] = {}
    for row in rows:
        indices_by_number.setdefault(row["request"], set()).add(row["param32"])
    assert {100} in indices_by_number.values()
    assert [indices for indices in indices_by_number.values() if len(indices) > 1] == []


@pytest.mark.parametrize("kind", (scenario.ARG, scenario.COUNTER))
def test_integers_keep_their_exact_values(workspace, kind):
    script, values = Script(), [2**64 - 1, -(2**63), 2**53 + 1]
    with script.scope("job"):
        for value in values:
            script.wait(1)
            script.step("int" if value < 0 else "uint", value, kind, "number")
    profile = run_script(workspace, script)
    assert select_columns(read_view(profile, "log", "--name=number"), "value") == values
    rows = scenario.read_csv_rows("--view=log", "--name=number", profile)
    assert [int(row["value"]) for row in rows] == values
    assert [
        int(text) for text in re.findall(r"= (\S+)", read_text("--view=log", profile))
    ] == values


def test_an_off_cpu_row_has_the_time_at_which_it_starts(workspace):
    result = workspace.run_program(harness.build("sleeping_scope.c"), mode="log", extra="switches")
    harness.require_switches(result.stderr)
    text = read_text("--view=log", "-tnsec", result.profile)
    begin, duration = map(int, re.findall(r"(\d+) +(\d+) +sleep", text)[0])
    blocked = [tuple(map(int, row)) for row in re.findall(r"(\d+) +(\d+) +\(blocked\)", text)]
    blocked_begin, blocked_duration = max(blocked, key=lambda row: row[1])
    assert blocked_duration >= 10 * MS
    assert begin <= blocked_begin <= begin + duration - blocked_duration + US


def test_request_numbers_outgrow_memory(workspace):
    profile = workspace.record(harness.build("many_requests.c"), mode="stream")
    rows = read_view(profile, "log", "--last=15000")
    assert select_columns(rows, "request") == [1_495_001 + i // 3 for i in range(15_000)]
    env = harness.make_environment({"TMPDIR": workspace.directory / "missing"})
    result = harness.run_profile_dump("--view=log", "--last=3", profile, env=env)
    assert "Some requests have no number" in result.stdout
    assert "request #" not in result.stdout


def test_each_kind_of_data_shows_with_its_value(workspace):
    script = Script()
    with script.scope("job"):
        script.wait(1)
        script.step("int", -5, scenario.ARG, "integer")
        script.step("real", 1250, scenario.ARG, "real")
        script.step("string", name=b'a "b"\xff')
        script.step("array", name="array")
        script.step("blob", 3, name="blob")
        script.step("blob", 5000, name="big")
        script.step("int", 12, scenario.COUNTER, "depth")
        script.record(scenario.MARKER, "ready", 1)
        script.step("volume", 2048)
        script.record(scenario.PHASE, "late")
    profile = run_script(workspace, script, extra="cpu")
    rows, text = read_view(profile, "log"), read_text("--view=log", profile)
    assert select_columns(rows[1:], "kind", "name", "value") == [
        ("arg", "integer", -5),
        ("arg", "real", 1.25),
        ("arg", "text", 'a "b"\ufffd'),
        ("arg", "array", "[1, -2, 3]"),
        ("arg", "blob", "012300"),
        ("arg", "big", "0123" + "00" * 4094 + "... (cut from 5000 bytes)"),
        ("counter", "depth", 12),
        ("marker", "ready", "process"),
        ("volume", "", 2048),
        ("phase_begin", "late", None),
        ("phase_end", "late", None),
        ("scope_end", "job", 2048),
    ]
    assert None not in select_columns(rows, "cpu")
    for line in (r"array +=\ \[1, -2, 3]", "ready +process marker", r"\(volume\) +2\.00 KiB"):
        assert re.search(line, text)


def test_mismatches_show_where_they_happened(workspace):
    script = Script()
    script.enter("outer")
    script.enter("skipped")
    script.wait(1)
    script.step("leave", 1, name="outer")
    script.record(scenario.END, "stray")
    profile = run_script(workspace, script)
    rows, text = read_view(profile, "log"), read_text("--view=log", profile)
    assert_columns(find_row(rows, kind="abandoned"), name="skipped", duration_ns=None)
    assert_columns(find_row(rows, kind="stray_end"), name="stray")
    assert re.search(r"skipped +left without its end\n.*stray +an end without a begin", text)


def test_the_overview_ends_with_each_threads_last_records(workspace):
    script = Script()
    for script.thread in range(20):
        script.call("old", 10, times=50)
        script.call("recent", 10, times=10)
    profile = run_script(workspace, script)
    text = read_text(profile)
    assert re.search(r"^\S*scripted .*\npid \d+ on .*\nmode log,accum, clock monotonic", text)
    assert text.count("the last 20 of 120 records") == 16
    assert (text.count(" recent\n"), text.count(" old\n")) == (160, 0)
    assert "--view=log prints all" in text
    assert read_text("-T", "all", profile).count("the last 20 of") == 20
