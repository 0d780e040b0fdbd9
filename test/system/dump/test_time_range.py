"""--from and --to: wall-clock times, ranges from the history, and comparisons of periods."""

import json

import changes
import harness
import pytest
from changes import SECOND, START_UNIX_TIME
from harness import MS, US
from scenario import COUNTER, PHASE, Script, run_script, select_columns


def run_dump(*args, zone="UTC", status=0):
    environment = harness.make_environment({"TZ": zone})
    return harness.run_profile_dump(*args, env=environment, status=status)


def read_rows(*args, **options):
    return json.loads(run_dump("--format=json", *args, **options).stdout)


def count_queries(*args, **options):
    return harness.find_row(read_rows(*args, **options), "db_query")["count"]


@pytest.fixture(scope="module")
def service():
    """From 14:00 to 14:04 UTC, at 300 requests a second. The ring holds only the last few."""
    with harness.Workspace() as workspace:
        yield changes.record(workspace, "service.c", log_size="64k")


@pytest.fixture(scope="module")
def three_days():
    """From 14:00 on January 8, with one request in 100 s, all of which are in the log."""
    with harness.Workspace() as workspace:
        yield changes.record(workspace, "service.c", 3 * 86400, 0.01, mode="log")


class TestForms:
    @pytest.mark.parametrize(
        "text",
        [
            *"14:01 14:01:00 14:01:00.000 2:01pm 60s 1m +1min 0.5m30s".split(),
            *"2027-01-08T14:01:00Z 2027-01-08t15:01+01:00 2027-01-08_14:01 14:01Z".split(),
            f"@{START_UNIX_TIME + 60}",
            f"{START_UNIX_TIME + 60}000",
            "  14:01\u00a0",
            '"14:01"',
            "2:01\u202fPM",
            "2:01 p.m.",
            "14:01 utc",
            "09:01 -0500",
            "19:31 GMT+05:30",
            "15:01 Europe/Berlin",
            "2027-01-08 14:01",
            "2027-1-8  14:01",
            "2027-01-08 14:01:00,000",
            "2027-01-08 14:01:00 +0000",
            "2027/01/08 14:01",
            "08.01.2027 14:01",
            "08-Jan-2027 14:01",
            "Jan  8 14:01:00",
            "14:01 jan 8",
            "8 January 14:01",
            "08 Jan 2027 14:01:00.000",
            "January 8th, 2027 at 2:01 PM",
            "Fri Jan  8 14:01:00 UTC 2027",
            "Fri, 08 Jan 2027 14:01:00 GMT",
            "[08/Jan/2027:14:01:00 +0000]",
        ],
    )
    def test_all_forms_of_one_time_agree(self, service, text):
        assert count_queries(f"--to={text}", service) == 60 * 300

    @pytest.mark.parametrize("text", ("15:01", "15:01 CET", "16:01 CEST", "14:01 UTC"))
    def test_a_time_without_a_zone_is_local(self, service, text):
        zone = "CET-1CEST,M3.5.0,M10.5.0/3"
        assert count_queries(f"--to={text}", service, zone=zone) == 60 * 300

    @pytest.mark.parametrize(
        "options, message",
        [
            ("--from=01/08/2027", "does not say which number is the month"),
            ("--from=25:00", "a time of day from 00:00:00 to 23:59:59"),
            ("--from=13:00pm", "a time of day"),
            ("--from=14:01XYZ", "as the time zone"),
            ("--from=14:01Europe/Nowhere", "as the time zone"),
            ("--from=2027-02-30", "expected a time such as"),
            ("--from=14.01", "expected a time such as"),
            ("--from=", "expected a time such as"),
            ("--from=99999999999d", "expected a time such as"),
            ("--from=14:05", "--from=14:05 is after the run, which covers 2027-01-08 14:00:00 to"),
            ("--to=13:59", "--to=13:59 is before the run"),
            ("--from=14:02 --to=14:01", "--from (14:02) is after --to (14:01)"),
            ("--base-from=25/01/2027", "--base-from=25/01/2027 is after the run"),
            ("--base-to=14:01 --view=log", "--view does not apply to a comparison of periods"),
        ],
    )
    def test_rejects(self, service, options, message):
        assert message in run_dump(*options.split(), service, status=2).stderr

    def test_a_range_may_extend_past_the_run(self, service):
        assert count_queries("--from=13:00", "--to=15:00", service) == 240 * 300

    @pytest.mark.parametrize(
        "options, begin_hour, end_hour",
        [
            ("--from=12:00", 70, 72),
            ("--from=15:00", 49, 72),
            ("--from=23:00 --to=01:00", 57, 59),
            ("--from=2027-01-09 --to=2027-01-09", 10, 34),
            ("--from=2027-01-08T23:00 --to=01:00", 9, 11),
            ("--from=11:00 --to=2027-01-09T12:00", 21, 22),
            ("--from=1d2h --to=2days", 26, 48),
        ],
    )
    def test_days_of_a_long_run(self, three_days, options, begin_hour, end_hour):
        rows = read_rows("--view=log", "--name=parse", *options.split(), three_days)
        times = [row["time_ns"] / (3600 * SECOND) for row in rows]
        assert (min(times), max(times)) == pytest.approx((begin_hour, end_hour), abs=0.03)

    def test_times_relative_to_now(self, workspace):
        profile = workspace.record(harness.build("every_record.c"), 10)
        for option in ("--from=5 min ago", "--from=yesterday", "--to=now", "--to=today"):
            assert harness.find_row(read_rows(option, profile), "span")["count"] == 20
        assert "before the run" in run_dump("--to=1h ago", profile, status=2).stderr


class TestHistory:
    def test_the_summary_of_a_period_before_the_log(self, service):
        result = run_dump("--view=summary", "--from=14:01", "--to=14:02", service)
        assert "history, and covers the 60.0 s from 2027-01-08 14:01:00 to 14:02:00." in (
            result.stdout
        )
        row = harness.find_row(read_rows("--from=14:01", "--to=14:02", service), "db_query")
        assert row["count"] == 60 * 300
        assert row["p50_ns"] == pytest.approx(1.5 * MS, rel=0.05)

    @pytest.mark.parametrize("view", ("summary", "requests", "stages"))
    def test_adjacent_periods_add_up_to_the_totals(self, service, view):
        key = "stage" if view == "stages" else "name"
        whole, first, second = (
            {row[key]: row for row in read_rows(f"--view={view}", *options, service)}
            for options in map(str.split, ("", "--to=14:01:30", "--from=14:01:30"))
        )
        timed = [name for name in whole if whole[name]["total_ns"]]
        assert timed
        for name in timed:
            for column in ("count", "total_ns"):
                assert first[name][column] + second[name][column] == whole[name][column]

    def test_each_period_has_its_own_tail(self, service):
        for options, stage in (("--to=14:01", "loaded"), ("--from=14:03", "free")):
            rows = read_rows("--view=tail", options, service)
            assert select_columns(rows, "stage") == ["parsed", "loaded", "free"]
            assert max(rows, key=lambda row: row["share"])["stage"] == stage

    def test_says_that_it_widened_a_range(self, service):
        options = ("--from=14:01:00.7", "--to=14:01:02.2", service)
        assert count_queries(*options) == 3 * 300
        assert "14:01:00 to 14:01:03: the range was widened" in run_dump(*options).stdout

    def test_a_range_within_the_log_is_not_widened(self, service):
        assert count_queries("--from=-99ms", service) == 30
        assert "Computed from the log" in run_dump("--from=-99ms", service).stdout

    def test_counters_and_phases(self, workspace):
        script = Script()
        for second in range(4):
            script.step("int", 10 * second, COUNTER, "depth")
            with script.scope("round"):
                script.record(PHASE, "solve")
                script.wait(100 * US)
            script.wait(SECOND - 100 * US)
        options = ("--from=1s", "--to=3s", run_script(workspace, script, mode="accum"))
        assert select_columns(read_rows("--view=counters", *options), "min", "max") == [(10, 20)]
        phase = harness.find_row(read_rows(*options), "solve")
        assert (phase["count"], phase["owner"]) == (2, "round")

    @pytest.mark.parametrize("option", ("--threads=1", "--by=thread"))
    def test_threads_need_the_log(self, workspace, option):
        script = Script()
        for script.thread in (0, 1):
            script.call("work", SECOND)
        profile = run_script(workspace, script, mode="accum")
        assert harness.find_row(read_rows("--from=1ms", profile), "work")["count"] == 2
        assert read_rows("--from=1ms", option, profile) == []
        assert "only for all threads together" in run_dump("--from=1ms", option, profile).stdout


class TestComparison:
    SLOW = ("--from=14:01", "--to=14:02")

    def test_two_periods_of_one_run(self, service):
        rows = read_rows("--base-to=14:01", *self.SLOW, service)
        query = harness.find_row(rows, "db_query")
        assert (query["verdict"], query["base_count"]) == ("slower", 60 * 300)
        assert query["p50_change"] == pytest.approx(2, abs=0.2)
        assert harness.find_row(rows, "parse")["verdict"] == "same"
        assert read_rows(f"--diff={service}", "--base-to=14:01", *self.SLOW, service) == rows

    def test_the_gate(self, service):
        gate = ("--fail-above=20%", "--base-to=14:01", service)
        run_dump(*gate, *self.SLOW, status=3)
        run_dump(*gate, "--from=14:02", "--to=14:02:59", status=0)

    def test_a_time_outside_the_base_names_the_remedy(self, service, workspace):
        base = changes.record(workspace, "service.c", 10)
        error = run_dump(f"--diff={base}", *self.SLOW, service, status=2).stderr
        assert "in the base (--base-from and --base-to" in error
        rows = read_rows(f"--diff={base}", "--base-from=0", *self.SLOW, service)
        assert harness.find_row(rows, "db_query")["base_count"] == 10 * 300
