"""The runtime works, and does no harm, in hosts with restricted or unusual process state."""

import os
import platform
import re
import time

import cases
import harness
import pytest
from cases import Profile

pytestmark = pytest.mark.cases(source="hosts.c")

# Between them, these start every background thread and take every way of writing a file.
SETTINGS = [
    {"mode": "log,accum"},
    {"mode": "stream,accum", "clock": "fast", "live_dir": "."},
    {"mode": "log,accum", "trigger": "call>5ms,every=1ms,max=1", "extra": "cpu,switches"},
    {"mode": "log,accum", "extra": "stalls"},
]
each_settings = pytest.mark.parametrize(
    "settings", SETTINGS, ids=["default", "stream", "trigger", "stalls"]
)


@pytest.fixture
def program():
    return cases.build("hosts.c", flags=["-lm"])


@pytest.mark.plain_build
@pytest.mark.parametrize(
    "actions", ["setuid", "chroot", "closefrom setuid", "closefrom chroot setuid"]
)
def test_recording_continues_after_dropping_privileges(runner, program, actions):
    harness.require_configuration("root", os.geteuid() == 0)
    runner.require_mapped_output()
    (runner.directory / "jail").mkdir()
    profile = runner.run_case("restrict_self", *actions.split(), program=program, file="run.prof")
    assert profile.counts == {"before": 1, "after": 1_000_000}
    assert (profile.info["ended"], profile.info["dropped"]) == ("exit", 0)
    # The next run removes the live file that this one could not.
    runner.run_case("restrict_self", program=program, file="run.prof")
    assert runner.list_files() == ["jail", "run.prof"]


@pytest.mark.plain_build
@pytest.mark.parametrize("mode", ["log,accum", "paused", "stream,accum"])
@cases.each_clock
def test_mlockall_fits_the_default_limit(runner, program):
    prefix = ["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []
    profile = runner.run_case(
        "lock_memory", program=program, prefix=["prlimit", "--memlock=8388608", *prefix]
    )
    assert profile.counts == ({} if runner.mode == "paused" else {"after": 1_000_000})


@pytest.mark.plain_build
@cases.each_clock
@pytest.mark.parametrize("link", ["shared", "static"])
@pytest.mark.parametrize("file", ["run.prof", "missing/run.prof"])
def test_first_record_needs_little_stack(runner, link, file):
    """A sigaltstack of 4 KiB leaves 1 KiB after a signal frame with AVX-512 state."""
    harness.require_configuration("optimization", "-O2" in harness.CONFIG["cflags"])
    program = cases.build("hosts.c", link=link, flags=["-lm", "-Wl,-z,lazy"])
    is_missing = file.startswith("missing")
    run = runner.run_case(
        "first_record_on_signal_stack", program=program, file=file, warnings=int(is_missing)
    )
    assert 0 < run.reference_values["stack_used"] <= 1000
    assert is_missing or run.counts["handler"] == 100_000


@each_settings
@pytest.mark.parametrize("exceptions", ["trap", "masked"])
def test_floating_point_environment_is_untouched(runner, program, settings, exceptions):
    run = runner.run_case("floating_point", exceptions, program=program, warnings=None, **settings)
    assert run.reference_values == {"raised": 0, "rounds_upward": 1}
    assert run.counts["call"] == 1


@pytest.mark.plain_build
def test_plugin_in_another_link_namespace(runner):
    plugin = cases.build("namespaces.c", plugin=True, flags=["-DPLUGIN"])
    runner.run_case("five_threads", plugin, program=cases.build("namespaces.c"), file="run.prof")
    profiles = [Profile(path) for path in runner.directory.iterdir()]
    harness.assert_same_items([each.counts for each in profiles], [{"host": 5}, {"plugin": 5}])
    assert [(each.info["threads"], each.info["ended"]) for each in profiles] == [(5, "exit")] * 2


def read_documented_system_calls() -> set[str]:
    text = (harness.SOURCE / "docs/guarantees.md").read_text()
    section = text.split("## System calls")[1].split("\n## ")[0]
    cells = [line.split("|")[2] for line in section.splitlines() if line.startswith("|")]
    return set(re.findall(r"`(\w+)`", " ".join(cells)))


def read_system_call_numbers() -> dict[str, int]:
    command = [
        *harness.CONFIG["cc"].split(),
        "-E",
        "-dM",
        "-include",
        "sys/syscall.h",
        "-xc",
        "/dev/null",
    ]
    definitions = re.findall(r"#define __NR_(\w+) (\d+)", harness.execute(*command).stdout)
    return {name: int(number) for name, number in definitions}


@pytest.mark.plain_build
@each_settings
def test_documented_system_calls_suffice(runner, program, settings):
    harness.require_configuration("the target x86-64", platform.machine() == "x86_64")
    numbers = read_system_call_numbers()
    # What the test program itself needs: to sleep, fork, wait, and run a thread.
    own_calls = {
        "exit_group",
        "wait4",
        "clone",
        "clone3",
        "set_robust_list",
        "rseq",
        "mprotect",
        "exit",
        "rt_sigaction",
        "brk",
    }
    options = {
        **settings,
        "mode": None,
        "env": {"START_MODE": settings["mode"]},
        "file": "run.prof",
    }

    def run_with(calls: set[str]) -> dict[str, int]:
        allowed = [numbers[name] for name in calls | own_calls]
        return runner.run_case(
            "seccomp", *allowed, program=program, warnings=None, **options
        ).reference_values

    documented = read_documented_system_calls()
    # The filter works, and this run leaves a crash profile for the next to move.
    assert run_with(documented - {"getsid", "unlink"})["forbidden"] > 0
    for _ in range(2):
        result = run_with(documented)
        forbidden = [name for name, number in numbers.items() if number == result.get("forbidden")]
        assert (forbidden, result.get("finished")) == ([], 1)
        assert Profile(runner.directory / "run.prof").info["ended"] == "exit"


def test_report_escapes_names_as_the_tables_do(runner, program):
    names = {
        "a\nb\tc": r"a\nb\tc",
        "\x1b[31mred": r"\x1b[31mred",
        "\x9b31m": r"\u009b31m",
        os.fsdecode(b"\x9b32m"): "\ufffd32m",
        os.fsdecode(b"\xff\xed\xa0\x80\xc0\xaf"): "\ufffd" * 6,
        "\u202ertl": r"\u202ertl",
        "日本語": "日本語",
    }
    run = runner.run_case(
        "report_names", *names, program=program, report=1, warnings=2 + len(names)
    )
    harness.assert_same_items([line.split()[0] for line in run.warnings[2:]], names.values())
    table = harness.run_profile_dump("--view=summary", run.path).stdout
    assert all(escaped in table for escaped in names.values())


@pytest.mark.plain_build
@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_running_process_in_another_time_namespace(runner):
    prefix = cases.require_namespaces("--time", "--monotonic=86400", "--fork")
    start = time.monotonic_ns()
    command = [*prefix, cases.build("restarts.c"), "hang"]
    process = runner.start_program(*command, mode="accum", clock=runner.clock)
    runner.await_case(process)
    time.sleep(0.05)
    age_ns = harness.find_row(harness.read_view(process.profile, "inflight"), "blocked")["age_ns"]
    cases.assert_time(age_ns, 50 * harness.MS, time.monotonic_ns() - start)
