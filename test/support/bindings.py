"""Builds and runs programs that use the Fortran and Python modules."""

from pathlib import Path

import harness
from harness import Arg

SOURCES = harness.SOURCE / "src/bindings"
PYTHON_ENV: dict[str, Arg] = {
    "PYTHONPATH": SOURCES,
    "PYTHONDONTWRITEBYTECODE": 1,
    "LD_LIBRARY_PATH": harness.LIBDIR,
}


def build_fortran(source: Path, directory: Path, *flags: str) -> Path:
    """Compiles `source` with the module, as strict Fortran 2008, into `directory`."""
    command: list[Arg] = [harness.require_program("gfortran"), "-std=f2008", "-pedantic"]
    command += ["-O2", "-Wall", "-Wextra", "-Werror", *flags, SOURCES / "ucsprof.f90", source]
    command += [f"-L{harness.LIBDIR}", f"-Wl,-rpath,{harness.LIBDIR}", "-lucsprof"]
    harness.execute(*command, "-o", source.stem, cwd=directory)
    return directory / source.stem
