"""Usage: binding_loads.py LOAD. Prints the nanoseconds that the Python module adds to a call."""

import asyncio
import sys
import time
from typing import Any, Callable

import ucsprof

CALL_COUNT = 50_000


def do_nothing() -> None:
    pass


def run_block() -> None:
    with ucsprof.scope("block"):
        pass


async def do_nothing_async() -> None:
    pass


def measure_function(function: Callable[[], None]) -> float:
    start = time.perf_counter_ns()
    for _ in range(CALL_COUNT):
        function()
    return (time.perf_counter_ns() - start) / CALL_COUNT


async def measure_coroutine(function: Callable[[], Any]) -> float:
    start = time.perf_counter_ns()
    for _ in range(CALL_COUNT):
        await function()
    return (time.perf_counter_ns() - start) / CALL_COUNT


if sys.argv[1] == "coroutine":
    timed = asyncio.run(measure_coroutine(ucsprof.profile(do_nothing_async)))
    plain = asyncio.run(measure_coroutine(do_nothing_async))
else:
    timed = measure_function(run_block if sys.argv[1] == "block" else ucsprof.profile(do_nothing))
    plain = measure_function(do_nothing)
print("ns", timed - plain)
