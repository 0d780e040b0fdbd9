"""libucsprof-functions.so: a scope for each instrumented call, under its right name."""

import shutil
import signal
import socket
from pathlib import Path
from typing import Any

import harness
import pytest
from adapters import FUNCTIONS, OWN_MALLOC, build_instrumented, make_preload_env
from harness import MS, Arg, Workspace, assert_same_items, read_counts, read_path_counts

# fibonacci(15) makes 2 * 987 - 1 calls.
TREE = {"main": 1, "tree": 1, "branch": 100, "leaf": 300, "fibonacci": 1973, "nap": 1}
BUILD_ID = "-Wl,--build-id"
NO_BUILD_ID = "-Wl,--build-id=none"


def read_offsets(binary: Path) -> dict[str, int]:
    lines = harness.execute("nm", "--defined-only", binary).stdout.splitlines()
    return {name: int(address, 16) for address, _, name in map(str.split, lines)}


def build_plugin(name: str, *flags: str) -> Path:
    return build_instrumented("plugin.c", [f"-DNAME={name}", *flags], plugin=True)


def run_traced(workspace: Workspace, *command: Arg, mode: str = "accum", **options: Any) -> Any:
    result = workspace.run_program(*command, mode=mode, env=make_preload_env(FUNCTIONS), **options)
    assert result.stderr == ""
    return result


def count_calls(workspace: Workspace, *command: Arg, **options: Any) -> dict[str, int]:
    return read_counts(run_traced(workspace, *command, **options).profile)


def replace_file(workspace: Workspace, binary: Path, name: str) -> Path:
    """Puts a new file under that name, as a linker does."""
    shutil.copy(binary, workspace.directory / "new")
    return (workspace.directory / "new").rename(workspace.directory / name)


def start_traced(workspace: Workspace, *command: Arg) -> Any:
    process = workspace.start_program(*command, mode="accum", env=make_preload_env(FUNCTIONS))
    assert process.stdout.readline() == "ready\n"
    return process


class TestCalls:
    @pytest.mark.parametrize("mode", harness.MODES)
    def test_counts_and_times_every_call(self, workspace, mode):
        result = run_traced(workspace, build_instrumented("calls.c"), "tree", mode=mode)
        rows = harness.read_view(result.profile, "summary")
        assert_same_items([(row["name"], row["count"]) for row in rows], TREE.items())
        nap = harness.find_row(rows, "nap")["total_ns"]
        assert 19.9 * MS <= nap <= int(result.stdout) * 1.01
        assert read_path_counts(result.profile)["main;tree;branch;leaf"] == 300

    def test_gives_file_and_line_however_the_program_was_built(self, workspace):
        lines = (harness.PROGRAMS / "adapters/calls.c").read_text().splitlines()
        line = lines.index("FUNCTION static void leaf(void)") + 1
        builds = [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"], ["-O0", "-gdwarf-4", NO_BUILD_ID]]
        programs = [build_instrumented("calls.c", flags) for flags in builds]
        if not harness.SANITIZERS:
            programs.append(build_instrumented("calls.c", compiler=harness.require_clang()))
        for program in programs:
            leaf = harness.find_row(
                harness.read_view(run_traced(workspace, program, "tree").profile, "summary"), "leaf"
            )
            assert (leaf["count"], Path(leaf["file"]).name) == (300, "calls.c")
            assert line <= leaf["line"] <= line + 1

    def test_demangles_cxx_and_survives_an_exception(self, workspace):
        profile = run_traced(workspace, build_instrumented("shapes.cpp")).profile
        found = read_path_counts(profile)
        assert found["main;int geometry::twice<int>(int)"] == 2
        assert found["main;long geometry::twice<long>(long)"] == 1
        # clang calls no exit hook for an exception, so the second area() may lie under fail().
        fail = harness.find_row(harness.read_view(profile, "summary"), "geometry::fail()")
        assert fail["count"] + (fail["mismatched"] or 0) == 1
        area = "geometry::Square::area(int) const"
        assert sum(n for path, n in found.items() if path.endswith(area)) == 2

    @pytest.mark.plain_build
    @pytest.mark.parametrize(
        ("flag", "expected"),
        [
            ("-g", {"heat;solver::relax;solver::relax::step", "heat;report"}),
            ("-g0", {"MAIN__;solver::relax;step.0", "MAIN__;report_"}),
        ],
    )
    def test_demangles_fortran(self, workspace, flag, expected):
        harness.require_feature("libdw")
        command = [harness.require_program("gfortran"), flag, "-finstrument-functions"]
        harness.execute(*command, harness.PROGRAMS / "adapters/heat.f90", cwd=workspace.directory)
        paths = read_path_counts(run_traced(workspace, workspace.directory / "a.out").profile)
        assert {f"main;{path}" for path in expected} <= set(paths)

    def test_longjmp_leaves_later_calls_in_place(self, workspace):
        assert (
            read_path_counts(run_traced(workspace, build_instrumented("calls.c"), "jump").profile)[
                "main;jump;nap"
            ]
            == 1
        )

    def test_filters_apply_by_name_and_by_module(self, workspace):
        rest = {name: count for name, count in TREE.items() if name not in ("leaf", "fibonacci")}
        assert (
            count_calls(workspace, build_instrumented("calls.c"), "tree", filter="-leaf,-fib*")
            == rest
        )
        apple, melon = (
            replace_file(workspace, build_plugin(name), f"{name}.so") for name in ("apple", "melon")
        )
        found = count_calls(
            workspace,
            build_instrumented("loader.c"),
            "cycle",
            1,
            1,
            apple,
            melon,
            filter="melon.so",
        )
        assert found == {"opening": 1, "run": 1, "melon": 2}

    def test_works_linked_in_place_of_preloaded(self, workspace):
        program = build_instrumented("calls.c", [FUNCTIONS, f"-Wl,-rpath,{harness.LIBDIR}"])
        assert read_counts(workspace.record(program, "tree")) == TREE

    @pytest.mark.no_sanitizer  # The whole build has one.
    def test_a_program_with_a_sanitizer_runs_as_before(self, workspace):
        clang = harness.require_clang()
        for sanitizer in ("address", "thread"):
            program = build_instrumented("calls.c", [f"-fsanitize={sanitizer}"], compiler=clang)
            assert count_calls(workspace, program, "tree") == TREE

    def test_switched_off_it_leaves_no_file(self, workspace):
        workspace.run_program(
            build_instrumented("calls.c"), "tree", env=make_preload_env(FUNCTIONS)
        )
        assert list(workspace.directory.iterdir()) == []


class TestNames:
    def test_a_killed_run_keeps_its_names_without_the_program(self, workspace):
        program = replace_file(workspace, build_instrumented("calls.c"), "program")
        process = start_traced(workspace, program, "late")
        # Replaced on disk before branch() is first called.
        replace_file(workspace, build_instrumented("shapes.cpp"), "program")
        process.stdin.write("\n")
        process.stdin.flush()
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGKILL)
        process.wait()
        program.unlink()
        found = read_counts(process.profile)
        assert (found["branch"], found["leaf"]) == (1, 3)
        still_open = {row["name"] for row in harness.read_view(process.profile, "inflight")}
        assert still_open == {"main", "late"}

    @pytest.mark.parametrize("flag", (BUILD_ID, NO_BUILD_ID))
    def test_a_library_replaced_on_disk_keeps_its_names(self, workspace, flag):
        replace_file(workspace, build_plugin("apple", "-DQUIET", flag), "fruit.so")
        process = start_traced(workspace, build_instrumented("loader.c"), "late", "./fruit.so")
        replace_file(workspace, build_plugin("melon", "-DQUIET", flag), "fruit.so")
        process.communicate("\n")
        found = read_counts(process.profile)
        assert found == {"run": 1, "apple": 1}

    def test_a_library_first_seen_after_it_was_replaced_gets_offsets(self, workspace):
        # Without start files a library does not announce itself.
        # Without a build id, only other code tells two files apart.
        for flag, change in ((BUILD_ID, "-DQUIET"), (NO_BUILD_ID, "-UQUIET")):
            apple = build_plugin("apple", "-DQUIET", "-nostartfiles", flag)
            replace_file(workspace, apple, "fruit.so")
            process = start_traced(
                workspace, build_instrumented("loader.c"), "late", workspace.directory / "fruit.so"
            )
            replace_file(
                workspace, build_plugin("melon", change, "-nostartfiles", flag), "fruit.so"
            )
            process.communicate("\n")
            expected = {f"fruit.so+{read_offsets(apple)[name]:#x}": 1 for name in ("run", "apple")}
            assert read_counts(process.profile) == expected

    def test_stripped_functions_show_as_offsets(self, workspace):
        program = build_instrumented("calls.c", ["-rdynamic"])
        harness.execute("strip", program, "-o", workspace.directory / "stripped")
        expected = {
            name
            if name in ("main", "branch")
            else f"stripped+{read_offsets(program)[name]:#x}": count
            for name, count in TREE.items()
        }
        assert count_calls(workspace, workspace.directory / "stripped", "tree") == expected

    def test_uses_a_separate_debug_file_only_of_the_same_build(self, workspace):
        stripped, debug = workspace.directory / "stripped", workspace.directory / "stripped.debug"
        keep_debug = ("objcopy", "--only-keep-debug", "--compress-debug-sections")
        for flag in (BUILD_ID, NO_BUILD_ID):
            program = build_instrumented("calls.c", [flag])
            harness.execute(*keep_debug, program, debug)
            harness.execute("objcopy", "-S", f"--add-gnu-debuglink={debug}", program, stripped)
            assert count_calls(workspace, stripped, "tree") == TREE

            harness.execute(
                *keep_debug, build_instrumented("calls.c", [flag, "-Dleaf=loaf"]), debug
            )
            found = count_calls(workspace, stripped, "tree")
            assert found[f"stripped+{read_offsets(program)['leaf']:#x}"] == 300

    def test_keeps_no_descriptor_and_asks_no_server(self, workspace):
        harness.execute(
            "strip", build_instrumented("calls.c"), "-o", workspace.directory / "stripped"
        )
        with socket.create_server(("127.0.0.1", 0)) as server:
            url = f"http://127.0.0.1:{server.getsockname()[1]}"
            env: dict = {
                **make_preload_env(FUNCTIONS),
                "DEBUGINFOD_URLS": url,
                "DEBUGINFOD_TIMEOUT": "1",
            }
            for program in (workspace.directory / "stripped", build_instrumented("calls.c")):
                result = workspace.run_program(program, "descriptors", mode="accum", env=env)
                assert len(harness.read_view(result.profile, "summary")) == 2
                files = {line for line in result.stdout.splitlines() if line.startswith("/")}
                live_file = str(workspace.directory / ".ucsprof-")
                allowed_prefixes = ("/dev/", "/proc/", str(result.profile), live_file)
                assert [file for file in files if not file.startswith(allowed_prefixes)] == []
            server.setblocking(False)
            pytest.raises(BlockingIOError, server.accept)


def cycle_plugins(
    workspace: Workspace, threads: int, rounds: int, *flags: str
) -> tuple[dict[str, int], int, int]:
    plugins = [build_plugin(name, *flags) for name in ("apple", "melon")]
    result = run_traced(
        workspace, build_instrumented("loader.c"), "cycle", threads, rounds, *plugins
    )
    reused, growth_kib = map(int, result.stdout.split())
    return read_counts(result.profile), reused, growth_kib


class TestPlugins:
    @pytest.mark.parametrize("flag", (BUILD_ID, NO_BUILD_ID, "-nostartfiles"))
    def test_another_library_at_the_same_address_gets_its_own_names(self, workspace, flag):
        found, reused, growth_kib = cycle_plugins(workspace, 1, 500, flag)
        expected = {"opening": 1000, "run": 1000, "apple": 1000, "melon": 1000}
        assert found == expected
        if not harness.SANITIZERS:
            assert reused > 900
            assert growth_kib < 2048

    @pytest.mark.no_sanitizer  # The sanitizers refuse RTLD_DEEPBIND.
    @pytest.mark.parametrize("binding", ("RTLD_NOW", "RTLD_LAZY"))
    @pytest.mark.parametrize("flag", ("-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt"))
    def test_a_library_opened_with_deepbind_is_recorded(self, workspace, binding, flag):
        loader = build_instrumented("loader.c", [f"-DOPEN_FLAGS={binding}|RTLD_DEEPBIND"])
        found = count_calls(workspace, loader, "cycle", 1, 3, build_plugin("apple", flag))
        assert found == {"opening": 3, "run": 3, "apple": 6}

    def test_a_close_that_the_adapter_does_not_see_gives_no_wrong_name(self, workspace):
        loader = build_instrumented("loader.c", ["-DUNSEEN_CLOSE"])
        found = count_calls(
            workspace, loader, "cycle", 1, 10, build_plugin("apple"), build_plugin("melon")
        )
        assert (found["apple"], found["melon"]) == (20, 20)

    def test_names_stay_right_while_two_threads_open_and_close(self, workspace):
        profile = run_traced(
            workspace,
            build_instrumented("loader.c"),
            *("cycle", 2, 500),
            *(
                replace_file(workspace, build_plugin(name), f"{name}.so")
                for name in ("apple", "melon")
            ),
        ).profile
        rows = harness.read_view(profile, "tree")
        for name in ("apple", "melon"):
            calls = sum(row["count"] for row in rows if row["path"] == f"run;{name}")
            assert calls == 999


ALL_FUNCTIONS = {f"f{index:04o}" for index in range(2048)}


class TestFirstHits:
    @pytest.mark.threads
    def test_threads_race_for_each_function(self, workspace):
        found = count_calls(workspace, build_instrumented("first_hits.c"), "threads")
        assert found == dict.fromkeys(ALL_FUNCTIONS, 4)

    def test_in_a_signal_handler_on_a_small_stack_that_interrupts_malloc(self, workspace):
        found = count_calls(workspace, build_instrumented("first_hits.c"), "signals", timeout=30)
        assert found == dict.fromkeys(ALL_FUNCTIONS, 1)

    @pytest.mark.no_sanitizer  # The sanitizer brings its own malloc.
    def test_inside_the_programs_own_malloc(self, workspace):
        program = build_instrumented("own_malloc.c", OWN_MALLOC)
        assert read_path_counts(run_traced(workspace, program).profile)["malloc;run;apple"] == 1

    def test_in_a_child_forked_while_another_thread_resolves(self, workspace):
        result = run_traced(
            workspace,
            build_instrumented("first_hits.c"),
            "forks",
            file=workspace.directory / "%p.prof",
        )
        children = int(result.stdout)
        expected = {**dict.fromkeys(ALL_FUNCTIONS, 1), "f0000": 1 + children, "in_child": children}
        assert read_counts(workspace.directory) == expected
