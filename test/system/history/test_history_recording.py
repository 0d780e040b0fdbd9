"""The history puts each call in its second, and adds up to the totals however the run ends."""

import os
import platform
import random
import signal
import time
from datetime import datetime

import harness
import histories
import pytest
from harness import MIB, US
from histories import SECOND, check_sums, get_counts, get_second

DAY = 86_400


@pytest.mark.parametrize(
    ("threads", "ending", "mode"), [(1, "exit", "accum"), (4, "kill", "log,accum")]
)
def test_each_kind_has_its_seconds(workspace, threads, ending, mode):
    status = -signal.SIGKILL if ending == "kill" else 0
    path = histories.record(workspace, "kinds", 200, threads, ending, mode=mode, status=status)
    series = check_sums(path)

    factors = {"scope": 1, "span": 2, "request": 4, "stage": 3, "free": 1}
    assert set(series) == {*factors, "frame", "integer", "double"}
    for name, factor in factors.items():
        assert [get_second(row) for row in series[name]] == list(range(200))
        for second, row in enumerate(series[name]):
            count, duration = threads * (second % 3 + 2), factor * (second % 50 + 1) * US
            assert (row["count"], row["total_ns"]) == (count, count * duration), (name, second)
            assert row["max_ns"] == duration
            assert row["p50_ns"] == row["p999_ns"] == pytest.approx(duration, rel=0.04)
    assert (series["stage"][0]["kind"], series["stage"][0]["request"]) == ("stage", "request")
    assert get_counts(series["frame"]) == dict.fromkeys(range(1, 200), threads)
    for second, (integer, double) in enumerate(zip(series["integer"], series["double"])):
        last_round = second % 3 + 1
        assert integer["count"] == double["count"] == threads * (last_round + 1)
        assert (integer["min_value"], integer["max_value"]) == (
            10 * second - 100,
            10 * second - 100 + last_round,
        )
        assert (double["min_value"], double["max_value"]) == (second - last_round / 2, second)


def test_intervals_widen_with_age_and_keep_their_calls(workspace):
    end, step = 40 * DAY, 97
    series = check_sums(histories.record(workspace, "long_run", end, step))

    rows = series["h"]
    widths = {get_second(row): -(-(row["end_ns"] - row["start_ns"]) // SECOND) for row in rows}
    assert len(rows) < 5000 and widths[0] >= 3600
    assert all(widths[second] == 1 for second in range(end - 600, end))
    for row, (begin, width) in zip(rows, widths.items()):
        assert begin % width == 0 and width <= max((end - begin) // 30, 1)
        seconds = [
            *range(-(-begin // step) * step, min(begin + width, end - 1000), step),
            *range(max(begin, end - 1000), begin + width),
        ]
        durations = [(second % 50 + 1) * US for second in seconds]
        assert (row["count"], row["total_ns"]) == (len(durations), sum(durations)), begin
        assert row["max_ns"] == max(durations)
    for row, second in zip(series["rare"], (0, end // 2, end - 1), strict=True):
        assert row["count"] == 1 and row["start_ns"] <= (second + 0.5) * SECOND
        assert second * SECOND < row["end_ns"]


@pytest.mark.plain_build
def test_month_of_busy_sites_fits_in_64_mib(workspace):
    flags = [f"-I{harness.SOURCE}/src", "-lm"]
    program = harness.build("history/month.c", flags=flags, link="static")
    run = workspace.run_program(program, 200, 16, 14, 30, **histories.SETTINGS)
    assert 8 * MIB < run.profile.stat().st_size < int(run.stdout.split()[1]) <= 64 * MIB

    (rows,) = check_sums(run.profile, "--name=site7").values()
    assert [get_second(row) for row in rows[-600:]] == list(range(30 * DAY - 600, 30 * DAY))
    assert get_second(rows[0]) == 0
    assert sum(row["count"] for row in rows) == pytest.approx(30 * DAY * 16 * 10_000, rel=0.001)


def test_short_run_stays_small(workspace):
    one, sixty = (histories.record(workspace, "kinds", seconds, 1, "exit") for seconds in (1, 60))
    assert get_counts(check_sums(one)["scope"]) == {0: 2}
    assert one.stat().st_size < 3 * harness.KIB and sixty.stat().st_size < 48 * harness.KIB


def start_forever(workspace, sleep_us):
    program = histories.build_simulated()
    process = workspace.start_program(program, "forever", sleep_us, **histories.SETTINGS)
    assert process.stdout.readline() == "ready\n"
    return process


def test_kill_during_flushes_and_compaction(workspace):
    rng = random.Random(17)
    for _ in range(8):
        process = start_forever(workspace, 0)
        time.sleep(rng.uniform(0, 0.02))
        process.kill_group()
        assert len(check_sums(process.profile, interval="1h")) == 108


@pytest.mark.plain_build
def test_kill_after_any_instruction_of_a_flush(workspace):
    harness.require_configuration("the target x86-64", platform.machine() == "x86_64")
    histories.record(workspace, "each_instruction")
    copies = sorted(workspace.directory.glob("copy*"), key=lambda path: int(path.name[4:]))
    assert len(copies) > 30
    for copy in copies:
        rows = histories.read_series(copy)["scope"]
        totals = [(get_second(row), row["count"], row["total_ns"]) for row in rows]
        assert totals[:3] == [(0, 2, 2 * US), (1, 3, 6 * US), (2, 4, 12 * US)], copy.name
        assert totals[3:] in ([], [(3, 1, 0)], [(3, 0, 4 * US)], [(3, 1, 4 * US)]), copy.name
    assert totals[3:] == [(3, 1, 4 * US)]


def test_snapshots_of_a_running_process_add_up(workspace):
    process = start_forever(workspace, 10_000)
    snapshot = workspace.directory / "snapshot.prof"
    counts = []
    for _ in range(8):
        harness.run_profile_dump("--export=prof", "-o", snapshot, process.profile)
        counts.append(len(check_sums(snapshot, "--name=site1?,request,integer")["site10"]))
    assert counts[0] < counts[-1]


def test_retired_threads_keep_their_history(workspace):
    path = histories.record(workspace, "short_threads", 1500)
    assert any(row["kind"] == "retired" for row in harness.read_view(path, "threads"))
    series = check_sums(path, interval="10s")
    assert get_counts(series["scope"]) == dict.fromkeys(range(0, 1500, 10), 30)
    assert get_counts(series["once"]) == dict.fromkeys(range(0, 1500, 10), 10)
    assert [get_second(row) for row in series["scope"] if row["max_ns"] > 10 * US] == [300]

    slowest = harness.read_view(path, "slowest", "--name=late")
    assert [row["time_ns"] // SECOND for row in slowest][5:] == [300, 1200]


@pytest.mark.parametrize("end", (2001, 4000))
@pytest.mark.parametrize("what", ("all", "name"))
def test_reset_discards_the_history(workspace, what, end):
    path = histories.record(workspace, "reset", what, end)
    series = check_sums(path, interval="1000s")
    expected = {2000: 1} if end == 2001 else {2000: 1999, 3000: 2000}
    assert get_counts(series["a"]) == expected
    assert {row["max_ns"] for row in series["a"]} == {US}
    if what == "name":
        expected = {0: 2000, 1000: 2000, **expected, 2000: expected[2000] + 2}
    assert get_counts(series["b"]) == expected
    assert {row["duration_ns"] for row in harness.read_view(path, "slowest", "--name=a")} == {US}


def test_forked_child_starts_its_own_history(workspace):
    histories.record(workspace, "reset", "fork", 2003, file="%p.prof")
    paths = sorted(workspace.directory.glob("*.prof"), key=os.path.getsize)
    child, parent = (get_counts(check_sums(path)["b"]) for path in paths)
    assert child == {2000: 1, 2001: 2, 2002: 2}
    assert sum(parent.values()) == 4002 and max(parent) == 2000


def test_interval_grows_while_the_disk_is_full(workspace):
    run = workspace.run_program(histories.build_simulated(), "full_disk", **histories.SETTINGS)
    assert "cannot grow the live file" in run.stderr
    counts = get_counts(check_sums(run.profile)["b"])
    assert sum(counts.values()) == 2 * 20_100 and max(counts.values()) > 2 * 10_000
    assert all(counts[second] == 2 for second in range(20_002, 20_100))


def test_names_beyond_the_limit_have_one_interval(workspace):
    series = check_sums(histories.record(workspace, "many_names", 16_400), "--name=site163??")
    assert get_counts(series["site16383"]) == {0: 1, 1: 1, 2: 1}
    assert get_counts(series["site16384"]) == {0: 3}
    assert series["site16384"][0]["end_ns"] == series["site16383"][2]["end_ns"]


def test_real_clocks_put_calls_in_their_seconds(workspace):
    program = harness.build("history/paced.c")
    clocks = ("auto", "fast")
    processes = [workspace.start_program(program, 4, mode="accum", clock=each) for each in clocks]
    for process in processes:
        bursts = [tuple(map(int, line.split())) for line in process.communicate()[0].splitlines()]
        series = check_sums(process.profile)
        assert len(bursts) == 4 and set(series) == {"outer", "inner", "counter"}
        for name, rows in series.items():
            seconds = [int(datetime.fromisoformat(row["start_time"]).timestamp()) for row in rows]
            for first, last, count in bursts:
                in_burst = [row for row, second in zip(rows, seconds) if first <= second <= last]
                assert sum(row["count"] for row in in_burst) == count, name
                if name == "counter":
                    assert max(row["max_value"] for row in in_burst) == count - 1
