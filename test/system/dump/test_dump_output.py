"""How profile_dump's tables come out: the three formats, terminals, and names that stay text."""

import os
import re
import subprocess
import time
from pathlib import Path

import harness
import pytest
import scenario
import terminal
from harness import MS, US, find_row, read_view
from scenario import Script, read_csv_rows, read_text, run_script, select_columns

DOCUMENTED_COLUMNS = {
    "summary": "name kind count total_ns self_ns avg_ns min_ns p50_ns p99_ns p999_ns max_ns volume"
    " file line function",
    "log": "time_ns pid tid kind name depth duration_ns param32 param64",
    "info": "pid host rank command mode clock threads records overwritten dropped mismatched ended",
    "tree": "path count total_ns self_ns",
    "callers": "path count total_ns self_ns",
    "requests": "name count p50_ns p99_ns max_ns",
    "stages": "name stage count p50_ns p99_ns max_ns",
    "tail": "name stage median_ns tail_ns share",
    "slowest": "name duration_ns time_ns pid tid path",
    "inflight": "name kind age_ns last_stage pid",
    "counters": "name count min max last",
    "ranks": "name min_ns mean_ns max_ns slowest_rank",
    "threads": "pid number tid name",
}


def create_script(*names: scenario.Name) -> Script:
    """Puts each name into every view."""
    script = Script()
    for name in names:
        script.step("name", name=name)
        script.call(name, 1500)
        script.request(name, {"free": 2 * MS})
        script.step("int", 1, scenario.COUNTER, name)
        script.step("string", name=name)
        script.enter(name)
    return script


def list_table_options(profile: Path) -> list[list[str]]:
    return [[], [f"--diff={profile}"], *([f"--view={name}"] for name in DOCUMENTED_COLUMNS)]


class TestFormats:
    def test_csv_and_json_have_the_same_cells_and_the_documented_columns(self, workspace):
        profile = run_script(
            workspace, create_script("plain", 'with "quotes", a comma\nand a line')
        )
        for name, columns in DOCUMENTED_COLUMNS.items():
            rows = read_view(profile, name)
            assert set(columns.split()) <= set(rows[0]), name
            as_text = [
                {key: format_csv_cell(value) for key, value in each.items()} for each in rows
            ]
            assert read_csv_rows(f"--view={name}", profile) == as_text, name

    def test_an_empty_table_is_a_header_or_an_empty_array(self, workspace):
        script = Script()
        script.call("only", 1)
        profile = run_script(workspace, script)
        assert read_view(profile, "counters") == []
        assert read_text("--view=counters", "--format=csv", profile).count("\n") == 1
        assert "No counter was recorded" in read_text("--view=counters", profile)

    def test_time_units(self, workspace):
        script = Script()
        script.call("call", 1_234_567)
        profile = run_script(workspace, script, "accum")
        assert re.search(r"\ncall +1 +1\.23 ms ", read_text(profile))
        for option, unit, value in (
            ("-tsec", "sec", "0.001234567"),
            ("--time-unit=MS", "msec", "1.234567"),
            ("-tusec", "usec", "1234.567"),
            ("-tnsec", "nsec", "1234567"),
        ):
            assert re.search(
                rf"total \({unit}\)(.*\n)+call +1 +{value} ", read_text(option, profile)
            )
        assert read_view(profile, "summary", "-tnsec")[0]["total_ns"] == 1_234_567


def format_csv_cell(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


class TestNames:
    def test_nothing_in_a_name_acts_on_a_terminal(self, workspace):
        profile = run_script(
            workspace, create_script(b"a\x1b[2J\x07\r\n\xc2\x9b\xe2\x80\xae\xff%s")
        )
        shown = r"a\x1b[2J\x07\r\n\u009b\u202e" + "\ufffd%s"
        for options in [["--trace=a*"], *list_table_options(profile)]:
            result = harness.run_profile_dump(*options, profile)
            assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", result.stdout)
            assert shown in result.stdout or options == ["--view=info"], options
            if options:
                result = harness.run_profile_dump("--format=csv", *options, profile)
                assert not re.search("[\x1b\x07\x9b\u202e]", result.stdout + result.stderr)
        assert read_view(profile, "summary")[0]["name"] == "a\x1b[2J\x07\r\n\x9b\u202e\ufffd%s"

    def test_a_spreadsheet_gets_no_formula(self, workspace):
        names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1"]
        profile = run_script(workspace, create_script(*names))
        found = set(select_columns(read_csv_rows("--view=counters", profile), "name"))
        assert found == {"a;=1", *(f"'{name}" for name in names[:-1])}
        assert '\n"a;=1",' in read_text("--view=counters", "--format=csv", profile)
        assert set(select_columns(read_view(profile, "counters"), "name")) == set(names)

    def test_a_long_name_is_not_truncated_in_a_pipe(self, workspace):
        name = "\x01" * 2048 + "n" * 2048
        profile = run_script(workspace, create_script(name))
        assert find_row(read_view(profile, "log"), kind="counter")["name"] == name
        for option in ("-r", "--view=slowest"):
            assert r"\x01" * 2048 + "n" * 2048 in read_text(option, profile)


class TestTerminal:
    def test_every_view_fits(self, workspace):
        profile = run_script(
            workspace, create_script("short", "計算" * 40, "e\u0301" * 30, " long" * 60)
        )
        for columns in (20, 61, 80, 160):
            for options in list_table_options(profile):
                lines = terminal.run("-r", *options, profile, columns=columns).splitlines()
                assert max(map(terminal.get_width, lines)) <= columns, lines
                assert [line for line in lines if line != line.rstrip()] == []

    def test_columns_line_up_after_wide_characters(self, workspace):
        script = Script()
        for name in ("plain", "計算する", "e\u0301e\u0301", "計" * 70):
            script.call(name, 12 * US)
        for columns in (80, 81, 160):
            lines = terminal.run(
                "-r", run_script(workspace, script, "accum"), columns=columns
            ).splitlines()
            starts = [
                terminal.get_width(line.partition("12.0 us")[0]) for line in lines if "12.0" in line
            ]
            assert (len(starts), len(set(starts))) == (4, 1), lines

    def test_a_narrow_terminal_says_which_columns_it_left_out(self, workspace):
        profile = run_script(workspace, create_script("call"), "accum")
        assert re.search("Too narrow for .*p99.9", terminal.run("-r", profile, columns=80))
        for shown in (terminal.run("-r", profile, columns=160), terminal.run("--width=0", profile)):
            assert "p99.9" in shown
            assert "No room" not in shown

    def test_colour_only_on_a_terminal_that_supports_it(self, workspace):
        profile = run_script(workspace, create_script("call"))
        plain = terminal.run("-r", profile)
        assert "\x1b" not in plain + read_text(profile) + terminal.run("--format=json", profile)
        for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
            assert terminal.run(profile, env=env) == plain
        coloured, codes = re.subn(r"\x1b\[[\d;]+m", "", terminal.run(profile))
        assert coloured == plain
        assert codes > 10

    def test_the_pager_is_for_tables_on_a_terminal(self, workspace):
        script = Script()
        script.call("call", 1, times=20_000)
        profile, env = run_script(workspace, script), {"PAGER": "sed s/^/paged:/"}
        assert re.search(r"^(paged:.*\n)+$", terminal.run(profile, env=env))
        for shown in (
            terminal.run("-r", profile, env=env),
            terminal.run("--format=csv", profile, env=env),
            harness.run_profile_dump(profile, env=harness.make_environment(env)).stdout,
            terminal.run(profile, env={"PAGER": "no-such-pager"}),
        ):
            assert re.search(r"\ncall[ ,]", shown)
        quit_early = terminal.run("--view=log", profile, env={"PAGER": "head -n 1"})
        assert quit_early.count("\n") == 1

    @pytest.mark.timing
    def test_progress_shows_only_after_a_second(self, workspace):
        profile = run_script(workspace, create_script("call"), "log")
        assert "%\x1b[K" not in terminal.run("--view=summary", profile)
        process, screen = terminal.start("--view=summary", "-", stdin=subprocess.PIPE)
        time.sleep(1.5)
        with process.stdin:
            os.write(process.stdin.fileno(), profile.read_bytes())
        assert re.search(
            r"^(\rprofile_dump: .*?, \d+%\x1b\[K)+\r\x1b\[K.*Summary",
            terminal.finish(process, screen),
        )
