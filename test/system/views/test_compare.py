"""--diff and --fail-above. test/unit/test_diff_rule.c measures the rule's error rates."""

import json
import random
from pathlib import Path
from typing import Any

import harness
import pytest
from harness import MS, US, Workspace, run_profile_dump
from scenario import Script, assert_columns, read_text, run_script, select_columns


def record_run(workspace: Workspace, seed: int, scales: dict[str, float], calls: int = 400) -> Path:
    """Lognormal calls with a median of 10 us times their scale, at line number `seed`."""
    rng, script = random.Random(seed), Script()
    for name, scale in scales.items():
        for _ in range(calls):
            script.call(name, int(scale * 10 * US * rng.lognormvariate(0, 0.2)), line=seed)
    return run_script(workspace, script, "accum")


def record_mix(workspace: Workspace, call_counts: dict[int, int], **options: Any) -> Path:
    """`call_counts` maps a duration to its number of calls."""
    script = Script()
    for ns, times in call_counts.items():
        script.call("recv", ns, times)
    return run_script(workspace, script, "accum", **options)


def run_gate(base: Path, new: Path, status: int, *limits: str) -> list[harness.Row]:
    options = [f"--fail-above={limit}" for limit in limits or ["10%"]]
    return json.loads(read_text(f"--diff={base}", *options, "--format=json", new, status=status))


class TestVerdicts:
    def test_changes_are_matched_by_name(self, workspace):
        base = record_run(workspace, 1, {"same": 1, "slower": 1, "faster": 1, "vanished": 1})
        new = record_run(workspace, 2, {"new": 1, "faster": 0.5, "slower": 2, "same": 0.9})
        rows = run_gate(base, new, 3)
        assert select_columns(rows, "name") == ["slower", "faster", "new", "vanished", "same"]
        assert select_columns(rows, "verdict") == select_columns(rows, "name")
        assert_columns(rows[0], base_count=400, count=400, count_change=0)
        assert rows[0]["base_p50_ns"] == pytest.approx(10 * US, rel=0.1)
        assert rows[0]["p50_change"] == pytest.approx(1, rel=0.3)
        assert rows[0]["p90_change"] == pytest.approx(1, rel=0.3)
        assert_columns(rows[2], base_count=0, base_avg_ns=None, avg_change=None, metric=None)
        assert_columns(rows[3], count=0, p99_ns=None)
        assert 'Slower by more than 10%: "slower".' in read_text(f"--diff={base}", new)
        run_gate(base, new, 0, " 150 %")

    def test_a_scattered_scope_in_which_every_call_is_slower(self, workspace):
        base = record_run(workspace, 1, {"send": 1}, 5000)
        run_gate(base, record_run(workspace, 2, {"send": 1.45}, 5000), 3)
        run_gate(base, record_run(workspace, 3, {"send": 1}, 5000), 0)

    @pytest.mark.parametrize("slow_count, factor", ((3000, 5), (600, 20), (400, 35), (180, 1000)))
    def test_a_slow_path(self, workspace, slow_count, factor):
        base = record_mix(workspace, {US: 20_000})
        new = record_mix(workspace, {US: 20_000 - slow_count, factor * US: slow_count})
        (row,) = run_gate(base, new, 3)
        assert row[f"{row['metric']}_change"] == pytest.approx(factor - 1, rel=0.1)

    @pytest.mark.parametrize(
        "base_calls, new_calls",
        (
            pytest.param({US: 2000}, {US: 1994, MS: 6}, id="rare stalls"),
            pytest.param({8 * US: 1600, 20 * US: 400}, {8 * US: 800, 20 * US: 1200}, id="mix"),
            pytest.param({10: 2000}, {20: 2000}, id="one step of the clock"),
        ),
    )
    def test_an_unproven_rise_is_inconclusive(self, workspace, base_calls, new_calls):
        base, new = record_mix(workspace, base_calls), record_mix(workspace, new_calls)
        assert select_columns(run_gate(base, new, 0), "verdict") == ["inconclusive"]
        text = read_text(f"--diff={base}", new)
        assert 'inconclusive for "recv"' in text
        assert "Nothing is slower" not in text

    def test_the_metadata_of_both_runs_is_shown(self, workspace):
        base, new = (record_mix(workspace, {US: 50}, metadata=f"commit={c}") for c in ("a1", "b2"))
        assert "Base run: commit=a1\nNew run: commit=b2\n" in read_text(f"--diff={base}", new)

    def test_requests_are_compared_and_a_log_serves_as_well_as_totals(self, workspace):
        scripts = Script(), Script()
        for script, ns in zip(scripts, (US, 6 * US)):
            for _ in range(50):
                script.request("send", {"free": ns})
        base, new = run_script(workspace, scripts[0], "log"), run_script(workspace, scripts[1])
        assert select_columns(run_gate(base, new, 3), "name", "verdict") == [("send", "slower")]


class TestLimits:
    @pytest.fixture(scope="class")
    def runs(self):
        """The new run has the same p50 and p90, 4 times the p99, and 1.15 times the average."""
        with Workspace() as workspace:
            base = record_mix(workspace, {10 * US: 5000})
            yield base, record_mix(workspace, {10 * US: 4750, 40 * US: 250})

    @pytest.mark.parametrize(
        "limits, metric",
        (
            (["p99:20%,avg:50%"], "p99"),
            (["p99:400%,avg:5%"], "avg"),
            (["p99:400%,avg:20%"], None),
            (["p50:1%,p90:1%"], None),
            (["5%,p99:400%,p99.9:400%"], "avg"),
            (["p99:400%", "p999:400%", "5%"], "avg"),
            ([" P99 = 20 % ; Median: 5"], "p99"),
        ),
    )
    def test_each_metric_has_its_own_limit(self, runs, limits, metric):
        (row,) = run_gate(runs[0], runs[1], 3 if metric else 0, *limits)
        assert_columns(row, verdict="slower" if metric else "same", metric=metric)

    @pytest.mark.parametrize("text", ("", "-5%", "nan", "p95:5%", "p99:", "2,5%", "5%,10%", "5%%"))
    def test_a_malformed_limit_is_rejected(self, runs, text):
        result = run_profile_dump(f"--diff={runs[0]}", f"--fail-above={text}", runs[1], status=2)
        assert f'invalid value "{text}" for --fail-above' in result.stderr


class TestIncompleteComparisons:
    @pytest.mark.parametrize(
        "scales, calls, option, cause",
        (
            ({"send": 10}, 100, "--name=sned", "neither run has"),
            ({"other": 1}, 100, "-r", "no name in common"),
            ({"send": 10}, 5, "-r", "no name has 20 timed calls"),
            ({"other": 1}, 100, "--name=send", "the new run has no"),
        ),
    )
    def test_nothing_compared_gives_2(self, workspace, scales, calls, option, cause):
        base, new = record_run(workspace, 1, {"send": 1}), record_run(workspace, 2, scales, calls)
        result = run_profile_dump(f"--diff={base}", "--fail-above=10%", option, new, status=2)
        assert cause in result.stderr
        assert "Nothing was compared" in read_text(f"--diff={base}", option, new)

    def test_a_new_run_that_died_gives_2_and_still_its_report(self, workspace):
        script = Script()
        script.call("recv", MS, 100)
        script.kill()
        killed, finished = run_script(workspace, script), record_mix(workspace, {MS: 100})
        for name in ("report.csv", "report.html"):
            report = workspace.directory / name
            command = (f"--diff={finished}", "--fail-above=10%", "-o", report, killed)
            assert "died" in run_profile_dump(*command, status=2).stderr
            assert report.stat().st_size > 0
        run_gate(killed, finished, 0)

    @pytest.mark.parametrize(
        "base, operands",
        (("base.prof", "."), (".", "new.prof"), ("./base.prof", "base.prof new.prof")),
    )
    def test_a_file_on_both_sides_counts_for_one(self, workspace, base, operands):
        record_mix(workspace, {10 * US: 100}, file="base.prof")
        record_mix(workspace, {13 * US: 50}, file="new.prof")
        command = (f"--diff={base}", "--fail-above=10%", "--format=json", *operands.split())
        (row,) = json.loads(run_profile_dump(*command, status=3, cwd=workspace.directory).stdout)
        assert_columns(row, base_count=100, count=50)

    def test_a_directory_that_holds_only_the_base_gives_2(self, workspace):
        base = record_mix(workspace, {US: 100})
        result = run_profile_dump(f"--diff={base}", "--fail-above=5", base.parent, status=2)
        assert "nothing to compare" in result.stderr
        assert select_columns(run_gate(base, base, 0), "verdict") == ["same"]
