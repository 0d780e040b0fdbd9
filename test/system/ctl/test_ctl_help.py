"""profile_ctl's help, manual and shell completion agree with each other."""

import ctl
import harness
import pytest
import usage
from ctl import start_target
from harness import Workspace

COMMANDS = [
    "run",
    "list",
    "pause",
    "resume",
    "reset",
    "filter",
    "snapshot",
    "top",
    "serve",
    "metrics",
]


def complete_words(workspace: Workspace, *words: str) -> list[str]:
    return usage.complete(harness.PROFILE_CTL, *words, cwd=workspace.directory)


def test_the_manual_has_every_option(workspace):
    options = {option for name in COMMANDS for option in complete_words(workspace, name, "-")} - {
        "--help"
    }
    assert {"--mode", "--itt", "--output", "--interval", "--port"} <= options
    for page, text in usage.read_manuals(harness.PROFILE_CTL):
        assert usage.find_options(text) == options, page


@pytest.mark.parametrize("command", COMMANDS)
def test_the_options_of_other_commands_are_rejected(workspace, command):
    own_options = set(complete_words(workspace, command, "-"))
    options = {option for name in COMMANDS for option in complete_words(workspace, name, "-")}
    assert options - own_options
    for option in options - own_options:
        ctl.assert_fails(workspace, f"unknown option {option}", command, option, "1", status=2)
        # After its first operand, `run` passes everything to the program.
        if command != "run":
            ctl.assert_fails(workspace, option, command, "missing.prof", option, status=2)


def test_completes_commands_values_and_targets(workspace):
    process = start_target(workspace, file="live.prof")
    assert complete_words(workspace, "") == [*COMMANDS, "--help", "--version"]
    assert complete_words(workspace, "run", "--mode", "=", "log,p") == ["log,paused"]
    assert complete_words(workspace, "run", "--", "ls", "li") == ["live.prof"]
    assert str(process.pid) in complete_words(workspace, "top", "")
    assert complete_words(workspace, "pause", "li") == ["live.prof"]
    for order in complete_words(workspace, "top", "--sort", "="):
        assert f"by {order}" in ctl.run("top", process.pid, "-s", order, "-n", 1, "-d", 0.01).stdout
