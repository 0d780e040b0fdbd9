"""Names and sites are complete up to the limits in docs/guarantees.md, and counted past them."""


import harness
import pytest
from cases import each_mode
from harness import assert_same_items

pytestmark = pytest.mark.cases(source="names.c")


@pytest.mark.runtime
@each_mode
def test_run_time_names_are_copied(runner):
    counts = runner.run_case("reused_buffer").counts
    assert counts == {"name0": 20, "name1": 20, "name2": 20}


@each_mode
def test_rows_are_per_site(runner):
    profile = runner.run_case("two_sites")
    counts = [
        profile.find_row("twin", line=line)["count"] for line in profile.reference_lists["line"]
    ]
    assert counts == [1, 2]


@pytest.mark.runtime
@each_mode
def test_names_of_four_kilobytes_are_complete(runner):
    counts = runner.run_case("long_names", 4096).counts
    assert counts == {"n" * 4096: 2, "n" * 4095 + "x": 3}


def test_longer_names_are_still_counted(runner):
    counts = runner.run_case("long_names", 1_000_000, warnings=None).counts
    assert sum(counts.values()) == 5
    assert all(name.startswith("n" * 4096) for name in counts)


@pytest.mark.threads
@pytest.mark.runtime
@each_mode
def test_threads_that_race_to_a_new_site_share_it(runner):
    rows = runner.run_case("racing").read_view("summary")
    assert [row["count"] for row in rows] == [4] * 2001


@pytest.mark.parametrize("mode", ("log", "accum"))
def test_hundred_thousand_sites(runner, mode):
    sites = 5000 if harness.SLOW else 100_000
    rows = runner.run_case("many_sites", sites, mode=mode).read_view("summary")
    lines = sorted(row["line"] for row in rows if row["count"] == 2)
    assert lines == list(range(1, sites + 1)), f"{len(lines)} complete rows"


@pytest.mark.plain_build
def test_million_names_are_complete_and_the_rest_share_one_row(runner):
    profile = runner.run_case("many_names", 1_100_000, mode="accum", warnings=1)
    rows = profile.read_view("summary", "--name=first,literal,*overflow*,name0,name999999")
    # "first" is one of the 2^20 run-time names within the limit.
    expected = {"(overflow)": 1_100_000 - (2**20 - 1), "first": 2, "literal": 1}
    expected.update(name0=1, name999999=1)
    assert_same_items([(row["name"], row["count"]) for row in rows], expected.items())
    assert "names" in profile.warnings[0]
