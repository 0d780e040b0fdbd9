"""The URL holds the state of the page, and the browser's storage holds the theme."""

import pytest
from browsers import DOWN, ENTER
from pages import each_browser

GET_BACKGROUND_RED = "return parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"


def restore_each_way(page):
    """Yields after the page's state was restored by a reload, by Back, and from a copied link."""
    driver = page.browser.driver
    view = page.browser.find("[role=tab][aria-selected=true]").get_attribute("id")[len("tab-") :]
    # URL updates are throttled, but opening a tab writes those that are pending.
    page.open_tab("overview")
    driver.back()
    page.wait_for_tab(view)
    yield
    page.reload()
    page.wait_for_tab(view)
    yield
    page.open_url(driver.current_url)
    page.wait_for_tab(view)
    yield


@each_browser
def test_keeps_the_search_sort_and_expanded_rows(page, browser):
    page.open_case("server")
    browser.press("/etch")
    browser.click("th button", "Name")
    browser.click("th button", "Name")
    browser.click(".expander", "of handle")
    for _ in restore_each_way(page):
        assert browser.find("[type=search]").get_attribute("value") == "etch"
        assert page.get_names("summary") == ["fetched", "fetch"]
        assert browser.get_texts("[aria-expanded=true] .name") == ["fetch"]


@each_browser
def test_keeps_the_zoom_and_selection_of_the_timeline(page, browser):
    page.open_case("server")
    browser.click("#slowest-table button", "handle")
    browser.press(DOWN + "wd/server")
    expected = page.get_time_range(), browser.get_text("#timeline-details")
    assert page.get_selected_name() == "fetch"
    for _ in restore_each_way(page):
        assert (page.get_time_range(), browser.get_text("#timeline-details")) == expected
        assert browser.find("[type=search]").get_attribute("value") == "server"


@each_browser
def test_keeps_the_zoom_and_selection_of_the_flame_graph(page, browser):
    page.open_case("server")
    page.open_tab("flame")
    browser.click("#flame button", "fetch")
    browser.press(DOWN + "/disk")
    for _ in restore_each_way(page):
        assert browser.get_texts("#flame .name") == ["all", "handle", "fetch", "disk"]
        assert browser.get_text("#flame-details h3") == "disk"
        assert browser.get_texts("#flame button:not(.dimmed) .name") == ["disk"]


def test_back_undoes_jumps_but_not_each_keystroke(page, browser):
    page.open_case("server")
    browser.press("/disk")
    browser.click(".expander", "disk")
    browser.click(".details .chip")
    browser.press("n")
    assert page.get_selected_name() != "disk"
    browser.driver.back()
    browser.find("#timeline-details h3", "disk")
    browser.driver.back()
    browser.find(".details .chip")
    browser.driver.back()
    page.wait_for_tab("overview")


@each_browser
def test_a_long_gesture_does_not_exceed_the_limit_on_history_updates(page, browser):
    page.open_case("server")
    page.open_tab("timeline")
    browser.press("ww" + "ad" * 120 + "w")
    expected = page.get_time_range()
    for _ in restore_each_way(page):
        assert page.get_time_range() == expected


@pytest.mark.parametrize(
    "fragment",
    (
        "unknown?summary.sort=%&=",
        "summary?summary.sort=Other&summary.rows=-1&summary.open=x+y",
        "flame?flame.zoom=99999999999.x&flame.select=.",
        "timeline?timeline.range=9_3&timeline.select=a.b&timeline.scroll=1e99&timeline.pin=x.1",
        "timeline?timeline.range=last_1e999",
        "timeline?timeline.range=1e300_2e300",
    ),
)
def test_an_invalid_url_still_shows_the_report(page, browser, fragment):
    page.open_url(f"{page.open_case('all_kinds').as_uri()}#{fragment}")
    browser.press("4" + DOWN + ENTER)
    first, last = page.get_time_range()
    assert 0 <= first < last
    browser.press("2")
    assert "paint" in page.get_names("summary")


def test_the_theme_follows_the_system(page, browser, workspace):
    workspace.add_cleanup(browser.set_color_scheme, "light")
    page.open_case("markup")
    assert browser.run_script(GET_BACKGROUND_RED) > 220
    browser.set_color_scheme("dark")
    browser.wait_until(lambda: browser.run_script(GET_BACKGROUND_RED) < 40)


@each_browser
def test_the_chosen_theme_is_remembered(page, browser):
    page.open_case("markup")
    for label, is_dark in (("Dark theme", True), ("Light theme", False)):
        browser.click("#theme", label)
        page.reload()
        assert (browser.run_script(GET_BACKGROUND_RED) < 40) == is_dark
