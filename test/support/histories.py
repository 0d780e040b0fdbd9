"""Records histories on a simulated clock, and checks what holds for every history."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

import harness
from harness import Arg, Row

SECOND = 1000 * harness.MS
# simulated_clock.h starts at this many seconds since 1970.
REAL_START = 25_000 * 86_400
SETTINGS: dict[str, Any] = {"mode": "accum", "clock": "monotonic"}


def build_simulated() -> Path:
    # The sanitizers intercept clock_gettime() themselves.
    harness.require_no_sanitizer()
    return harness.build("history/simulated.c")


def record(workspace: harness.Workspace, *arguments: Arg, **options: Any) -> Path:
    return workspace.record(build_simulated(), *arguments, **{**SETTINGS, **options})


def get_second(row: Row) -> int:
    """The second of the simulated clock in which the row starts."""
    return int(datetime.fromisoformat(row["start_time"]).timestamp()) - REAL_START


def read_series(path: Path, *arguments: Arg) -> dict[str, list[Row]]:
    series = defaultdict(list)
    for row in harness.read_view(path, "history", *arguments):
        series[row["name"]].append(row)
    return dict(series)


def get_counts(rows: list[Row]) -> dict[int, int]:
    return {get_second(row): row["count"] for row in rows}


def read_totals(path: Path, *arguments: Arg) -> dict[tuple[str, str], tuple]:
    """The count and total of each kind and name that has a history, from the other views."""

    def read(view: str, *options: Arg) -> list[Row]:
        return harness.read_view(path, view, *options, *arguments)

    rows = [
        row for row in read("summary", "--by=name") if row["kind"] in ("scope", "span", "frame")
    ]
    rows += [{**row, "kind": "counter", "total_ns": 0} for row in read("counters")]
    rows += [{**row, "kind": "request"} for row in read("requests", "--by=name")]
    return {
        (row["kind"], row["name"]): (row["count"], row["total_ns"] or 0)
        for row in rows
        if row["count"]
    }


def check_sums(path: Path, *arguments: Arg, interval: str = "1s") -> dict[str, list[Row]]:
    """Checks that the intervals are disjoint and add up to the totals. Returns them by name."""
    series = read_series(path, f"--interval={interval}", *arguments)
    sums = {}
    for name, rows in series.items():
        assert all(a["end_ns"] <= b["start_ns"] for a, b in zip(rows, rows[1:])), name
        if rows[0]["kind"] != "stage":
            count = sum(row["count"] for row in rows)
            sums[rows[0]["kind"], name] = (count, sum(row["total_ns"] or 0 for row in rows))
    assert sums == read_totals(path, *arguments)
    return series
