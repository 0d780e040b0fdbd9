"""profile_ctl run. The adapters' own tests check what they record."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import adapters
import ctl
import harness
from ctl import read_scope_counts
from harness import Workspace


def read_proc_file(
    workspace: Workspace, file: str, *options: str, env: Any = None, **popen_options: Any
) -> str:
    """A file in /proc of a program that `run` has started with these options."""
    harness.require_feature("tools")
    env = harness.make_environment({"ASAN_OPTIONS": "verify_asan_link_order=0", **(env or {})})
    command: list[harness.Arg] = ["run", *options, "--", harness.build("ctl_target.c")]
    process = ctl.start(workspace, *command, stdin=subprocess.PIPE, env=env, **popen_options)
    assert process.stdout.readline() == "0\n"
    return os.fsdecode(Path(f"/proc/{process.pid}/{file}").read_bytes())


def read_variables(workspace: Workspace, *options: str, env: Any = None) -> dict[str, str]:
    items = read_proc_file(workspace, "environ", *options, env=env).split("\0")
    return dict(item.split("=", 1) for item in items if item)


def test_profiles_with_log_and_totals_by_default(workspace):
    ctl.run(
        "run", "--", harness.build("ctl_target.c"), input="call 9 0 step\n", cwd=workspace.directory
    )
    (profile,) = workspace.directory.glob("ctl_target_*.prof")
    assert read_scope_counts(profile) == {"step": 9}
    assert harness.read_view(profile, "info")[0]["mode"] == "log,accum"


def test_the_output_path_is_unaffected_by_a_wrapper_that_changes_directory(workspace):
    directory = workspace.directory / "100%p"
    (directory / "elsewhere").mkdir(parents=True)
    wrapper = ("sh", "-c", 'cd elsewhere && "$0"', harness.build("ctl_target.c"))
    ctl.run("run", "--mode", " Accum ", "-o", "%e.prof", *wrapper, input="", cwd=directory)
    assert harness.read_view(directory / "ctl_target.prof", "info")[0]["mode"] == "accum"


def test_options_override_the_environment_which_overrides_the_default(workspace):
    env = {"PROFILE_MODE": "stream", "PROFILE_FILE": "inherited.prof"}
    variables = read_variables(workspace, env=env)
    assert {name: variables[name] for name in env} == env
    variables = read_variables(
        workspace, "--mode=log", "-o", f"{workspace.directory}/option.prof", env=env
    )
    assert (variables["PROFILE_MODE"], variables["PROFILE_FILE"]) == (
        "log",
        f"{workspace.directory}/option.prof",
    )


def test_short_options_take_attached_values(workspace):
    variables = read_variables(
        workspace, "--mode", "log", "-maccum", f"-o{workspace.directory}/option.prof"
    )
    assert (variables["PROFILE_MODE"], variables["PROFILE_FILE"]) == (
        "accum",
        f"{workspace.directory}/option.prof",
    )


def test_passes_on_arguments_untouched():
    args = ["-ofile", "--malloc", "-o", "--", "", "a b", "\udcff", "--help"]
    for start in (["--", "printf"], ["printf"]):
        result = ctl.run("run", *start, "%s|", *args, text=False)
        assert result.stdout == os.fsencode("".join(f"{arg}|" for arg in args))


def test_passes_on_exit_status_and_signals(workspace):
    ctl.run("run", "--", "sh", "-c", "exit 42", status=42)
    process = ctl.start(
        workspace, "run", "--", harness.build("ctl_target.c"), stdin=subprocess.PIPE
    )
    process.stdout.readline()
    ctl.run("pause", process.pid)
    process.send_signal(signal.SIGUSR1)
    assert process.wait() == -signal.SIGUSR1


def test_says_why_it_cannot_start(workspace):
    (workspace.directory / "data").touch()
    ctl.assert_fails(
        workspace, "cannot run ./missing: No such file", "run", "./missing", status=127
    )
    ctl.assert_fails(workspace, "cannot run ./data: Permission denied", "run", "./data", status=126)
    ctl.assert_fails(workspace, "usage: profile_ctl run", "run", "--", status=2)
    ctl.assert_fails(
        workspace, "for --mode: expected", "run", "--mode=lgo", "echo", "ran", status=2
    )
    ctl.assert_fails(workspace, "expected a file name", "run", "-o", "-", "echo", "ran", status=2)


def test_refuses_to_preload_into_a_static_program(workspace):
    (workspace.directory / "alone.c").write_text("int main(void) { return 0; }\n")
    harness.execute("cc", "-static", "alone.c", "-o", "alone", cwd=workspace.directory)
    ctl.assert_fails(workspace, "./alone is static", "run", "--malloc", "./alone")
    ctl.run("run", "./alone", cwd=workspace.directory)


def test_says_if_a_program_has_no_function_hooks(workspace):
    def read_stderr(*command: harness.Arg) -> str:
        env = harness.make_environment({"ASAN_OPTIONS": "verify_asan_link_order=0"})
        return ctl.run(
            "run", "--functions", *command, cwd=workspace.directory, env=env, input=""
        ).stderr

    assert read_stderr(adapters.build_instrumented("calls.c"), "tree") == ""
    line = r"\Aprofile_ctl: .*ctl_target was not built with -finstrument-functions.*\n\Z"
    assert re.search(line, read_stderr(harness.build("ctl_target.c")))


def test_says_if_a_program_has_no_instrumentation(workspace):
    def read_stderr(*command: harness.Arg) -> str:
        return ctl.run("run", *command, cwd=workspace.directory, input="").stderr

    plain = harness.write_source("plain.c", "int main(void) { return 0; }\n")
    library = harness.write_source(
        "instrumented.c",
        '#include <ucsprof/profile.h>\nvoid f(void) { UCS_PROFILE_SAMPLE("a"); }\n',
    )
    assert "have no instrumentation" in read_stderr(harness.build(plain, link=None))
    assert "no ITT instrumentation" in read_stderr("--itt", harness.build(plain, link=None))
    for link in ("shared", "static"):
        assert read_stderr(harness.build("ctl_target.c", link=link)) == ""
    flags: list[harness.Arg] = ["-Wl,--no-as-needed", harness.build(library, plugin=True)]
    assert read_stderr(harness.build(plain, link=None, flags=flags)) == ""


def test_sets_up_each_adapter_from_the_build_tree(workspace):
    harness.require_feature("libdw")
    inherited = {"LD_PRELOAD": "libm.so.6"}
    variables = read_variables(workspace, "--functions", "--malloc", "--itt", env=inherited)
    adapter_paths = [
        f"{harness.TOOLS}/.libs/libucsprof-{name}.so" for name in ("malloc", "functions", "itt")
    ]
    assert variables["LD_PRELOAD"].split(":") == [*adapter_paths[:2], "libm.so.6"]
    assert variables["INTEL_LIBITTNOTIFY64"] == adapter_paths[2]
    assert "LD_PRELOAD" not in read_variables(workspace)


def test_finds_the_adapters_of_an_installation_that_was_moved(workspace):
    prefix = workspace.directory / "my tools"
    for directory in ("bin", "lib/ucsprof"):
        (prefix / directory).mkdir(parents=True)
    moved = shutil.copy(harness.PROFILE_CTL, prefix / "bin")
    adapter = Path(shutil.copy(harness.LIBDIR / "libucsprof-malloc.so", prefix / "lib/ucsprof"))
    assert str(adapter) in read_proc_file(workspace, "maps", "--malloc", executable=moved)
