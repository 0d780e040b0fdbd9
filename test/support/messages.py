"""Reads the totals of messages and the MESSAGE records with the reader of docs/format.md."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import format_reader
import harness

TRAFFIC_KINDS = format_reader.read_names("Traffic kinds")
# The values of ucsprof_message_kind_t.
KINDS = (
    *("send", "send_complete", "receive_post", "receive", "probe", "cancel", "put", "get"),
    *("collective_start", "collective"),
)


@dataclass
class Totals:
    count: int = 0
    bytes: int = 0
    wait_ns: float = 0


def read_sections(path: Path) -> list[format_reader.Section]:
    """The processes of a file or a directory, also of killed ones."""
    merged = harness.run_profile_dump("--export=prof", "-o", "-", path, text=False).stdout
    return format_reader.read_sections(merged)


def get_rank(section: format_reader.Section) -> int:
    """-1 for a process without a rank."""
    return section.entries["PROCESS"][0]["RANK"] - 1


def read_traffic(path: Path) -> dict[tuple[int, str, int], Totals]:
    """The totals by rank, traffic kind, and peer or communicator."""
    result: dict[tuple[int, str, int], Totals] = defaultdict(Totals)
    for section in read_sections(path):
        for entry in section.entries["TRAFFIC"]:
            totals = result[get_rank(section), TRAFFIC_KINDS[entry["KIND"]], entry["ID"]]
            totals.count += entry["COUNT"]
            totals.bytes += entry["BYTES"]
            totals.wait_ns += section.convert_duration(entry["WAIT"])
    return dict(result)


def read_messages(path: Path) -> list[harness.Row]:
    """Each thread's logged messages in order: their fields in lowercase, `rank` and `call`."""
    fields = [name.lower() for name in format_reader.read_table("Message data")]
    rows = []
    for section in read_sections(path):
        for context in section.entries["CONTEXT"]:
            for chunk in section.assemble_log(context["serial"]):
                for record in (each for each in chunk.records if each.op == "MESSAGE"):
                    stream = format_reader.Stream(record.data)
                    row: harness.Row = {
                        name: stream.read_varint() if stream.has_more() else 0 for name in fields
                    }
                    row.update(kind=KINDS[row["kind"]], peer=row["peer"] - 2, tag=row["tag"] - 2)
                    row.update(rank=get_rank(section), call=section.get_name(record.site))
                    rows.append(row)
    return rows
