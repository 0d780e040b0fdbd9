"""docs/format.md has every constant, and a reader written from it agrees with profile_dump."""

import gzip
import re
import struct
from collections import Counter, defaultdict

import format_reader
import harness
import pytest
from format_reader import ACCUMULATOR_KINDS, SITE_KINDS

ROUNDS = 300

# For each table of the page, the prefix of its C enumerators.
PREFIXES = {
    "Chunk kinds": "UCSPROF_CHUNK_",
    "PROCESS": "UCSPROF_PROCESS_",
    "CLOCK": "UCSPROF_POINT_",
    "CONTEXT": "UCSPROF_CONTEXT_",
    "ACCUMULATOR": "UCSPROF_ACCUMULATOR_",
    "HISTORY": "UCSPROF_HISTORY_",
    "NODES": "UCSPROF_NODE_",
    "SLOWEST_CALL": "UCSPROF_SLOWEST_CALL_",
    "OPEN": "UCSPROF_OPEN_",
    "TRAFFIC": "UCSPROF_TRAFFIC_",
    "Traffic kinds": "UCSPROF_TRAFFIC_OF_",
    "Message data": "UCSPROF_MESSAGE_FIELD_",
    "INFLIGHT": "UCSPROF_INFLIGHT_",
    "SITES": "UCSPROF_SITE_",
    "PAUSES": "UCSPROF_PAUSE_",
    "STALL": "UCSPROF_STALL_",
    "PART": "UCSPROF_PART_",
    "STACK": "UCSPROF_STACK_",
    "MODULE": "UCSPROF_MODULE_",
    "WATCHDOG": "UCSPROF_WATCHDOG_",
    "Causes": "UCSPROF_CAUSE_",
    "Objects": "UCSPROF_OBJECT_",
    "Source bits": "UCSPROF_SOURCE_",
    "END": "UCSPROF_END_",
    "Mode bits": "UCSPROF_MODE_",
    "Extra bits": "UCSPROF_EXTRA_",
    "Clocks": "UCSPROF_CLOCK_",
    "End states": "UCSPROF_ENDED_",
    "Context kinds": "UCSPROF_CONTEXT_IS_",
    "Accumulator kinds": "UCSPROF_ACCUMULATOR_OF_",
    "Site kinds": "UCS_PROFILE_TYPE_",
    "Value types": "UCSPROF_",
    "Marker reaches": "UCS_PROFILE_REACH_",
    "Ops": "UCSPROF_OP_",
}
# Array sizes, masks and aliases, which no file holds.
NOT_IN_FILES = re.compile(r"_(NUMBERS|STRINGS|OP_MASK|UNCOUNTED|SCOPE_END)$|_HAS_|_FEATURE")


def read_enumerators(header: str, type_names: str = r"\w*") -> dict[str, str]:
    """The values of a header's enumerators, as the page writes them."""
    text = re.sub(r"/\*.*?\*/", "", (harness.SOURCE / header).read_text(), flags=re.S)
    values = {}
    for body in re.findall(rf"enum {{([^}}]*)}} ?(?:{type_names});", text):
        value = -1
        for name, literal in re.findall(r"(\w+)(?: =\s+([^,]+))?,?", body):
            if not NOT_IN_FILES.search(name):
                value = int(literal, 0) if literal else value + 1
                values[name] = ("s" if "_STRINGS" in body else "") + str(value)
    return values


def test_tables_equal_the_headers():
    expected = read_enumerators("include/ucsprof/api.h", "ucsprof_(?:kind|reach|type)_t")
    for name in ("chunk", "fields", "record", "stall_fields"):
        expected |= read_enumerators(f"src/format/{name}.h")
    documented = {
        prefix + name: value
        for heading, prefix in PREFIXES.items()
        for name, value in format_reader.read_table(heading).items()
    }
    assert documented == expected


def test_the_hex_dump_is_the_profile_that_the_page_describes(workspace):
    data = b""
    for offset, row in re.findall(
        r"^    ([0-9a-f]{4})  ((?:[0-9a-f]{2} )+)", format_reader.PAGE, re.M
    ):
        assert int(offset, 16) == len(data)
        data += bytes.fromhex(row)
    (section,) = format_reader.read_sections(data)
    assert list_scope_calls(section) == [(7, "send", 300)]

    path = workspace.directory / "example.prof"
    path.write_bytes(data)
    (row,) = harness.read_view(path, "summary")
    assert (row["name"], row["count"], row["p50_ns"], row["line"]) == ("send", 1, 300, 9)
    log = harness.read_view(path, "log")
    assert [(row["pid"], row["time_ns"]) for row in log] == [(7, 100), (7, 400)]


def list_scope_calls(section: format_reader.Section) -> list[tuple[int, str, float]]:
    """The tid, name and duration of each scope or phase that ends in the log."""
    calls = []
    for context in section.entries["CONTEXT"]:
        stack: list[tuple[int, int]] = []  # the site, and the begin less earlier suspensions
        suspended_ticks, suspended_since = 0, None
        for index, chunk in enumerate(section.assemble_log(context["serial"])):
            for record in chunk.records:
                if record.op == "OPEN" and index == 0:
                    (ticks,) = struct.unpack(section.byte_order + "Q", record.data or bytes(8))
                    stack.append((record.site, record.param64 + ticks))
                elif record.op == "BEGIN":
                    stack.append((record.site, record.time - suspended_ticks))
                elif record.op == "SUSPEND":
                    suspended_since = record.time
                elif record.op == "RESUME" and suspended_since is not None:
                    suspended_ticks += record.time - suspended_since
                elif record.op == "END":
                    site, begin = stack.pop()
                    if SITE_KINDS[section.get_site(site)["KIND"]] == "SCOPE_BEGIN":
                        site = record.site
                    duration = section.convert_duration(record.time - suspended_ticks - begin)
                    calls.append((context["TID"], section.get_name(site), duration))
    return calls


def record_all_kinds(workspace, mode, rounds=ROUNDS, **settings):
    program = harness.build("every_record.c")
    return workspace.record(program, rounds, mode=mode, clock="monotonic", **settings)


@pytest.fixture(params=("ring", "stream", "exported", "1-stream-exit"))
def path(request, workspace):
    """A finished profile with totals and a complete log: a new one, or a released one."""
    result = workspace.directory / "input.prof"
    if request.param in ("ring", "stream"):
        return record_all_kinds(
            workspace, "log,accum" if request.param == "ring" else "stream,accum"
        )
    if request.param == "exported":
        source = record_all_kinds(workspace, "stream,accum")
        harness.run_profile_dump("--export=prof", "-o", result, source)
    else:
        compressed = harness.SOURCE / f"test/system/released/{request.param}.prof.gz"
        result.write_bytes(gzip.decompress(compressed.read_bytes()))
    return result


def test_process_and_totals_agree(path):
    (section,) = format_reader.read_sections(path.read_bytes())
    (process,), (info,) = section.entries["PROCESS"], harness.read_view(path, "info")
    assert (process["PID"], process["HOST"].decode()) == (info["pid"], info["host"])
    assert sum(context["RECORDS"] for context in section.entries["CONTEXT"]) == info["records"]

    accumulators = defaultdict(list)
    for entry in section.entries["ACCUMULATOR"]:
        site = section.get_site(entry["SITE"])
        if ACCUMULATOR_KINDS[entry["KIND"]] == "SITE" and entry["COUNT"] > 0:
            accumulators[site["NAME"].decode(), SITE_KINDS[site["KIND"]].lower()].append(entry)
    rows = [row for row in harness.read_view(path, "summary") if row["kind"] in ("scope", "phase")]
    assert len(rows) >= 4
    for row in rows:
        entries = accumulators[row["name"], row["kind"]]
        assert sum(entry["COUNT"] for entry in entries) == row["count"]
        assert sum(entry["VOLUME"] for entry in entries) == row["volume"]
        for key in ("total", "self"):
            ticks = sum(entry[key.upper()] for entry in entries)
            assert section.convert_duration(ticks) == pytest.approx(row[f"{key}_ns"], abs=2)
        durations = sorted(
            midpoint
            for entry in entries
            for midpoint, count in format_reader.parse_histogram(entry["HISTOGRAM"])
            for _ in range(count)
        )
        median = section.convert_duration(durations[(len(durations) - 1) // 2])
        median = min(max(median, row["min_ns"]), row["max_ns"])
        assert median == pytest.approx(row["p50_ns"], rel=0.01, abs=1)


def test_call_paths_and_requests_in_flight_agree(path):
    (section,) = format_reader.read_sections(path.read_bytes())
    paths: dict[tuple[int, int], list[str]] = {}
    counts: Counter[str] = Counter()
    for node in section.entries["NODES"]:
        parent = paths[node["serial"], node["PARENT"]] if node["PARENT"] else []
        names = [*parent, section.get_name(node["SITE"]) or "(unnamed)"]
        paths[node["serial"], node["ID"]] = names
        counts[";".join(names)] += node["COUNT"]
    assert +counts == harness.sum_counts(harness.read_view(path, "tree"), "path")

    (request,) = section.entries["INFLIGHT"]
    row = harness.find_row(harness.read_view(path, "inflight"), section.get_name(request["SITE"]))
    assert (row["tid"], row["param64"]) == (request["TID"], request["PARAM64"])


def assert_logs_agree(path):
    (section,) = format_reader.read_sections(path.read_bytes())
    rows = [
        row for row in harness.read_view(path, "log") if row["kind"] in ("scope_end", "phase_end")
    ]
    calls = list_scope_calls(section)
    assert len(calls) >= 150
    assert [(tid, name) for tid, name, _ in calls] == [(row["tid"], row["name"]) for row in rows]
    for (_, name, duration), row in zip(calls, rows):
        # Each suspension of the fiber is rounded to whole ns.
        tolerance = ROUNDS if name == "fiber" else 2
        assert duration == pytest.approx(row["duration_ns"], rel=1e-3, abs=tolerance)


def test_logs_agree(path):
    assert_logs_agree(path)


def test_a_wrapped_ring_agrees(workspace):
    path = record_all_kinds(workspace, "log", rounds=1000, log_size="64k")
    assert_logs_agree(path)
    (section,) = format_reader.read_sections(path.read_bytes())
    first_chunks = [section.assemble_log(serial)[0] for serial in list(section.logs)]
    (info,) = harness.read_view(path, "info")
    assert sum(chunk.earlier_count for chunk in first_chunks) == info["overwritten"] > 0
