"""The chrome and folded exports in the real speedscope, in a browser."""

import base64
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import browsers
import exporting
import harness
import pytest
from browsers import Browser
from exporting import Exporter
from harness import MS


def read_calls(saved: Any, thread: str) -> list[tuple[str, float]]:
    """The path and nanoseconds of each call on one thread of a file that speedscope saved."""
    (profile,) = [each for each in saved["profiles"] if f"), {thread} (tid" in each["name"]]
    stack: list[tuple[str, float]] = []
    result = []
    for event in profile["events"]:
        if event["type"] == "O":
            stack.append((saved["shared"]["frames"][event["frame"]]["name"], event["at"]))
        else:
            result.append(
                (";".join(name for name, _ in stack), (event["at"] - stack[-1][1]) * 1000)
            )
            stack.pop()
    return result


class TestSpeedscope:
    @pytest.fixture
    def export_format(self):
        return "chrome"

    def load(self, exporter: Exporter, browser: Browser, path: Path) -> Any:
        """Opens the file as speedscope's own command does, and returns what it saves of it."""
        page = harness.require_npm("speedscope") / "dist/release/index.html"
        name = exporter.directory.name.replace("-", "_")
        script = exporter.directory / "load.js"
        encoded = base64.b64encode(path.read_bytes()).decode()
        script.write_text(f"speedscope.loadFileFromBase64('{name}', '{encoded}')")
        browser.open(f"{page.as_uri()}#localProfilePath={script}")
        browser.find("div", "Time Order")
        self.warnings = [each for each in browser.get_errors() if "WebGL" not in each]
        browser.press("s", holding=browsers.CONTROL)
        saved = browser.downloads / f"{name}.speedscope.json"
        browser.wait_until(lambda: saved.exists() and saved.stat().st_size > 0, "the saved file")
        return json.loads(saved.read_text())

    def test_calls_and_durations_equal_the_log(self, exporter, browser):
        profile = exporter.record_all_kinds()
        saved = self.load(exporter, browser, exporter.write(profile))
        client = read_calls(saved, "client")
        paths = Counter(path for path, _ in client)
        assert [paths[path] for path in ("outer;inner;leaf", "job;solve")] == [3, 1]
        assert 7 * MS <= dict(client)["outer"] <= exporter.outer_ns
        for name in ("outer", "job", "data"):
            expected = harness.find_row(exporting.read_logged_scopes(profile), name)["duration_ns"]
            assert dict(client)[name] == pytest.approx(expected, abs=3)
        on_track = [path for path, _ in read_calls(saved, "fibers: first")]
        assert on_track == ["on fiber;(suspended)", "on fiber"]
        # speedscope warns about each end that has arguments, and then ends the right call.
        for warning in self.warnings:
            assert re.search(r"Ending .* instead", warning)

    def test_equal_times_keep_their_nesting(self, exporter, browser):
        profile = exporter.unpack_coarse_profile()
        saved = self.load(exporter, browser, exporter.write(profile))
        paths = Counter(path for path, _ in read_calls(saved, "steps"))
        assert paths == {"run": 1, "run;step": 2000, "run;step;part": 2000}
        assert self.warnings == []

    def test_open_scope_in_a_wrapped_ring(self, exporter, browser):
        profile = exporter.record_edge_case("die", 50_000, log_size="64k")
        found = read_calls(self.load(exporter, browser, exporter.write(profile)), "edge_cases")
        assert found[-1][0] == "stuck"
        age = harness.find_row(harness.read_view(profile, "inflight"), "stuck")["age_ns"]
        assert found[-1][1] == pytest.approx(age, abs=5)
        assert 1000 <= Counter(path for path, _ in found)["stuck;run;step"] <= 10_000

    def test_folded_stacks(self, exporter, browser):
        exporter.format = "folded"
        saved = self.load(
            exporter, browser, exporter.write("--name=outer", exporter.record_all_kinds())
        )
        assert 7 * MS <= saved["profiles"][0]["endValue"] <= exporter.outer_ns
