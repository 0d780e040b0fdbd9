"""Every macro in C and C++, under each compiler and standard: on, off and compiled out."""

from pathlib import Path
from typing import Optional

import cases
import harness
import pytest
from adapters import find_compiler
from cases import assert_no_loss, assert_time, assert_total_time, each_mode
from harness import MS

# Each of these runs once, for at least a millisecond.
TIMED = """block code func func_void func_empty func_extern busy named busy_void named_void scope
    function pair raw returned jumped""".split()
ALWAYS = """always_sample always_block always_code always_func always_func_void always_call
    always_named always_call_void always_named_void always_event""".split()
ONCE = """in_func sample any phase ended one_block one_code one_call new event good free marker span
    past plain nothing close""".split()
COUNTS = {**dict.fromkeys(TIMED + ALWAYS + ONCE, 1), "block_left": 4, "code_left": 3}


STANDARDS = ("gnu11", "gnu23", "c++11", "c++14", "c++17", "c++20", "c++23")
OLDEST_STANDARDS = ("gnu11", "c++11")
# None is the build's own compiler, and only that has the build's sanitizer or target.
each_compiler = pytest.mark.parametrize("compiler", [None] if harness.SLOW else ["gcc", "clang"])


def build_as(compiler: Optional[str], standard: str, *flags: str, linked: bool = True) -> Path:
    # The optimizer matters to the macros, but not in every standard.
    level = "-O2" if standard in ("gnu11", "c++23") else "-O0"
    return cases.build(
        "macros.c",
        compiler=compiler and find_compiler(compiler, "++" in standard),
        cxx="++" in standard,
        flags=[f"-std={standard}", level, "-g0", *flags],
        link="shared" if linked else None,
    )


def check_all(profile: cases.Profile) -> None:
    assert {name: profile.counts.get(name) for name in COUNTS} == COUNTS
    assert "failed" not in profile.counts
    for name in TIMED:
        assert_total_time(profile, name, MS)
    evaluated = [f"{each:x}" for each in profile.reference_lists["evaluated"]]
    assert set(evaluated[0::2]) == {"0"}
    assert set(evaluated[1::2]) == {"0", "1", "11", "111"}


@pytest.mark.runtime
@pytest.mark.cases(source="macros.c")
class TestMacros:
    @each_mode
    def test_each_macro_counts_and_times(self, runner):
        check_all(runner.run_case("all"))

    @each_compiler
    @pytest.mark.parametrize("standard", OLDEST_STANDARDS if harness.SLOW else STANDARDS)
    def test_each_compiler_and_standard(self, runner, compiler, standard):
        check_all(runner.run_case("all", program=build_as(compiler, standard)))

    def test_static_library(self, runner):
        check_all(runner.run_case("all", program=cases.build(runner.source, link="static")))

    def test_switched_off_leaves_no_file(self, runner):
        profile = runner.run_case("all", mode=None, file=None)
        assert runner.list_files() == []
        # Only a status, and a span that must be cleared, are evaluated.
        assert [each for each in profile.reference_lists["evaluated"] if each] == [1, 1, 1]

    @each_compiler
    @pytest.mark.parametrize("standard", OLDEST_STANDARDS)
    def test_compiled_out_needs_no_library(self, runner, compiler, standard):
        flags = ("-DUCS_PROFILE_DISABLE", "-DWITHOUT_ALWAYS", "-O0")
        runner.run_case("all", program=build_as(compiler, standard, *flags, linked=False))
        assert runner.list_files() == []

    @pytest.mark.parametrize("standard", OLDEST_STANDARDS)
    def test_always_forms_are_not_compiled_out(self, runner, standard):
        program = build_as(None, standard, "-DUCS_PROFILE_DISABLE")
        assert runner.run_case("all", program=program).counts == dict.fromkeys(ALWAYS, 1)

    def test_rows_have_kind_and_location(self, runner):
        profile = runner.run_case("all")
        kinds = {"sample": "sample", "any": "sample", "pair": "scope", "new": "request_new"}
        kinds.update(event="request_event", free="request_free", block="scope")
        assert {name: profile.find_row(name)["kind"] for name in kinds} == kinds
        functions = {"in_func": "func", "func": "func", "pair": "run_timed_forms"}
        assert {name: profile.find_row(name)["function"] for name in functions} == functions
        assert Path(profile.find_row("block")["file"]).name == "macros.c"

    def test_log_has_both_parameters(self, runner):
        profile = runner.run_case("all")
        records = profile.read_log("raw") + profile.read_log("any")
        pairs = [(each["param32"], each["param64"]) for each in records]
        assert pairs == [(1, 2), (3, 4), (5, 6)]

    def test_header_reached_by_several_paths_is_one_row(self, runner):
        rows = runner.run_case(program=cases.build("included_twice.c")).read_view("summary")
        found = [(row["file"], row["count"]) for row in rows]
        assert found == [("include/queue.h", 3), ("other/queue.h", 1)]


@pytest.mark.runtime
@pytest.mark.cases(source="idioms.cc")
class TestCxx:
    @each_mode
    def test_exception_closes_every_scope(self, runner):
        profile = runner.run_case("exception")
        chain = ["outer", "call", "thrower", "block", "scope"]
        paths = [";".join(chain[: depth + 1]) for depth in range(5)] + ["outer;handler"]
        assert profile.paths == dict.fromkeys(paths, 1)
        assert_total_time(profile, "outer", 3 * MS)
        assert_time(
            profile.find_row("call")["total_ns"], MS, profile.reference_values["outer"] - 2 * MS
        )
        assert_no_loss(profile)

    def test_templates_lambdas_and_temporaries(self, runner):
        profile = runner.run_case("language")
        assert profile.counts == {"made": 1, "box::twice": 2, "lambda1": 2, "lambda2": 1}
        assert profile.find_row("box::twice")["count"] == 2

    def test_string_as_a_name_and_atomic_as_a_value(self, runner):
        profile = runner.run_case("library_types")
        assert profile.counts == {"queue scope": 1, "queue": 1}
        assert harness.find_row(profile.read_view("counters"), "queue")["last"] == -3

    @each_mode
    def test_moved_span_stops_once(self, runner):
        profile = runner.run_case("moved_span")
        assert profile.counts == {"moved": 1, "replaced": 1, "destroyed": 1}
        assert_total_time(profile, "moved", 2 * MS)
        assert_total_time(profile, "replaced", MS)
        assert profile.find_row("moved")["volume"] == 250
        assert_no_loss(profile)
