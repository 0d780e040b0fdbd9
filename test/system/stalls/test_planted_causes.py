"""Each cause, planted in a real process of an ordinary user, is named with its evidence."""

import os
import platform
import subprocess

import cases
import harness
import pytest
import stall_reader
from harness import MS
from stall_reader import PLANTED_CAUSES

# On a loaded machine the watchdog can wait some 30 ms for a CPU.
ROUNDS, DURATION_MS = 3, 80


def plant(runner, case, rounds=ROUNDS, duration_ms=DURATION_MS, *args, **options):
    """Returns the profile, and a stall for each round."""
    program = harness.build("stalls/planted.c")
    profile = runner.run_case(
        case, rounds, duration_ms, *args, program=program, warnings=None, **options
    )
    harness.require_switches("".join(profile.warnings))
    assert profile.warnings == []
    stalls = stall_reader.list_planted(stall_reader.read_section(profile.path), rounds)
    assert len(stalls) == rounds
    return profile, stalls


def find_parts(stalls, cause):
    """The longest part with `cause` of each stall. The watchdog may have missed one stall."""
    parts = [stall.find_part(cause) for stall in stalls if stall.get_cause("preempted") == cause]
    assert len(parts) >= len(stalls) - 1, [stall.times for stall in stalls]
    return parts


@pytest.mark.parametrize(
    "case",
    ["lock", *(f"{kind}_mutex" for kind in "recursive adaptive robust shared inheriting".split())],
)
def test_mutex_with_its_holder_and_the_holders_scopes(runner, case):
    profile, stalls = plant(runner, case, 2)
    for stall, holder in zip(stalls, profile.reference_lists["holder"], strict=True):
        part = stall.find_part("lock")
        assert (part.object, part.system_call) == ("mutex", "futex")
        assert part.entry["ADDRESS"] == profile.reference_values["address"]
        assert part.entry["HOLDER_TID"] == holder
        assert part.holder_scopes == ["maintenance", "rebuild_index"]
        assert 0.7 * DURATION_MS * MS <= part.time <= stall.duration
        assert len(part.stacks) == 1 and len(part.stacks[0]["MEMORY"]) > 0


def test_other_futex_has_an_address_and_no_holder(runner):
    profile, stalls = plant(runner, "futex")
    for part in find_parts(stalls, "lock"):
        assert (part.object, part.entry["HOLDER_TID"]) == ("futex", 0)
        assert part.entry["ADDRESS"] == profile.reference_values["address"]


def test_file_lock_has_its_path(runner):
    for part in find_parts(plant(runner, "file_lock")[1], "lock"):
        assert (part.system_call, part.path) == ("flock", f"{runner.directory}/locked.db")


def test_pipe_has_its_descriptor_and_inode(runner):
    profile, stalls = plant(runner, "io")
    for part in find_parts(stalls, "io"):
        assert part.system_call == "read"
        assert part.path == f"pipe:[{profile.reference_values['inode']}]"
        assert part.entry["DESCRIPTOR"] == profile.reference_values["fd"] + 1


@pytest.mark.threads
def test_socket_has_both_addresses(runner):
    profile, stalls = plant(runner, "tcp")
    expected = "socket 127.0.0.1:{client_port} -> 127.0.0.1:{server_port}"
    for part in find_parts(stalls, "io"):
        assert part.path == expected.format(**profile.reference_values)


@pytest.mark.parametrize("case", ["sleeping", "short_sleeps"])
def test_sleep_has_its_system_call(runner, case):
    for part in find_parts(plant(runner, case)[1], "sleep"):
        assert part.system_call == "clock_nanosleep"


def test_cpu_has_samples_in_the_function(runner):
    profile, stalls = plant(runner, "cpu")
    start = profile.reference_values["function"]
    for part in find_parts(stalls, "cpu"):
        assert 0.7 * DURATION_MS * MS <= part.time
        assert sum(0 <= pc - start < 2048 for pc in part.samples) >= 0.7 * len(part.samples) > 7
        assert [stack["REGISTER_MASK"].bit_count() > 10 for stack in part.stacks] == [True] * 3


@pytest.mark.plain_build
def test_page_faults_are_counted(runner):
    profile, stalls = plant(runner, "page_faults", 2)
    for stall, touched in zip(stalls, profile.reference_lists["faults"], strict=True):
        entry = stall.find_part("page_faults").entry
        assert 0.6 * touched <= entry["MINOR_FAULTS"] <= touched + 20
        assert entry["MAJOR_FAULTS"] == 0


@pytest.mark.plain_build
@pytest.mark.parametrize(("case", "name"), [("forking", "fork"), ("unmapping", "munmap")])
def test_system_call_that_never_blocks_is_named(runner, case, name):
    harness.require_configuration("x86-64", name == "fork" or platform.machine() == "x86_64")
    for part in find_parts(plant(runner, case, 3, 15)[1], "syscall"):
        assert (part.system_call, len(part.stacks)) == (name, 1)


@pytest.mark.plain_build
def test_munmap_that_blocks_the_watchdog_is_no_page_fault_and_no_stop(runner):
    """At a process's first stall the watchdog maps memory, which waits for the munmap()."""
    _, (stall,) = plant(runner, "unmapping", 1, 15)
    assert stall.times["stopped"] == 0 and stall.times["page_faults"] <= stall.duration / 3


@pytest.mark.threads
def test_stop_signal(runner):
    for part in find_parts(plant(runner, "stopping")[1], "stopped"):
        assert part.object == "signal" and part.time >= 0.5 * DURATION_MS * MS


def test_time_is_split_among_several_causes(runner):
    profile, stalls = plant(runner, "mixed", 2)
    for index, stall in enumerate(stalls):
        least = {"cpu": DURATION_MS * MS, "sleep": 2 * DURATION_MS * MS, "lock": DURATION_MS * MS}
        for cause, planted in least.items():
            measured = profile.reference_lists[cause][index]
            # Readings are 1/32 of the call's age apart, which preemption can make large.
            tolerance = max(0.3 * planted, stall.duration / 16)
            assert planted - tolerance <= stall.times[cause] <= measured + tolerance, stall.times
        assert stall.times["unknown"] <= 0.15 * stall.duration


@pytest.mark.parametrize("case", ["lock", "io", "cpu"])
def test_untimed_call_under_the_fast_clock(runner, case):
    profile, stalls = plant(runner, case, ROUNDS, DURATION_MS, 200_000, clock="fast")
    assert len(profile.read_log("work")) < 200_000 * ROUNDS
    find_parts(stalls, case)


@pytest.mark.plain_build
def test_functions_adapter(runner):
    harness.require_feature("libdw")
    program = harness.build("stalls/planted.c", flags=["-finstrument-functions", "-g"])
    prefix = [harness.PROFILE_CTL, "run", "--functions", "--"]
    # The watchdog may look while the process changes its user, and then warns.
    profile = runner.run_case("lock", 2, DURATION_MS, program=program, prefix=prefix, warnings=None)
    stalls = stall_reader.list_stalls(stall_reader.read_section(profile.path))
    parts = [stall.find_part("lock") for stall in stalls if stall.name == "take_mutex"]
    assert [part.entry["HOLDER_TID"] for part in parts] == profile.reference_lists["holder"]
    assert all("let_stall_last" in part.holder_scopes for part in parts)


@pytest.fixture
def busy_cores(runner):
    for _ in os.sched_getaffinity(0):
        process = subprocess.Popen(["sh", "-c", "while :; do :; done"])
        runner.add_cleanup(process.wait)
        runner.add_cleanup(process.kill)


@pytest.mark.timing
@pytest.mark.plain_build
@pytest.mark.parametrize("case", PLANTED_CAUSES)
def test_cause_is_right_with_every_core_busy(runner, busy_cores, case):
    """The benchmark has the rate in 100 runs. This bound fails if that falls to about 80."""
    rounds = 8 if PLANTED_CAUSES[case] == "syscall" else 24
    profile, stalls = plant(runner, case, rounds, 15)
    assert sum(stall_reader.has_planted_cause(stall, case) for stall in stalls) >= rounds * 7 / 8
    assert case == "stopping" or not any(stall.times["stopped"] for stall in stalls)
    for stall, holder in zip(stalls, profile.reference_lists["holder"]):
        assert {part.entry["HOLDER_TID"] for part in stall.parts} <= {0, holder}


@pytest.mark.plain_build
def test_a_stall_never_gets_the_holder_of_the_next_one(runner):
    """Each round has a new holder. With eight processes, a watchdog is often preempted."""
    program = harness.build("stalls/planted.c")
    processes = [
        runner.start_program(
            program, "lock", 200, 4, mode="accum", extra="stalls", file=f"{n}.prof"
        )
        for n in range(8)
    ]
    holder_counts = []
    for process in processes:
        profile = runner.finish_case(process)
        holders = set(profile.reference_lists["holder"])
        for stall in stall_reader.list_stalls(stall_reader.read_section(profile.path)):
            holder_counts.append(len({part.entry["HOLDER_TID"] for part in stall.parts} & holders))
    assert max(holder_counts) == 1


@pytest.mark.parametrize("name", ["cpu.stat", "cpu.stat.local"])
def test_cgroup_throttling(runner, name):
    """The cgroup's file `name` is a mock, by which 30 ms of a wait for a CPU were throttling."""
    script = (
        "mount -t tmpfs tmpfs /sys/fs/cgroup && mkdir /sys/fs/cgroup/cpu && cd /sys/fs/cgroup && "
        f"echo throttled_usec 0 | tee cpu.stat >{name} && ln cpu.stat* cpu && "
        'cd "$OLDPWD" && PROFILE_EXTRA=stalls exec "$@"'
    )
    profile = runner.run_case(
        "throttled",
        f"/sys/fs/cgroup/{name}",
        program=harness.build("stalls/judged.c"),
        prefix=[*cases.require_namespaces("--mount"), "sh", "-c", script, "sh"],
        extra=None,
    )
    (stall,) = stall_reader.list_planted(stall_reader.read_section(profile.path), 1)
    part = stall.find_part("stopped")
    assert part.object == "quota" and 29 * MS <= part.time <= 32 * MS
