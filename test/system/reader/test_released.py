"""Profiles written in each released format still open with all their data.

The files in released/ come from programs/released.c and are never written again. A new format
version adds its own: FORMAT-MODE-ENDED.prof.gz.
"""

import gzip
from pathlib import Path

import harness
import pytest

FILES = sorted(harness.SOURCE.glob("test/system/released/*.prof.gz"))


def check_profile(path: Path, mode: str, ended: str) -> None:
    (info,) = harness.read_view(path, "info")
    assert (info["ended"], info["dropped"], info["mismatched"]) == (ended, 0, 0)

    summary = harness.read_view(path, "summary")
    for name in ("round", "wait", "sleep", "get", "woken"):
        assert harness.find_row(summary, name)["count"] == 50, name
    assert harness.find_row(summary, "round")["volume"] == 500
    assert harness.find_row(summary, "upload")["volume"] == 300
    assert 20e6 <= harness.find_row(summary, "sleep")["max_ns"] <= 30e6
    assert 1e3 <= harness.find_row(summary, "sleep")["p50_ns"] <= 1e6

    paths = {row["path"]: row["count"] for row in harness.read_view(path, "tree")}
    assert paths["round;wait;sleep"] == 50
    assert 20e6 <= harness.find_row(harness.read_view(path, "requests"), "get")["max_ns"] <= 30e6
    level = harness.find_row(harness.read_view(path, "counters"), "level")
    assert (level["min"], level["max"], level["last"]) == (-5, 44, 44)
    still_open = {row["name"] for row in harness.read_view(path, "inflight")}
    assert still_open == ({"lost", "last"} if ended == "died" else {"lost"})
    if mode != "accum":
        log = harness.read_view(path, "log")
        assert sum(row["name"] == "index" for row in log) == 50


def test_all_released_files_are_present():
    assert len(FILES) >= 6


@pytest.mark.parametrize("compressed", FILES, ids=lambda path: path.name)
def test_a_released_file_opens_with_all_its_data(workspace, compressed):
    path = workspace.directory / compressed.stem
    path.write_bytes(gzip.decompress(compressed.read_bytes()))
    check_profile(path, *path.stem.split("-")[1:])


def test_rings_that_were_finished_in_place_open_whole(workspace):
    """The file comes from programs/released_rings.c."""
    path = workspace.directory / "rings.prof"
    packed = harness.SOURCE / "test/system/released/rings/1-log-exit.prof.gz"
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    assert path.read_bytes()[16] == 3, "the features LIVE and STREAM"
    (info,) = harness.read_view(path, "info")
    assert (info["ended"], info["records"], info["overwritten"]) == ("exit", 80_000, 0)
    assert harness.read_counts(path)["step"] == 20_000
    indexes = [
        int(row["value"]) for row in harness.read_view(path, "log") if row["name"] == "index"
    ]
    assert indexes == list(range(20_000))
