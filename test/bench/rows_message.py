"""The CPU time that profiling adds to a message of five scopes and four request records.

Each time is that of the whole process, helper threads included, minus that of the build with no
macros. All sides run in the same interleaved rounds.
"""

from itertools import product
from typing import Any, Iterator

import loads
from bench import Metric, Row, ratio

MAX_RATIOS = {"exact": 1.15, "fast": 0.1}
# Messages per run, over all threads. The cheap variants need more for the same precision.
COUNT, CHEAP_COUNT = 400_000, 2_000_000
# Messages per thread: enough to wrap the default ring, and for every site to become hot.
WARM_UP, CHEAP_WARM_UP = 150_000, 500_000


def measure_message(variant: str, threads: int, linked: str, **settings: Any) -> Metric:
    is_cheap = variant == "nothing" or settings.get("clock") == "fast"
    count, warm_up = (CHEAP_COUNT, CHEAP_WARM_UP) if is_cheap else (COUNT, WARM_UP)
    shape = {"threads": threads, "linked": linked, "count": count // threads, "warm_up": warm_up}
    return loads.measure(variant, "message_path", source="message_path.c", **shape, **settings)[
        "cpu_ns"
    ]


def get_rows() -> Iterator[Row]:
    shapes = [*product((1, 4), ("program", "library")), (loads.MANY_THREADS, "library")]
    for clock, (threads, linked) in product(loads.CLOCKS, shapes):
        baseline = measure_message("nothing", threads, linked)
        ucx = measure_message("ucx", threads, linked, mode="log,accum") - baseline
        ours = measure_message("ours", threads, linked, **loads.CLOCKS[clock]) - baseline
        target = ratio(loads.get_ucx_name(), ucx, MAX_RATIOS[clock])
        yield Row(f"added, {clock}, {linked}, {loads.format_threads(threads)}", ours, "ns", target)
    yield Row("the message with no macros", measure_message("nothing", 1, "program"), "ns")
