"""Stalls in processes that hang, die, fork or are refused a source, and what their files reveal."""

import os

import cases
import harness
import pytest
import stall_reader
from harness import MS

SECRET = b"abcdefgh" * 4


def run_judged(runner, *args, **options):
    return runner.run_case(*args, program=harness.build("stalls/judged.c"), **options)


def read_causes(path):
    stalls = stall_reader.list_deliberate(stall_reader.read_section(path))
    return [stall.get_cause("preempted") for stall in stalls]


def kill_when(runner, case, is_ready):
    """Kills the case of hung.c once is_ready(section) holds. Returns its tids and its section."""
    process = runner.start_program(
        harness.build("stalls/hung.c"), case, mode="log,accum", extra="stalls", clock=runner.clock
    )
    runner.await_case(process)
    harness.wait_until(
        lambda: is_ready(stall_reader.read_exported_section(process.profile)), "the watchdog"
    )
    process.kill_group()
    tids = cases.Profile(process.profile, process.consumed_output).reference_values
    return tids, stall_reader.read_exported_section(process.profile)


@cases.each_clock
def test_finished_and_open_stalls_survive_sigkill(runner):
    def is_ready(section):
        stalls = stall_reader.list_deliberate(section)
        return stalls and stalls[-1].is_open and stalls[-1].times["io"] > 10 * MS

    finished, last = stall_reader.list_deliberate(kill_when(runner, "second_stall", is_ready)[1])
    assert (finished.is_open, finished.get_cause("preempted")) == (False, "sleep")
    assert (last.is_open, last.find_part("io").entry["DESCRIPTOR"]) == (True, 1)


@pytest.mark.parametrize("case", ["deadlock", "deadlock_without_macros"])
def test_killed_process_has_the_wait_of_each_thread(runner, case):
    def is_ready(section):
        objects = [wait.object for wait in stall_reader.list_waits(section).values()]
        return sorted(objects) == ["file", "mutex", "mutex"]

    tids, section = kill_when(runner, case, is_ready)
    waits = stall_reader.list_waits(section)
    first, second, main = (waits[tids[key]] for key in ("first", "second", "main"))
    assert first.entry["HOLDER_TID"] == tids["second"]
    assert second.entry["HOLDER_TID"] == tids["first"]
    assert first.holder_scopes == (["audit"] if case == "deadlock" else [])
    assert second.holder_scopes == ["transfer"]
    assert (main.cause, main.system_call, main.entry["DESCRIPTOR"]) == ("io", "read", 1)


def test_dump_and_trigger_have_the_stall_that_has_just_ended(runner):
    run_judged(runner, "dump", file="run.prof", trigger="work>25ms")
    paths = sorted(runner.directory.glob("*.prof"))
    assert [read_causes(path) for path in paths] == [["sleep"]] * 3


@pytest.mark.plain_build
def test_forked_child_has_its_own_watchdog(runner):
    profile = run_judged(runner, "in_child", file="run-%p.prof")
    child = runner.directory / f"run-{profile.reference_values['child']}.prof"
    (parent,) = set(runner.directory.glob("run-*.prof")) - {child}
    assert (read_causes(parent), read_causes(child)) == (["cpu"], ["sleep"])


@pytest.mark.no_sanitizer
def test_process_exits_with_its_last_thread_and_flushes_stdout(runner):
    profile = run_judged(runner, "main_exits_first", timeout=20)
    assert profile.reference_values == {"buffered": 1}
    assert read_causes(profile.path) == ["sleep"]


@pytest.mark.no_sanitizer
def test_program_never_sees_the_watchdogs_descriptors(runner):
    runner.require_mapped_output()
    profile = run_judged(runner, "closing_descriptors")
    assert read_causes(profile.path)[-1] == "sleep"


@pytest.mark.plain_build
@pytest.mark.parametrize(
    ("system_call", "warnings"),
    [("perf_event_open", 1), ("process_vm_readv", 1), ("close_range", 0)],
)
def test_refused_system_call_prints_one_line_and_causes_are_found(runner, system_call, warnings):
    profile = run_judged(runner, "refusing", system_call, extra=None, warnings=warnings)
    assert all(f"{system_call}: Operation not permitted" in line for line in profile.warnings)
    assert read_causes(profile.path) == ["sleep", "cpu"]


@pytest.mark.plain_build
def test_refused_proc_file_prints_one_line_and_the_wait_is_unknown(runner):
    harness.require_configuration("root", os.geteuid() == 0)
    profile = run_judged(runner, "not_dumpable", warnings=1)
    assert "/syscall: Permission denied" in profile.warnings[0]
    assert read_causes(profile.path) == ["unknown", "cpu"]


@pytest.mark.no_sanitizer
def test_stack_memory_reaches_no_export_and_the_environment_no_file(runner):
    profile = run_judged(runner, "secret", env={"TOKEN": "hunter2" * 3})
    assert SECRET in profile.path.read_bytes()
    assert b"hunter2" not in profile.path.read_bytes()
    output = runner.directory / "copy.prof"
    harness.run_profile_dump("--export=prof", "-o", output, profile.path)
    assert SECRET not in output.read_bytes()
    (stall,) = stall_reader.list_deliberate(stall_reader.read_section(output))
    (stack,) = stall.find_part("sleep").stacks
    assert stack["PC"] != 0 and (stack["SP"], stack["REGISTERS"], stack["MEMORY"]) == (0, b"", b"")


def test_modules_have_paths_and_build_ids(runner):
    program = harness.build("stalls/judged.c")
    section = stall_reader.read_section(runner.run_case("first_call", program=program).path)
    modules = {os.path.basename(each["PATH"].decode()): each for each in section.entries["MODULE"]}
    assert modules["judged"]["PATH"].decode() == str(program)
    notes = harness.execute("readelf", "-n", modules["libc.so.6"]["PATH"].decode()).stdout
    assert f"Build ID: {modules['libc.so.6']['BUILD_ID'].hex()}\n" in notes
    (stall,) = stall_reader.list_deliberate(section)
    (stack,) = stall.find_part("sleep").stacks
    assert modules["libc.so.6"]["START"] <= stack["PC"] < modules["libc.so.6"]["END"]
