"""The report's timeline, used with a mouse and a keyboard."""

import re

import pages
import pytest
from browsers import DOWN, END, ENTER, ESCAPE, HOME, LEFT, RIGHT, SHIFT, TAB, UP
from harness import MS
from pages import each_browser, parse_duration

SITE_COLOR = 0xC01020  # as in programs/report.c


def get_detail(page, label):
    return page.get_property("#timeline-details", label)


def select_below(page, name):
    """Moves the selection down, row by row, until it is on `name`."""
    for _ in range(20):
        page.browser.press(DOWN)
        if page.browser.get_texts("#timeline-details h3 .name") == [name]:
            return
    pytest.fail(f"the down arrow does not reach {name}")


class TestJumps:
    @each_browser
    def test_a_slow_request_opens_as_a_waterfall(self, page, browser):
        page.open_case("server")
        browser.click("#slowest-table button", "get")
        stages = browser.get_texts("#timeline-details .waterfall .stage")
        assert stages == ["accepted", "parsed", "fetched", "free"]
        assert browser.get_texts(".waterfall .note") == ["server"] * 3 + ["client"]
        first, last = page.get_time_range()
        assert 100 * MS <= parse_duration(browser.get_texts(".waterfall .time")[2]) <= last - first

    @each_browser
    def test_every_jump_from_another_tab_shows_the_call(self, page, browser):
        browser.resize(1280, 600)
        page.open_case("many_threads")
        for name in ("worker 25", "worker 12", "worker 25", "worker 3"):
            page.open_tab("overview")
            browser.click("#slowest-table td.label button", name)
            assert page.get_selected_name() == name
            assert name in page.get_visible_groups()

    def test_a_request_is_shown_with_the_threads_that_served_it(self, page, browser):
        page.open_case("many_threads")
        browser.click("#slowest-card", "get")
        assert page.get_visible_groups()[:3] == ["Requests", "client", "worker 12"]
        browser.click("button", "Restore order")
        assert page.get_visible_groups()[-2:] == ["worker 29", "Requests"]

    def test_a_call_that_left_the_ring_still_has_its_trace(self, page, browser):
        page.open_case("outlier", 300_000, log_size="128k")
        assert "overwritten" in browser.get_text("#loss-card")
        browser.click("#slowest-card")
        assert page.get_selected_name() == "step"
        browser.press(DOWN)
        assert page.get_selected_name() == "stall"
        assert 39.9 * MS <= parse_duration(get_detail(page, "Duration")) <= 2000 * MS


class TestMissingRecords:
    def test_overwritten_records_are_marked(self, page, browser):
        path = page.open_case("outlier", 300_000, log_size="128k")
        begin, end, count = pages.read_data(path)["timeline"]["groups"][0]["gaps"][-3:]
        page.open_url(f"{path.as_uri()}#timeline?timeline.range={begin}_{end}")
        box = browser.get_box("#timeline")
        browser.move_mouse(box["right"] - 300, box["y"] + 44)
        assert browser.get_text("#tooltip b") == f"{count:,} records overwritten in the ring"

    def test_a_pause_is_marked_and_interrupts_counters(self, page, browser):
        page.open_case("paused")
        assert "Paused" in browser.get_texts("#processes-table th")
        page.open_tab("timeline")
        browser.press(HOME)
        pixels = page.find_pixels(SITE_COLOR)
        columns = sorted({x for x, _ in pixels})
        width, left = max((right - left, left) for left, right in zip(columns, columns[1:]))
        browser.move_mouse(left + width / 2, pixels[0][1])
        assert browser.get_text("#tooltip b") == "Paused"
        paused = parse_duration(browser.get_text("#tooltip"))
        assert 80 * MS <= paused <= 3000 * MS
        first, last = page.get_time_range()
        scale = (last - first) / (browser.get_box("#timeline")["width"] - 200)
        assert width * scale == pytest.approx(paused, rel=0.1)

    @pytest.mark.parametrize("mode", ("log,paused", "accum,paused"))
    def test_a_paused_start_advises_to_resume(self, page, browser, mode):
        page.open_case("work", 1, mode=mode)
        page.open_tab("timeline")
        assert re.fullmatch(r"Recording was paused\s+Resume it.*", browser.get_text(".empty"))


class TestInput:
    def test_hover_shows_arguments_and_counter_values(self, page, browser):
        page.open_case("all_kinds")
        page.open_tab("timeline")
        first, *_, last = page.find_pixels(SITE_COLOR)
        for (x, y), inset, layer in ((first, 5, "0"), (last, -5, "3")):
            browser.move_mouse(x + inset, y + inset)
            assert browser.get_text("#tooltip h3") == "paint"
            assert page.get_property("#tooltip", "layer") == layer
            assert page.get_property("#tooltip", "file") == "a.png"
        box = browser.get_box("#timeline")
        browser.move_mouse(box["right"] - 20, box["bottom"] - 20)
        assert page.get_property("#tooltip", "Value") == "4.5"

    @each_browser
    def test_the_wheel_zooms_at_the_pointer_and_a_drag_pans(self, page, browser):
        page.open_case("server")
        page.open_tab("timeline")
        box = browser.get_box("#timeline")
        x, y, width = box["right"] - 4, box["y"] + 60, box["width"] - 200
        first, last = page.get_time_range()
        browser.scroll_wheel(x, y, -300)
        browser.wait_until(lambda: page.get_time_range()[0] > first)
        start, end = page.get_time_range()
        assert 0.3 <= (end - start) / (last - first) <= 0.45
        assert end == pytest.approx(last, abs=(last - first) / 50)
        browser.drag(x - width / 2, y, x, y)
        expected = start - (end - start) / 2
        assert page.get_time_range()[0] == pytest.approx(expected, abs=(end - start) / 25)

    @pytest.mark.parametrize("way", ("click", "number", "arrow", "url"))
    def test_keys_work_as_soon_as_a_tab_is_open(self, page, browser, way):
        url = page.open_case("server").as_uri()
        for number, view in ((3, "flame"), (4, "timeline")):
            page.open_url(f"{url}#{view}" if way == "url" else url)
            if way == "click":
                page.open_tab(view)
            elif way != "url":
                browser.press(str(number) if way == "number" else TAB * 2 + RIGHT * (number - 1))
            assert browser.get_texts(f"#{view}-details h3") in ([], ["all"])
            browser.press(DOWN)
            assert browser.get_text(f"#{view}-details h3 .name") in ("handle", "get")

    @each_browser
    def test_keys_zoom_pan_and_select(self, page, browser):
        page.open_case("all_kinds")
        page.open_tab("timeline")
        first, last = page.get_time_range()
        browser.press("ww")
        start, end = page.get_time_range()
        assert 0.3 <= (end - start) / (last - first) <= 0.5
        browser.press("d")
        assert page.get_time_range()[0] > start
        browser.press(END)
        assert page.get_time_range()[1] >= last
        browser.press(HOME + ESCAPE)
        select_below(page, "paint")
        browser.press(LEFT * 4 + RIGHT + ENTER)
        assert get_detail(page, "layer") == "1"
        start, end = page.get_time_range()
        assert end - start == pytest.approx(
            1.25 * parse_duration(get_detail(page, "Duration")), 0.05
        )
        browser.press(UP)
        assert page.get_selected_name() == "ready"
        browser.press(TAB, holding=SHIFT)
        browser.find(":focus", "Next slowest")

    def test_counters_can_be_read_with_the_keyboard(self, page, browser):
        page.open_case("all_kinds")
        page.open_tab("timeline")
        select_below(page, "load")
        browser.press(LEFT * 4)
        values = []
        for _ in range(4):
            values.append(get_detail(page, "Value"))
            browser.press(RIGHT)
        assert values == ["0", "1.5", "3", "4.5"]


def test_arguments_and_signed_counters_keep_their_exact_values(page, browser):
    minimum, odd = f"{1 - 2**63:,}", f"{2**53 + 1:,}"
    page.open_case("integers")
    assert browser.get_texts("#counters-table td.number")[:4] == ["2", minimum, odd, minimum]
    browser.click("#slowest-card")
    assert get_detail(page, "min") == str(1 - 2**63)
    assert get_detail(page, "max") == str(2**64 - 1)
    select_below(page, "signed")
    for key, expected in ((LEFT, odd), (RIGHT, minimum)):
        browser.press(key)
        assert get_detail(page, "Value") == expected


def test_unsigned_counters_keep_their_exact_values(page, browser):
    expected = f"{2**64 - 3:,}"
    page.open_case("integers")
    assert browser.get_texts("#counters-table td.number")[4:] == ["1", *[expected] * 3]
    page.open_tab("timeline")
    select_below(page, "unsigned")
    assert get_detail(page, "Value") == expected
