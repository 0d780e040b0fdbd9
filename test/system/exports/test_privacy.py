"""Exports hold no private strings by default, and the prof export is as private as its inputs."""

import os
from pathlib import Path

import harness
import pytest
import ucx
from exporting import export_as_text
from harness import Workspace

SECRET = "--password=hunter2"
SHAREABLE_FORMATS = ("html", "perfetto", "chrome", "paraver", "folded", "pprof")


def record_secret(workspace: Workspace, **options) -> Path:
    return workspace.record(harness.build("exports/edge_cases.c"), "steps", 3, SECRET, **options)


@pytest.mark.parametrize("name", SHAREABLE_FORMATS)
def test_arguments_are_left_out(workspace, name):
    text = export_as_text(workspace, name, record_secret(workspace))
    assert "step" in text
    assert "hunter2" not in text


@pytest.mark.parametrize("name", ("html", "perfetto", "chrome", "paraver", "pprof"))
def test_option_includes_the_command_line(workspace, name):
    text = export_as_text(workspace, name, "--include-command-line", record_secret(workspace))
    assert f"steps 3 {SECRET}" in text


@pytest.mark.parametrize("name", SHAREABLE_FORMATS)
def test_directories_of_damaged_inputs_are_left_out(workspace, name):
    directory = workspace.directory / "secret project"
    directory.mkdir()
    profile = directory / "run.prof"
    record_secret(workspace, file=profile)
    profile.write_bytes(profile.read_bytes()[:-8])
    text = export_as_text(workspace, name, profile, status=1)
    assert "secret" not in text and " project" not in text
    assert name != "html" or "run.prof: " in text


def test_directory_of_a_missing_live_file_is_left_out(workspace):
    directory = workspace.directory / "secret project"
    directory.mkdir()
    program = harness.build("exports/edge_cases.c")
    workspace.record(program, "die", 3, file=directory / "run.prof", status=-9)
    (live_file,) = directory.glob(".*.live")
    live_file.unlink()
    inputs = (directory / "run.prof", record_secret(workspace))
    text = export_as_text(workspace, "html", *inputs, status=1)
    assert live_file.name in text
    assert "secret" not in text and " project" not in text
    assert str(live_file) in export_as_text(
        workspace, "html", "--include-command-line", *inputs, status=1
    )


def test_ucx_variables_are_left_out(workspace):
    """Only format 3, which newer releases of UCX write, has them."""
    program = harness.build("ucx_writer.c", flags=ucx.require_conda_ucx().flags, link=None)
    env = ucx.make_env("log")
    env["UCX_LOG_FILE"] = "hunter2"
    workspace.run_program(program, 1, env=env)
    profile = workspace.directory / "ucx.prof"
    assert "hunter2" in export_as_text(workspace, "html", "--include-command-line", profile)
    for name in ("html", "chrome", "paraver", "folded"):
        assert "hunter2" not in export_as_text(workspace, name, profile), name


@pytest.mark.parametrize(
    "input_modes, existing_mode, expected",
    [
        ((0o600,), None, 0o600),
        ((0o644,), None, 0o644),
        ((0o644, 0o640), None, 0o640),
        ((0o600, 0o644), 0o666, 0o600),
        ((0o644,), 0o600, 0o600),
    ],
)
def test_prof_export_is_as_private_as_its_inputs(workspace, input_modes, existing_mode, expected):
    profiles = [record_secret(workspace) for _ in input_modes]
    for profile, mode in zip(profiles, input_modes):
        profile.chmod(mode)
    output = workspace.directory / "merged.prof"
    if existing_mode is not None:
        output.touch()
        output.chmod(existing_mode)
    harness.run_profile_dump("-o", output, *profiles, preexec_fn=lambda: os.umask(0o022))
    assert oct(output.stat().st_mode & 0o777) == oct(expected)
    assert all(SECRET in row["command"] for row in harness.read_view(output, "info"))


def test_prof_export_restricts_redirected_output(workspace):
    profile = record_secret(workspace)
    profile.chmod(0o600)
    output = workspace.directory / "merged"
    script = 'umask 022; "$0" --export=prof -o - "$1" >"$2"'
    harness.execute("sh", "-c", script, harness.PROFILE_DUMP, profile, output)
    assert (output.stat().st_mode & 0o777, output.stat().st_size > 0) == (0o600, True)
