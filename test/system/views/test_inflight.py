"""The inflight view."""

import random
import re

import pytest
import scenario
from harness import MS, US, find_row, read_view
from scenario import (
    EVENT,
    NEW,
    Script,
    assert_columns,
    each_source,
    read_text,
    run_script,
    select_columns,
)


def make_hung_script() -> Script:
    script = Script()
    script.record(NEW, "rendezvous", 64, 0xABC)
    script.enter("main")
    script.wait(5 * MS)
    script.record(EVENT, "asked", 0, 0xABC)
    script.request("done", {"free": MS})
    script.record(scenario.PHASE, "poll")
    script.step("start", name="upload")
    script.wait(4 * MS)
    script.record(scenario.SAMPLE, "alive")
    return script


class TestInflight:
    def test_a_log_that_has_lost_every_request_says_so(self, workspace):
        script = Script()
        script.record(NEW, "rendezvous", 64, 0xABC)
        script.call("poll", 100, times=20_000)
        printed = read_text("--view=inflight", run_script(workspace, script, "log", log_size="64k"))
        assert "wrapped ring are left out" in printed

    @each_source
    def test_ages_and_last_stages(self, workspace, mode):
        profile = run_script(workspace, make_hung_script(), mode)
        assert select_columns(
            read_view(profile, "inflight"),
            "name",
            "kind",
            "age_ns",
            "last_stage",
            "stage_age_ns",
        ) == [
            ("main", "scope", 10 * MS, "poll", 4 * MS),
            ("poll", "phase", 4 * MS, None, None),
            ("rendezvous", "request_new", 10 * MS, "asked", 5 * MS),
            ("upload", "span", 4 * MS, None, None),
        ]

    @each_source
    def test_a_limit_keeps_the_oldest_and_counts_the_rest(self, workspace, mode):
        script = Script()
        for number, address in enumerate(random.Random(1).sample(range(1, 10**6), 3000)):
            script.record(NEW, "job", number, address)
            script.wait(1)
        cases: list[tuple[list[str], list[int]]] = [
            (["--top=7"], list(range(7))),
            (["--top=2", "--reverse"], [2999, 2998]),
            ([], list(range(3000))),
        ]
        profile = run_script(workspace, script, mode)
        for options, numbers in cases:
            assert select_columns(read_view(profile, "inflight", *options), "param32") == numbers
        assert "2,000 more rows are left out" in read_text("--view=inflight", profile)

    def test_at_an_earlier_time(self, workspace):
        rows = read_view(run_script(workspace, make_hung_script()), "inflight", "--to=5.5ms")
        assert select_columns(rows, "name", "age_ns") == [
            ("main", 5500 * US),
            ("rendezvous", 5500 * US),
            ("done", 500 * US),
        ]

    def test_the_overview_of_a_killed_process_shows_what_was_open(self, workspace):
        script = make_hung_script()
        script.kill()
        profile = run_script(workspace, script)
        assert_columns(read_view(profile, "info")[0], ended="died")
        main = find_row(read_view(profile, "inflight"), "main")
        assert main["age_ns"] >= 10 * MS
        prefix = ">=" if main["at_least"] else " "
        assert re.search(rf"In flight\n(.*\n){{2}}main +scope +{prefix}\d", read_text(profile))
        assert re.search(r">=.*  main +still open", read_text(profile))

    @pytest.mark.parametrize("view", ("inflight", "requests"))
    def test_leaked_requests_are_named_by_their_site(self, workspace, view):
        script = Script()
        for _ in range(4):
            script.record(NEW, "job", 0, 0xABC, line=12)
            script.wait(1)
        profile = run_script(workspace, script, "accum")
        assert '3 leaked requests of "job" at script.c:12' in read_text(f"--view={view}", profile)
        assert read_view(profile, "info")[0]["mismatch_sites"] == '"job" at script.c:12 in play'
