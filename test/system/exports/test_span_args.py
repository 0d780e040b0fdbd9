"""A span's arguments are on its slice in every timeline."""

import json
from pathlib import Path

import harness
import pages
import paraver
import pytest
import viewers
from harness import Workspace

EXPECTED: dict[str, dict] = {
    "upload": {"id": 1, "peer": "alpha"},
    "download": {"id": 2},
    "orphan": {"orphan": 3},
}


def record_spans(workspace: Workspace) -> Path:
    return workspace.record(harness.build("exports/span_args.c"), mode="log")


def export_spans(workspace: Workspace, name: str, *options: str) -> Path:
    output = workspace.directory / "export"
    harness.run_profile_dump(f"--export={name}", "-o", output, *options, record_spans(workspace))
    return output


@pytest.mark.parametrize("options", [(), ("-T", "main")])
def test_chrome(workspace, options):
    events = json.loads(export_spans(workspace, "chrome", *options).read_text())["traceEvents"]
    args = {each["name"]: each["args"] for each in events if each["ph"] != "M" and "args" in each}
    # The argument of a span that never stops is an instant at the end, with its own time.
    assert args["orphan"].pop("began_ns") > 0
    assert {name: values for name, values in args.items() if name != "unstopped"} == EXPECTED


@pytest.mark.viewer
def test_perfetto(workspace):
    harness.require_feature("protobuf-c")
    statement = """select name, substr(key, 7) as key, coalesce(int_value, string_value) as value
        from slice join args using (arg_set_id) where key in ('debug.id', 'debug.peer')"""
    rows = viewers.query(export_spans(workspace, "perfetto"), args=statement)["args"]
    assert sorted(tuple(row.values()) for row in rows) == [
        ("download", "id", 2),
        ("upload", "id", 1),
        ("upload", "peer", "alpha"),
    ]


def test_paraver(workspace):
    trace = paraver.Trace(export_spans(workspace, "paraver"))
    ids = {trace.get_thread_name(each.thread): each.value for each in trace.get_events("id")}
    assert ids == {"span_args: upload": 1, "span_args: download": 2}
    assert trace.get_labels("peer") == ["alpha"]


def test_page(workspace):
    items = pages.iter_items(pages.read_data(pages.export(record_spans(workspace))))
    args = {item.name: item.details["args"] for item in items if "args" in item.details}
    assert args == {
        name: [str(text) for pair in values.items() for text in pair]
        for name, values in EXPECTED.items()
    }
