"""What --export=html puts in the page: its statistics, and what it keeps past its limits."""

import re
from collections import Counter

import harness
import pages
import pytest
from harness import MS
from pages import BLOCK, OPEN


class TestStatistics:
    @pytest.mark.timing
    @pytest.mark.parametrize("mode", harness.MODES)
    def test_histograms_hold_every_call(self, workspace, mode):
        data = pages.read_data(
            pages.export(workspace.record(pages.build_program(), "server", mode=mode))
        )
        disk = harness.find_row(pages.get_named_rows(data, "summary"), "disk")
        first, *counts = disk["histogram"]
        assert (disk["count"], sum(counts), disk["volume"]) == (200, 200, 200 * 4096)
        # 199 calls take 60 us or a little more, and one 100 ms.
        assert 45e3 <= 2 ** ((first + counts.index(max(counts))) / 4) <= 120e3
        assert 100 * MS <= 2 ** ((first + len(counts)) / 4) <= 3000 * MS

    @pytest.mark.parametrize("mode", ("log", "log,accum"))
    def test_a_short_log_is_drawn_completely(self, workspace, mode):
        data = pages.read_data(
            pages.export(workspace.record(pages.build_program(), "server", mode=mode))
        )
        items = list(pages.iter_items(data))
        found = Counter((item.track, item.name) for item in items)
        for name in ("handle", "parse", "fetch", "disk"):
            assert found["scopes", name] == 200, name
        assert found["requests", "get"] == 200
        assert len(items) == 200 * (4 + 1 + 5)
        assert data["timeline"]["notes"] == []
        for item in items:
            steps = [data["sites"][site][0] for site in item.details.get("steps", [])[::3]]
            if item.track == "requests":
                assert steps == ["get", "accepted", "parsed", "fetched", "free"]

    def test_each_kind_of_record_has_its_track(self, workspace):
        data = pages.read_data(pages.export(workspace.record(pages.build_program(), "all_kinds")))
        items = list(pages.iter_items(data))
        found = Counter((item.track, item.name) for item in items if item.name != "suspended")
        tracks = {
            "spans": {"upload": 1, "download": 1},
            "frames": {"frame": 3},
            "states": {"loading": 1, "running": 1},
            "markers": {"ready": 1},
            "scopes": {"paint": 4, "resumed": 1},
            "events": {"tick": 1},
        }
        expected = {(track, name): n for track in tracks for name, n in tracks[track].items()}
        assert found == expected
        suspended_time = max(item.end - item.begin for item in items if item.name == "suspended")
        assert 20 * MS <= suspended_time <= 2000 * MS
        assert data["timeline"]["counters"][0]["points"][2::3] == [0, 1.5, 3, 4.5]

    def test_a_blocked_call_shows_its_time_off_the_cpu(self, workspace):
        run = workspace.run_program(
            pages.build_program(), "outlier", 30, mode="log,accum", extra="switches"
        )
        harness.require_switches(run.stderr)
        items = pages.iter_items(pages.read_data(pages.export(run.profile)))
        long = [
            item for item in items if item.name == "blocked" and item.end - item.begin > 35 * MS
        ]
        assert [item.track for item in long] == ["off CPU"] * 5

    def test_a_selection_applies_to_the_timeline(self, workspace):
        profile = workspace.record(pages.build_program(), "server")
        data = pages.read_data(pages.export(profile, "--name=disk"))
        assert Counter(item.name for item in pages.iter_items(data)) == {"disk": 200}
        assert data["timeline"]["counters"] == []
        assert "selected part" in " ".join(data["run"]["notes"])

    def test_damage_is_stated_in_the_page(self, workspace):
        profile = workspace.record(pages.build_program(), "server")
        profile.write_bytes(profile.read_bytes()[:-5000])
        data = pages.read_data(pages.export(profile, status=1))
        assert profile.name in data["run"]["problems"][0]
        assert harness.find_row(pages.get_named_rows(data, "summary"), "disk")["count"] == 200

    def test_the_page_may_load_nothing(self, workspace):
        text = pages.export(workspace.record(pages.build_program(), "markup")).read_text()
        policy = re.findall(r'Content-Security-Policy" content="([^"]*)"', text)[0]
        assert "default-src 'none'" in policy
        assert not re.search("unsafe|connect-src", policy)
        assert not re.search("https?:|onerror", text)


def assert_has_stall(items: list[pages.Item]) -> None:
    slowest = max(
        (i for i in items if i.name == "step" and i.calls == 1), key=lambda i: i.end - i.begin
    )
    assert 200 * MS <= slowest.end - slowest.begin <= 5000 * MS
    inside = [
        i for i in items if slowest.begin <= i.begin and i.end <= slowest.end and i.calls == 1
    ]
    found = Counter(item.name for item in inside if item.track == "scopes")
    assert (found["stall"], found["nothing"]) == (5, 5)


class TestDownsampling:
    def test_ten_million_events_keep_their_counts_and_outliers(self, workspace):
        steps = 500_000 if harness.SLOW else 4_500_000
        page = pages.export(
            workspace.record(pages.build_program(), "outlier", steps, mode="stream")
        )
        assert page.stat().st_size < 10e6
        data = pages.read_data(page)
        items = list(pages.iter_items(data))
        assert sum(item.calls for item in items) == steps + 10
        assert 30_000 <= len(items) <= 300_000, "items"
        assert_has_stall(items)
        merged = sum(item.calls for item in items if item.flags & BLOCK)
        assert f"Downsampled: {merged:,} of {steps + 10:,}" in data["timeline"]["notes"][0]

        numbers, count, highest = iter(data["timeline"]["counters"][0]["points"]), 0, 0
        for _, values, last in zip(numbers, numbers, numbers):
            count += values
            highest = max(highest, *([next(numbers), next(numbers)] if values > 1 else [last]))
        assert (count, highest) == (steps // 4, 1000)

    def test_a_slow_call_keeps_its_trace_after_the_ring_wraps(self, workspace):
        profile = workspace.record(pages.build_program(), "outlier", 300_000, log_size="128k")
        data = pages.read_data(pages.export(profile))
        assert_has_stall(list(pages.iter_items(data)))
        group = data["timeline"]["groups"][0]
        assert data["slowest"]["rows"][0]["begin"] < group["logStart"]
        # Of 675,020 records, 128 KiB and the pinned blocks hold under a tenth.
        assert 600_000 <= sum(group["gaps"][2::3]) <= 670_000, "lost records"

    @pytest.mark.parametrize(
        "mode, track", (("log", "scopes"), ("accum", "no log"), ("log,accum", "scopes"))
    )
    def test_open_scopes_are_drawn_with_or_without_a_log(self, workspace, mode, track):
        profile = workspace.record(pages.build_program(), "killed", 0, mode=mode, status=-9)
        items = pages.iter_items(pages.read_data(pages.export(profile)))
        found = sorted((item.name, item.track) for item in items if item.flags & OPEN)
        assert found == [("job", track), ("put", "requests"), ("wait", track)]

    def test_what_is_too_deep_or_too_many_is_counted(self, workspace):
        data = pages.read_data(
            pages.export(workspace.record(pages.build_program(), "deep_and_wide", 5000))
        )
        found = Counter((item.track, item.name) for item in pages.iter_items(data))
        assert (found["scopes", "descend"], found["spans", "copy"]) == (64, 5000)
        assert (found["requests", "stuck"], data["inflight"]["omittedCount"]) == (1000, 4000)
        notes = " ".join(data["timeline"]["notes"])
        assert "936 calls more than 64 deep" in notes
        assert "drawn over others" in notes

    @pytest.mark.plain_build
    def test_requests_that_are_omitted_are_not_split_by_size(self, workspace):
        profile = workspace.record(pages.build_program(), "requests", 10_000, mode="accum")
        page = workspace.directory / "page.html"
        harness.run_profile_dump("-o", page, profile, preexec_fn=harness.make_memory_limiter(120))
        requests = pages.read_data(page)["requests"]
        assert (len(requests["rows"]), requests["omittedCount"]) == (500, 9500)
        for row in requests["rows"]:
            sizes = [(size["bits"], size["count"]) for size in row["sizes"]]
            assert sizes == [(bits, 1) for bits in range(1, 17)]

    def test_names_that_do_not_fit_are_omitted_and_counted(self, workspace):
        page = pages.export(
            workspace.record(pages.build_program(), "long_names", 3000, mode="accum")
        )
        assert page.stat().st_size < 10e6
        summary = pages.read_data(page)["summary"]
        assert 200 <= len(summary["rows"]) <= 2500, "rows"
        assert len(summary["rows"]) + summary["omittedCount"] == 3000
