"""Exports the HTML report, reads its data, and queries the page in a browser."""

import base64
import json
import re
import zlib
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import harness
import pytest
from browsers import Browser

BLOCK, OPEN, INSTANT = 1, 4, 64
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}

# The main flows run in both browsers. This parametrizes the `page` fixture.
each_browser = pytest.mark.parametrize("page", ("chromium", "firefox"), indirect=True)

# The window coordinates of each pixel of the timeline whose red, green and blue are arguments[0].
FIND_PIXELS = """
    const canvas = document.getElementById("timeline");
    const { left, top } = canvas.getBoundingClientRect();
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const pixels = [];
    for (let index = 0; index < data.length / 4; index++) {
      if (arguments[0].every((value, channel) => data[4 * index + channel] === value)) {
        pixels.push([left + (index % width), top + Math.floor(index / width)]);
      }
    }
    return pixels;"""
NEXT_FRAME = "return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


def build_program() -> Path:
    return harness.build("report.c")


def export(profile: Path, *options: harness.Arg, status: int = 0) -> Path:
    page = profile.with_suffix(".html")
    harness.run_profile_dump("--export=html", "-o", page, *options, profile, status=status)
    return page


def read_data(page: Path) -> dict[str, Any]:
    encoded = re.findall(r'<script id="data"[^>]*>([^<]*)</script>', page.read_text())[0]
    return json.loads(zlib.decompress(base64.b64decode(encoded)))


def get_named_rows(data: dict, section: str) -> list[harness.Row]:
    """The rows of a section, each with the name of its site."""
    return [{**row, "name": data["sites"][row["site"]][0]} for row in data[section]["rows"]]


def parse_duration(text: str) -> float:
    """The first time in a text of the page."""
    number, unit = re.findall(r"([\d.]+) (ns|µs|ms|s)\b", text)[0]
    return float(number) * UNITS[unit]


class Item(NamedTuple):
    track: str
    name: str
    begin: int
    end: int
    flags: int
    calls: int
    details: dict


def iter_items(data: dict) -> Iterator[Item]:
    """Everything on the timeline's rows."""
    timeline = data["timeline"]
    for row in (row for group in timeline["groups"] for row in group["rows"]):
        begin = 0
        for step, duration, site, flags, _, number in zip(*[iter(row["items"])] * 6):
            begin += step
            details = timeline["details"][number - 1] if number and not flags & BLOCK else {}
            calls = number if flags & BLOCK else 1
            name = data["sites"][site][0]
            yield Item(row["track"], name, begin, begin + duration, flags, calls, details)


class Page:
    """The `page` fixture: the report in a browser."""

    def __init__(self, workspace: harness.Workspace, browser: Browser) -> None:
        self.workspace = workspace
        self.browser = browser

    def record(self, *case: harness.Arg, **settings: Any) -> Path:
        """Runs a case of programs/report.c, and returns its profile."""
        return self.workspace.record(build_program(), *case, **settings)

    def open_case(self, *case: harness.Arg, **settings: Any) -> Path:
        return self.open_profile(self.record(*case, **settings))

    def open_profile(self, profile: Path, *options: harness.Arg, status: int = 0) -> Path:
        """Exports `profile` and opens the report. Returns the report's path."""
        path = export(profile, *options, status=status)
        self.open_url(path.as_uri())
        return path

    def open_url(self, url: str) -> None:
        self.browser.open(url)
        self.browser.find("#tab-overview")

    def reload(self) -> None:
        self.browser.driver.refresh()
        self.browser.find("#tab-overview")

    def open_tab(self, view: str) -> None:
        self.browser.click(f"#tab-{view}")
        self.wait_for_tab(view)

    def wait_for_tab(self, view: str) -> None:
        self.browser.find(f"#tab-{view}[aria-selected=true]")

    def get_names(self, table: str) -> list[str]:
        """The names in the rows of a table, from the top."""
        return self.browser.get_texts(f"#{table}-table > tbody > tr:not(.details) .label .name")

    def get_property(self, container: str, label: str) -> str:
        """The value beside `label` in the property list inside the selector `container`."""
        text = self.browser.get_text(f"{container} .properties > div", label)
        return text.split("\n", 1)[1]

    def get_selected_name(self) -> str:
        return self.browser.get_text("#timeline-details h3 .name")

    def get_time_range(self) -> tuple[float, float]:
        """The visible range of the timeline, in nanoseconds."""
        first, last = self.browser.get_text("#timeline-range").split(" to ")
        return parse_duration(first), parse_duration(last)

    def find_pixels(self, color: int) -> list[tuple[float, float]]:
        """The window coordinates of the timeline's pixels of `color` (0xRRGGBB), row by row."""
        self.browser.run_script(NEXT_FRAME)
        return self.browser.run_script(FIND_PIXELS, list(color.to_bytes(3, "big")))

    def get_visible_groups(self) -> list[str]:
        """The titles of the timeline's groups that are on the screen, read from their tooltips."""
        self.browser.run_script(NEXT_FRAME)
        box = self.browser.run_script("return timeline.getBoundingClientRect().toJSON()")
        bottom = min(box["bottom"], self.browser.run_script("return innerHeight"))
        titles = []
        for y in range(int(max(box["top"], 0)) + 55, int(bottom), 35):
            self.browser.move_mouse(box["left"] + 20, y)
            titles += self.browser.get_texts("#tooltip b")
        return list(dict.fromkeys(titles))
