"""Each other kind of record against its clock reads, and run-time names."""

from itertools import product
from typing import Iterator

import loads
from bench import Metric, Row, added, ratio

# Data has no clock read of its own, so it is measured with the scope that it is attached to.
# A submitted span is compared with the two clock reads that it replaces.
KINDS = (
    ("SCOPE", "scope", 2),
    ("FUNCTION", "function", 2),
    ("scope with two PHASEs", "phase", 4),
    ("scope with VOLUME", "volume", 2),
    ("scope with an integer ARG", "arg_int", 2),
    ("scope with a 16-byte ARG", "arg_string", 2),
    ("scope with a 32-byte BLOB", "blob", 2),
    ("scope with a 32-byte ARRAY", "array", 2),
    ("SPAN_START and SPAN_STOP", "span", 2),
    ("span with two SPAN_ARGs", "span_arg", 4),
    ("SPAN_SUBMIT", "submit", 2),
    ("integer COUNTER", "counter_int", 1),
    ("double COUNTER", "counter_double", 1),
    ("MARKER", "marker", 1),
    ("FRAME", "frame", 1),
    ("track switch", "track", 1),
)
# The names and loads of those, and of the remaining kinds of record.
ALL_KINDS = (
    *((name, load) for name, load, _ in KINDS),
    ("SCOPE_BEGIN and SCOPE_END", "begin_end"),
    ("SAMPLE", "sample"),
    ("request of five records", "request"),
    ("scope with a run-time name", "one_name"),
)
# A record that is not sampled reads no clock, so a sampled load costs less than its clock reads.
MAX_RATIOS = {"log": 1.4, "accum": 1.4, "exact": 1.4, "fast": 0.5}


def measure_macro(load: str, settings: str) -> Metric:
    options = loads.SETTINGS[settings]
    return loads.measure("ours", load, source="macros.c", rounds=3, **options)["cpu_ns"]


def get_rows() -> Iterator[Row]:
    one_read = loads.measure("floor", "sample")["cpu_ns"]
    for (name, load, reads), settings in product(KINDS, loads.SETTINGS):
        label = f"{reads} reads" if reads > 1 else "1 read"
        floor = ratio(label, one_read * reads, MAX_RATIOS[settings])
        yield Row(f"{name}, {settings}", measure_macro(load, settings), "ns", floor)

    names = (("one 32-byte name", "one_name"), ("16 alternating 32-byte names", "many_names"))
    for (name, load), settings in product(names, loads.SETTINGS):
        literal = added("literal name", measure_macro("scope", settings), 10)
        yield Row(f"{name}, {settings}", measure_macro(load, settings), "ns", literal)
