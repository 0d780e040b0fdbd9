"""Reads the stalls and waits of a profile as docs/format.md describes them."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import format_reader
import harness
from format_reader import Entry, Section

CAUSES = {value: name.lower() for value, name in format_reader.read_names("Causes").items()}
OBJECTS = {value: name.lower() for value, name in format_reader.read_names("Objects").items()}


def parse_list(data: bytes) -> list[int]:
    stream, values = format_reader.Stream(data), []
    while stream.has_more():
        values.append(stream.read_varint())
    return values


@dataclass
class Part:
    """A PART or WAIT entry. `time` is in ns."""

    cause: str
    object: str
    time: float
    system_call: str
    path: str
    holder_scopes: list[str]
    samples: list[int]
    entry: Entry
    stacks: list[Entry] = field(default_factory=list)


@dataclass
class Stall:
    """Times are in ns. `parts` has the longest first."""

    name: str
    callers: list[str]
    duration: float
    nested: float
    is_open: bool
    parts: list[Part]
    entry: Entry

    @property
    def times(self) -> Counter[str]:
        result: Any = Counter()
        for part in self.parts:
            result[part.cause] += part.time
        result["unknown"] = self.duration - self.nested - sum(result.values())
        return Counter(result)

    def get_cause(self, ignored: str = "") -> str:
        """The cause with the most time, other than `ignored`."""
        return next(cause for cause, _ in self.times.most_common() if cause != ignored)

    def find_part(self, cause: str) -> Part:
        return next(part for part in self.parts if part.cause == cause)


def parse_part(section: Section, entry: Entry) -> Part:
    return Part(
        CAUSES[entry["CAUSE"]],
        OBJECTS[entry["OBJECT"]],
        section.convert_duration(entry["TIME"]),
        entry["SYSTEM_CALL"].decode(),
        entry["PATH"].decode(),
        [section.get_name(site) for site in parse_list(entry["HOLDER_SCOPES"])],
        parse_list(entry["SAMPLES"]),
        entry,
    )


def parse_stall(section: Section, entry: Entry) -> Stall:
    def select(kind: str) -> list[Entry]:
        return [each for each in section.entries[kind] if each["OWNER"] == entry["VERSION"]]

    parts = [parse_part(section, each) for each in select("PART")]
    for stack in select("STACK"):
        parts[stack["PART"]].stacks.append(stack)
    return Stall(
        section.get_name(entry["SITE"]),
        [section.get_name(site) for site in parse_list(entry["CALLERS"])],
        section.convert_duration(entry["END"] - entry["BEGIN"]),
        section.convert_duration(entry["NESTED"]),
        entry["OPEN_UNTIL"] != 0,
        parts,
        entry,
    )


def read_section(path: Path) -> Section:
    """The section of a finished file, with its raw stacks."""
    (section,) = format_reader.read_sections(path.read_bytes())
    return section


def read_exported_section(path: Path) -> Section:
    """The section of a running or killed process."""
    with tempfile.TemporaryDirectory() as directory:
        harness.run_profile_dump("--export=prof", "-o", f"{directory}/copy.prof", path)
        return read_section(Path(directory, "copy.prof"))


def list_stalls(section: Section) -> list[Stall]:
    """In order of their begin."""
    entries = sorted(section.entries["STALL"], key=lambda entry: entry["VERSION"])
    latest = {entry["ID"]: entry for entry in entries}
    return [
        parse_stall(section, entry)
        for entry in sorted(latest.values(), key=lambda entry: entry["BEGIN"])
        if entry["BEGIN"] >= section.entries["PROCESS"][0]["START"]
    ]


def list_waits(section: Section) -> dict[int, Part]:
    """By tid."""
    return {entry["OWNER"]: parse_part(section, entry) for entry in section.entries["WAIT"]}


# For each case of stalls/planted.c that stands for a cause: that cause.
PLANTED_CAUSES = {
    "lock": "lock",
    "io": "io",
    "sleeping": "sleep",
    "forking": "syscall",
    "unmapping": "syscall",
    "page_faults": "page_faults",
    "cpu": "cpu",
    "preempted": "preempted",
    "stopping": "stopped",
}


def list_planted(section: Section, count: int) -> list[Stall]:
    """The `count` stalls of "work" that were planted. A fast call may have been preempted, too."""
    stalls = [stall for stall in list_stalls(section) if stall.name == "work"]
    ranked = sorted(stalls, key=lambda stall: stall.times["preempted"] / 1.01 - stall.duration)
    return sorted(ranked[:count], key=lambda stall: stall.entry["BEGIN"])


def has_planted_cause(stall: Stall, case: str) -> bool:
    """On a busy machine any stall is also preempted, rightly, so that cause is set aside."""
    expected = PLANTED_CAUSES[case]
    return stall.get_cause("" if expected == "preempted" else "preempted") == expected


def list_deliberate(section: Section) -> list[Stall]:
    """The stalls with at least 10 ms that are not a wait for a CPU."""
    return [
        stall
        for stall in list_stalls(section)
        if stall.duration - stall.nested - stall.times["preempted"] >= 10 * harness.MS
    ]
