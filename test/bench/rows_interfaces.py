"""Each macro and plain function in log,accum, at its slowest over languages and linking."""

from itertools import product
from typing import Iterator

import loads
import rows_kinds
from bench import Metric, Row, ratio

MACROS = (
    ("CODE(name, code)", "code", 2),
    ("CODE(name) { }", "code_block", 2),
    ("SCOPE_BEGIN and SCOPE_END", "begin_end", 2),
    ("FUNC", "func", 2),
    ("FUNC_VOID", "func_void", 2),
    ("CALL", "call", 2),
    ("CALL_VOID", "call_void", 2),
    ("NAMED_CALL", "named_call", 2),
    ("NAMED_CALL_VOID", "named_call_void", 2),
    ("seven _ALWAYS scopes and SAMPLE_ALWAYS", "always", 15),
    ("REQUEST_NEW, each form of _EVENT, and _FREE", "request", 5),
    ("scope with a run-time name or std::string", "string_name", 2),
    ("SAMPLE", "sample", 1),
    ("UCS_PROFILE with both parameters", "record", 1),
    *rows_kinds.KINDS,
    ("scope with an unsigned ARG", "arg_unsigned", 2),
    ("scope with a double ARG", "arg_double", 2),
    ("scope with a pointer ARG", "arg_pointer", 2),
    ("lasting MARKER", "lasting", 1),
    ("ucsprof_scope_begin and _end", "plain_scope", 2),
    ("ucsprof_scope_open and _end", "plain_open", 2),
    ("ucsprof_enter and _leave", "plain_enter", 2),
    ("ucsprof_record", "plain_record", 1),
    ("ucsprof_int", "plain_int", 1),
    ("ucsprof_span_start and _stop", "plain_span", 2),
    ("scope with ucsprof_allocation", "allocation", 2),
)
BUILDS = tuple(product(("C", "C++"), ("program", "static", "library", "plugin")))
# Each language and each kind of linking at least once.
MACRO_BUILDS = (("C", "program"), ("C", "plugin"), ("C++", "static"), ("C++", "library"))


def measure_cost(load: str, reads: int, language: str, linked: str) -> Metric:
    shape = {"source": "macros.c", "linked": linked, "cxx": language == "C++"}
    # The warm-up wraps the ring.
    shape.update(warm_up=1_100_000 // reads, count=300_000 // reads)
    return loads.measure("ours", load, mode="log,accum", rounds=3, **shape)["ns"]


def get_maximum(metrics: list[Metric]) -> Metric:
    sources = tuple(source for metric in metrics for source in metric.sources)
    return Metric(sources, lambda: max(metric.get_value() for metric in metrics))


def get_rows() -> Iterator[Row]:
    one_read = loads.measure("floor", "sample")["ns"]
    for name, load, reads in MACROS:
        costs = [measure_cost(load, reads, *build) for build in MACRO_BUILDS]
        yield Row(
            name, get_maximum(costs), "ns", ratio("C program", costs[0]), floor=one_read * reads
        )

    for language, linked in BUILDS:
        shape: dict = {"linked": linked, "cxx": language == "C++"}
        yield loads.compare_with_ucx(f"scope, {language}, {linked}", "empty", "exact", 1.1, **shape)
