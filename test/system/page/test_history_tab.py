"""The History tab, the overview's changes, and the recent values of the live page."""

import shlex

import changes
import harness
import pytest
from browsers import ENTER, ESCAPE, HOME, LEFT, SHIFT
from changes import SECOND
from harness import MS
from pages import each_browser, parse_duration
from scenario import Script, run_script
from serving import Server

# The distance of the plot from the canvas's left and right edges.
PLOT_LEFT, PLOT_RIGHT = 68, 16


@pytest.fixture(scope="module")
def service():
    with harness.Workspace() as workspace:
        yield changes.record(workspace, "service.c", log_size="64k")


def drag_range(browser, first, last):
    """Drags from one fraction of the plot's width to another."""
    box = browser.get_box("#history-chart")
    left, width = box["x"] + PLOT_LEFT, box["width"] - PLOT_LEFT - PLOT_RIGHT
    browser.drag(left + first * width, box["y"] + 80, left + last * width, box["y"] + 80)


def read_period(browser, title):
    titles = browser.get_texts("#history-stats thead th")
    return dict(zip(titles, browser.get_text("#history-stats tbody tr", title).split("\t")[1:]))


def read_duration(browser):
    return browser.get_text("#history-details .heading .note").split(".")[0]


@each_browser
def test_a_dragged_range_has_the_statistics_that_profile_dump_gives(page, browser, service):
    page.open_profile(service)
    page.open_tab("history")
    drag_range(browser, 70.5 / 240, 109.5 / 240)
    assert read_duration(browser) == "40 s"
    rows = harness.read_view(service, "summary", "--from=70s", "--to=110s")
    expected = harness.find_row(rows, "db_query")
    shown = read_period(browser, "Selection")
    assert (shown["Calls"], shown["Rate"]) == ("12,000", "300/s")
    for title, column in (("p50", "p50_ns"), ("p99.9", "p999_ns"), ("Max", "max_ns")):
        assert parse_duration(shown[title]) == pytest.approx(expected[column], rel=0.005)
    page.reload()
    assert read_period(browser, "Selection") == shown


def test_a_change_leads_to_the_slowest_call_of_its_period(page, browser, service):
    page.open_profile(service)
    assert browser.get_text("#history-card .value") == "×3.0"
    assert len(browser.get_texts(".change-list button")) == 3
    browser.click(".change-list button", "p50 fell from 1.5 ms to 500 µs")
    page.wait_for_tab("history")
    slowest = read_period(browser, "Selection")["Max"]
    assert parse_duration(slowest) < 1.5 * MS  # the whole run's is over 3 ms
    browser.click("#history-calls .chip", slowest)
    page.wait_for_tab("timeline")
    assert page.get_selected_name() == "db_query"
    assert page.get_time_range()[0] >= 120 * SECOND


def test_keys_select_zoom_and_change_the_name(page, browser, service):
    page.open_profile(service)
    page.open_tab("history")
    browser.press(LEFT)
    browser.press(LEFT * 4, holding=SHIFT)
    assert read_period(browser, "Selection")["Calls"] == "1,500"
    browser.press(ENTER)
    assert read_period(browser, "In view")["Calls"] == "1,500"
    browser.press(HOME + LEFT + ESCAPE + "n")
    assert read_period(browser, "In view")["Calls"] == "72,000"
    assert browser.get_text("#history-names [aria-current] .name") == "write_log"


def test_the_heat_map_rises_during_the_incident(page, browser, service):
    page.open_profile(service)
    page.open_tab("history")
    # The row of the darkest pixel in the heat map, at three fractions of the canvas's width.
    before, during, after = browser.run_script(
        """
        const canvas = document.getElementById("history-chart");
        const { data, width } = canvas.getContext("2d").getImageData(0, 222, canvas.width, 130);
        return [0.2, 0.42, 0.7].map((x) => {
          const reds = Array.from({ length: 130 }, (_, row) => {
            const offset = 4 * (row * width + Math.round(x * width));
            return data[offset + 3] === 255 ? data[offset] : 255;
          });
          return reds.indexOf(Math.min(...reds));
        });"""
    )
    assert during + 20 < before == pytest.approx(after, abs=8)


def test_the_suggested_command_works_for_any_name(page, browser, workspace):
    name = "<b>it's $HOME</b>"
    script = Script()
    script.call(name, SECOND // 2, times=8)
    profile = run_script(workspace, script)
    page.open_profile(profile)
    page.open_tab("history")
    browser.run_script("report.data.slowest.rows = []; report.render()")
    assert browser.get_text(".history h2 .name") == name
    _, *options, _ = shlex.split(browser.get_text("#history-calls code"))
    assert name in harness.run_profile_dump(*options, profile).stdout


def test_a_month_stays_small_and_keeps_its_last_seconds(page, browser, workspace):
    profile = changes.record(workspace, "service.c", 30 * 86400, 0.05, mode="accum")
    assert page.open_profile(profile).stat().st_size < 1_000_000
    page.open_tab("history")
    assert read_period(browser, "In view")["Calls"] == "129,600"
    browser.click(".segmented button", "10 min")
    assert int(read_period(browser, "In view")["Calls"]) == pytest.approx(30, abs=1)


def test_a_short_run_has_no_history_tab(page, browser, workspace):
    script = Script()
    script.call("work", MS, times=10)
    page.open_profile(run_script(workspace, script))
    assert not browser.get_texts("#tab-history")


def test_the_live_page_leads_with_recent_values_and_keeps_moving(page, browser, workspace):
    server = Server(workspace)
    server.send_command("call 100 0 step")
    page.open_url(server.url)
    assert browser.get_text("main > :first-child h2", "Last 10 seconds")
    browser.click("#recent-table button", "step")
    page.wait_for_tab("history")
    shown_range = browser.get_text("#history-range")
    server.send_command("call 677 0 step")
    browser.find("#history-stats td", "777")
    browser.wait_until(lambda: browser.get_text("#history-range") != shown_range, "a later range")
    browser.open("about:blank")
