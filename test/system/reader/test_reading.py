"""profile_dump on real files of every form: complete, merged, piped, truncated and damaged."""

import os
import random
import shutil
import signal
import subprocess
import struct
from pathlib import Path
from typing import Any

import harness
import pytest
from harness import Workspace

ROUNDS = 2000
CALLS = 2 * ROUNDS
MODES = ("log,accum", "stream,accum")
VIEWS = ("summary", "log", "info", "tree", "requests", "tail", "slowest", "inflight", "counters")


def record_profile(
    workspace: Workspace, mode: str, killed: bool = False, rounds: int = ROUNDS, **options: Any
) -> Path:
    program = harness.build("every_record.c")
    if killed:
        return workspace.record(
            program, rounds, "kill", mode=mode, status=-signal.SIGKILL, **options
        )
    return workspace.record(program, rounds, mode=mode, **options)


@pytest.mark.parametrize("has_live_dir", (False, True))
@pytest.mark.parametrize("killed", (False, True))
@pytest.mark.parametrize("mode", MODES)
def test_totals_and_log_agree(workspace, mode, killed, has_live_dir):
    path = record_profile(
        workspace, mode, killed, live_dir=workspace.directory if has_live_dir else None
    )
    totals, log = harness.read_view(path, "summary"), harness.read_view(path, "log")
    for scope, count in (("round", CALLS), ("second", CALLS), ("fiber", 1)):
        row = harness.find_row(totals, scope)
        ends = [e for e in log if e["name"] == scope and e["kind"].endswith("_end")]
        assert (row["count"], len(ends)) == (count, count)
        total = sum(end["duration_ns"] for end in ends)
        assert total == pytest.approx(row["total_ns"], abs=2 * ROUNDS + total / 1000)
    (info,) = harness.read_view(path, "info")
    assert (info["overwritten"], info["dropped"], info["lost"]) == (0, 0, 0)


@pytest.mark.parametrize("has_live_dir", (False, True))
def test_a_stream_that_grows_while_it_is_read_is_complete(workspace, has_live_dir):
    live_dir = workspace.directory if has_live_dir else None
    process = workspace.start_program(
        harness.build("every_record.c"), 10**9, mode="stream", live_dir=live_dir
    )
    harness.wait_until(process.profile.exists, "the output file")
    counts = []
    for _ in range(4):
        (info,) = harness.read_view(process.profile, "info")
        assert (info["ended"], info["dropped"]) == ("running", 0)
        counts.append(info["records"])
    assert counts == sorted(counts)
    assert counts[-1] > counts[0]


def find_live_file(directory: Path) -> Path:
    (path,) = directory.glob(".ucsprof-*.live")
    return path


def test_a_killed_process_is_read_from_a_moved_directory(workspace):
    original, moved = workspace.directory / "original", workspace.directory / "moved"
    original.mkdir()
    record_profile(workspace, "log,accum", killed=True, file=original / "run.prof")
    original.rename(moved)
    for paths in ([moved], [moved / "run.prof", find_live_file(moved)]):
        assert harness.run_profile_dump("--view=info", *paths).stderr == ""
        rows = harness.read_view(paths[0], "summary", *paths[1:])
        assert harness.find_row(rows, "round")["count"] == CALLS


def test_an_output_without_its_live_file_is_an_error(workspace):
    path = record_profile(workspace, "log,accum", killed=True)
    live_file = find_live_file(workspace.directory)
    live_file.unlink()
    message = harness.run_profile_dump(path, status=1).stderr
    assert live_file.name in message and "was not found" in message


def test_a_directory_includes_a_live_file_only_while_its_output_exists(workspace):
    record_profile(workspace, "accum", rounds=1)
    path = record_profile(workspace, "accum", killed=True)
    path.write_bytes(b"")
    rows = harness.read_view(workspace.directory, "summary", status=1)
    assert harness.find_row(rows, "round")["count"] == 2 + CALLS
    path.unlink()
    assert harness.read_counts(workspace.directory)["round"] == 2
    (live_file,) = workspace.directory.glob(".*.live")
    note = harness.run_profile_dump(workspace.directory).stderr
    assert live_file.name in note and "whose output was deleted or moved" in note
    assert harness.read_counts(live_file)["round"] == CALLS


@pytest.mark.parametrize("tracks", (10, 15, 30, 40))
def test_a_killed_stream_has_every_track(workspace, tracks):
    program = harness.build("killed_tracks.c")
    path = workspace.record(program, tracks, mode="stream", status=-signal.SIGKILL)
    assert harness.find_row(harness.read_view(path, "summary"), "tick")["count"] == tracks


def test_a_stream_outlives_its_deleted_live_file(workspace):
    (workspace.directory / "shm").mkdir()
    path = record_profile(
        workspace, "stream", killed=True, rounds=20 * ROUNDS, live_dir=workspace.directory / "shm"
    )
    (original,) = harness.read_view(path, "info")
    shutil.rmtree(workspace.directory / "shm")
    assert "periodic snapshot" in harness.run_profile_dump("--view=info", path).stderr
    (remaining,) = harness.read_view(path, "info")
    assert original["records"] * 0.7 <= remaining["records"] <= original["records"]


def test_merging_changes_no_view_in_any_grouping(workspace):
    paths = [
        record_profile(workspace, mode, killed, rounds=50, live_dir=live_dir)
        for mode in MODES
        for killed in (False, True)
        for live_dir in (None, workspace.directory)
    ]
    flat, grouped = workspace.directory / "flat", workspace.directory / "grouped"
    harness.run_profile_dump("--export=prof", "-o", flat, *paths)
    harness.run_profile_dump("--export=prof", "-o", workspace.directory / "odd", *paths[::-2])
    harness.run_profile_dump(
        "--export=prof", "-o", workspace.directory / "rest", *paths[::2], paths[1]
    )
    harness.run_profile_dump(
        "--export=prof", "-o", grouped, workspace.directory / "odd", workspace.directory / "rest"
    )
    assert flat.read_bytes() == grouped.read_bytes()
    assert harness.find_row(harness.read_view(flat, "summary"), "round")["count"] == 8 * 2 * 50
    for view in VIEWS:
        merged, separate = harness.read_view(flat, view), harness.read_view(
            paths[0], view, *paths[1:]
        )
        for row in (*merged, *separate):
            row.pop("path" if view == "info" else "", None)
        assert merged == separate, view


@pytest.mark.parametrize("killed", (False, True))
def test_standard_input_may_be_a_file_or_a_pipe(workspace, killed):
    path = record_profile(workspace, "stream,accum", killed)
    expected = harness.run_profile_dump("--view=summary", "--format=csv", path).stdout
    with open(path, "rb") as file:
        actual = harness.run_profile_dump("--view=summary", "--format=csv", "-", stdin=file).stdout
    assert actual == expected
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        actual = harness.run_profile_dump(
            "--view=summary", "--format=csv", "-", stdin=cat.stdout
        ).stdout
    assert actual == expected


def test_a_small_or_missing_temporary_directory_is_named(workspace):
    path = record_profile(workspace, "log", killed=True)
    result = harness.run_profile_dump(
        path, status=1, env=harness.make_environment({"TMPDIR": workspace.directory / "no"})
    )
    assert "TMPDIR" in result.stderr
    result = harness.execute("prlimit", "--fsize=1000", harness.PROFILE_DUMP, path, status=1)
    assert "File too large" in result.stderr


@pytest.mark.parametrize(
    "mode, killed", (("log,accum", False), ("stream", False), ("stream", True))
)
def test_a_truncated_file_still_has_names_and_times(workspace, mode, killed):
    path = record_profile(workspace, mode, killed, rounds=20 * ROUNDS)
    os.truncate(path, path.stat().st_size * 3 // 4)
    assert "cut short" in harness.run_profile_dump(path, status=1).stderr
    row = harness.find_row(harness.read_view(path, "summary", status=1), "data")
    assert ROUNDS <= row["count"] <= 20 * CALLS
    assert 10 <= row["p50_ns"] <= 1_000_000
    (info,) = harness.read_view(path, "info", status=1)
    assert info["truncated"]


def test_damage_is_detected_and_never_adds_calls(workspace):
    path = record_profile(workspace, "log,accum")
    original = path.read_bytes()
    rng = random.Random(1)
    for _ in range(10 if harness.SLOW else 40):
        damaged = bytearray(original)
        damaged[rng.randrange(len(original))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        counts = {row["name"]: row["count"] for row in harness.read_view(path, "summary", status=1)}
        # One flipped bit loses at most one chunk, and `tick` is counted on two threads.
        assert counts.get("tick", 0) in (0, ROUNDS, CALLS)
        assert "lost" in harness.run_profile_dump(path, status=1).stderr


@pytest.mark.parametrize("block_kind", (3, 4), ids=("ring", "pinned"))
def test_a_flipped_bit_in_a_finished_log_block_is_reported(workspace, block_kind):
    profile = record_profile(workspace, "log", killed=True, rounds=10 * ROUNDS, log_size="128k")
    harness.run_profile_dump("--view=info", profile)
    path = find_live_file(workspace.directory)
    data = bytearray(path.read_bytes())
    # A block's header has its kind at byte 0, its offset at 16, and `sealed` at 28.
    offsets = [
        offset
        for offset in range(0, len(data) - 4096, 4096)
        for kind, own_offset, sealed in [struct.unpack_from("=I12xQ4xI", data, offset)]
        if kind == block_kind and own_offset == offset and sealed
    ]
    data[offsets[0] + 1000] ^= 1
    path.write_bytes(data)
    assert "damaged" in harness.run_profile_dump("--view=info", profile, status=1).stderr


def test_a_damaged_live_file_never_crashes_a_view(workspace):
    record_profile(workspace, "log,accum", killed=True, rounds=20)
    path = find_live_file(workspace.directory)
    original = path.read_bytes()
    nonzero_offsets = [offset for offset, byte in enumerate(original) if byte]
    rng = random.Random(2)
    statuses = set()
    for _ in range(3 if harness.SLOW else 20):
        damaged = bytearray(original)
        for offset in rng.sample(nonzero_offsets, 20):
            damaged[offset] = rng.randrange(256)
        path.write_bytes(damaged)
        statuses |= {
            harness.run_profile_dump(f"--view={v}", path, status=None).returncode for v in VIEWS
        }
    assert statuses in ({1}, {0, 1})
