#!/usr/bin/env python3
"""Checks the #include lines under src/ and include/ against the order in contrib/layers.txt."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Iterator

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".h", ".hpp")
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
LAYERS_FILE = "contrib/layers.txt"


def read_layers(path: Path) -> dict[str, set[str]]:
    """Maps each directory to those that it may include, itself among them.

    A directory may include only directories from earlier lines, so the result has no cycle.
    """
    allowed: dict[str, set[str]] = {}
    stacks: dict[str, set[str]] = {}
    stack = None
    for line_number, line in enumerate(path.read_text().splitlines(), 1):
        text, location = line.partition("#")[0].strip(), f"{LAYERS_FILE}:{line_number}"
        if header := re.fullmatch(r"\[(\w+)(?: uses (.*))?\]", text):
            bases = (header[2] or "").split()
            if unknown := [base for base in bases if base not in stacks]:
                sys.exit(f"{location}: stack {unknown[0]} is not declared on an earlier line")
            stack = stacks[header[1]] = set().union(*(stacks[base] for base in bases))
        elif text:
            if stack is None or text in allowed:
                sys.exit(f"{location}: expected {text} once, below a [stack] line")
            stack.add(text)
            allowed[text] = set(stack)
    return allowed


def find_header_directory(top: Path, source: Path, delimiter: str, name: str) -> str | None:
    """The directory of the header `name`, relative to `top`, or None if it is not the project's."""
    roots = [source.parent] * (delimiter == '"') + [top / "include", top / "src"]
    candidates = [root / name for root in roots]
    matches = [path for path in candidates if path.is_file()]
    # A generated header exists only in the build directory.
    if not matches and delimiter == '"' and "/" in name:
        matches = [path for path in candidates if path.parent.is_dir()]
    return os.path.relpath(matches[0].parent, top) if matches else None


def find_violations(top: Path, sources: list[Path]) -> Iterator[str]:
    allowed = read_layers(top / LAYERS_FILE)
    for source in sources:
        name = os.path.relpath(source, top)
        directory = os.path.dirname(name)
        if directory not in allowed:
            yield f"{name}: the directory {directory} is not listed in {LAYERS_FILE}"
            continue
        for line_number, line in enumerate(source.read_text().splitlines(), 1):
            if include := INCLUDE.match(line):
                target = find_header_directory(top, source, include[1], include[2])
                if target and target not in allowed[directory]:
                    yield (
                        f"{name}:{line_number}: {directory} may not include {include[2]}: "
                        f"{target} is not below it in {LAYERS_FILE}"
                    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="by default all C and C++ files")
    default_top = Path(__file__).resolve().parents[1]
    parser.add_argument("--top", type=Path, default=default_top, help="the top of the source tree")
    options = parser.parse_args()
    top = options.top.resolve()
    paths = [path for root in ("include", "src") for path in sorted((top / root).rglob("*"))]
    selected = {path.resolve() for path in options.files} or set(paths)
    sources = [path for path in paths if path.suffix in SOURCE_SUFFIXES and path in selected]
    violations = list(find_violations(top, sources))
    for violation in violations:
        print(violation)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
