"""--view=changepoints: what it reports, what it attributes changes to, and its error rates."""

import math
import random

import changes
import harness
import pytest
from changes import SECOND, Step
from harness import MS, US
from scenario import Script, run_script, select_columns


def read_text(*args):
    return harness.run_profile_dump(*args, env=harness.make_environment({"TZ": "UTC"})).stdout


def read_changes(profile, *options):
    rows = harness.read_view(profile, "changepoints", *options)
    return [(row["name"], row["metric"], round(row["time_ns"] / SECOND)) for row in rows]


def record_seconds(workspace, seconds, record_second, **settings):
    """Calls record_second(script, second) at the start of each second."""
    script = Script()
    for second in range(seconds):
        record_second(script, second)
        script.wait((second + 1) * SECOND - script.now)
    return run_script(workspace, script, **{"mode": "accum", **settings})


@pytest.fixture(scope="module")
def service():
    with harness.Workspace() as workspace:
        yield changes.record(workspace, "service.c", log_size="64k")


class TestService:
    def test_each_incident_names_its_innermost_scope(self, service):
        assert read_changes(service) == [
            ("db_query", "p50", 60),
            ("db_query", "p50", 120),
            ("write_log", "p99", 180),
        ]
        levels = select_columns(harness.read_view(service, "changepoints"), "before", "after")
        assert levels[0] == pytest.approx((500 * US, 1500 * US), rel=0.05)
        assert levels[2] == pytest.approx((50 * US, 9.5 * MS), rel=0.1)

    def test_sentences(self, service):
        lines = read_text("--view=changepoints", service).splitlines()
        assert lines[1].startswith("db_query p50 rose from 500 us to 1.5 ms at 14:01:00, which ")
        assert lines[1].endswith(" and 3 more.")  # handle, load_user, the request and its stage
        assert lines[2].startswith("db_query p50 fell from 1.5 ms to 500 us at 14:02:00")
        assert all(line in read_text(service) for line in lines[1:])

    def test_top_keeps_the_largest(self, service):
        assert [name for name, _, _ in read_changes(service, "--top=2")] == ["db_query"] * 2
        assert "largest 2 of 3" in read_text("--view=changepoints", "--top=2", service)

    def test_selected_names_are_not_explained_by_others(self, service):
        assert read_changes(service, "--name=load_user")[0] == ("load_user", "p50", 60)
        assert read_changes(service, "--name=get")[0] == ("loaded", "p50", 60)

    def test_the_ends_of_a_range_are_no_changes(self, service):
        assert read_changes(service, "--from=70s", "--to=170s") == [("db_query", "p50", 120)]

    def test_a_change_weeks_ago_states_its_resolution(self, workspace):
        duration = 30 * 86400
        profile = changes.record(workspace, "service.c", duration, 0.05, mode="accum")
        rows = harness.read_view(profile, "changepoints")
        assert select_columns(rows, "name") == ["db_query", "db_query", "write_log"]
        for row, fraction in zip(rows, (0.25, 0.5, 0.75)):
            error = abs(row["time_ns"] - fraction * duration * SECOND)
            assert error <= row["resolution_ns"] <= 86400 * SECOND
        assert " h), which" in read_text("--view=changepoints", profile)


class TestAttribution:
    def test_an_outer_scope_with_its_own_change_is_reported(self, workspace):
        def record_second(script, second):
            for _ in range(10):
                with script.scope("outer"):
                    script.call("inner", 30 * US if second >= 6 else 10 * US)
                    script.wait(3 * MS if second >= 6 else MS)

        profile = record_seconds(workspace, 12, record_second)
        assert sorted(read_changes(profile)) == [("inner", "p50", 6), ("outer", "p50", 6)]

    def test_many_short_inner_calls_explain_the_outer_scope(self, workspace):
        def record_second(script, second):
            for _ in range(10):
                with script.scope("outer"):
                    script.call("inner", 30 * US if second >= 6 else 10 * US, times=8)

        assert read_changes(record_seconds(workspace, 12, record_second)) == [("inner", "p50", 6)]

    def test_a_closed_loop_has_no_separate_change_of_rate(self, workspace):
        script = Script()
        while script.now < 12 * SECOND:
            script.call("parse", 100 * US)
            script.call("query", 30 * MS if script.now >= 6 * SECOND else 10 * MS)
        assert read_changes(run_script(workspace, script)) == [("query", "p50", 6)]

    def test_rates_that_change_together_are_one_change(self, workspace):
        def record_second(script, second):
            for _ in range(20 if second < 6 else 60 if second < 12 else 0):
                script.call("parse", 10 * US)
                script.call("reply", 50 * US)

        rows = harness.read_view(record_seconds(workspace, 18, record_second), "changepoints")
        assert select_columns(rows, "name", "metric", "before", "after", "related") == [
            ("reply", "rate", 20, 60, "parse"),
            ("reply", "rate", 60, 0, "parse"),
        ]

    def test_a_pause_is_no_change_of_rate(self, workspace):
        def record_second(script, second):
            if second in (8, 16):
                script.step("pause" if second == 8 else "resume")
            script.call("work", MS, times=30)

        assert read_changes(record_seconds(workspace, 24, record_second)) == []


class TestLimits:
    def test_two_seconds_on_each_side_suffice(self, workspace):
        rng = random.Random(1)

        def record_second(script, second):
            for _ in range(50):
                script.call("query", int(rng.uniform(0.8, 1.2) * (3 * MS if second >= 2 else MS)))

        assert read_changes(record_seconds(workspace, 4, record_second)) == [("query", "p50", 2)]

    @pytest.mark.parametrize(
        "seconds, mode, message",
        [
            (10, "accum", "No change of p50, p99 or rate stands out from the noise, in 1 name."),
            (3, "accum", "Undecided"),
            (10, "log", "no history"),
        ],
    )
    def test_says_why_it_has_no_change(self, workspace, seconds, mode, message):
        profile = record_seconds(
            workspace, seconds, lambda script, _: script.call("work", MS, times=20), mode=mode
        )
        assert message in read_text("--view=changepoints", profile)
        assert "changes over time" not in read_text(profile).lower()

    def test_sudden_steps_are_found_on_a_drifting_level(self, workspace):
        def record_second(script, second):
            drift = 1 + 0.12 * math.sin(second / 9)
            script.call("work", int(drift * (2 if second % 80 >= 40 else 1) * MS), times=10)

        found = read_changes(record_seconds(workspace, 240, record_second))
        assert found == [("work", "p50", second) for second in range(40, 240, 40)]

    def test_a_name_stays_text(self, workspace):
        def record_second(script, second):
            script.call("%s\x1b[31m", MS if second < 4 else 4 * MS, times=10)

        text = read_text("--view=changepoints", record_seconds(workspace, 8, record_second))
        assert "%s\\x1b[31m p50 rose from 1.0 to 4.0 ms" in text


@pytest.mark.plain_build
class TestErrorRates:
    """A small sample of the simulations of the benchmark group `changepoints`."""

    @pytest.mark.parametrize("noise", changes.NOISES)
    def test_a_steady_load_is_quiet(self, workspace, noise):
        assert changes.count_false_alarms(workspace, noise, name_count=20, seconds=200) == 0

    @pytest.mark.parametrize(
        "step",
        [
            Step("calm", "p50", 1.5),
            Step("calm", "p50", 3, length=3),
            Step("jitter", "p50", 2),
            Step("spikes", "p50", 0.5),
            Step("calm", "p99", 10, length=5),
            Step("calm", "rate", 2),
        ],
        ids=str,
    )
    def test_a_step_is_found(self, workspace, step):
        assert changes.count_hits(workspace, step, name_count=20, seconds=120) >= 19
