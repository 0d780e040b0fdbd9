"""The requests, stages and tail views. test/unit/test_tail.c simulates the tail verdict."""

import re

import pytest
from harness import MS, US, assert_same_items, find_row, read_view
from scenario import (
    FREE,
    NEW,
    Script,
    assert_columns,
    each_source,
    read_text,
    run_script,
    select_columns,
)


def make_sends(fast_after: int = 0) -> Script:
    """1,000 requests, of which every hundredth stalls before "sent"; then only fast ones."""
    script = Script()
    for i in range(1000 + fast_after):
        is_slow = i < 1000 and i % 100 == 50
        queued, sent = (3 * US, 901 * US) if is_slow else (2 * US, US)
        script.request(
            "send", {"queued": queued, "sent": sent, "free": 4 * US}, 4096 if i % 2 else 8
        )
    return script


class TestRequests:
    @each_source
    def test_lifetimes_and_stages_across_threads_at_one_address(self, workspace, mode):
        profile = run_script(workspace, make_sends(), mode)
        (send,) = read_view(profile, "requests")
        assert_columns(send, name="send", count=1000, min_ns=7 * US, max_ns=908 * US)
        assert send["p50_ns"] == pytest.approx(7 * US, rel=0.04)
        assert send["p99_ns"] == pytest.approx(7 * US, rel=0.04)
        assert send["p999_ns"] == pytest.approx(908 * US, rel=0.04)
        assert select_columns(read_view(profile, "stages"), "stage", "total_ns", "max_ns") == [
            ("queued", 2010 * US, 3 * US),
            ("sent", 10 * MS, 901 * US),
            ("free", 4 * MS, 4 * US),
        ]

    @each_source
    def test_many_stages_stay_apart(self, workspace, mode):
        script = Script()
        for _ in range(2):
            for first in range(1, 41, 4):
                stages = {f"stage {ns}": ns for ns in range(first, first + 4)}
                script.request("send", {**stages, "free": 50})
        profile = run_script(workspace, script, mode)
        assert_same_items(
            select_columns(read_view(profile, "stages"), "stage", "count", "total_ns"),
            [(f"stage {ns}", 2, 2 * ns) for ns in range(1, 41)] + [("free", 20, 1000)],
        )

    @each_source
    def test_split_by_size(self, workspace, mode):
        profile = run_script(workspace, make_sends(), mode)
        rows = read_view(profile, "requests", "--by=size")
        assert select_columns(rows, "param32_min", "param32_max", "count", "max_ns") == [
            (8, 15, 500, 908 * US),
            (4096, 8191, 500, 7 * US),
        ]

    @each_source
    def test_the_tail_names_the_stage_that_makes_the_difference(self, workspace, mode):
        profile = run_script(workspace, make_sends(), mode)
        rows = read_view(profile, "tail")
        assert select_columns(rows, "stage", "median_ns", "tail_ns") == [
            ("queued", 2 * US, 3 * US),
            ("sent", US, 901 * US),
            ("free", 4 * US, 4 * US),
        ]
        assert select_columns(rows, "share") == [1 / 901, 900 / 901, 0]
        assert (
            'The slowest 1% of "send" requests (10 of 1,000) take 908 us against 7.00 us at the'
            ' median, and 99.9% of the difference is in the stage that ends at "sent".'
            in read_text("--view=tail", profile)
        )

    def test_the_tail_covers_overwritten_requests(self, workspace):
        profile = run_script(workspace, make_sends(fast_after=6000), log_size="64k")
        assert (
            max(select_columns(read_view(profile, "requests", "--by=request"), "duration_ns"))
            == 7 * US
        )
        assert 0.99 <= find_row(read_view(profile, "tail"), stage="sent")["share"] <= 1
        trace = read_text("--trace=send", profile)
        assert re.findall(r"(\w+) +<== slowest", trace) == ["send", "free", "queued", "sent"]

    def test_a_wrapped_ring_matches_no_records_of_different_requests(self, workspace):
        """Thread 1 frees, and its ring wraps: those requests are neither slow nor in flight."""
        script = Script()
        for address in range(1, 11):
            script.thread = 0
            script.record(NEW, "job", 0, address)
            script.thread = 1
            script.wait(US)
            script.record(FREE, "free", 0, address)
        script.call("noise", US, times=30_000)
        script.request("late", {"free": 2 * US})
        profile = run_script(workspace, script, "log", log_size="64k")
        assert select_columns(read_view(profile, "requests"), "name", "max_ns") == [
            ("late", 2 * US)
        ]
        assert read_view(profile, "inflight") == []
        assert "wrapped ring are left out" in read_text("--view=inflight", profile)


class TestRequestSites:
    """As in UCX, all requests have one name."""

    @pytest.fixture
    def profile(self, workspace, mode):
        script = Script()
        for i in range(1000):
            script.request("request", {"sent": US, "free": US}, line=10)
            script.request(
                "request", {"matched": MS if i % 100 == 0 else 8 * US, "free": US}, line=20
            )
        return run_script(workspace, script, mode)

    @each_source
    @pytest.mark.parametrize("options", ([], ["--by=site"]))
    def test_each_site_has_its_own_rows_and_verdict(self, profile, options):
        rows = read_view(profile, "requests", *options)
        assert select_columns(rows, "line", "count", "min_ns") == [
            (20, 1000, 9 * US),
            (10, 1000, 2 * US),
        ]
        assert select_columns(
            read_view(profile, "tail", *options), "line", "stage", "median_ns", "is_cause"
        ) == [
            (20, "matched", 8 * US, True),
            (20, "free", US, False),
            (10, "sent", US, False),
            (10, "free", US, False),
        ]
        text = read_text("--view=tail", *options, profile)
        assert re.search(r"\nrequest .* script\.c:20\n", text)
        assert '"request" requests from script.c:10 are no slower than the median' in text

    @each_source
    def test_by_name_merges_the_sites(self, profile):
        rows = read_view(profile, "requests", "--by=name")
        assert select_columns(rows, "name", "line", "count") == [("request", None, 2000)]


class TestStageOrder:
    @each_source
    @pytest.mark.parametrize(
        "paths, expected",
        (
            (["posted sent", "posted retried sent"], "posted retried sent"),
            (["posted sent", "wireup posted sent"], "wireup posted sent"),
            (["posted sent", "posted sent acked"], "posted sent acked"),
            (["a d", "a c d", "a b c d"], "a b c d"),
            (["a d", "a b d", "a b c d"], "a b c d"),
            (["a b", "b a"], "a b"),
        ),
    )
    def test_a_rare_stage_keeps_its_position(self, workspace, mode, paths, expected):
        script = Script()
        for path in [paths[0]] * 20 + paths:
            script.request("send", dict.fromkeys([*path.split(), "free"], US))
        rows = read_view(run_script(workspace, script, mode), "stages")
        assert select_columns(rows, "stage") == [*expected.split(), "free"]


class TestTailVerdict:
    @each_source
    def test_one_huge_outlier_is_named_and_does_not_decide(self, workspace, mode):
        script = Script()
        script.request("send", {"wireup": 50 * MS, "matched": US, "free": 1})
        for i in range(1, 2000):
            script.request("send", {"matched": 100 * US if i % 100 == 1 else US, "free": 1})
        profile = run_script(workspace, script, mode)
        assert select_columns(
            read_view(profile, "tail"), "stage", "tail_ns", "share", "is_cause", "outlier_ns"
        ) == [
            ("wireup", 0, 0, False, 50 * MS),
            ("matched", 100 * US, 1, True, US),
            ("free", 1, 0, False, 1),
        ]
        assert (
            'the stage that ends at "matched". One outlier is left out: it took 50.0 ms, of which'
            ' 50.0 ms in "wireup".' in read_text("--view=tail", profile)
        )

    @each_source
    @pytest.mark.parametrize(
        "count, slow_stages, rival",
        ((200, "aa", "chance"), (1000, "aaaaaabbbb", '"b", which has 40.0%')),
    )
    def test_few_or_divided_slow_requests_are_undecided(
        self, workspace, mode, count, slow_stages, rival
    ):
        script = Script()
        for stage in slow_stages.ljust(count):
            script.request(
                "send", {**{name: MS if name == stage else US for name in "ab"}, "free": 1}
            )
        profile = run_script(workspace, script, mode)
        assert select_columns(read_view(profile, "tail"), "is_cause") == [False] * 3
        assert re.search(f"undecided: .* rule out {rival}", read_text("--view=tail", profile))
