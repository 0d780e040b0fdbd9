"""The folded and pprof exports, as the real flamegraph.pl and `go tool pprof` read them."""

import html
import re

import exporting
import harness
import pytest
from exporting import UCX_ROUNDS, Exporter
from harness import MS, Arg, assert_same_items


@pytest.mark.viewer
class TestFolded:
    @pytest.fixture
    def export_format(self):
        return "folded"

    special_names = ['q"uote\\', "new\\nline", "semi:colon", "bad\ufffd", "try_2"]

    def read_totals(self, exporter: Exporter, *args: Arg) -> dict[str, int]:
        """The nanoseconds that the viewer finds in and below each name."""
        script = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
        script_path = harness.require_file("libdevel-nytprof-perl", script)
        result = harness.execute("perl", script_path, "--minwidth=0", exporter.write(*args))
        assert result.stderr == ""
        frames = re.findall(r"<title>(.*?) \(([\d,]+) samples", result.stdout)
        # The last frame called "all" may be a scope; the first is the graph's root.
        frames.remove(
            max(frames, key=lambda frame: (int(frame[1].replace(",", "")), frame[0] == "all"))
        )
        return {html.unescape(name): int(ns.replace(",", "")) for name, ns in frames}

    def assert_estimates_marked(self, exporter: Exporter, totals: dict[str, int]) -> None:
        assert re.search(r"(?m)^step \(estimated \+-[\d.]+%\)$", "\n".join(totals))
        assert re.search(r"(?m)^run \(self time estimated \+-[\d.]+%\)$", "\n".join(totals))

    @pytest.mark.parametrize("mode", ("accum", "log"))
    def test_totals_equal_the_tree(self, exporter, mode):
        profile = exporter.record_all_kinds(mode=mode)
        totals = self.read_totals(exporter, profile)
        assert 7 * MS <= totals["outer"] <= exporter.outer_ns
        assert 6 * MS <= totals["leaf"] <= totals["inner"]
        tree = harness.read_view(profile, "tree")
        expected = {row["path"].split(";")[-1]: row["total_ns"] for row in tree}
        assert set(totals) == set(expected)
        for name, total in expected.items():
            assert totals[name] == pytest.approx(total, abs=10), name

    def test_whole_run_outlasts_the_ring(self, exporter):
        profile = exporter.record_edge_case("steps", 100_000, log_size="64k")
        expected = harness.find_row(harness.read_view(profile, "summary"), "step")["total_ns"]
        assert self.read_totals(exporter, profile)["step"] == pytest.approx(expected, abs=10)

    def test_files_add_up_and_selection_applies(self, exporter):
        profiles = [exporter.record_all_kinds(), exporter.record_all_kinds()]
        expected = sum(self.read_totals(exporter, profile)["serve"] for profile in profiles)
        assert self.read_totals(exporter, "-T", "server", *profiles) == {"serve": expected}
        assert expected > 8 * MS

    def test_names_stay_text(self, exporter):
        totals = self.read_totals(exporter, exporter.record_edge_case("names"))
        assert_same_items(totals, self.special_names)
        assert min(totals.values()) > MS

    def test_fast_clock_is_marked(self, exporter):
        self.assert_estimates_marked(
            exporter,
            self.read_totals(exporter, exporter.record_edge_case("steps", 2_000_000, clock="fast")),
        )

    def test_full_disk_is_an_error(self, exporter):
        profile = exporter.record_all_kinds()
        exporter.write(profile)
        result = harness.run_profile_dump(
            f"--export={exporter.format}", "-o", "/dev/full", profile, status=1
        )
        assert "No space left" in result.stderr

    def test_ucx_file(self, exporter):
        totals = self.read_totals(exporter, exporter.record_with_ucx())
        assert 4 * UCX_ROUNDS * 200_000 <= totals["inner"] <= totals["outer"]

    def test_ucx_totals_are_refused(self, exporter):
        exporter.assert_refused("UCX_PROFILE_MODE=log", exporter.record_with_ucx("accum"))


class TestPprof(TestFolded):
    @pytest.fixture
    def export_format(self):
        return "pprof"

    special_names = exporting.SPECIAL_NAMES

    def run_pprof(self, exporter: Exporter, *options: str) -> str:
        command: list[Arg] = [harness.require_program("go"), "tool", "pprof", *options]
        command.append(exporter.directory / "export")
        result = harness.execute(
            *command, env=harness.make_environment({"PPROF_TMPDIR": exporter.directory})
        )
        assert result.stderr == ""
        return result.stdout

    def read_top(self, exporter: Exporter, *options: str) -> dict[str, int]:
        text = self.run_pprof(exporter, "-top", "-nodefraction=0", *options)
        rows = re.findall(r"(?ms)^ *\S+ +\S+% +\S+% +(\d+)\S* +\S+%  (.*?)\n(?= *\d|\Z)", text)
        return {name: int(total) for total, name in rows}

    def read_totals(self, exporter: Exporter, *args: Arg) -> dict[str, int]:
        exporter.write(*args)
        return self.read_top(exporter, "-unit=ns")

    def assert_estimates_marked(self, exporter: Exporter, totals: dict[str, int]) -> None:
        assert "Type: estimated_time" in self.run_pprof(exporter, "-top")
        # "run" is timed exactly, but its self time follows from the estimate of "step".
        assert self.run_pprof(exporter, "-raw").count("standard_error:") == 3

    def test_calls_and_source_lines(self, exporter):
        exporter.write(exporter.record_all_kinds())
        assert self.read_top(exporter, "-sample_index=calls")["leaf"] == 3
        listing = self.run_pprof(exporter, "-list=^leaf$", "-source_path=/")
        assert re.search(r'\dms +\d+: +UCS_PROFILE_CODE \("leaf"\)', listing)
