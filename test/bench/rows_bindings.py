"""An empty scope from the Fortran and Python modules."""

import sys
from typing import Iterator

import bench
import bindings
import loads
from bench import FASTEST, PROGRAMS, Row, ratio

MODES: dict[str, dict] = {"log,accum": {"mode": "log,accum"}, "off": {}}


def get_rows() -> Iterator[Row]:
    macro = ratio("C macro", loads.measure("ours", "empty", mode="log,accum")["ns"])
    program = bindings.build_fortran(PROGRAMS / "bindings.f90", bench.make_scratch_directory())
    script = PROGRAMS / "binding_loads.py"
    for mode, settings in MODES.items():
        options = {"statistic": FASTEST, "rounds": 3, **settings}
        for load in ("site", "name"):
            cost = loads.measure_process("ours", program, load, **options)["ns"]
            yield Row(f"Fortran scope by {load}, {mode}", cost, "ns", macro)
        for load in ("block", "function", "coroutine"):
            command = (sys.executable, script, load)
            source = loads.measure_process("ours", *command, env=bindings.PYTHON_ENV, **options)
            yield Row(f"Python {load}, {mode}", source["ns"], "ns")
