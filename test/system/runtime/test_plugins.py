"""Instrumented plugins that are loaded and unloaded, and UCX's own profiler in the same process."""

import re
from pathlib import Path

import cases
import harness
import pytest
import ucx
from cases import each_mode
from harness import MIB


def build_plugin(name: str, link: str = "shared") -> Path:
    return cases.build("plugin.c", plugin=True, link=link, flags=[f'-DNAME="{name}"'])


def build_host(linked: bool) -> Path:
    if linked:
        return cases.build("plugin_host.c")
    return cases.build("plugin_host.c", link=None, flags=["-DUCS_PROFILE_DISABLE"])


@pytest.mark.runtime
class TestPlugins:
    @each_mode
    @pytest.mark.parametrize("linked", (True, False))
    def test_thousand_reloads(self, runner, linked):
        half = 50 if harness.SLOW else 500
        plugins = build_plugin("red"), build_plugin("tan")
        profile = runner.run_case("reload", 2 * half, *plugins, program=build_host(linked))
        expected = {"red": half, "tan": half, "unload": 2 * half}
        assert profile.counts == ({**expected, "host": 2 * half} if linked else expected)
        assert len(profile.read_view("summary")) == 3 + linked
        growth = {key: late - early for key, (early, late) in profile.reference_lists.items()}
        assert growth["descriptor"] == 0
        assert growth["file"] < MIB / 2
        if not harness.SLOW:
            assert growth["memory"] < MIB

    @pytest.mark.parametrize("link", ("shared", "static"))
    def test_thread_and_fork_after_the_plugin_is_unloaded(self, runner, link):
        profile = runner.run_case("outlive", build_plugin("red", link), program=build_host(False))
        assert profile.counts == {"red": 1, "unload": 1}, link

    @each_mode
    @pytest.mark.parametrize("linked", (True, False))
    def test_plugin_destructor_at_exit_is_counted(self, runner, linked):
        profile = runner.run_case("keep_loaded", build_plugin("red"), program=build_host(linked))
        assert profile.counts == {"red": 1, "unload": 1}

    @pytest.mark.plain_build
    @pytest.mark.parametrize("link", ("shared", "static"))
    def test_untimed_calls_across_reloads(self, runner, link):
        plugins = build_plugin("red", link), build_plugin("tan", link)
        runner.run_case("hot_reload", *plugins, 200_000, program=build_host(False), clock="fast")
        profile = cases.Profile(runner.directory)
        assert (profile.counts["red"], profile.counts["tan"]) == (1_200_000, 1_200_000)
        assert sum(row["records"] for row in profile.read_view("info")) < 1_200_000

    def test_inline_function_does_not_pin_its_plugin(self, runner):
        red = cases.build("inline_plugin.cc", plugin=True, flags=['-DNAME="red"'])
        profile = runner.run_case("unloads", red, program=build_host(False))
        assert profile.counts == {"red": 1, "common": 1}

    @pytest.mark.plain_build
    def test_two_copies_of_the_library_share_a_site(self, runner):
        clang = harness.require_clang("clang++")
        private = ["-fvisibility-inlines-hidden", "-Wl,--exclude-libs,ALL"]
        plugins = [
            cases.build("inline_plugin.cc", plugin=True, link="static", compiler=clang, flags=flags)
            for flags in (['-DNAME="red"', *private], ['-DNAME="tan"', "-DONE_MORE_SITE", *private])
        ]
        runner.run_case("side_by_side", *plugins, program=build_host(False))
        profile = cases.Profile(runner.directory)
        assert profile.paths == {"red": 3, "red;common": 3, "tan": 3, "tan;common": 3}


class TestBesideUcx:
    @each_mode
    def test_both_files_are_right(self, runner):
        peer = ucx.require_system_ucx()
        program = harness.build("runtime/beside_ucx.c", "runtime/with_ucx.c", flags=peer.flags)
        profile = runner.run_case("both", program=program, env=ucx.make_env("accum"))
        assert profile.counts == {"ours": 300}
        theirs = harness.execute(peer.reader, "-r", runner.directory / "ucx.prof").stdout
        assert re.search(r"theirs .* 600 ", theirs)
        assert "ours" not in theirs
