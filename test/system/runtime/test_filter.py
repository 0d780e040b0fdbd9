"""Sites and domains in each filter state, also when it changes while scopes are open."""

from pathlib import Path

import harness
import pytest
from cases import CaseRunner, assert_no_loss, each_clock, each_mode

pytestmark = pytest.mark.runtime

# The program runs top { middle { leaf { sample } } plugin }. Only "plugin" is outside "net".
EVERYTHING = "top top;middle top;middle;leaf top;plugin"
PATHS = {
    "": EVERYTHING,
    "-middle": "top top;leaf top;plugin",
    " MIDDLE = Off ": "top top;leaf top;plugin",
    "middle=off-tree": "top top;plugin",
    "middle=alone": "top top;middle top;plugin",
    "top=off-tree,leaf=force": "leaf",
    "top=alone,leaf=force": "top top;leaf",
    "-net": "plugin",
    "net": "top top;middle top;middle;leaf",
    "-net,+middle": "middle plugin",
    "net=off-tree,plugin=force": "plugin",
    "l*,t?p": "top top;leaf",
    "-*": "",
}


def build_program() -> Path:
    return harness.build("runtime/filtered.c", "runtime/plugin.c")


def record_paths(runner: CaseRunner, form: str, patterns: str) -> list[str]:
    profile = runner.run_case(
        "once", form, program=build_program(), filter=f"{patterns},unload=force"
    )
    assert_no_loss(profile)
    return sorted(set(profile.paths) - {"unload"})


@each_mode
@pytest.mark.parametrize("patterns, expected", list(PATHS.items()))
def test_each_state(runner, patterns, expected):
    assert record_paths(runner, "blocks", patterns) == expected.split()


@each_mode
@pytest.mark.parametrize("patterns", ("", "-middle", "-net", "net", "l*,t?p"))
def test_pair_is_filtered_by_the_name_at_its_end(runner, patterns):
    assert record_paths(runner, "pairs", patterns) == PATHS[patterns].split()


@pytest.mark.parametrize(
    "patterns, expected_count", (("-leaf", 1), ("leaf=alone", 0), ("-sample", 0), ("-net", 0))
)
def test_samples_follow_their_scope(runner, patterns, expected_count):
    counts = runner.run_case("once", "blocks", program=build_program(), filter=patterns).counts
    assert counts.get("sample", 0) == expected_count, patterns


@each_mode
@each_clock
@pytest.mark.parametrize("form", ("blocks", "pairs"))
def test_switching_never_unbalances_open_scopes(runner, form):
    profile = runner.run_case("switched", form, *PATHS, program=build_program())
    checks = {path: count for path, count in profile.paths.items() if "check" in path}
    expected = ["check", *(f"check;{path}" for path in EVERYTHING.split())]
    assert checks == dict.fromkeys(expected, len(PATHS) ** 2), form
    assert profile.read_view("inflight") == []
    assert_no_loss(profile)


@pytest.mark.threads
@each_mode
def test_switching_from_another_thread(runner):
    profile = runner.run_case("concurrent_changes", *PATHS, program=build_program())
    assert 1 <= profile.counts["top"] <= profile.reference_values["chains"] + 1
    assert [path for path in profile.paths if ";top" in path] == []
    assert profile.read_view("inflight") == []
    assert_no_loss(profile)
