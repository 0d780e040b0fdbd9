"""Collects each test_*.c as one pytest item, which runs the check program built from it."""

import subprocess
from pathlib import Path
from typing import Any, Iterator

import harness
import pytest


class CheckProgram(pytest.Item):
    def runtest(self) -> None:
        relative_path = self.path.relative_to(harness.SOURCE).with_suffix("")
        program = harness.BUILD / relative_path
        if not program.exists():
            # Most unit tests link the tools' library, which --disable-tools omits.
            harness.require_configuration("the tools", "tools" in harness.CONFIG["features"])
        harness.require_file(f"{relative_path} (run make test-programs)", program)
        env = harness.make_environment({"CK_VERBOSITY": "verbose"})
        command = [*harness.EMULATOR, str(program)]
        result = harness.execute(*command, status=None, env=env, stderr=subprocess.STDOUT)
        lines = result.stdout.splitlines()
        other_lines = [line for line in lines if ":P:" not in line]
        if result.returncode != 0 or len(other_lines) == len(lines):
            message = f"exit status {result.returncode}, {len(lines) - len(other_lines)} passed"
            pytest.fail("\n".join([message, *other_lines]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class CheckSource(pytest.File):
    def collect(self) -> Iterator[CheckProgram]:
        item = CheckProgram.from_parent(self, name=self.path.stem)
        item.add_marker("unit")
        yield item


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Any:
    if file_path.match("test_*.c"):
        return CheckSource.from_parent(parent, path=file_path)
    return None
