"""A second reader of finished profiles, written from docs/format.md alone.

It takes field indexes and enum values from the tables of that page, so the page cannot lack one.
"""

import functools
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PAGE = (Path(__file__).parents[2] / "docs/format.md").read_text()
WORD_MASK = 2**64 - 1
FIRST_UNCOUNTED_OP = 24
# The chunk kinds that have the fields of another.
SHARED_TABLES = {
    "PAST_CONTEXT": "CONTEXT",
    "OPEN_HISTORY": "HISTORY",
    "PERIOD_CALL": "SLOWEST_CALL",
    "WAIT": "PART",
}

Entry = dict[str, Any]


@functools.cache
def read_table(heading: str) -> dict[str, str]:
    """The first column of the table under a heading of the page, by the name in its second."""
    text = PAGE.split(f"\n### {heading}\n")[1].split("\n#")[0]
    return {name: index for index, name in re.findall(r"^\| (s?\d+) \| (\w+) \|", text, re.M)}


def read_names(heading: str) -> dict[int, str]:
    return {int(value): name for name, value in read_table(heading).items()}


CHUNK_KINDS = read_names("Chunk kinds")
OPS = read_names("Ops")
SITE_KINDS = read_names("Site kinds")
ACCUMULATOR_KINDS = read_names("Accumulator kinds")


def mix(hash_value: int, word: int) -> int:
    hash_value ^= word
    for _ in range(2):
        hash_value = hash_value * 0x9E3779B97F4A7C15 & WORD_MASK
        hash_value ^= hash_value >> 32
    return hash_value


def compute_checksum(data: bytes, byte_order: str) -> int:
    words = struct.unpack_from(f"{byte_order}{len(data) // 8}Q", data)
    striped_count = len(data) // 64 * 8
    hash_value = mix(1, len(data))
    for column in range(8 if striped_count else 0):
        first_sum = second_sum = 0
        for word in words[column:striped_count:8]:
            first_sum += word ^ word >> 32
            second_sum += first_sum
        hash_value = mix(mix(hash_value, first_sum & WORD_MASK), second_sum & WORD_MASK)
    for word in words[striped_count:]:
        hash_value = mix(hash_value, word)
    return mix(hash_value, int.from_bytes(data[8 * len(words) :], "big")) & 0xFFFFFFFF


class Stream:
    """Reads values from bytes."""

    def __init__(self, data: bytes, byte_order: str = "<") -> None:
        self.data, self.byte_order, self.offset = data, byte_order, 0

    def has_more(self) -> bool:
        return self.offset < len(self.data)

    def read_bytes(self, size: int) -> bytes:
        self.offset += size
        assert self.offset <= len(self.data)
        return self.data[self.offset - size : self.offset]

    def read_struct(self, layout: str) -> tuple:
        layout = self.byte_order + layout
        return struct.unpack(layout, self.read_bytes(struct.calcsize(layout)))

    def read_varint(self) -> int:
        value = shift = 0
        while (byte := self.read_bytes(1)[0]) >= 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift


def parse_entries(payload: bytes, kind: str) -> Iterator[Entry]:
    indexes = read_table(SHARED_TABLES.get(kind, kind))
    stream = Stream(payload)
    while stream.has_more():
        values: dict[str, Any] = {str(i): stream.read_varint() for i in range(stream.read_varint())}
        for i in range(stream.read_varint()):
            values[f"s{i}"] = stream.read_bytes(stream.read_varint())
        yield {name: values.get(i, b"" if i[0] == "s" else 0) for name, i in indexes.items()}


def parse_histogram(data: bytes) -> Iterator[tuple[int, int]]:
    """Yields the midpoint in ticks, and the count, of each bucket."""
    stream, bucket = Stream(data), 0
    while stream.has_more():
        bucket += stream.read_varint()
        shift = max(bucket // 16 - 1, 0)
        yield ((bucket - 16 * shift) << shift) + (1 << shift) // 2, stream.read_varint()


@dataclass
class Record:
    time: int
    op: str = "END"
    site: int = 0
    param32: int = 0
    param64: int = 0
    data: bytes = b""
    is_counted: bool = True


@dataclass
class LogChunk:
    sequence: int
    base_time: int
    earlier_count: int
    is_pinned: bool
    records: list[Record]


def parse_record(stream: Stream, previous_time: int) -> Record:
    (head,) = stream.read_struct("H")
    record = Record(previous_time + (head & 0x7FFF))
    if head >> 15:
        (word,) = stream.read_struct("I")
        record.site, op = word & 0xFFFFFF, word >> 24 & 0x1F
        record.op, record.is_counted = OPS[op], op < FIRST_UNCOUNTED_OP
        (record.param32,) = stream.read_struct("I") if word >> 29 & 1 else (0,)
        (record.param64,) = stream.read_struct("Q") if word >> 30 & 1 else (0,)
        record.data = stream.read_bytes(stream.read_struct("H")[0]) if word >> 31 else b""
        if record.op == "ADVANCE":
            record.time += (record.site << 15) + record.param64
    return record


def parse_log(stream: Stream, is_pinned: bool) -> LogChunk:
    sequence, base_time, last_time, earlier_count, sizes, _, _ = stream.read_struct("5Q2I")
    stream = Stream(stream.read_bytes(sizes & 0xFFFFFFFF), stream.byte_order)
    records: list[Record] = []
    while stream.has_more():
        records.append(parse_record(stream, records[-1].time if records else base_time))
    assert sum(record.is_counted for record in records) == sizes >> 32
    assert all(record.time <= last_time for record in records if record.is_counted)
    return LogChunk(sequence, base_time, earlier_count, is_pinned, records)


@dataclass
class Section:
    """`entries` is keyed by chunk kind; each entry also has the key "serial" for its context."""

    byte_order: str
    entries: dict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    logs: dict[int, list[LogChunk]] = field(default_factory=lambda: defaultdict(list))

    def add_chunk(self, kind: str, serial: int, payload: bytes) -> None:
        if kind in ("LOG", "PINNED"):
            self.logs[serial].append(parse_log(Stream(payload, self.byte_order), kind == "PINNED"))
        else:
            self.entries[kind] += ({**e, "serial": serial} for e in parse_entries(payload, kind))

    def get_site(self, site_id: int) -> Entry:
        return next(site for site in self.entries["SITES"] if site["ID"] == site_id)

    def get_name(self, site_id: int) -> str:
        return str(self.get_site(site_id)["NAME"].decode())

    def convert_duration(self, ticks: float) -> float:
        first, *_, last = self.entries["CLOCK"]
        elapsed_ns = last["MONOTONIC"] - first["MONOTONIC"]
        return float(ticks * elapsed_ns / (last["TICKS"] - first["TICKS"]))

    def assemble_log(self, serial: int) -> list[LogChunk]:
        """The LOG chunks of a context, in order."""
        best: dict[int, LogChunk] = {}
        for chunk in sorted(self.logs[serial], key=lambda c: (len(c.records), not c.is_pinned)):
            if chunk.base_time >= self.entries["PROCESS"][0]["START"]:
                best[chunk.sequence] = chunk
        return [chunk for _, chunk in sorted(best.items()) if not chunk.is_pinned]


def parse_chunks(data: bytes, byte_order: str) -> Iterator[tuple[str, int, bytes]]:
    stream = Stream(data, byte_order)
    while stream.has_more():
        header = stream.read_bytes(24)
        kind, size, _, serial, *checksums = struct.unpack(byte_order + "6I", header)
        assert checksums[1] == compute_checksum(header[:20], byte_order)
        if CHUNK_KINDS[kind] == "EXTENT":
            stream.offset += size + -size % 8
            continue
        payload = stream.read_bytes(size)
        assert checksums[0] == compute_checksum(payload, byte_order)
        assert not any(stream.read_bytes(-size % 8))
        yield CHUNK_KINDS[kind], serial, payload


def read_sections(data: bytes) -> list[Section]:
    assert data[:8] == b"\x89UCSPROF"
    byte_order = "<" if data[8] == 4 else ">"
    version, features, _, checksum, start, length = struct.unpack_from(byte_order + "I5Q", data, 12)
    assert (version, checksum) == (1, compute_checksum(data[:32], byte_order))
    assert features < 4 and start != 0
    sections: list[Section] = []
    for kind, serial, payload in parse_chunks(data[start : length or None], byte_order):
        if kind == "PROCESS":
            sections.append(Section(byte_order))
        sections[-1].add_chunk(kind, serial, payload)
    if features & 2:
        stream_end = sections[0].entries["END"][0]["STREAM"]
        for kind, serial, payload in parse_chunks(data[64:stream_end], byte_order):
            if kind in ("LOG", "PAST_CONTEXT"):
                sections[0].add_chunk(kind, serial, payload)
    return sections
