"""Records that are compiled in but switched off, paused or filtered out."""

from itertools import product
from typing import Any, Iterator

import loads
import rows_kinds
from bench import Metric, Row, added, ratio

PAUSED_STATES: dict[str, dict] = {
    "paused": {"mode": "log,accum,paused"},
    "paused, fast": {"mode": "log,accum,paused", "clock": "fast"},
}
STATES: dict[str, dict] = {
    **PAUSED_STATES,
    "filtered": {"mode": "log,accum", "filter": "-*"},
    "filtered, fast": {"mode": "log,accum", "filter": "-*", "clock": "fast"},
}
# For wrap_in_scope() in macros.c. The loads' arguments and phases stay on, and their scopes do not.
IN_SCOPE_STATES: dict[str, dict] = {
    f"filtered in a recorded scope, {clock}": {**settings, "filter": "kept,key,a,b"}
    for clock, settings in loads.CLOCKS.items()
}
MORE_KINDS = (
    ("sample with a run-time name", "named_sample"),
    ("lasting MARKER", "lasting"),
    ("scope with an allocation", "allocation"),
    ("plain begin and end", "plain_scope"),
    ("plain enter and leave", "plain_enter"),
    ("plain record", "plain_record"),
    ("plain counter", "plain_int"),
    ("plain span", "plain_span"),
)
CXX_KINDS = (("C++ SPAN", "span"), ("C++ CALL", "call"))
# A difference of up to one or two cycles is code alignment, and counts as the same cost.
TOLERANCE_NS = 0.5


def measure_load(variant: str, load: str, count: int = 2_000_000, **options: Any) -> Metric:
    shape = {"count": count, "warm_up": count // 20, "rounds": 3}
    return loads.measure(variant, load, **shape, **options)["cpu_ns"]


def get_state_rows(name: str, load: str, states: dict, **shape: Any) -> Iterator[Row]:
    off = added("off", measure_load("ours", load, **shape), TOLERANCE_NS)
    for state, settings in states.items():
        yield Row(f"{name}, {state}", measure_load("ours", load, **shape, **settings), "ns", off)


def get_rows() -> Iterator[Row]:
    common_loads: tuple[tuple[str, str, dict], ...] = (
        ("message path", "message_path", {"source": "message_path.c", "count": 500_000}),
        ("empty scope", "empty", {}),
        ("1,000 sites", "mixed", {"source": loads.generate_sites(1000)}),
        ("request record", "requests_100", {}),
    )
    for (title, load, options), linked in product(common_loads, ("program", "library")):
        name, shape = f"{title}, {linked}", {**options, "linked": linked}
        ours, ucx, baseline = (
            measure_load(variant, load, **shape) for variant in ("ours", "ucx", "nothing")
        )
        targets = ratio(f"{loads.get_ucx_name()} off", ucx, 1), added("no macros", baseline)
        yield Row(f"{name}, off", ours, "ns", *targets)
        yield from get_state_rows(name, load, STATES, **shape)
    off, on = (
        measure_load("ours", "default_off", source="macros.c"),
        measure_load("ours", "default_off", source="macros.c", mode="log,accum"),
    )
    yield Row("seven sites that are off by default", on, "ns", added("off", off, 7 * TOLERANCE_NS))
    for kinds, cxx in (((*rows_kinds.ALL_KINDS, *MORE_KINDS), False), (CXX_KINDS, True)):
        shape = {"source": "macros.c", "cxx": cxx, "count": 1_000_000}
        for name, load in kinds:
            # A track has no site, so no filter applies to it.
            if load == "track":
                yield from get_state_rows(name, load, PAUSED_STATES, **shape)
                continue
            yield from get_state_rows(name, load, STATES, **shape)
            yield from get_state_rows(name, f"in_scope/{load}", IN_SCOPE_STATES, **shape)
