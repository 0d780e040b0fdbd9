"""Unwinding and naming the stacks of stalls, and keeping their memory out of exports."""

import os
import platform
import re
import shutil

import cases
import harness
import pytest
from explaining import SOURCE, build_program, record_case
from exporting import export_as_text
from harness import find_row, read_view
from scenario import read_text

pytestmark = pytest.mark.no_sanitizer

CALLERS = "outer_function;dynamic_function;inner_function"
SECRET = "hunter2-in-a-stack-buffer"


@pytest.fixture(autouse=True)
def require_unwinder():
    harness.require_feature("libdw")
    harness.require_configuration("x86-64", platform.machine() == "x86_64")


def read_stall(profile):
    return find_row(read_view(profile, "stalls"), "work")


def record_copy(workspace, *flags):
    """Runs a copy of the program, which the test may then replace."""
    copy = workspace.directory / "program"
    shutil.copy(build_program(*flags), copy)
    return copy, record_case(workspace, "stack", "block", program=copy)


def require_samples(row):
    harness.require("perf_event_open()", row["detail"] != "no samples" or None)


@pytest.mark.parametrize(
    "flags", ("-O2 -fomit-frame-pointer", "-O2 -fno-omit-frame-pointer", "-O0", "-O2 -no-pie")
)
def test_a_blocked_thread_is_unwound_to_its_entry_point(workspace, flags):
    profile = record_case(workspace, "stack", "block", program=build_program(*flags.split()))
    stack = read_stall(profile)["stack"]
    assert re.fullmatch(rf"_start;.*main;(run_case;)?stack;{CALLERS};block;[^;]*nanosleep.*", stack)


def test_code_from_clang_is_unwound(workspace):
    program = build_program("-fno-omit-frame-pointer", compiler=harness.require_clang())
    stack = read_stall(record_case(workspace, "stack", "block", program=program))["stack"]
    assert f"main;run_case;stack;{CALLERS};block;" in stack


def test_a_running_thread_has_its_inlined_function(workspace):
    program = build_program("-O2", "-fomit-frame-pointer")
    row = read_stall(record_case(workspace, "stack", "compute", program=program))
    require_samples(row)
    assert row["stack"].endswith(f"stack;{CALLERS};compute;inlined_loop")
    # On a loaded machine, the detail may have only the wait for a CPU.
    if row["cpu_ns"] > row["duration_ns"] / 5:
        assert int(re.findall(r"inlined_loop (\d+)%", row["detail"])[0]) >= 80


def test_unwinding_crosses_a_signal_handler(workspace):
    stack = read_stall(record_case(workspace, "stack", "signal"))["stack"]
    assert re.search(rf"{CALLERS};.*(raise|gsignal);.*;block;", stack)


def test_cxx_names_are_demangled(workspace):
    program = build_program(cxx=True)
    stack = read_stall(record_case(workspace, "stack", "block", program=program))["stack"]
    assert ";inner_function(char const*);block(long);" in stack


def test_a_frame_has_the_line_of_its_call(workspace):
    lines = (harness.PROGRAMS / SOURCE).read_text().splitlines()
    line = 1 + next(i for i, text in enumerate(lines) if "the line of block()" in text)
    text = read_text("--view=stalls", record_case(workspace, "stack", "block"))
    assert re.search(rf"^block +explained\.c:{line}$", text, re.MULTILINE)


def test_a_stripped_program_is_unwound_and_gets_no_names(workspace):
    _, profile = record_copy(workspace, "-s")
    stack = read_stall(profile)["stack"]
    assert re.search(r"__libc_start_main;.*(;program\+0x[0-9a-f]+){5};[^;]*nanosleep", stack)


def test_names_come_from_a_separate_debug_file(workspace):
    objcopy = harness.require_program("objcopy")
    copy, profile = record_copy(workspace)
    harness.execute(objcopy, "--only-keep-debug", copy, f"{copy}.debug")
    harness.execute(objcopy, "--strip-all", f"--add-gnu-debuglink={copy}.debug", copy)
    assert f"{CALLERS};block;" in read_stall(profile)["stack"]


@pytest.mark.parametrize(
    "build_id, note",
    (("sha1", "program has changed since the run"), ("none", "program may have changed")),
)
def test_a_replaced_program_gives_no_names(workspace, build_id, note):
    flag = f"-Wl,--build-id={build_id}"
    copy, profile = record_copy(workspace, flag)
    assert f"{CALLERS};block;" in read_stall(profile)["stack"]

    old_status = copy.stat()
    shutil.copy(build_program(flag, "-DINNER_FUNCTION=other_function"), copy)
    os.utime(copy, ns=(old_status.st_atime_ns, old_status.st_mtime_ns))
    assert re.fullmatch(r"program\+0x[0-9a-f]+;[^;]*nanosleep.*", read_stall(profile)["stack"])
    assert note in read_text("--view=stalls", profile)


@pytest.mark.parametrize("replacement", ("nothing", "fifo", "text", "truncated"))
def test_an_unreadable_program_leaves_the_cause(workspace, replacement):
    copy, profile = record_copy(workspace)
    start = copy.read_bytes()[:2000]
    copy.unlink()
    if replacement == "fifo":
        os.mkfifo(copy)
    elif replacement != "nothing":
        copy.write_bytes(start if replacement == "truncated" else b"#!/bin/sh\n")
    row = read_stall(profile)
    assert row["cause"] == "sleep"
    assert re.fullmatch(r"(program\+0x[0-9a-f]+;)?[^;]*nanosleep.*", row["stack"])


@pytest.mark.parametrize("action", ("block", "compute"))
def test_no_export_has_stack_memory(workspace, action):
    profile = record_case(workspace, "stack", action, env={"STACK_TEXT": SECRET})
    require_samples(read_stall(profile))
    assert SECRET.encode() in profile.read_bytes()
    for name in ("prof", "html", "perfetto", "chrome", "paraver", "folded", "pprof"):
        workspace.use_new_directory()
        text = export_as_text(workspace, name, profile)
        assert "work" in text
        assert "hunter2" not in text


def test_a_combined_file_keeps_the_stack(workspace):
    profile = record_case(workspace, "stack", "block")
    first, second = workspace.directory / "first.prof", workspace.directory / "second.prof"
    harness.run_profile_dump("--export=prof", "-o", first, profile)
    harness.run_profile_dump("--export=prof", "-o", second, first)
    assert CALLERS in read_stall(profile)["stack"]
    assert read_stall(second) == read_stall(profile)


def build_plugin(function, link, *options):
    flags = [f"-DFUNCTION={function}", "-Wl,--build-id", "-fno-optimize-sibling-calls", *options]
    flags += [] if link else ["-DUCS_PROFILE_DISABLE"]
    return harness.build("stalls/plugin.c", plugin=True, link=link, flags=flags)


def record_plugins(workspace, *case):
    """The plugins load the library. Returns the names of the stalls that have a stack."""
    host = cases.build("plugin_host.c", link=None, flags=["-DUCS_PROFILE_DISABLE"])
    rows = read_view(record_case(workspace, *case, program=host), "stalls")
    for row in rows:
        assert not row["stack"] or re.search(rf";{row['name']};[^;]*nanosleep", row["stack"])
    return [row["name"] for row in rows if row["stack"]]


def test_a_plugin_that_is_replaced_at_once_keeps_its_own_names(workspace):
    plugins = build_plugin("wait_red", "shared"), build_plugin("wait_tan", "shared")
    assert set(record_plugins(workspace, "reload", 4, *plugins)) == {"wait_red", "wait_tan"}


def test_a_plugin_that_is_replaced_within_the_stall_keeps_its_own_names(workspace):
    plugins = build_plugin("wait_red", None), build_plugin("wait_tan", None)
    program = harness.build("stalls/judged.c")
    profile = record_case(workspace, "replacing_plugin", *plugins, program=program)
    combined = workspace.directory / "combined.prof"
    harness.run_profile_dump("--export=prof", "-o", combined, profile)
    for path in (profile, combined):
        row = read_view(path, "stalls", "--name=work")[0]
        assert "wait_tan" not in row["stack"]
        assert re.search("plugin_run;wait_red;|replace_plugin;take_nap;", row["stack"])


@pytest.mark.plain_build
def test_samples_are_named_by_the_plugin_of_their_time(workspace):
    """Each plugin computes for 100 ms, at the same addresses."""
    plugins = [build_plugin(name, None, "-DCOMPUTES") for name in ("spin_red", "spin_tan")]
    program = harness.build("stalls/judged.c")
    profile = record_case(workspace, "two_plugins", *plugins, program=program)
    require_samples(read_stall(profile))
    text = read_text("--view=stalls", profile)
    for name in ("spin_red", "spin_tan"):
        shares = re.findall(rf"{name} (\d+)%", text)
        assert shares and 20 <= int(shares[0]) <= 80, text


@pytest.mark.parametrize("link", ("shared", "static"))
def test_the_watchdog_outlives_the_plugin_that_started_it(workspace, link):
    assert record_plugins(workspace, "outlive", build_plugin("wait_red", link)) == ["wait_red"]
