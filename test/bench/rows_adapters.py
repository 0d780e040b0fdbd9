"""The adapters: function hooks against uftrace, the malloc hooks, and ITT."""

from itertools import product
from typing import Any, Iterator, Mapping

import adapters
import bench
import harness
import loads
import uftrace
from bench import FASTEST, PROGRAMS, Row, added, ratio
from harness import Arg

ALLOCATIONS = (
    ("malloc or free, 32 B", "malloc_small"),
    ("malloc or free, 16 B to 4 KiB", "malloc_mixed"),
    ("malloc or free, 64 KiB", "malloc_large"),
    ("calloc or free", "calloc"),
    ("aligned_alloc or free", "aligned_alloc"),
    ("realloc", "realloc"),
    ("new or delete", "new"),
)
# With the clock reads of each.
ITT_CALLS = (
    ("task", "task", 2),
    ("task with metadata", "metadata", 2),
    ("overlapped task", "overlapped", 2),
    ("region", "region", 2),
    ("frame", "frame", 2),
    ("marker", "marker", 1),
    ("counter", "counter", 1),
)


def make_command(load: str, *flags: Arg, threads: int = 1, cxx: bool = False) -> list[Arg]:
    """Only the loads are built with `flags`."""
    flags = loads.get_runner_flags("-g", *flags)
    program = harness.build(PROGRAMS / "adapters.c", flags=flags, link=None, cxx=cxx)
    return [program, load, loads.WARM_UP, loads.COUNT, threads]


def measure_profiled(arguments: list[Arg], **options: Any) -> bench.Metric:
    return loads.measure_process("ours", *arguments, statistic=FASTEST, rounds=3, **options)[
        "cpu_ns"
    ]


def measure_unprofiled(*arguments: Arg) -> bench.Metric:
    return bench.measure_process(*arguments, prints_metrics=True, statistic=FASTEST, rounds=3)[
        "cpu_ns"
    ]


def make_start_up_row(name: str, arguments: list[Arg], env: Mapping[str, Arg]) -> Row:
    shortest = [*arguments[:2], 0, 2, 1]
    profiled = loads.measure_process("ours", *shortest, mode="accum", env=env)["wall_s"] * 1000
    without = bench.measure_process(*shortest)["wall_s"] * 1000
    return Row(f"{name}, start-up", profiled, "ms", added("no profiler", without))


def get_function_rows() -> Iterator[Row]:
    harness.require_feature("libdw")
    env = adapters.make_preload_env(adapters.FUNCTIONS)
    for name, load in (("one function", "call"), ("1,000 functions", "calls")):
        floor = ratio("floor", measure_unprofiled(*make_command(load, "-DREAD_CLOCK")), 1.3)
        traced = measure_unprofiled(*uftrace.make_record_command(*make_command(load, "-pg")))
        peer = ratio("uftrace", traced, 0.4)
        hooked = make_command(load, "-finstrument-functions")
        for mode in (*harness.MODES, "stream"):
            yield Row(
                f"{name}, {mode}", measure_profiled(hooked, mode=mode, env=env), "ns", floor, peer
            )
        hot = [*hooked[:2], loads.FAST_COUNT, loads.FAST_COUNT, 1]
        fast = measure_profiled(hot, env=env, **loads.CLOCKS["fast"])
        # With no adapter, the calls reach the empty hooks of libc.
        empty = added("empty hooks", measure_unprofiled(*hooked))
        yield Row(f"{name}, fast", fast, "ns", ratio("uftrace", traced, 0.1), empty)

    yield make_start_up_row("functions", hooked, env)


def get_malloc_rows() -> Iterator[Row]:
    env = adapters.make_preload_env(adapters.MALLOC)
    for (name, load), threads in product(ALLOCATIONS, (1, 2)):
        arguments = make_command(load, threads=threads, cxx=load == "new")
        counted, target = measure_profiled(arguments, mode="accum", env=env), added(
            "glibc", measure_unprofiled(*arguments), 15
        )
        yield Row(f"{name}, {loads.format_threads(threads)}", counted, "ns", target)
    yield make_start_up_row("malloc", make_command("malloc_small"), env)


def get_itt_rows() -> Iterator[Row]:
    one_read = loads.measure("floor", "sample")["ns"]
    for (name, load, reads), threads in product(ITT_CALLS, (1, 2)):
        arguments = make_command(load, "-DWITH_ITT", *adapters.get_itt_flags(), threads=threads)
        cost = measure_profiled(arguments, mode="log,accum", env=adapters.ITT)
        floor = ratio("floor", one_read * reads)
        yield Row(f"ITT {name}, {loads.format_threads(threads)}", cost, "ns", floor)
    yield make_start_up_row("ITT", arguments, adapters.ITT)


def get_usdt_rows() -> Iterator[Row]:
    program = loads.build("ours", "common.c", flags=loads.get_runner_flags("-DUCS_PROFILE_USDT"))
    arguments: list[Arg] = [program, "empty", loads.WARM_UP, loads.COUNT, 1]
    for name in ("off", "log,accum"):
        settings = {} if name == "off" else {"mode": name}
        without = added("no probes", loads.measure("ours", "empty", **settings)["ns"])
        yield Row(
            f"scope with idle USDT probes, {name}",
            measure_profiled(arguments, **settings),
            "ns",
            without,
        )


def get_rows() -> Iterator[Row]:
    for group in (get_function_rows, get_malloc_rows, get_itt_rows, get_usdt_rows):
        yield from group()
