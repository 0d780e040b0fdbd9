"""Samples the sources of each group in interleaved rounds, and prints the group's table."""

import argparse
import importlib
import os
import platform
import re
import sys
import time
from pathlib import Path
from typing import Mapping, Optional

import bench
import harness
import pytest
import table

FAILED = "failed"


def sample_sources(rows: list[bench.Row], rounds: Optional[int] = None) -> None:
    """`rounds` overrides the round count of every source that has more than one round."""
    round_counts = {
        source: rounds if rounds and source.rounds > 1 else source.rounds
        for row in rows
        for source in row.get_sources()
    }
    # A cached source may have samples from an earlier group, which were not interleaved.
    for source in round_counts:
        source.samples.clear()
    for index in range(max(round_counts.values(), default=0)):
        # Odd rounds run in reverse, so that no source always follows the same one.
        for source in list(round_counts)[:: -1 if index % 2 else 1]:
            if len(source.samples) < round_counts[source]:
                source.samples.append(source.sample())


def run_group(name: str, options: argparse.Namespace) -> list[str]:
    """Returns the verdict of each target, or [FAILED]."""
    start = time.monotonic()
    try:
        all_rows = importlib.import_module(f"rows_{name}").get_rows()
        rows = [row for row in all_rows if re.search(options.match, row.name)]
        if not rows or options.build_only:
            return []
        sample_sources(rows, options.rounds)
        lines = list(table.make_lines(rows))
        print(table.format_table(lines, options.markdown), flush=True)
        return [line.verdict for line in lines]
    except pytest.skip.Exception as reason:
        print(f"skipped: {reason}")
        return []
    except AssertionError as error:
        print(f"failed: {error}")
        return [FAILED]
    finally:
        bench.remove_scratch_directories()
        print(f"({name}: {time.monotonic() - start:.0f} s)", file=sys.stderr)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    compiler = harness.execute(*harness.CONFIG["cc"].split(), "--version").stdout.splitlines()[0]
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"Linux {platform.release()}, {compiler}, {harness.CONFIG['cflags']}"
    )


def run_groups(topics: Mapping[str, str], options: argparse.Namespace) -> int:
    """Returns the exit status: 1 if a group cannot run. A missed target is not an error."""
    print(describe_machine())
    verdicts = []
    for name, topic in topics.items():
        print(
            f"\n### {name}\n\n{topic}\n" if options.markdown else f"\n{name}: {topic}\n", flush=True
        )
        verdicts += run_group(name, options)
    print(f"\n{verdicts.count(table.MET)} targets met, {verdicts.count(table.MISSED)} missed")
    return 1 if FAILED in verdicts else 0
