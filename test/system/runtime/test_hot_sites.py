"""The guarantees hold under PROFILE_CLOCK=fast for sites whose calls are mostly untimed."""

import re

import harness
import pytest
from cases import Profile, assert_no_loss, require_small_disk
from harness import MS, US

pytestmark = [pytest.mark.plain_build, pytest.mark.cases(source="hot_sites.c", mode="accum")]

HOT_CALL_COUNT = 500_000


@pytest.fixture
def clock():
    return "fast"


def continue_case(runner, process) -> None:
    process.stdin.write("x")
    process.stdin.flush()
    runner.await_case(process)


def scrape_request_count(process) -> float:
    text = harness.execute(harness.PROFILE_CTL, "metrics", process.pid).stdout
    [count] = re.findall(r'^ucsprof_calls_total{.*kind="request".*} (\S+)$', text, re.MULTILINE)
    return float(count)


def test_requests_in_flight_do_not_change_the_scraped_count(runner):
    process = runner.start_case("requests_start_between_scrapes")
    before = scrape_request_count(process)
    continue_case(runner, process)
    assert scrape_request_count(process) == before == pytest.approx(HOT_CALL_COUNT, rel=0.01)


def test_spans_that_stop_on_another_thread_are_weighted(runner):
    profile = runner.run_case("spans_stop_on_another_thread")
    row = profile.find_row("span")
    assert row["count"] == 100_000
    assert 0.95 * 20 * MS <= row["total_ns"] / 100_000 <= profile.reference_values["span"]
    assert row["error_ns"] > 0


def test_submitted_spans_have_exact_totals_and_few_records(runner):
    profile = runner.run_case("submitted_spans", mode="log,accum")
    row = profile.find_row("span")
    assert (row["count"], row["volume"]) == (HOT_CALL_COUNT, 8 * HOT_CALL_COUNT)
    assert row["total_ns"] == pytest.approx(HOT_CALL_COUNT * 5.5 * US + 3 * MS, rel=0.005)
    assert row["error_ns"] is None and row["max_ns"] > 2.9 * MS
    assert 100 < profile.info["records"] < HOT_CALL_COUNT / 10


def test_requests_that_end_on_another_thread_have_enough_samples(runner):
    profile = runner.run_case("requests_end_on_another_thread", mode="log,accum")
    assert profile.counts == {"call": 10 * HOT_CALL_COUNT, "request": 5000, "free": 5000}
    assert len(profile.read_log("request")) > 2000
    assert profile.read_view("requests")[0]["count"] == pytest.approx(5000, rel=0.01)
    assert_no_loss(profile)


def test_open_span_keeps_its_run_time_name_across_resets(runner):
    assert runner.run_case("span_across_eviction").counts == {"span": 10}


def test_untimed_call_with_a_rare_end_name_is_not_an_exact_zero(runner):
    row = runner.run_case("rare_end_name").find_row("rare")
    assert row["count"] == 1
    assert row["error_ns"] or row["total_ns"] > 9 * US


def test_trigger_on_an_end_name_times_every_pair(runner):
    profile = runner.run_case("slow_pair", mode="log", trigger="pair>200us")
    assert not profile.find_row("pair")["error_ns"]
    assert [name for name in runner.list_files() if "trigger" in name]


def test_recursive_calls_add_no_error_to_a_timed_outermost_call(runner):
    row = runner.run_case("timed_outermost_call").find_row("recursion")
    assert row["count"] == 2**21 - 1
    assert row["error_ns"] < row["total_ns"] / 100


def test_frame_across_a_reset_of_its_name_stands_for_no_earlier_ones(runner):
    profile = runner.run_case("reset_name_in_timed_frame")
    if "frame" not in profile.reference_values:
        pytest.skip("a stall has made every frame timed")
    assert profile.counts == {"frame": 1}
    assert profile.find_row("frame")["total_ns"] <= profile.reference_values["frame"]


def test_retired_threads_keep_their_untimed_calls(runner):
    profile = runner.run_case("threads_come_and_go", 1100)
    assert profile.counts == {"call": 1100 * 20_000}
    assert harness.sum_counts(profile.read_view("history"), "name") == profile.counts
    assert profile.paths["call"] == pytest.approx(1100 * 20_000, abs=10)


def test_snapshot_during_a_thread_exit_has_its_untimed_calls(runner):
    for delay_us in range(0, 2000, 100):
        runner.use_new_directory()
        runner.run_case("dump_during_thread_exit", delay_us)
        assert Profile(runner.directory / "dump").counts["call"] == 20_000, delay_us


@pytest.mark.parametrize("function", ["fork", "_Fork"])
def test_child_does_not_count_its_parents_untimed_scope(runner, function):
    parent = runner.run_case("fork_in_untimed_scope", function)
    assert parent.counts == {"job": HOT_CALL_COUNT + 1}
    parent.path.unlink()
    child = Profile(runner.directory)
    names = {f"name {index}": 1 for index in range(10)}
    assert child.counts == {"call": HOT_CALL_COUNT, **names}
    assert_no_loss(child)


def test_untimed_calls_without_space_for_frames_count_once(runner):
    options: dict = {"prefix": require_small_disk("4m"), "file": "disk/a.prof", "warnings": 1}
    runner.run_case("new_paths_on_full_disk", **options)
    profile = Profile(runner.directory / "disk_copy/a.prof")
    assert 4 * HOT_CALL_COUNT <= profile.counts["call"] <= 4 * HOT_CALL_COUNT + 100


def test_signal_handlers_are_counted_or_dropped(runner):
    profile = runner.run_case("signals")
    values, counts, dropped = profile.reference_values, profile.counts, profile.info["dropped"]
    assert counts["outer"] == values["outer"]
    expected = 2 * (values["outer"] + values["handler"])
    assert expected - dropped <= counts["leaf"] + counts["sample"] <= expected
    assert profile.info["mismatched"] == 0


def test_tracks_that_change_threads(runner):
    profile = runner.run_case("tracks_change_threads")
    assert profile.counts == dict.fromkeys(("outer", "leaf", "sample"), HOT_CALL_COUNT)
    assert profile.paths.keys() == {"outer", "leaf"}
    assert_no_loss(profile)


def test_reset_pause_and_filter_from_outside(runner):
    process = runner.start_case("controlled_from_outside")
    for index, command in enumerate((["reset"], ["pause"], ["resume"], ["filter", "-leaf"])):
        if index > 0:
            continue_case(runner, process)
        harness.execute(harness.PROFILE_CTL, command[0], process.pid, *command[1:])
    profile = runner.finish_case(process)
    count = HOT_CALL_COUNT
    assert profile.counts == {"outer": 3 * count + 1, "leaf": 2 * count, "sample": 3 * count}
    assert_no_loss(profile)


def test_error_of_a_rare_stage_or_size_includes_that_of_its_count(runner):
    profile = runner.run_case("rare_stage", mode="log,accum")
    sample_count = len(profile.read_log("retry"))
    if sample_count > profile.counts["retry"] / 2:
        pytest.skip("stalls have made most requests timed")
    for row in (
        harness.find_row(profile.read_view("stages"), stage="retry"),
        harness.find_row(profile.read_view("requests", "--by=size"), param32_min=4096),
    ):
        assert row["error_ns"] > 0.5 * row["count"] * US / sample_count**0.5
