"""The examples without their injected stalls, against a build with the macros compiled out."""

import shlex
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

import adapters
import bench
import harness
from bench import Row, ratio
from harness import Arg

EXAMPLES = harness.SOURCE / "contrib/examples"
HEADERS = "/usr/include/linux"
SETTINGS: tuple[tuple[str, dict], ...] = (
    ("switched off", {}),
    ("log,accum", {"mode": "log,accum"}),
    ("log,accum, fast clock", {"mode": "log,accum", "clock": "fast"}),
)
# The arguments of each size of input, and the rounds that it gets.
Sizes = Mapping[str, tuple[Sequence[Arg], int]]


def build(name: str, *flags: Arg, **options: Any) -> Path:
    sources = (EXAMPLES / f"{name}.c", bench.PROGRAMS / "no_sleep.c")
    no_stalls = ("-Wl,--wrap=nanosleep", "-DREBUILD_INTERVAL=1000000000")
    return harness.build(*sources, flags=(*flags, *no_stalls), **options)


def get_example_rows(
    name: str, sizes: Sizes, flags: Sequence[Arg] = (), launcher: Sequence[Arg] = ()
) -> Iterator[Row]:
    profiled = build(name, *flags)
    plain = build(name, *flags, "-DUCS_PROFILE_DISABLE", link=None)
    for size, (arguments, rounds) in sizes.items():
        baseline = (
            bench.measure_process(*launcher, plain, *arguments, rounds=rounds)["wall_s"] * 1000
        )
        for title, settings in SETTINGS:
            ours = bench.measure_process(*launcher, profiled, *arguments, rounds=rounds, **settings)
            target = ratio("compiled out", baseline)
            yield Row(f"{name}, {size}, {title}", ours["wall_s"] * 1000, "ms", target)


def get_adapter_rows() -> Iterator[Row]:
    """wordcount without macros, under each adapter."""
    plain = build("wordcount", "-DUCS_PROFILE_DISABLE", link=None)
    hooked = build("wordcount", "-DUCS_PROFILE_DISABLE", "-g", "-finstrument-functions", link=None)
    target = ratio("no profiler", bench.measure_process(plain, HEADERS)["wall_s"] * 1000)
    cases: tuple[tuple[str, Path, dict], ...] = (
        ("--malloc", plain, {"env": adapters.make_preload_env(adapters.MALLOC)}),
        ("--functions", hooked, {"env": adapters.make_preload_env(adapters.FUNCTIONS)}),
        (
            "--functions, fast clock",
            hooked,
            {"env": adapters.make_preload_env(adapters.FUNCTIONS), "clock": "fast"},
        ),
        ("log,accum, switches", build("wordcount"), {"extra": "switches"}),
    )
    for title, program, options in cases:
        ours = bench.measure_process(program, HEADERS, mode="log,accum", **options)
        yield Row(f"wordcount, 1 directory, {title}", ours["wall_s"] * 1000, "ms", target)


def get_rows() -> Iterator[Row]:
    harness.require_feature("libdw")
    harness.require_feature("mpi")
    files: Sizes = {
        "1 file": ([f"{HEADERS}/fs.h"], 5),
        "1 directory": ([HEADERS], 5),
        "10 directories": ([HEADERS] * 10, 3),
    }
    yield from get_example_rows("wordcount", files)
    yield from get_adapter_rows()
    messages = {
        f"{n:,} messages": ([n], rounds) for n, rounds in ((100, 5), (10_000, 3), (100_000, 1))
    }
    yield from get_example_rows("echo_server", messages)
    steps = {f"{n:,} steps": ([n], rounds) for n, rounds in ((100, 1), (20_000, 3))}
    flags = shlex.split(harness.execute("pkg-config", "--cflags", "--libs", "mpi-c").stdout)
    yield from get_example_rows("mpi_heat", steps, flags, harness.get_mpirun_command(2))
