"""The Fortran module."""

import errno

import cases
import harness
import pytest
from bindings import build_fortran
from harness import MS, find_row

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = harness.PROGRAMS / "bindings/solver.f90"
    return build_fortran(source, tmp_path_factory.mktemp("fortran"), "-fopenmp")


@pytest.fixture
def profile(workspace, program):
    result = workspace.run_program(program, mode="log,accum")
    assert result.stderr == ""
    return cases.Profile(result.profile, result.stdout)


def test_counts_scopes_phases_spans_and_samples(profile):
    once = ("solve", "setup", "iterate", "send", "receive", "resumed")
    counts = {name: profile.counts.get(name) for name in (*once, "relax", "paused", "discarded")}
    assert counts == {**dict.fromkeys(once, 1), "relax": 1000, "paused": None, "discarded": None}
    assert profile.paths["solve;iterate"] == 1
    cases.assert_total_time(profile, "solve", 5 * MS)
    cases.assert_no_loss(profile)


def test_values_are_exact(profile):
    log = profile.read_view("log")
    assert {row["name"]: row["value"] for row in log if row["kind"] == "arg"} == {
        "cells": 2**63 - 1,
        "rank": -3,
        "tolerance": 0.25,
        "omega": 1.5,
        "method": "jacobi",
    }
    counters = {row["name"]: row["last"] for row in profile.read_view("counters")}
    assert counters == {"step": 3, "wide": 2**60 + 3, "single": 1.5, "residual": 0.125}
    assert profile.find_row("solve")["volume"] == 2**40 + 100
    assert profile.find_row("send")["volume"] == 4096


def test_names_the_thread_and_dumps(workspace, profile):
    assert find_row(profile.read_view("summary", "--by=thread"), "solve")["thread"] == "leader"
    assert profile.reference_values["status"] == 0
    assert harness.read_counts(workspace.directory / "snapshot.prof")["relax"] == 1000


def test_records_nothing_while_off(workspace, program):
    assert f"status {-errno.ENODATA}" in workspace.run_program(program).stdout
    assert workspace.list_files() == []
