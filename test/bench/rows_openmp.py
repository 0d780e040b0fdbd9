"""An empty OpenMP parallel region of two threads, with and without the adapter."""

from typing import Iterator

import adapters
import bench
import harness
import loads
import openmp
from bench import PROGRAMS, Row, added, ratio

# Unbound threads may share a core, which takes many times as long.
BINDING: dict = {"OMP_PROC_BIND": "true"}
ROUNDS = 5


def get_rows() -> Iterator[Row]:
    env = {**BINDING, **adapters.make_preload_env(openmp.ADAPTER)}
    for runtime in ("libgomp", "libomp"):
        program = openmp.build(PROGRAMS / "openmp.c", runtime, ["-O2"], link=None)
        without = bench.measure_process(program, env=BINDING, prints_metrics=True, rounds=ROUNDS)
        if runtime == "libomp":
            tool = harness.build(PROGRAMS / "empty_ompt_tool.c", plugin=True, link=None)
            floor = bench.measure_process(
                program,
                env={**BINDING, **adapters.make_preload_env(tool)},
                prints_metrics=True,
                rounds=ROUNDS,
            )
            yield Row(
                "empty parallel region, libomp, empty OMPT callbacks",
                floor["ns"],
                "ns",
                ratio("no profiler", without["ns"]),
            )
        for clock, settings in loads.CLOCKS.items():
            ours = loads.measure_process("ours", program, env=env, rounds=ROUNDS, **settings)
            yield Row(
                f"empty parallel region, {runtime}, {clock}",
                ours["ns"],
                "ns",
                ratio("no profiler", without["ns"], 1.1 if clock == "fast" else None),
                added("no profiler", without["ns"]),
            )
