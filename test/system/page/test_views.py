"""The report's tables, cards and flame graph, used with a mouse and a keyboard."""

import re

import harness
import pages
import pytest
import ucx
from browsers import DOWN, ENTER, ESCAPE, RIGHT, TAB
from harness import MS
from pages import each_browser, parse_duration

# The killed process waits 30 ms. The time of its death is known only to within a kernel tick.
MIN_WAIT = 20 * MS

# For each element that matches arguments[0], the characters that are not clipped.
GET_UNCLIPPED_TEXTS = """
    return [...document.querySelectorAll(arguments[0])].map((element) => {
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      const range = document.createRange();
      let text = "";
      for (let node; (node = walker.nextNode()); ) {
        const clip = Math.min(
          ...[element, node.parentElement].map((box) => box.getBoundingClientRect().right));
        for (let index = 0; index < node.length; index++) {
          range.setStart(node, index);
          range.setEnd(node, index + 1);
          if (range.getBoundingClientRect().right <= clip + 1) text += node.data[index];
        }
      }
      return text;
    });"""


class TestOverview:
    @pytest.mark.parametrize("mode", harness.MODES)
    def test_names_the_stall(self, page, browser, mode):
        page.open_case("server", mode=mode)
        assert "disk" in browser.get_text("#top-card")
        assert "Nothing" in browser.get_text("#loss-card")
        assert 100 * MS <= parse_duration(browser.get_text("#slowest-card")) <= 3000 * MS
        assert browser.get_text("#counters-table td.number") == "200"
        page.open_tab("requests")
        assert "fetched" in browser.get_text(".conclusion")
        assert "256 to 511\t66" in browser.get_text("table", "Size (param32)").split("Size")[-1]

    @each_browser
    def test_a_killed_process_shows_its_stack_first(self, page, browser):
        page.open_case("killed", 1500, status=-9)
        assert re.search(r"Died\s+1,503 still open", browser.get_text("#loss-card"))
        assert browser.get_texts("main h2")[0] == "Open scopes"
        assert browser.get_texts("#stacks .name") == ["wait", "job"]
        source = (harness.PROGRAMS / "report.c").read_text().splitlines()
        for name, location in zip(("wait", "job"), browser.get_texts("#stacks .location")):
            file, line = location.split(":")
            assert file == "report.c" and f'("{name}")' in source[int(line) - 1]
        assert "501 younger requests" in browser.get_text(".panel", "Open requests")
        browser.click("#stacks button", "wait")
        assert page.get_property("#timeline-details", "State") == "Still open"
        duration = page.get_property("#timeline-details", "Duration")
        assert MIN_WAIT <= parse_duration(duration) <= 3000 * MS

    def test_an_open_request_shows_its_last_stage(self, page, browser):
        page.open_case("killed", 0, status=-9)
        assert page.get_names("inflight") == ["put"]
        assert "posted" in browser.get_text("#inflight-table tr", "put")

    def test_a_truncated_file_is_not_blamed_on_the_ring(self, page, browser):
        profile = page.record("outlier", 30_000)
        profile.write_bytes(profile.read_bytes()[: profile.stat().st_size // 2])
        page.open_profile(profile, status=1)
        assert re.search(r"Truncated file\s+[\d,]+ records missing", browser.get_text("#loss-card"))
        for view in ("overview", "summary", "timeline"):
            page.open_tab(view)
            assert not re.search(r"overwrit|\bring", browser.get_text("main"), re.IGNORECASE)

    def test_a_name_that_matches_nothing_is_reported_as_such(self, page, browser):
        page.open_profile(page.record("server"), "--name=dsik")
        for view in ("overview", "summary", "flame", "timeline"):
            page.open_tab(view)
            assert browser.get_text(".empty h2") == "Nothing matches the selection"
            assert "--name=dsik" in browser.get_text(".empty")

    def test_shows_metadata_and_no_arguments_by_default(self, page, browser):
        profile = page.record("work", 1, "--password=hunter2", metadata="commit=1a2b,config=<b>")
        page.open_profile(profile)
        assert page.get_property(".metadata", "commit") == "1a2b"
        assert page.get_property(".metadata", "config") == "<b>"
        assert "hunter2" not in str(pages.read_data(profile.with_suffix(".html")))
        page.open_profile(profile, "--include-command-line")
        assert "work 1 --password=hunter2" in browser.get_text("#processes-table")


class TestSummary:
    @each_browser
    def test_sorts_searches_and_expands(self, page, browser):
        page.open_case("server")
        page.open_tab("summary")
        assert page.get_names("summary")[:4] == ["get", "handle", "fetch", "disk"]
        browser.click("th button", "Name")
        assert page.get_names("summary")[:3] == ["accepted", "disk", "fetch"]
        browser.click("th button", "Name")
        assert page.get_names("summary")[0] == "queue"
        browser.press("/ DISK ")
        assert page.get_names("summary") == ["disk"]
        browser.click("#summary-table td.number")
        assert page.get_property(".details", "Count") == "200"
        browser.click(".histogram .bars > span:nth-last-of-type(2)")
        assert "1 call," in browser.get_text("#tooltip")
        browser.click(".details .chip")
        assert page.get_property("#timeline-details", "Path") == "handle › fetch › disk"

    @pytest.mark.parametrize("mode", harness.MODES)
    def test_each_site_of_one_name_lists_its_own_slowest_calls(self, page, browser, mode):
        page.open_case("similar_names", mode=mode)
        for location, call_count in (("cache.c:20", 2), ("queue.c:10", 5)):
            page.open_tab("summary")
            browser.click(".expander", location)
            assert len(browser.get_texts(".details .chip")) == call_count
            browser.click(".details .chip")
            assert page.get_property("#timeline-details", "Source") == location
            page.open_tab("summary")
            browser.click(".expander", location)

    def test_the_search_finds_directories(self, page, browser):
        page.open_case("similar_names")
        browser.press("/src/network lock")
        assert browser.get_texts("#summary-table .location") == ["queue.c:10"]

    @each_browser
    @pytest.mark.parametrize("width", (1280, 600))
    def test_long_names_show_the_end_at_which_they_differ(self, page, browser, width):
        browser.resize(width, 900)
        page.open_case("similar_names")
        for view, container in (
            ("overview", "#top-table"),
            ("summary", "#summary-table"),
            ("flame", "#flame"),
        ):
            page.open_tab(view)
            texts = browser.run_script(GET_UNCLIPPED_TEXTS, f"{container} .name")
            assert all(len(text) < 150 for text in texts)
            for method in ("acquire", "release"):
                assert any(method[:4] in text for text in texts), (view, texts)

    def test_any_of_100000_sites_can_be_found(self, page, browser):
        page.open_case("sites", 100_000)
        assert "site_50000" in browser.get_text("#slowest-table")
        browser.press("/site_99999")
        assert page.get_names("summary") == ["site_99999"]
        assert browser.get_text(".controls .note") == "1 of 100,000 rows"
        page.open_tab("flame")
        browser.press("/site_77777" + ENTER)
        page.reload()
        assert browser.get_text("#flame-details h3 .name") == "site_77777"


class TestFlameGraph:
    @each_browser
    def test_is_to_scale_and_zooms(self, page, browser):
        path = page.open_case("server", mode="accum")
        rows = harness.read_view(path.with_suffix(".prof"), "tree")
        share = harness.find_row(rows, path="handle;parse")["total_ns"] / rows[0]["total_ns"]
        page.open_tab("flame")
        full_width = browser.get_box("#flame")["width"]
        cell_width = browser.get_box("#flame button", "parse")["width"]
        assert cell_width == pytest.approx(share * full_width, abs=2)
        browser.click("#flame button", "parse")
        assert browser.get_box("#flame button", "parse")["width"] == pytest.approx(full_width)
        assert browser.get_texts("#flame .name") == ["all", "handle", "parse"]
        browser.press(ESCAPE + DOWN + DOWN)
        assert browser.get_text("#flame-details h3") == "disk"
        assert page.get_property("#flame-details", "Calls") == "200"

    @pytest.mark.parametrize("mode", harness.MODES)
    def test_marks_unfinished_time(self, page, browser, mode):
        page.open_case("killed", 0, mode=mode, status=-9)
        page.open_tab("flame")
        browser.find(".legend", "Unfinished")
        assert browser.get_texts("#flame .unfinished .name") == ["job", "wait"]
        assert browser.get_texts("#flame button:not(.unfinished) .name") == ["all", "setup"]
        share = (
            browser.get_box("#flame button", "wait")["width"] / browser.get_box("#flame")["width"]
        )
        browser.click("#flame button", "wait")
        unfinished = page.get_property("#flame-details", "Unfinished")
        assert (
            "in 1 open call" in unfinished and MIN_WAIT <= parse_duration(unfinished) <= 3000 * MS
        )
        total = parse_duration(browser.get_text("#flame button", "all"))
        assert share == pytest.approx(parse_duration(unfinished) / total, abs=0.02)


class TestEstimates:
    def test_are_marked(self, page, browser):
        page.open_case("outlier", 300_000, clock="fast")
        assert "~ marks estimates" in browser.get_text("#about")
        page.open_tab("flame")
        for name in ("all", "step"):
            assert "~" in browser.get_text("#flame button", name)
        page.open_tab("summary")
        browser.find("#summary-table th", "±")
        browser.click(".expander", "step")
        assert re.search(r"~.* ± ", page.get_property(".details", "Total"))
        assert page.get_property(".details", "Count") == "300,000"

    def test_a_sampled_log_gives_lower_bounds(self, page, browser):
        profile = page.record("outlier", 3_000_000, clock="fast")
        page.open_profile(profile)
        assert browser.get_text("#loss-card .value") != "Nothing"
        assert "Only sampled requests" in browser.get_text("#loss-card")
        page.open_tab("timeline")
        assert "logged only the sampled calls" in browser.get_text(".notes")
        page.open_profile(profile, "--from=1us")
        page.open_tab("summary")
        browser.click(".expander", "step")
        sign, count = page.get_property(".details", "Count").split()
        assert sign == "≥" and 0 < int(count.replace(",", "")) < 3_000_000
        assert page.get_property(".details", "Total").startswith("≥")

    def test_self_time_around_estimates_is_an_estimate(self, page, browser, workspace):
        program = harness.build("exports/edge_cases.c")
        page.open_profile(workspace.record(program, "steps", 300_000, clock="fast"))
        assert "~" in browser.get_text("#top-table tr", "run")
        page.open_tab("summary")
        browser.click(".expander", "run")
        assert "~" not in page.get_property(".details", "Total")
        assert re.search(r"~.* ± ", page.get_property(".details", "Self"))


class TestPage:
    def test_a_file_of_ucx_shows_what_it_holds(self, page, browser, workspace):
        writer = harness.build("ucx_writer.c", flags=ucx.require_system_ucx().flags, link=None)
        for mode in ("accum", "log"):
            workspace.run_program(writer, 20, env=ucx.make_env(mode))
            page.open_profile(workspace.directory / "ucx.prof")
            assert re.search(r"\s80$", browser.get_text("#top-table tr", "inner"))
            page.open_tab("summary")
            assert ("p99" in browser.get_texts("th")) == (mode == "log")
        page.open_tab("overview")
        browser.click("#slowest-table button", "inner")
        assert page.get_property("#timeline-details", "Path") == "all › outer › inner"

    @each_browser
    def test_markup_stays_text_in_every_view(self, page, browser):
        page.open_case("markup")
        name = "</script><img src=x onerror=\"document.title='taken'\"><!--\ufffd\\x0a"
        browser.click("#slowest-table button", "request")
        for view in ("timeline", "overview", "summary", "flame", "requests"):
            page.open_tab(view)
            assert name in browser.get_text("main")
            assert browser.run_script("return document.images.length") == 0
        assert browser.run_script("return document.title") == "report · ucsprof"

    def test_the_policy_blocks_other_scripts(self, page, browser):
        page.open_case("markup")
        browser.run_script("document.body.append(createElement('script', null, 'self.ran = 1'))")
        assert browser.run_script("return self.ran") is None
        assert "Content Security Policy" in " ".join(browser.get_errors())

    def test_no_tab_scrolls_sideways_on_a_phone(self, page, browser):
        browser.resize(380, 800)
        page.open_case("server")
        for view in ("overview", "summary", "flame", "timeline", "requests"):
            page.open_tab(view)
            assert browser.run_script("return document.documentElement.scrollWidth") <= 380

    def test_tabs_and_tables_work_with_the_keyboard(self, page, browser):
        page.open_case("all_kinds")
        browser.press(TAB + TAB + RIGHT)
        browser.find("#tab-summary[aria-selected=true]:focus")
        browser.press("/paint" + TAB + TAB + ENTER)
        browser.find("th[aria-sort=descending] :focus", "Count")
        browser.press("1" + TAB + TAB + ENTER)
        browser.find("#timeline:focus")
