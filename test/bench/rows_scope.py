"""One empty scope."""

from itertools import product
from typing import Iterator

import loads
from bench import Row


def get_rows() -> Iterator[Row]:
    for linked, threads in product(("program", "library"), (1, 2)):
        name = f"{linked}, {loads.format_threads(threads)}"
        yield from loads.compare_settings_with_ucx(
            name, "empty", 1.1, 0.2, linked=linked, threads=threads
        )
    for clock, max_ratio in (("exact", 1.1), ("fast", 0.2)):
        name = f"program, {loads.MANY_THREADS} threads, {clock}"
        yield loads.compare_with_ucx(name, "empty", clock, max_ratio, threads=loads.MANY_THREADS)
