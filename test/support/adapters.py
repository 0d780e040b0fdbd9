"""What the tests of the headers, adapters and bindings share."""

import json
from pathlib import Path
from typing import Any, Sequence

import harness
from harness import Arg

FUNCTIONS = harness.LIBDIR / "libucsprof-functions.so"
MALLOC = harness.LIBDIR / "libucsprof-malloc.so"
ITT: dict[str, Arg] = {"INTEL_LIBITTNOTIFY64": harness.LIBDIR / "libucsprof-itt.so"}
# The flags for own_malloc.c.
OWN_MALLOC: list[Arg] = ["-fno-builtin", "-DQUIET", harness.PROGRAMS / "adapters/plugin.c"]


def find_compiler(family: str, is_cxx: bool) -> str:
    """`family` is "gcc" or "clang"."""
    if family == "clang":
        return harness.require_clang("clang++" if is_cxx else "clang")
    return str(harness.require_program("g++" if is_cxx else "gcc"))


def make_preload_env(*libraries: Path) -> dict[str, Arg]:
    return {"LD_PRELOAD": " ".join(map(str, libraries))}


def build_instrumented(source: str, flags: Sequence[Arg] = (), **options: Any) -> Path:
    """A program or plugin of programs/adapters/, built with the hooks and without the library."""
    harness.require_feature("libdw")
    options.setdefault("link", None)
    flags = ["-g", "-finstrument-functions", *flags]
    return harness.build(f"adapters/{source}", flags=flags, **options)


def read_slice_arguments(profile: Path) -> dict[str, dict[str, Any]]:
    """The arguments of each scope and span that has some, by its name, from the Chrome export."""
    trace = json.loads(harness.run_profile_dump("--export=chrome", "-o", "-", profile).stdout)
    found: dict[str, dict[str, Any]] = {}
    for event in trace["traceEvents"]:
        if event["ph"] in "XBEbe" and event.get("args"):
            found.setdefault(event["name"], {}).update(event["args"])
    return found


def get_itt_flags() -> list[Arg]:
    """For a program that uses Intel's header and stub."""
    prefix = harness.require_conda("ittapi-static")
    # The collector has Intel's types under names of its own, which this check would tell apart.
    unchecked = ["-fno-sanitize=function"] if "clang" in harness.CONFIG["cc"] else []
    return ["-isystem", prefix / "include", prefix / "lib/libittnotify.a", *unchecked]
