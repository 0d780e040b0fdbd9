"""How the views and the timelines explain stalls, slow requests and hung processes."""

import json
import re

import harness
import pytest
from explaining import STALL, record_case, record_deadlock
from exporting import export_as_text
from harness import MS, find_row, read_view
from scenario import Script, read_text, run_script, select_columns

pytestmark = pytest.mark.no_sanitizer

CAUSES = "cpu page_faults preempted lock io sleep syscall stopped unknown".split()
LOCK_SENTENCE = r'lookup waited [\d.]+ ms for a mutex held by thread 2 "indexer", in rebuild_index'


def read_prose(*args) -> str:
    """The text output with its line breaks removed."""
    return " ".join(read_text(*args).split())


def find_tid(profile, name):
    return find_row(read_view(profile, "threads"), name)["tid"]


class TestLock:
    @pytest.fixture
    def profile(self, workspace):
        return record_case(workspace, "lock")

    def test_the_row_has_the_evidence_and_splits_the_whole_duration(self, profile):
        row = find_row(read_view(profile, "stalls"), "lookup")
        holder = find_tid(profile, "indexer")
        assert (row["cause"], row["holder_tid"]) == ("lock", holder)
        assert row["tid"] == find_tid(profile, "reader")
        assert (
            f'thread 2 "indexer", in maintain;rebuild_index (holder tid {holder},' in row["detail"]
        )
        assert sum(row[f"{cause}_ns"] for cause in CAUSES) == row["duration_ns"]
        harness.require_feature("libdw")
        assert "mutex index_mutex held by" in row["detail"]

    def test_the_overview_has_a_sentence(self, profile):
        assert re.search(LOCK_SENTENCE, read_prose(profile))

    def test_slowest_has_the_cause_of_calls_and_requests(self, profile):
        rows = read_view(profile, "slowest")
        assert find_row(rows, "lookup")["cause"] == "lock"
        assert find_row(rows, "query")["cause"] == "lock"
        assert "in lookup: mutex" in find_row(rows, "query")["detail"]
        assert find_row(rows, "maintain")["cause"] == "sleep"

    def test_a_trace_says_what_the_holder_was_doing(self, profile):
        text = read_prose("--trace=query", profile)
        assert re.search(f'On thread 1 "reader", {LOCK_SENTENCE}', text)
        assert re.search(r'Meanwhile, on thread 2 "indexer", rebuild_index slept \d+', text)
        assert "<== slowest" in text

    def test_the_selection_applies(self, profile):
        def read_names(*options):
            return set(select_columns(read_view(profile, "stalls", *options), "name"))

        assert read_names("--name=look*") == {"lookup"}
        assert read_names("-T", "reader") == {"lookup", "query"}
        assert read_names("--to=10ms") == set()
        assert len(read_view(profile, "stalls", "--top=1")) == 1

    def test_the_timelines_have_a_slice(self, workspace, profile):
        row = find_row(read_view(profile, "stalls"), "lookup")
        events = json.loads(export_as_text(workspace, "chrome", profile))["traceEvents"]
        begin, end = [event for event in events if event.get("name") == "stall: lock"]
        assert begin["ts"] * 1000 == pytest.approx(row["time_ns"], abs=2)
        assert (end["ts"] - begin["ts"]) * 1000 == pytest.approx(row["duration_ns"], abs=2)
        assert (end["args"]["scope"], end["args"]["detail"]) == ("lookup", row["detail"])
        for name in ("perfetto", "paraver"):
            text = export_as_text(workspace, name, profile)
            assert "stall: lock" in text and "rebuild_index" in text


def test_a_trace_gives_the_cause_without_a_log(workspace):
    profile = record_case(workspace, "lock", mode="accum")
    assert re.search(LOCK_SENTENCE, read_prose("--trace=query", profile))


def test_the_fast_clock_gives_the_same_explanation(workspace):
    assert re.search(LOCK_SENTENCE, read_prose(record_case(workspace, "lock", clock="fast")))


def test_a_queued_request_inherits_only_from_the_thread_that_took_it(workspace):
    profile = record_case(workspace, "queue")
    row = find_row(read_view(profile, "stalls"), "job")
    assert row["cause"] == "sleep"
    assert row["duration_ns"] / 2 < row["sleep_ns"] <= STALL + 50 * MS
    assert re.match(r'queued .* for thread \d "worker", which was in compact for', row["detail"])
    assert "unrelated" not in row["detail"]


def test_a_backlog_is_counted(workspace):
    row = find_row(read_view(record_case(workspace, "backlog"), "slowest"), "late")
    assert re.search(
        r"in 20[01] calls of serve for .* and served 200 other requests", row["detail"]
    )


def test_inflight_has_each_wait_and_only_the_cycle(workspace):
    profile = record_deadlock(workspace)
    forward, backward = find_tid(profile, "forward"), find_tid(profile, "backward")
    rows = read_view(profile, "inflight")
    assert sorted(select_columns(rows, "name", "cause", "holder_tid", "is_deadlocked")) == [
        ("(no scope)", "io", None, False),
        ("commit", "lock", backward, True),
        ("lookup", "lock", forward, False),
        ("replay", "lock", forward, True),
    ]
    assert find_row(rows, "(no scope)")["peer"] is None
    for options in ((), ("--view=inflight",)):
        (cycle,) = re.findall(r"Deadlock: (.*?)\.", read_prose(*options, profile))
        assert re.fullmatch(
            r'thread (\d) "forward", in commit, waits for the mutex journal_mutex held by '
            r'thread (\d) "backward"; thread \2 "backward", in replay, waits for the mutex '
            r'index_mutex held by thread \1 "forward"',
            cycle,
        )


def test_a_profile_without_stalls_says_how_to_get_them(workspace):
    script = Script()
    script.request("get", {"free": 50 * MS})
    profile = run_script(workspace, script)
    assert read_view(profile, "stalls") == []
    assert "PROFILE_EXTRA=stalls" in read_text("--view=stalls", profile)
    assert find_row(read_view(profile, "slowest"), "get")["cause"] is None
