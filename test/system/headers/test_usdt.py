"""-DUCS_PROFILE_USDT: gdb stops on each probe and reads its arguments."""

import re
import struct
from pathlib import Path
from typing import Any

import harness
from harness import Workspace

# Probe: how gdb prints its arguments.
PROBES = {
    "scope_begin": '%s %s %d", A0, A1, A2',
    "scope_end": '%s", A0',
    "arg_int": '%s %ld", A0, A1',
    "arg_double": '%s %lx", A0, A1',
    "arg_string": '%s %s %d", A0, A1, A2',
    "arg_array": '%s %d %d %d", A0, ((short *)A1)[2], A2, A3',
    "counter_int": '%s %ld", A0, A1',
    "counter_double": '%s %lx", A0, A1',
    "marker": '%s %d", A0, A1',
    "record": '%s %d %d %ld", A0, A1, A2, A3',
}
SOURCE = harness.PROGRAMS / "adapters/probes.c"


def format_begin(name: str, macro: str) -> str:
    lines = SOURCE.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if macro in text)
    return f"scope_begin {name} {SOURCE} {line}"


def format_bits(value: float) -> str:
    return struct.pack(">d", value).hex()


EXPECTED = [
    format_begin("made", "UCS_PROFILE_CODE"),
    format_begin("work", "UCS_PROFILE_FUNCTION"),
    "arg_int size -41",
    f"arg_double ratio {format_bits(0.5)}",
    "arg_string path /etc 4",
    "arg_array list 9 3 2",
    "scope_end work",
    "scope_end made",
    format_begin("", "UCS_PROFILE_SCOPE_BEGIN"),
    "counter_int depth 3",
    f"counter_double load {format_bits(2)}",
    "marker changed 1",
    "record send 3 512 64",
    "scope_end pair",
]


def build_program(*flags: str, **options: Any) -> Path:
    found = harness.execute("cc", "-E", "-include", "sys/sdt.h", "-", input="", status=None)
    harness.require("systemtap-sdt-dev", found.returncode == 0)
    return harness.build(SOURCE, flags=flags, **options)


def read_notes(program: Path) -> str:
    return harness.execute("readelf", "--notes", program).stdout


def run_under_gdb(workspace: Workspace, program: Path, **settings: Any) -> tuple[list[str], Path]:
    """Returns a line for each probe at which gdb stopped, and the path of the profile."""
    script = "set debuginfod enabled off\nset startup-with-shell off\n"
    for probe, form in PROBES.items():
        text, arguments = form.split('"')
        arguments = arguments.replace("A", "$_probe_arg")
        script += f"break -probe-stap ucsprof:{probe}\ncommands\nsilent\n"
        script += f'printf "> {probe} {text}\\n"{arguments}\ncontinue\nend\n'
    (workspace.directory / "script").write_text(script + "run\n")
    gdb = (harness.require_program("gdb"), "-nx", "-batch", "-x", "script", program)
    # LeakSanitizer cannot work in a traced process.
    result = workspace.run_program(*gdb, env={"ASAN_OPTIONS": "detect_leaks=0"}, **settings)
    stops = [line[2:] for line in result.stdout.splitlines() if line.startswith("> ")]
    return stops, result.profile


def test_fire_while_profiling_is_off(workspace):
    programs = [
        build_program("-DUCS_PROFILE_USDT"),
        build_program("-DUCS_PROFILE_USDT", "-O0", cxx=True),
    ]
    for program in programs:
        stops, profile = run_under_gdb(workspace, program)
        assert stops == EXPECTED
        assert not profile.exists()


def test_fire_beside_a_profile(workspace):
    stops, profile = run_under_gdb(workspace, build_program("-DUCS_PROFILE_USDT"), mode="accum")
    assert stops == EXPECTED
    tree = {row["path"]: row["count"] for row in harness.read_view(profile, "tree")}
    assert tree == {"made": 1, "made;work": 1, "pair": 1}


def test_arguments_are_not_evaluated_without_a_tracer_or_a_profile(workspace):
    program = build_program("-DUCS_PROFILE_USDT")
    assert workspace.run_program(program).stdout == "evaluated 0\n"
    assert workspace.run_program(program, mode="log").stdout == "evaluated 1\n"


def test_the_programs_own_probe_gets_no_semaphore():
    assert re.search(
        r"Name: own\n.*Semaphore: 0x0+\n", read_notes(build_program("-DUCS_PROFILE_USDT"))
    )


def test_a_program_that_does_not_ask_has_none():
    assert "Provider: ucsprof" in read_notes(build_program("-DUCS_PROFILE_USDT"))
    assert "Provider: ucsprof" not in read_notes(build_program())
