"""The verdicts in the report: the tail, the straggler and the comparison, on a scripted clock."""

import random

import harness
import pages
from browsers import DOWN, ENTER
from harness import MS, US
from scenario import Script, run_script


class TestTail:
    def test_the_card_expands_only_its_own_request(self, page, browser, workspace):
        script = Script()
        for index in range(1000):
            script.request("bulk", {"free": 1 * MS})
            script.request("probe", {"routed": 500 * US if index % 50 == 0 else US, "free": US})
        page.open_profile(run_script(workspace, script))
        browser.click("#tail-card", "routed")
        assert page.get_names("requests") == ["bulk", "probe"]
        assert browser.get_texts("#requests-table [aria-expanded=true] .name") == ["probe"]
        assert "routed" in browser.get_text(".tail .waterfall li:has(.worse)")

    def test_an_outlier_is_named_and_does_not_decide(self, page, browser, workspace):
        script = Script()
        for index in range(2000):
            matched, wireup = (50 * US if index % 50 == 1 else US), (US if index else 900 * MS)
            script.request("get", {"wireup": wireup, "matched": matched, "free": US})
        page.open_profile(run_script(workspace, script))
        assert browser.get_text("#tail-card .value") == "matched"
        browser.click("#tail-card", "without 1 outlier")
        assert '900 ms in "wireup"' in browser.get_text(".conclusion")

    def test_an_undecided_tail_blames_no_stage(self, page, browser, workspace):
        script = Script()
        for index in range(400):
            first, second = {1: (110, 1), 2: (1, 100)}.get(index % 200, (1, 1))
            script.request("get", {"sent": first * US, "acked": second * US, "free": US})
        page.open_profile(run_script(workspace, script))
        assert browser.get_text("#tail-card .value") == "Undecided"
        browser.click("#tail-card")
        assert "undecided" in browser.get_text(".conclusion")
        assert not browser.get_texts(".worse")

    def test_each_site_of_one_name_has_its_own_row(self, page, browser):
        page.open_case("similar_names")
        for location, count, stage in (("queue.c:30", 3, "sent"), ("cache.c:40", 2, "stored")):
            page.open_tab("summary")
            browser.click(".expander", location)
            browser.click(".details .chip", "See the stages")
            assert browser.get_texts("#requests-table [aria-expanded=true] .location") == [location]
            assert page.get_property(".details", "Count") == str(count)
            assert browser.get_texts(".median .stage") == [stage, "free"]
            page.open_tab("summary")
            browser.click(".expander", location)


class TestStraggler:
    def record_job(self, workspace, get_calls):
        """Records 4 ranks. Each repeats get_calls(rank), which maps scope names to durations.

        The name None is time outside scopes.
        """
        directory = workspace.directory / "ranks"
        directory.mkdir()
        for rank in range(4):
            script = Script()
            for name, duration in list(get_calls(rank).items()) * 40:
                script.call(name, duration) if name else script.wait(duration)
            env, file = {"PROFILE_RANK": rank}, directory / f"{rank}.prof"
            run_script(workspace, script, env=env, file=file)
        return directory

    def test_is_named(self, page, browser, workspace):
        def get_calls(rank):
            work = 5 * MS if rank == 2 else MS
            return {"compute": work, "MPI_Barrier": 5 * MS + US - work}

        page.open_profile(self.record_job(workspace, get_calls))
        assert browser.get_text("#straggler-card .value") == "rank 2"
        browser.click("#straggler-card")
        assert browser.get_texts("#ranks-table [aria-expanded=true] .name") == ["compute"]
        assert page.get_property(".details", "rank 2") == "200 ms"
        assert len(browser.get_texts(".rank-chart.small .straggler")) == 1
        box = browser.get_box(".rank-chart.large")
        browser.move_mouse(box["x"] + box["width"] * 1.5 / 4, box["y"] + 20)
        assert browser.get_text("#tooltip").split() == ["rank", "1", "40.0", "ms"]
        page.open_tab("timeline")
        browser.press("/rank 3," + ENTER + DOWN)
        assert "rank 3" in page.get_property("#timeline-details", "Thread")

    def test_an_undecided_verdict_blames_no_rank(self, page, browser, workspace):
        def get_calls(rank):
            return {"solve": MS, "extra" if rank == 0 else None: 4 * MS}

        page.open_profile(self.record_job(workspace, get_calls))
        assert browser.get_text("#straggler-card:not(.alert) .value") == "Undecided"
        browser.click("#straggler-card")
        assert not browser.get_texts(".straggler")
        assert page.get_names("ranks")[0] == "extra"
        assert page.get_property(".details", "rank 3") == "0 ns"


class TestChanges:
    def open_comparison(self, page, base_calls, new_calls):
        """Each argument maps scope names to lists of durations."""
        profiles = []
        for commit, calls in (("old", base_calls), ("new", new_calls)):
            script = Script()
            for name, durations in calls.items():
                for duration in durations:
                    script.call(name, duration)
            profiles.append(run_script(page.workspace, script, metadata=f"commit={commit}"))
        page.open_profile(profiles[1], f"--diff={profiles[0]}")

    def test_shows_the_metric_that_is_slower(self, page, browser):
        base = {"compute": [10 * US] * 4000, "cache": [US] * 40}
        new = {"compute": ([10 * US] * 19 + [350 * US]) * 200, "retry": [US] * 40}
        self.open_comparison(page, base, new)
        browser.click("#changes-card.alert", "1 slower")
        assert page.get_names("changes") == ["compute", "retry", "cache"]
        assert browser.get_texts("#changes-table .badge") == ["slower", "new", "vanished"]
        changes = dict(zip(browser.get_texts("th")[2:], browser.get_texts(".change")))
        assert changes["Average"] == "+170%"
        assert float(changes["p50"].strip("+−%")) < 2
        assert browser.get_texts(".change.slower") == [changes["p99"]]
        assert 3300 <= float(changes["p99"].strip("+%")) <= 3500
        assert browser.get_texts(".metadata code") == ["old", "new"]

    def test_an_unproven_rise_is_inconclusive(self, page, browser):
        rng = random.Random(1)
        durations = [int(rng.lognormvariate(10, 1.5)) for _ in range(30)]
        slower = [int(1.2 * duration) for duration in durations]
        self.open_comparison(page, {"compute": durations}, {"compute": slower})
        assert browser.get_text("#changes-card:not(.alert) .value") == "1 inconclusive"
        browser.click("#changes-card")
        assert browser.get_texts("#changes-table .badge") == ["inconclusive"]
        assert "inconclusive" in browser.get_text(".conclusion")

    def test_runs_without_a_common_name_are_not_called_equal(self, page, browser):
        self.open_comparison(page, {"old": [US] * 40}, {"new": [US] * 40})
        assert browser.get_text("#changes-card .value") == "Not compared"


class TestProcessIdentity:
    def test_containers_with_one_pid_are_told_apart(self, page, browser, workspace):
        unshare = (harness.require_program("unshare"), "--map-root-user", "--pid", "--fork")
        harness.require(
            "pid namespaces", harness.execute(*unshare, "true", status=None).returncode == 0
        )
        directory = workspace.directory / "containers"
        directory.mkdir()
        for name in "ab":
            command = (*unshare, pages.build_program(), "work", 1)
            workspace.record(*command, file=directory / f"{name}.prof")
        page.open_profile(directory)
        titles = browser.get_texts("#processes-table td:first-child")
        assert [title.split(" on ")[0] for title in titles] == ["pid 1 #1", "pid 1 #2"]
        page.open_tab("timeline")
        browser.press("/#2" + ENTER + DOWN)
        page.reload()
        assert titles[1] in page.get_property("#timeline-details", "Thread")

    def test_duplicate_ranks_are_reported(self, page, browser, workspace):
        directory = workspace.directory / "ranks"
        directory.mkdir()
        for name in "ab":
            page.record("work", 1, rank=0, file=directory / f"{name}.prof")
        page.open_profile(directory)
        assert "rank 0" in browser.get_text(".notes")
        assert str(directory) not in browser.get_text("main")
