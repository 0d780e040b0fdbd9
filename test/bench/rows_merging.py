"""profile_dump on a directory of rank files with 200 sites each, with 1,024 descriptors."""

from pathlib import Path
from typing import Iterator

import bench
import harness
from bench import Row, limit, ratio

FEW, MANY = 1_000, 10_000
TASKS = {
    "summary": ["--view=summary"],
    "ranks": ["--view=ranks"],
    # Its output is discarded, so that the disk's speed is not measured.
    "--export=prof": ["--export=prof", "-o", "-"],
}


def _write_ranks() -> dict[int, Path]:
    directories = {FEW: bench.make_scratch_directory(), MANY: bench.make_scratch_directory()}
    harness.execute(harness.build(bench.PROGRAMS / "rank.c"), MANY, cwd=directories[MANY])
    for rank in range(FEW):
        (directories[FEW] / f"{rank}.prof").hardlink_to(directories[MANY] / f"{rank}.prof")
    summary = harness.read_view(directories[FEW], "summary")
    assert len(summary) == 200 and summary[0]["count"] % FEW == 0, "ranks or sites are missing"
    return directories


def get_rows() -> Iterator[Row]:
    directories = _write_ranks()
    dump = (harness.require_program("prlimit"), "--nofile=1024", harness.PROFILE_DUMP)
    for name, arguments in TASKS.items():
        few, many = (
            bench.measure_process(*dump, *arguments, directories[count], rounds=rounds)
            for count, rounds in ((FEW, 3), (MANY, 1))
        )
        yield Row(f"{name} of 1,000 files", few["wall_s"], "s")
        linear = ratio("1,000 files", few["wall_s"], 12)
        yield Row(f"{name} of 10,000 files", many["wall_s"], "s", limit(5), linear)
        yield Row(f"{name} of 10,000 files, resident", many["rss_mib"], "MiB")
