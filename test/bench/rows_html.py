"""The HTML report of large profiles: its size, and the time to write it and to open it."""

import time
from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
import pages
from browsers import Chromium
from bench import Row, limit

# Resolves in the frame after the view is drawn.
DRAWN = """return report.ready.then(() =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(done))))"""


def measure_opening(page: Path, views: tuple[str, ...] = ("overview", "timeline")) -> bench.Source:
    """From asking a running browser for the file until each of `views` is drawn."""

    def sample() -> dict[str, float]:
        seconds = {}
        browser = Chromium()
        try:
            for view in views:
                browser.open("about:blank")
                start = time.monotonic()
                browser.open(f"{page.as_uri()}#{view}")
                browser.run_script(DRAWN)
                seconds[view] = time.monotonic() - start
                browser.find(f"#tab-{view}[aria-selected=true]")
        finally:
            browser.close()
        return seconds

    return bench.Source(sample, rounds=2, statistic=bench.FASTEST)


def record_ranks(count: int) -> Path:
    directory = bench.make_scratch_directory() / "ranks"
    directory.mkdir()
    for rank in range(count):
        env = harness.make_environment(
            {"PMI_RANK": rank}, mode="log,accum", file=directory / f"{rank}.prof"
        )
        harness.execute(pages.build_program(), "work", 1, env=env)
    return directory


def get_rows() -> Iterator[Row]:
    mixed = loads.make_command(
        "ours", "mixed", loads.generate_sites(1000), count=5_000_000, warm_up=0
    )
    echo = (harness.BUILD / "contrib/examples/echo_server", 280_000)
    profiles = {
        "10M events, 1,000 sites": loads.record(*mixed, mode="stream,accum"),
        "10M events, echo server": loads.record(*echo, mode="stream,accum"),
        "100,000 sites": loads.record(pages.build_program(), "sites", 100_000, mode="log,accum"),
        "1,000 ranks": record_ranks(1000),
    }
    for name, profile in profiles.items():
        page = pages.export(profile)
        writing = bench.measure_process(
            harness.PROFILE_DUMP, "--export=html", "-o", "x.html", profile, rounds=1
        )
        opened = measure_opening(page)
        yield Row(f"{name}: size", writing["disk_bytes"] / 1e6, "MB", limit(10))
        yield Row(f"{name}: write", writing["wall_s"], "s")
        yield Row(f"{name}: write, resident", writing["rss_mib"], "MiB")
        yield Row(f"{name}: open", opened["overview"], "s", limit(2))
        yield Row(f"{name}: open the timeline", opened["timeline"], "s", limit(2))
