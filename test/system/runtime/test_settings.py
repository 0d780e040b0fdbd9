"""The PROFILE_ variables, in each accepted spelling and with invalid values."""

import os
import pwd
import re
import shutil
import socket
import stat
from pathlib import Path

import cases
import harness
import pytest
from harness import KIB


@pytest.mark.runtime
@pytest.mark.cases(source="timing.c")
class TestSettings:
    def test_off_means_no_file_and_no_thread(self, runner):
        baseline_threads = runner.run_case("idle", mode=None).reference_values["threads"]
        for mode in (None, "", " "):
            assert (
                runner.run_case("loop", 5, mode=mode, file=None).reference_values["threads"]
                == baseline_threads
            )
        assert runner.list_files() == []

    def test_on_starts_no_thread(self, runner):
        runner.require_mapped_output()
        baseline_threads = runner.run_case("idle", mode=None).reference_values["threads"]
        assert runner.run_case("loop", 5).reference_values["threads"] == baseline_threads

    def test_mode_ignores_case_spaces_and_order(self, runner):
        both = runner.run_case("loop", 5, mode="log,accum").info["mode"]
        assert sorted(both.split(",")) == ["accum", "log"]
        for mode in ("accum,log", "LOG,Accum", " log , accum ", "log accum", "log,accum,log,"):
            assert runner.run_case("loop", 5, mode=mode).info["mode"] == both, mode

    def test_plain_yes_or_no_is_a_mode(self, runner):
        for mode in ("0", "off", "False"):
            runner.run_case("loop", 5, mode=mode)
        assert runner.list_files() == []
        for mode in ("1", "on", "TRUE", "yes"):
            modes = runner.run_case("loop", 5, mode=mode).info["mode"]
            assert sorted(modes.split(",")) == ["accum", "log"], mode

    def test_filter_takes_semicolons_and_a_negated_list(self, runner):
        for rules in ("other; st*", "^other", "^other,more"):
            assert runner.run_case("loop", 5, filter=rules).counts == {"step": 5}, rules
        assert runner.run_case("loop", 5, filter="^other,step").counts == {}

    @pytest.mark.parametrize(
        "size", ("131072", "128k", "128K", "128kb", " 128 KiB ", "0.125m", "0.125 MB")
    )
    def test_log_size_in_any_spelling(self, runner, size):
        profile = runner.run_case("numbered", 20_000, mode="log", log_size=size)
        assert 100 * KIB <= 18 * profile.counts["number"] <= 128 * KIB, size

    def test_log_size_is_four_megabytes_by_default(self, runner):
        retained = runner.run_case("numbered", 300_000, mode="log").counts["number"]
        assert 3900 * KIB <= 18 * retained <= 4096 * KIB

    def test_clock_ignores_case_and_spaces(self, runner):
        assert runner.run_case("loop", 5, clock=" Monotonic ").info["clock"] == "monotonic"

    @pytest.mark.parametrize(
        "name, value, expected",
        (
            ("mode", "lgo", "accum"),
            ("log_size", "lots", "4m"),
            ("log_size", "-4m", "4m"),
            ("log_size", "99999999999999999999999", "4m"),
            ("clock", "sundial", "monotonic"),
            ("filter", "step=maybe", "force"),
            ("trigger", "step>5", "ms"),
            ("extra", "gpu", "switches"),
            ("report", "perhaps", "1"),
            ("stream_limit", "plenty", "500m"),
            ("file", "out%z.prof", "%p"),
            ("rank", "-1", "a number"),
            ("rank", "3x", "a number"),
            ("metadata", "tuned", "commit=1a2b"),
        ),
    )
    def test_bad_value_prints_one_warning_and_the_program_continues(
        self, runner, name, value, expected
    ):
        settings: dict = {name: value}
        profile = runner.run_case("loop", 5, warnings=1, **settings)
        for word in (f"PROFILE_{name.upper()}", value, expected):
            assert word in profile.warnings[0]
        if name not in ("mode", "file"):
            assert profile.counts == {"step": 5}

    def test_bad_value_stays_one_line_of_text(self, runner):
        profile = runner.run_case("loop", 5, clock="a\nb\033[2J" + "c" * 10_000, warnings=1)
        assert "\033" not in profile.warnings[0]
        assert "monotonic" in profile.warnings[0]

    def test_default_file_name(self, runner):
        pid = runner.run_case("loop", 5, file=None).reference_values["pid"]
        assert runner.list_files() == [f"timing_{socket.gethostname()}_{pid}.prof"]
        assert stat.S_IMODE((runner.directory / runner.list_files()[0]).stat().st_mode) == 0o600

    def test_file_name_patterns(self, runner):
        user = pwd.getpwuid(os.getuid()).pw_name
        env = {"OMPI_COMM_WORLD_RANK": 7, "USER": user}
        pid = runner.run_case("loop", 5, file="%e %p %u %r %% %c %t", env=env).reference_values[
            "pid"
        ]
        assert re.search(rf"^timing {pid} {user} 7 % \d+ \d[-\dT_:]+$", runner.list_files()[0])

    @pytest.mark.parametrize(
        "variable",
        (
            "OMPI_COMM_WORLD_RANK",
            "PMI_RANK",
            "PMIX_RANK",
            "PALS_RANKID",
            "FLUX_TASK_RANK",
            "SLURM_PROCID",
        ),
    )
    def test_rank_comes_from_each_launcher(self, runner, variable):
        assert runner.run_case("loop", 5, env={variable: 12}).info["rank"] == 12

    def test_profile_rank_overrides_the_launcher(self, runner):
        runner.run_case("loop", 5, rank=" 3 ", env={"PMI_RANK": 12}, file="%r_%i.prof")
        assert cases.Profile(runner.directory / f"3_{os.geteuid()}.prof").info["rank"] == 3

    def test_longest_metadata_is_kept_next_to_the_longest_command(self, runner):
        metadata = "commit=1a2b,notes=".ljust(2047, "n")
        profile = runner.run_case("loop", 5, "x" * 5000, metadata=metadata)
        assert metadata.encode() in profile.path.read_bytes()
        assert profile.counts == {"step": 5} and profile.info["command"].endswith("x" * 2000)

    @pytest.mark.plain_build
    def test_kvm_clock_does_not_rule_out_the_counter(self, runner):
        sources = Path("/sys/devices/system/clocksource/clocksource0")
        is_usable = "tsc" in (sources / "available_clocksource").read_text().split()
        is_usable &= "nonstop_tsc" in Path("/proc/cpuinfo").read_text()
        script = f'echo $0 >source && mount --bind source {sources}/current_clocksource && "$@"'
        for source, uses_counter in (("kvm-clock", is_usable), ("hpet", False)):
            prefix = [*cases.require_namespaces("--mount"), "sh", "-c", script, source]
            clock = runner.run_case("loop", 5, prefix=prefix).info["clock"]
            assert clock == ("cycles" if uses_counter else "monotonic")

    def test_file_holds_no_other_variable(self, runner):
        profile = runner.run_case("loop", 5, env={"PRIVATE_NOTE": "for-my-eyes-only"})
        assert b"step" in profile.path.read_bytes()
        assert b"for-my-eyes-only" not in profile.path.read_bytes()


class TestSetUid:
    @pytest.mark.plain_build
    def test_set_uid_program_ignores_the_variables(self, runner):
        harness.require("root", os.geteuid() == 0)
        allows_setuid = not os.statvfs(runner.directory).f_flag & os.ST_NOSUID
        harness.require("a temporary directory that allows set-uid programs", allows_setuid)
        program = runner.directory / "program"
        shutil.copy(cases.build("timing.c", link="static"), program)
        (runner.directory / "out").mkdir()
        runner.directory.chmod(0o711)
        for path in (program, runner.directory / "out"):
            shutil.chown(path, "nobody")
        program.chmod(0o4700)
        runner.run_case("loop", 5, program=program, clock="sundial", file="out/a.prof")
        assert runner.list_files() == ["out", "program"]
