"""The instructions that each kind of record executes, counted by cachegrind."""

from typing import Iterator

import harness
import loads
import rows_kinds
from bench import Row, ratio


def get_rows() -> Iterator[Row]:
    ucx = loads.get_ucx_name()
    loads_of_both = [("message path", "message_path", "message_path.c", "log,accum")]
    loads_of_both += [("scope", "empty", "common.c", mode) for mode in harness.MODES]
    for title, load, source, mode in loads_of_both:
        ours, peer = (
            loads.count_instructions(variant, load, source, mode=mode)
            for variant in ("ours", "ucx")
        )
        yield Row(f"{title}, {mode}", ours, "instructions", ratio(ucx, peer))
    for name, load in rows_kinds.ALL_KINDS:
        count = loads.count_instructions("ours", load, "macros.c", mode="log,accum")
        yield Row(name, count, "instructions")
