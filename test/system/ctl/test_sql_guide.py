"""Runs every command of docs/sql.md with the real DuckDB."""

import datetime
import json
import os
import re
import time

import harness
import pytest
from harness import MS

# Selects JSON output, and forbids downloads of extensions.
PRELUDE = """
duckdb() { command duckdb -no-init -json -cmd 'set autoinstall_known_extensions = false' "$@"; }
"""


@pytest.mark.viewer
def test_the_guide_gives_the_known_answers(workspace):
    harness.require_feature("tools")
    directories = [harness.PROFILE_DUMP.parent, harness.require_conda("duckdb-cli") / "bin"]
    environment = harness.make_environment()
    environment["PATH"] = os.pathsep.join([*map(str, directories), os.environ["PATH"]])
    process = workspace.start_program(
        harness.build("sql_service.c"), mode="log,accum", file="run.prof"
    )
    assert process.stdout.readline() == "ready\n"
    guide = (harness.SOURCE / "docs/sql.md").read_text()
    outputs = [
        harness.execute("bash", "-ec", PRELUDE + block, cwd=workspace.directory, env=environment)
        for block in re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)
    ]
    slowest, sizes, stages, intervals, parquet, names = (
        json.loads(output.stdout) for output in outputs[1:]
    )

    assert (slowest[0]["request"], slowest[0]["param32"]) == (100, 4096)
    assert 299 * MS < slowest[0]["stage_sent_ns"] <= slowest[0]["duration_ns"]
    assert [(row["size"], row["requests"]) for row in sizes] == [(8, 75), (4096, 25)]
    assert sizes[1]["p99_ns"] == slowest[0]["duration_ns"]
    assert stages[0]["stage"] == "sent"
    (poll,) = intervals
    assert (poll["pid"], poll["name"]) == (process.pid, "poll")
    assert 0 < time.time() - datetime.datetime.fromisoformat(poll["worst_time"]).timestamp() < 120
    assert parquet == [{"requests": 100}]
    assert [row["name"] for row in names] == ["poll"]
