"""Builds and runs the recording loads, for ucsprof and for each variant that it is compared with.

A variant is "ours", "ucx", "floor" (only the clock reads) or "nothing" (no macros).
"""

import functools
import os
import re
from pathlib import Path
from typing import Any, Iterator, Optional, Union

import bench
import harness
import ucx
from bench import PROGRAMS, Row, Source
from harness import Arg

# Operations per thread. The warm-up wraps the default ring.
COUNT, WARM_UP = 600_000, 900_000
# With the fast clock a run needs more operations to last as long.
FAST_COUNT = 3_000_000
# More threads than cores, within runner.c's limit.
MANY_THREADS = min(max(8, 4 * len(os.sched_getaffinity(0))), 1024)
CLOCKS: dict[str, dict] = {
    "exact": {"mode": "log,accum"},
    "fast": {"mode": "log,accum", "clock": "fast"},
}
SETTINGS: dict[str, dict] = {"log": {"mode": "log"}, "accum": {"mode": "accum"}, **CLOCKS}
# How the four scopes of a generated function nest.
NESTINGS = ("A(B(C(D())))", "A(B() C() D())", "A(B(C()) D())", "A(B()) C(D())")

_require_ucx = functools.cache(ucx.require_newest_ucx)


def get_ucx_name() -> str:
    return "UCX " + ".".join(_require_ucx().version.split(".")[:2])


def build(variant: str, *sources: Union[str, Path], flags: tuple = (), **options: Any) -> Path:
    """Compiles `sources`, which include load.h, for `variant`."""
    if variant == "ucx":
        flags += (f"-DWITH_UCX={_require_ucx().version.split('.')[1]}", *_require_ucx().flags)
    elif variant != "ours":
        flags += (f"-DWITH_{variant.upper()}",)
    if variant != "ours":
        options["link"] = None
    paths = [PROGRAMS / source for source in sources]
    return harness.build(*paths, flags=[f"-I{PROGRAMS}", *flags], **options)


def _require_profile(directory: Path) -> dict[str, float]:
    """A profiler that records nothing would meet every target."""
    if not any(directory.glob("*.prof")):
        raise AssertionError("a run that should have recorded left no profile")
    return {}


def measure_process(variant: str, *command: Arg, **options: Any) -> Source:
    """bench.measure_process, with `mode` and `log_size` in the variables of `variant`."""
    records = variant in ("ours", "ucx") and "paused" not in options.get("mode", "paused")
    if records and "filter" not in options:
        options.setdefault("inspect", _require_profile)
    if variant != "ours":
        mode, log_size = options.pop("mode", None), options.pop("log_size", "4m")
        options["env"] = ucx.make_env(mode, log_size=log_size) if variant == "ucx" else {}
    return bench.measure_process(*command, prints_metrics=True, **options)


def get_runner_flags(*flags: Arg) -> tuple[Arg, ...]:
    """The flags that make a program of a source file of loads."""
    return (harness.build(PROGRAMS / "runner.c", flags=["-c"], link=None), "-rdynamic", *flags)


@functools.cache
def _build_runner(
    variant: str, source: Union[str, Path], linked: str, cxx: bool
) -> tuple[Path, ...]:
    if linked in ("program", "static"):
        link = "static" if linked == "static" else "shared"
        return (build(variant, source, flags=get_runner_flags(), link=link, cxx=cxx),)
    library = build(variant, source, plugin=True, cxx=cxx)
    flags: list[Arg] = ["-Wl,--no-as-needed", library] if linked == "library" else []
    return harness.build(PROGRAMS / "runner.c", flags=flags, link=None), library


def make_command(
    variant: str,
    load: str,
    source: Union[str, Path] = "common.c",
    count: int = COUNT,
    warm_up: int = WARM_UP,
    threads: int = 1,
    linked: str = "program",
    cxx: bool = False,
) -> list[Arg]:
    """The command that runs a load.

    `linked` says where the load's code is: in the program, in a "static" one, in a shared
    "library", or in a "plugin" that is opened at run time.
    """
    program, *plugin = _build_runner(variant, source, linked, cxx)
    return [program, load, warm_up, count, threads, *plugin]


@functools.cache
def _measure_once(variant: str, load: str, options: frozenset) -> Source:
    settings = {"statistic": bench.FASTEST, **dict(options)}
    keys = ("source", "count", "warm_up", "threads", "linked", "cxx")
    shape: dict = {key: settings.pop(key) for key in keys if key in settings}
    return measure_process(variant, *make_command(variant, load, **shape), **settings)


def measure(variant: str, load: str, **options: Any) -> Source:
    """A load's wall time `ns` and process CPU time `cpu_ns` per operation, in its fastest round.

    Takes the options of make_command() and measure_process(). Equal arguments share one source.
    """
    return _measure_once(variant, load, frozenset(options.items()))


def record(*arguments: Arg, mode: str) -> Path:
    """Runs a command once, and returns its profile, as an input for the tools."""
    path = bench.make_scratch_directory() / "input.prof"
    harness.execute(*arguments, env=harness.make_environment(mode=mode, file=path))
    return path


def _read_instructions(directory: Path) -> dict[str, float]:
    counts = re.findall(r"^summary: (\d+)", (directory / "counts").read_text(), re.MULTILINE)
    return {"instructions": int(counts[0])}


def count_instructions(
    variant: str, load: str, source: str = "common.c", **settings: Any
) -> bench.Metric:
    """Per operation. Two runs differ only in their length, so that start-up cancels out."""
    valgrind: list[Arg] = [
        harness.require_program("valgrind"),
        "--tool=cachegrind",
        "--cache-sim=no",
    ]
    valgrind += ["--log-file=log", "--cachegrind-out-file=counts"]
    length = 50_000
    short, long = (
        measure_process(
            variant,
            *valgrind,
            *make_command(variant, load, source, count, warm_up=0),
            inspect=_read_instructions,
            rounds=1,
            **settings,
        )["instructions"]
        for count in (length, 2 * length)
    )
    return (long - short) / length


def compare_with_ucx(
    name: str,
    load: str,
    settings: str,
    max_ratio: Optional[float] = None,
    fast_warm_up: int = WARM_UP,
    **shape: Any,
) -> Row:
    """The CPU time of `load` with SETTINGS[settings], against UCX in the same mode."""
    options = SETTINGS[settings]
    peer = measure("ucx", load, mode=options["mode"], **shape)["cpu_ns"]
    floor = measure("floor", load, **shape)["cpu_ns"]
    if settings == "fast":
        shape.update(count=FAST_COUNT // shape.get("threads", 1), warm_up=fast_warm_up)
    ours = measure("ours", load, **options, **shape)["cpu_ns"]
    return Row(name, ours, "ns", bench.ratio(get_ucx_name(), peer, max_ratio), floor=floor)


def compare_settings_with_ucx(
    name: str, load: str, exact_ratio: Optional[float], fast_ratio: Optional[float], **options: Any
) -> Iterator[Row]:
    """A row for each of SETTINGS. `exact_ratio` bounds all of them except "fast"."""
    for settings in SETTINGS:
        max_ratio = fast_ratio if settings == "fast" else exact_ratio
        yield compare_with_ucx(f"{name}, {settings}", load, settings, max_ratio, **options)


def format_threads(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def _format_function(index: int) -> str:
    body = NESTINGS[index % len(NESTINGS)].replace("()", "(KEEP(0))").replace(") ", "); ")
    for letter in "ABCD":
        # Each on a line of its own, or a profiler could merge several into one site.
        body = body.replace(f"{letter}(", f'\nSCOPE("site_{index}_{letter.lower()}", ')
    return f"[[gnu::noinline]] static void f{index}(void) {{ {body}; }}\n"


def generate_sites(count: int) -> Path:
    """Writes a source file of nested scopes at `count` sites, with the loads of sites.h."""
    functions = range(count // 4)
    text = '#include "load.h"\n' + "".join(map(_format_function, functions))
    text += f"static void (*const functions[])(void) = {{{', '.join(f'f{i}' for i in functions)}}};"
    text += f"\nstatic void call_all(void) {{ {''.join(f'f{i}(); ' for i in functions)}}}"
    text += '\n#include "sites.h"\n'
    return harness.write_source(f"sites_{count}.c", text)
