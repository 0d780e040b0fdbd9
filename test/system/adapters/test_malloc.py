"""libucsprof-malloc.so: allocations per scope, and the live bytes."""

import re
from pathlib import Path
from typing import Any

import harness
import pytest
from adapters import (
    FUNCTIONS,
    ITT,
    MALLOC,
    OWN_MALLOC,
    build_instrumented,
    get_itt_flags,
    make_preload_env,
)
from harness import Arg, Row, Workspace

# The sanitizer brings its own malloc.
pytestmark = pytest.mark.no_sanitizer

# Scope: allocations and bytes.
FAMILY = {
    "malloc": (1, 10),
    "calloc": (1, 21),
    "realloc": (2, 5008),
    "reallocarray": (1, 42),
    "memalign": (1, 33),
    "aligned_alloc": (1, 192),
    "posix_memalign": (1, 35),
    "valloc": (1, 36),
    "pvalloc": (1, 37),
    "strdup": (1, 6),
    "new": (1, 4),
    "new[]": (1, 39),
    "nothrow new": (1, 8),
    "aligned new": (1, 128),
    "failures": (0, 0),
}
# What libc allocates for a thread, or an idle main thread has yet to publish.
THREAD_BYTES = 1024


def build_program() -> Path:
    return harness.build("adapters/allocations.cpp")


def read_allocations(profile: Path) -> dict[str, tuple[int, int]]:
    rows = harness.read_view(profile, "summary")
    return {row["name"]: (row["allocations"] or 0, row["allocated"] or 0) for row in rows}


def read_live_bytes(profile: Path) -> Row:
    return harness.find_row(harness.read_view(profile, "counters"), "malloc live bytes")


def find_tbb_allocator() -> Path:
    """It has operators new and delete of its own, as jemalloc and tcmalloc do."""
    found = harness.execute("gcc", "-print-file-name=libtbbmalloc_proxy.so.2").stdout.strip()
    return harness.require_file("libtbb-dev", found)


def run_counted(
    workspace: Workspace,
    *command: Arg,
    after: tuple[Path, ...] = (),
    mode: str = "accum",
    status: int = 0,
) -> Any:
    env = make_preload_env(MALLOC, *after)
    result = workspace.run_program(*command, mode=mode, env=env, status=status)
    assert result.stderr == ""
    assert harness.read_view(result.profile, "info")[0]["dropped"] == 0
    return result


def measure_baseline(workspace: Workspace) -> int:
    """The bytes that libc and libstdc++ never free."""
    return read_live_bytes(run_counted(workspace, build_program(), "nothing").profile)["last"]


def assert_family_counts(profile: Path) -> None:
    found = read_allocations(profile)
    assert {name: found[name] for name in FAMILY} == FAMILY


@pytest.mark.parametrize("mode", ("accum", "log,accum"))
def test_counts_each_function_in_its_scope(workspace, mode):
    profile = run_counted(workspace, build_program(), "family", mode=mode).profile
    assert_family_counts(profile)
    assert read_live_bytes(profile)["last"] == measure_baseline(workspace)


def test_counts_once_over_another_allocator(workspace):
    assert_family_counts(
        run_counted(workspace, build_program(), "family", after=(find_tbb_allocator(),)).profile
    )


def test_live_bytes_follow_memory_freed_on_another_thread(workspace):
    base, result = measure_baseline(workspace), run_counted(workspace, build_program(), "handoff")
    peak = base + int(result.stdout)
    assert read_allocations(result.profile)["produce"] == (100_000, 10_000_000)
    assert peak - THREAD_BYTES <= read_live_bytes(result.profile)["max"] <= peak + THREAD_BYTES
    assert base <= read_live_bytes(result.profile)["last"] <= base + THREAD_BYTES


def test_sized_frees_lower_the_live_bytes(workspace):
    source = "adapters/sized_free.c"
    allocator = harness.build(source, flags=["-DALLOCATOR"], plugin=True, link=None)
    program = harness.build(source, flags=["-fno-builtin", allocator], link=None)
    live_bytes = read_live_bytes(run_counted(workspace, program).profile)
    assert live_bytes["last"] < 4096
    assert 4096 <= live_bytes["max"] < 2 * 4096


def run_deep_binding(workspace, binding, *plugin_flags, **options):
    source = "adapters/deep_binding.c"
    flags = ["-fno-builtin", "-DPLUGIN", *plugin_flags]
    plugin = harness.build(source, flags=flags, plugin=True, link=None)
    program = harness.build(source, flags=["-fno-builtin"], link=None)
    return run_counted(workspace, program, plugin, binding, **options)


@pytest.mark.parametrize("binding, hash_style", [("now", "gnu"), ("lazy", "sysv")])
def test_a_library_opened_with_deepbind_is_counted(workspace, binding, hash_style):
    profile = run_deep_binding(workspace, binding, f"-Wl,--hash-style={hash_style}").profile
    live_bytes = read_live_bytes(profile)
    assert 4096 <= live_bytes["max"] < 8 * 4096
    assert live_bytes["max"] - live_bytes["last"] >= 4096


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_a_library_opened_with_deepbind_keeps_its_own_allocator(workspace, hash_style):
    flags = ["-fno-builtin", "-DALLOCATOR", f"-Wl,--hash-style={hash_style}"]
    allocator = harness.build("adapters/deep_binding.c", flags=flags, plugin=True, link=None)
    run_deep_binding(workspace, "lazy", "-Wl,--no-as-needed", allocator, status=42)


def test_a_short_small_peak_is_not_missed(workspace):
    base, result = measure_baseline(workspace), run_counted(workspace, build_program(), "peak")
    assert read_live_bytes(result.profile)["max"] == base + int(result.stdout)


def test_finished_threads_leave_their_bytes(workspace):
    base, result = measure_baseline(workspace), run_counted(workspace, build_program(), "threads")
    leaked = base + int(result.stdout)
    assert leaked <= read_live_bytes(result.profile)["last"] <= leaked + THREAD_BYTES


def test_plugins_with_thread_local_data_come_and_go(workspace):
    plugin = harness.build("adapters/thread_local.c", plugin=True, link=None)
    profile = run_counted(workspace, build_program(), "plugins", plugin).profile
    assert harness.find_row(harness.read_view(profile, "summary"), "plugin")["count"] == 200
    assert 0 <= read_live_bytes(profile)["last"] - measure_baseline(workspace) <= 3 * 8192


def test_new_keeps_its_handler_its_exception_and_its_replacement(workspace):
    loader = harness.build("adapters/loader.c", link=None)
    plain = harness.build("adapters/operators.cpp", plugin=True, link=None)
    own = harness.build("adapters/operators.cpp", flags=["-DOWN"], plugin=True, link=None)
    # A C program that opens C++, a C++ program, and a library that replaces the operators.
    for command, after, expected in (
        ((loader, "cycle", 1, 1, plain), (), "own 0, handled 1, thrown"),
        ((loader, "cycle", 1, 1, plain), (plain,), "own 0, handled 1, thrown"),
        ((loader, "cycle", 1, 1, own), (own,), "own 2, handled 0, thrown"),
    ):
        assert run_counted(workspace, *command, after=after).stdout.split("\n")[0] == expected


def test_warns_and_counts_nothing_with_the_programs_own_malloc_or_a_sanitizer(workspace):
    own = harness.build("adapters/own_malloc.c", flags=OWN_MALLOC, link=None)
    checked = harness.build("adapters/calls.c", flags=["-fsanitize=thread"], link=None)
    for each in (own, checked):
        result = workspace.run_program(each, "jump", mode="accum", env=make_preload_env(MALLOC))
        assert re.search(r"\Aucsprof: allocations are not counted: .*\n\Z", result.stderr)


def test_naming_functions_is_not_counted(workspace):
    traced = build_instrumented("allocations.cpp", link="shared")
    for order in ((MALLOC, FUNCTIONS), (FUNCTIONS, MALLOC)):
        profile = workspace.record(traced, "family", mode="accum", env=make_preload_env(*order))
        assert_family_counts(profile)
        assert read_allocations(profile)["family()"] == (0, 0)
        assert read_live_bytes(profile)["last"] == measure_baseline(workspace)


def test_the_itt_collectors_handles_are_not_counted(workspace):
    tasks = harness.build("adapters/itt.c", flags=get_itt_flags(), link=None)
    profile = workspace.record(
        tasks, "tasks", mode="accum", env={**make_preload_env(MALLOC), **ITT}
    )
    assert read_allocations(profile)["outer"] == (0, 0)
