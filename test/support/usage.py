"""What a tool's manual and bash completion say of its command line."""

import re
from pathlib import Path
from typing import Any, Iterator

import harness

COMPLETE = """source "$1"; COMP_WORDS=("${@:3}") COMP_CWORD=$(($# - 3))
"$2"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def complete(tool: Path, *words: str, **options: Any) -> list[str]:
    """What bash offers for the last of the words after the tool's name."""
    harness.require_feature("tools")
    script = harness.SOURCE / f"contrib/completion/{tool.name}.bash"
    command = ("bash", "-c", COMPLETE, "bash", script, f"_{tool.name}", tool)
    return harness.execute(*command, *words, **options).stdout.split()


def list_choices(option: str) -> list[str]:
    """The values that profile_dump --help lists below `option`; none in a build without tools."""
    if not harness.PROFILE_DUMP.exists():
        return []
    text = harness.execute(harness.PROFILE_DUMP, "--help").stdout
    section = text.partition(f"\n  {option}=")[2].partition("\n  -")[0]
    return re.findall(r"^ {6}(\w+) ", section, re.MULTILINE)


def find_options(text: str) -> set[str]:
    return set(re.findall(r"--[a-z][a-z-]*", text))


def read_manuals(tool: Path) -> Iterator[tuple[str, str]]:
    """The name and text of its page in the manual, from which its man page is generated."""
    page = f"{tool.name}.md"
    yield page, (harness.SOURCE / "docs" / page).read_text()
