"""The benchmark's verdicts are correct, and its loads record as many operations as they count."""

import re
from typing import Any

import bench
import driver
import harness
import loads
import pytest
import rows_interfaces
import table
from harness import Workspace

TEN, FIFTY = bench.constant(10), bench.constant(50)


def count_calls(workspace: Workspace, load: str, count: int = 1200, **shape: Any) -> list[int]:
    command = loads.make_command("ours", load, count=count, warm_up=0, **shape)
    summary = harness.read_view(workspace.record(*command, mode="accum"), "summary")
    return [row["count"] for row in summary]


class TestVerdicts:
    @pytest.mark.parametrize(
        "target, result, verdict",
        [
            (bench.ratio("peer", TEN, 2), "2.00x", "met"),
            (bench.ratio("peer", TEN, 1.9), "2.00x", "MISSED"),
            (bench.ratio("peer", TEN - 11, 2), "nanx", "MISSED"),
            (bench.within("exact", bench.constant(21), 0.05), "0.95x", "met"),
            (bench.within("exact", bench.constant(22), 0.05), "0.91x", "MISSED"),
            (bench.within("exact", bench.constant(19), 0.05), "1.05x", "MISSED"),
            (bench.faster("peer", FIFTY, 2.5), "2.50x faster", "met"),
            (bench.faster("peer", FIFTY, 3), "2.50x faster", "MISSED"),
            (bench.added("baseline", TEN, 10), "10.0 ns more", "met"),
            (bench.added("baseline", TEN, 9), "10.0 ns more", "MISSED"),
            (bench.limit(20), "", "met"),
            (bench.limit(at_least=21), "", "MISSED"),
            (bench.ratio("peer", TEN), "2.00x", ""),
        ],
    )
    def test_each_kind_of_target(self, target, result, verdict):
        line = table.judge_target(bench.Row("row", bench.constant(20), "ns", target), target)
        assert (line.result, line.verdict) == (result, verdict)

    @pytest.mark.parametrize("statistic, expected", [(bench.FASTEST, 19), (bench.MEDIAN, 20)])
    def test_a_source_selects_its_statistic(self, statistic, expected):
        source = bench.Source(dict, statistic=statistic)
        source.samples = [{"ns": value} for value in (90, 20, 19)]
        assert source["ns"].get_value() == expected

    def test_rounds_interleave_the_sources(self):
        order = []

        def make_source(name: str, rounds: int) -> bench.Metric:
            def sample() -> bench.Sample:
                order.append(name)
                return {"ns": 1}

            return bench.Source(sample, rounds)["ns"]

        target = bench.ratio("peer", make_source("b", 3))
        row = bench.Row("row", make_source("a", 3), "ns", target, floor=make_source("c", 1))
        driver.sample_sources([row])
        assert "".join(order) == "abcbaab"

    def test_markdown_has_one_number_to_a_cell(self):
        row = bench.Row("scope", bench.constant(20), "ns", bench.ratio("peer", TEN, 1.1))
        assert table.format_table(list(table.make_lines([row])), True).splitlines() == [
            "| Row   | ucsprof | Compared with | Reference | Result |  Target | Verdict |",
            "| ----- | ------: | ------------- | --------: | -----: | ------: | ------- |",
            "| scope | 20.0 ns | peer          |   10.0 ns |  2.00x | <= 1.1x | MISSED  |",
        ]

    def test_a_process_is_measured_separately_from_the_driver(self):
        sample = bench.measure_process("sh", "-c", "sleep 0.1; printf 12345 >file").sample()
        assert 0.1 <= sample["wall_s"] <= 10
        assert 0 <= sample["cpu_s"] <= sample["wall_s"] - 0.05
        assert sample["disk_bytes"] == 5


class TestLoads:
    @pytest.mark.parametrize("linked", ("program", "library"))
    def test_a_message_has_five_scopes_and_four_request_records(self, workspace, linked):
        shape: dict = {"source": "message_path.c", "linked": linked, "threads": 4}
        assert count_calls(workspace, "message_path", **shape) == [4800] * 9

    def test_exchanged_requests_end_on_the_other_thread(self, workspace):
        command = loads.make_command("ours", "requests_exchanged", count=6000, warm_up=0, threads=2)
        threads: dict[int, set[int]] = {}
        for row in harness.read_view(workspace.record(*command), "log"):
            threads.setdefault(row["request"], set()).add(row["tid"])
        assert [len(tids) for tids in threads.values()] == [2] * 4000

    @pytest.mark.parametrize("linked", ("program", "static", "library", "plugin"))
    def test_empty_scopes_from_each_way_of_linking(self, workspace, linked):
        assert count_calls(workspace, "empty", linked=linked, threads=2) == [2400], linked

    def test_mixed_load_visits_every_site_equally(self, workspace):
        assert count_calls(workspace, "mixed", source=loads.generate_sites(40)) == [30] * 40

    def test_an_operation_on_requests_is_one_record(self, workspace):
        assert count_calls(workspace, "requests_100") == [400] * 3

    def test_run_time_names_are_distinct(self, workspace):
        assert count_calls(workspace, "many_names", source="macros.c") == [75] * 16

    def test_a_recursive_load_counts_each_level(self, workspace):
        assert count_calls(workspace, "depth_100") == [1200]

    def test_the_service_makes_a_record_per_operation(self, workspace):
        command = loads.make_command("ours", "service", "service.c", count=10_000, warm_up=0)
        info = harness.read_view(workspace.record(*command, mode="stream"), "info")[0]
        # The last 64 requests are never freed.
        assert info["records"] == 10_000 - 64

    @pytest.mark.parametrize("name, load, _", rows_interfaces.MACROS)
    def test_each_interface_records_in_every_operation(self, workspace, name, load, _):
        command = loads.make_command("ours", load, "macros.c", count=1200, warm_up=0)
        info = harness.read_view(workspace.record(*command, mode="stream"), "info")[0]
        assert info["records"] >= 1200, name


class TestCoverage:
    def test_every_macro_has_a_load(self):
        text = "".join(path.read_text() for path in bench.PROGRAMS.glob("*.c"))
        assert harness.get_public_names()[0] - set(re.findall(r"\w+", text)) == set()

    def test_every_function_has_a_load(self):
        programs = [
            loads.make_command("ours", "", source)[0] for source in ("macros.c", "control.c")
        ]
        called = re.findall(r"\w+", harness.execute("nm", "-u", *programs).stdout)
        assert harness.get_public_names()[1] - set(called) == set()
