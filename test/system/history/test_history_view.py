"""--view=history, and the slowest calls of each period."""

import csv
import io
import re

import harness
import histories
import pytest
from harness import MS, US
from histories import SECOND, check_sums, get_counts, get_second

UTC = harness.make_environment({"TZ": "UTC"})


def run_view(path, *arguments, env=UTC, status=0):
    return harness.run_profile_dump("--view=history", *arguments, path, env=env, status=status)


def test_csv_has_times_in_ns_and_iso_8601(workspace):
    path = histories.record(workspace, "kinds", 3, 1, "exit")
    environment = harness.make_environment({"TZ": "IST-5:30"})
    output = run_view(path, "--format=csv", "--name=scope", env=environment).stdout
    rows = list(csv.DictReader(io.StringIO(output)))
    assert [row["start_time"] for row in rows[1:]] == [
        "2038-06-13T05:30:01+05:30",
        "2038-06-13T05:30:02+05:30",
    ]
    assert (rows[0]["start_ns"], rows[0]["end_ns"]) == ("0", rows[1]["start_ns"])
    assert int(rows[1]["end_ns"]) - int(rows[1]["start_ns"]) == SECOND
    assert (rows[1]["kind"], rows[1]["count"], rows[1]["total_ns"]) == ("scope", "3", "6000")


@pytest.mark.parametrize("interval", ("60s", " 1 MIN ", "60000ms"))
def test_interval_merges_rows(workspace, interval):
    path = histories.record(workspace, "kinds", 150, 1, "exit")
    rows = check_sums(path, interval=interval)["scope"]
    assert get_counts(rows) == {0: 180, 60: 180, 120: 90}
    assert rows[2]["max_ns"] == 50 * US
    assert rows[2]["p50_ns"] == pytest.approx(36 * US, rel=0.05)


@pytest.mark.parametrize("interval", ("0s", "500ms", "1.5s", "10", "soon"))
def test_interval_must_be_whole_seconds(workspace, interval):
    result = run_view("unread.prof", f"--interval={interval}", status=2)
    assert interval in result.stderr and "a whole number of seconds" in result.stderr


def test_range_selects_the_intervals_that_overlap_it(workspace):
    path = histories.record(workspace, "kinds", 30, 1, "exit")
    rows = histories.read_series(path, "--from=10.5s", "--to=12.5s")["span"]
    assert [get_second(row) for row in rows] == [10, 11, 12]


def test_ranks_of_different_lengths_merge(workspace):
    paths = [
        histories.record(workspace, "long_run", end, 3, rank=rank, file=f"{rank}.prof")
        for rank, end in enumerate((9000, 20_000))
    ]
    merged = check_sums(workspace.directory)["a"]
    ranks = [histories.read_series(path)["a"] for path in paths]
    for row in merged[::97]:
        parts = [
            part
            for rows in ranks
            for part in rows
            if row["start_ns"] - MS <= part["start_ns"] < row["end_ns"] - MS
        ]
        assert row["count"] == sum(part["count"] for part in parts)
        assert row["max_ns"] == max(part["max_ns"] for part in parts)
    assert histories.read_series(workspace.directory, "--rank=0")["a"][-1] == ranks[0][-1]


def test_text_has_sparklines_and_few_rows(workspace):
    path = histories.record(workspace, "kinds", 96, 1, "exit")
    output = run_view(path, "--name=scope,integer").stdout
    overview, intervals = output.split("Intervals\n")
    assert "2038-06-13 00:00:00 to 00:01:37" in overview
    # The durations rise for 50 s, and then start again.
    rate, p50, _ = re.findall("[▁-█]{24}", overview)
    assert min(rate) > "▄" and p50[0] < "▃" and max(p50[11:13]) == "█" and p50[13] < "▄"
    assert re.search(r"scope +scope +00:00:10 +10\.0 s +30 ", intervals)
    assert re.search(r"integer +counter +00:00:10 +10\.0 s +30 +0 +92\n", intervals)
    assert "--interval=1s" in intervals


def test_log_alone_has_no_history(workspace):
    output = run_view(histories.record(workspace, "kinds", 3, 1, "exit", mode="log")).stdout
    assert "No history was recorded" in output and "needs the mode accum" in output


@pytest.mark.parametrize("name", ("query", "request"))
def test_each_incident_has_its_slowest_call_and_trace(workspace, name):
    path = histories.record(workspace, "incidents", mode="log,accum", log_size="1m")
    rows = harness.read_view(path, "slowest", f"--name={name}")
    assert [(row["time_ns"] // SECOND, row["duration_ns"]) for row in rows] == [
        (0, 40 * MS + US),
        *[(0, 40 * MS)] * 4,
        (1000, 9 * MS + US),
        (3500, 2 * MS + US),
    ]

    def trace(*arguments):
        return harness.run_profile_dump(f"--trace={name}", *arguments, path, env=UTC).stdout

    first = trace()
    assert "7000000" in first and "latest incident, at 00:58:20, a call took 2.00 ms" in first
    latest = trace(*re.findall(r"(--from=\w+) traces it", first))
    assert "took 2.00 ms" in latest and "7003500" in latest and "overwritten" not in latest
    assert "7001000" in trace("--from=900s", "--to=1100s")
