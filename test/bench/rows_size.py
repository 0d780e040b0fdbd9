"""Bytes per scope, in the log and in the program."""

from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
from bench import Metric, Row, limit, ratio

RING_BYTES = 4 * harness.MIB


def count_retained_scopes(directory: Path) -> dict[str, float]:
    summary = harness.read_view(next(directory.glob("*.prof")), "summary")
    return {"retained": sum(row["count"] for row in summary)}


def get_log_rows(load: str, source: object) -> Iterator[Row]:
    once = {"source": source, "mode": "log", "rounds": 1, "warm_up": 0}
    wrapped = loads.measure("ours", load, count=4_000_000, inspect=count_retained_scopes, **once)
    in_ring = bench.constant(RING_BYTES) / wrapped["retained"]
    yield Row(f"in a full ring, {load}", in_ring, "B", limit(10))

    ours, peer = (
        loads.measure(variant, load, log_size="64m", **once)["disk_bytes"] / loads.COUNT
        for variant in ("ours", "ucx")
    )
    yield Row(f"on disk, {load}", ours, "B", limit(10), ratio(loads.get_ucx_name(), peer))


def get_section_bytes(variant: str, prefixes: tuple[str, ...], cxx: bool) -> Metric:
    library = loads.build(variant, loads.generate_sites(1000), plugin=True, cxx=cxx)
    sections = [line.split() for line in harness.execute("size", "-A", library).stdout.splitlines()]
    sizes = [
        int(arguments[1])
        for arguments in sections
        if arguments and arguments[0].startswith(prefixes)
    ]
    return bench.constant(sum(sizes))


def make_program_row(name: str, prefixes: tuple[str, ...], cxx: bool, at_most: float = 0) -> Row:
    baseline = get_section_bytes("nothing", prefixes, cxx)
    ours, peer = (
        (get_section_bytes(variant, prefixes, cxx) - baseline) / 1000 for variant in ("ours", "ucx")
    )
    return Row(name, ours, "B", ratio(loads.get_ucx_name(), peer, at_most or None))


def get_rows() -> Iterator[Row]:
    yield from get_log_rows("empty", "common.c")
    yield from get_log_rows("mixed", loads.generate_sites(1000))
    yield make_program_row("code, C", (".text",), False, 1)
    yield make_program_row("code, C++", (".text",), True, 1)
    yield make_program_row("data and relocations", (".data", ".bss", ".rodata", ".rela"), False)
