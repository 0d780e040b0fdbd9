"""PROFILE_EXTRA=stalls: what the watchdog costs, and how often it names a planted cause."""

import functools
import os
import subprocess
from pathlib import Path
from typing import Iterator

import bench
import harness
import loads
import stall_reader
from bench import Metric, Row, Source, limit, ratio

RUN_COUNT = 100
STALL_MS, SHORT_STALL_MS = 20, 5
# A difference of 2% is less than the noise of a few rounds, so the message rows take the fastest of
# many short ones. Each still has some 50 wakeups of the watchdog.
MESSAGE_ROUNDS = 60


def measure_message(clock: str, extra: str | None) -> Metric:
    """The CPU time of the whole process, so that of the watchdog too."""
    count = 2_000_000 if clock == "fast" else 400_000
    settings = {**loads.CLOCKS[clock], "extra": extra, "count": count, "warm_up": count // 4}
    settings["rounds"] = MESSAGE_ROUNDS
    return loads.measure("ours", "message_path", source="message_path.c", **settings)["cpu_ns"]


def count_stalls(directory: Path) -> dict[str, float]:
    (path,) = directory.glob("*.prof")
    return {"stalls": len(stall_reader.list_deliberate(stall_reader.read_section(path)))}


def measure_parked(thread_count: int, period_ms: int, extra: str | None) -> Source:
    return bench.measure_process(
        harness.build(bench.PROGRAMS / "parked.c"),
        thread_count,
        period_ms,
        prints_metrics=True,
        inspect=count_stalls,
        rounds=1,
        mode="log,accum",
        extra=extra,
    )


def judge_run(case: str, stall_ms: int) -> tuple[bool, bool]:
    """Whether one process's stall has the planted cause, and whether it names a wrong holder."""
    with harness.Workspace() as workspace:
        workspace.directory.chmod(0o777)
        command = (harness.build("stalls/planted.c"), case, 1, stall_ms)
        result = workspace.run_program(*command, mode="log,accum", extra="stalls")
        stalls = stall_reader.list_planted(stall_reader.read_section(result.profile), 1)
    holders = {int(line[7:]) for line in result.stdout.splitlines() if line.startswith("holder ")}
    named = {part.entry["HOLDER_TID"] for stall in stalls for part in stall.parts} - {0}
    has_cause = bool(stalls) and stall_reader.has_planted_cause(stalls[0], case)
    return has_cause and named == holders, case == "lock" and not named <= holders


def measure_accuracy(case: str, stall_ms: int, is_busy: bool) -> dict[str, float]:
    cores = os.sched_getaffinity(0) if is_busy else ()
    competitors = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in cores]
    try:
        right, wrong_holders = zip(*(judge_run(case, stall_ms) for _ in range(RUN_COUNT)))
        return {"right": sum(right), "wrong_holders": sum(wrong_holders)}
    finally:
        for process in competitors:
            process.kill()
            process.wait()


def get_rows() -> Iterator[Row]:
    for clock in loads.CLOCKS:
        target = ratio("without stalls", measure_message(clock, None), 1.02)
        yield Row(f"a message, {clock}", measure_message(clock, "stalls"), "ns", target)

    idle = measure_parked(1, 0, "stalls")
    yield Row("an idle process", idle["core_percent"], "% of a core", limit(0.1))
    parked = measure_parked(1000, 0, "stalls")
    yield Row("1,000 parked threads", parked["core_percent"], "% of a core", limit(1))
    yield Row("1,000 parked threads, reported", parked["stalls"], "stalls", limit(0))
    waking, baseline = (measure_parked(1000, 1000, extra) for extra in ("stalls", "switches"))
    target = bench.added("switches", baseline["core_percent"], 1)
    yield Row("1,000 threads that wake each second", waking["core_percent"], "% of a core", target)
    yield Row("1,000 threads that wake each second, reported", waking["stalls"], "stalls", limit(0))

    for stall_ms, is_busy in ((STALL_MS, False), (STALL_MS, True), (SHORT_STALL_MS, True)):
        targets = [limit(at_least=95)] if stall_ms == STALL_MS else []
        for case in stall_reader.PLANTED_CAUSES:
            name = f"planted {case}, {stall_ms} ms, {'busy' if is_busy else 'idle'} cores"
            runs = Source(functools.partial(measure_accuracy, case, stall_ms, is_busy), rounds=1)
            yield Row(name, runs["right"], f"of {RUN_COUNT}", *targets)
            if case == "lock":
                yield Row(f"{name}, wrong holder", runs["wrong_holders"], "runs", limit(0))
