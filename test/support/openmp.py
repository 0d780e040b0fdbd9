"""Builds programs for each OpenMP runtime, for the tests and the benchmark."""

from pathlib import Path
from typing import Any, Sequence, Union

import harness
from harness import Arg

ADAPTER = harness.LIBDIR / "libucsprof-openmp.so"
# Debian's libomp may be old enough to report the final barrier as OpenMP 5.0 does.
RUNTIMES = ("libgomp", "libomp", "libomp-debian")


def _find_libomp(runtime: str) -> tuple[Path, Path]:
    """The directories of the library and of omp.h. The header of the newer serves both."""
    prefix = harness.require_conda("llvm-openmp")
    if runtime == "libomp":
        return prefix / "lib", prefix / "include"
    found = harness.require("libomp-dev", sorted(Path("/usr/lib").glob("llvm-*/lib/libomp.so")))
    return found[-1].parent, prefix / "include"


def build(
    source: Union[str, Path], runtime: str, flags: Sequence[Arg] = (), **options: Any
) -> Path:
    """`runtime` is one of RUNTIMES, or "gcc-on-libomp" for GCC's code on LLVM's runtime."""
    harness.require_plain_build()
    gcc = str(harness.require_program("gcc"))
    if runtime == "libgomp":
        return harness.build(source, flags=["-g", "-fopenmp", *flags], compiler=gcc, **options)
    is_gcc = runtime == "gcc-on-libomp"
    library, include = _find_libomp("libomp" if is_gcc else runtime)
    flags = ["-g", "-fopenmp", f"-L{library}", f"-Wl,-rpath,{library}", *flags]
    flags += ["-Wl,--no-as-needed", "-lomp"] if is_gcc else ["-isystem", include]
    if b"__kmpc_dispatch_deinit" not in (library / "libomp.so").read_bytes():
        # Newer compilers call it at the end of a dynamic loop. An older runtime has no use for it.
        stub = "void __kmpc_dispatch_deinit(void *, int) {}\n"
        flags.append(harness.write_source("dispatch_deinit.c", stub))
    compiler = gcc if is_gcc else harness.require_clang("clang")
    return harness.build(source, flags=flags, compiler=compiler, **options)
