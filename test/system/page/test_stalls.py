"""The Stalls tab, and stalls on the overview and the timeline."""

import harness
import pytest
from explaining import record_case, record_deadlock

pytestmark = pytest.mark.no_sanitizer


@pytest.mark.parametrize("mode", ("log,accum", "accum"))
def test_the_overview_leads_to_the_stack_and_the_timeline(page, browser, workspace, mode):
    harness.require_feature("libdw")
    page.open_profile(record_case(workspace, "lock", mode=mode))
    assert 'for a mutex held by thread 2 "indexer"' in browser.get_text("#stall-digest")
    browser.click("#stalls-card")
    page.wait_for_tab("stalls")
    assert {"lookup", "rebuild_index", "query"} <= set(page.get_names("stalls"))

    browser.find("input[type=search]").send_keys("pthread_mutex_lock")
    assert set(page.get_names("stalls")) == {"lookup", "query"}
    if "lookup" not in browser.get_texts("#stalls-table [aria-expanded=true] .name"):
        browser.click(".expander", "lookup")
    assert "pthread_mutex_lock" in browser.get_text(".native-stack")
    assert "lock" in browser.get_text(".waterfall li")
    assert "Meanwhile" in browser.get_text(".explanation .conclusion")
    browser.click("tr:not(:has(.badge)) + .details .explanation .chip")
    page.wait_for_tab("timeline")
    assert page.get_selected_name() == "lock"


def test_a_deadlock_is_on_the_overview(page, browser, workspace):
    page.open_profile(record_deadlock(workspace))
    assert browser.get_text(".problems").startswith("Deadlock: thread")
    rows = browser.get_texts("#waits-table tbody tr")
    assert len(rows) == 4
    assert sum("deadlock: mutex" in row for row in rows) == 2
