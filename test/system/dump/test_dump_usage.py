"""profile_dump's command line, its exit status, and the files that it writes."""

import os
import re
import resource
import shlex
import stat

import harness
import pytest
import terminal
import usage
from harness import read_view, run_profile_dump
from scenario import Script, read_text, run_script


@pytest.fixture
def profile(workspace):
    script = Script()
    script.call("call", 1000, times=3000)
    return run_script(workspace, script)


def complete_words(*words: str) -> list[str]:
    return usage.complete(harness.PROFILE_DUMP, *words)


class TestUsage:
    @pytest.mark.parametrize(
        "options, cause",
        (
            ("--nonsense", "unknown option --nonsense"),
            ("-rx", "unknown option -x"),
            ("--view=sumary", "--view: expected summary, log,"),
            ("--format=xml", "expected table, csv or json"),
            ("--export=svg -o x", "for --export"),
            ("-t hours", "expected sec, msec"),
            ("--top=-1", "expected an integer"),
            ("--from=5", "expected a time such as 14:05"),
            ("--from=2ms --to=1ms", "is after --to"),
            ("--rank=one", "'one' is not a rank"),
            ("-T 9", "no thread is selected"),
            ("--sort=colour", "cannot sort by 'colour': the columns are name, kind, count,"),
            ("--view=log --top=5", "use --last"),
            ("--view=tree --by=thread", "--by does not apply"),
            ("--view=tree --last=5", "it needs --view=log"),
            ("--fail-above=10%", "needs --diff"),
            ("--diff=x --fail-above=lots", "expected a percentage"),
            ("--diff=x --view=log", "--view does not apply"),
            ("--export=prof", "needs -o"),
            ("--export=prof -o x --view=tree", "--view does not apply"),
            ("--export=prof -o x --from=1ms", "copies whole processes"),
            ("--export=prof -o x --diff=x", "--diff does not apply"),
            ("--reverse=1", "--reverse takes no value"),
            ("--view", "--view needs a value"),
            ("--name=", "for --name: expected PATTERNS"),
            ("--view=tail --by=thread", "expected site, name or size"),
            ("--format=csv -tusec", "whose times are nanoseconds"),
        ),
    )
    def test_bad_usage_names_its_cause(self, workspace, profile, options, cause):
        result = run_profile_dump(profile, *shlex.split(options), status=2, cwd=workspace.directory)
        assert cause in result.stderr
        assert result.stdout == ""

    def test_an_input_is_required(self):
        assert "no profile is given" in run_profile_dump(status=2).stderr

    def test_words_may_have_any_case_and_spaces(self, profile):
        typed = read_text(profile, "--view", " Tree ", "--format=JSON", "--top= 5")
        assert typed == read_text("--view=tree", "--format=json", profile)
        typed = read_text(profile, "-t", "\u00b5s", "--view=summary", "--by=Threads")
        assert typed == read_text(profile, "-tusec", "--view=summary", "--by=thread")

    @pytest.mark.parametrize(
        "options, start",
        (
            ("-o x.HTML", "<!doctype html>"),
            ("-o x.csv", "name,kind,count,"),
            ("-o x.json --view=tree", '[\n{"'),
            ("-o x.folded", "call "),
            ("-o x.json --export=chrome", '{"displayTimeUnit"'),
            ("-o x.csv --format=table --view=summary", "Summary"),
            ("-o x.txt --view=summary", "Summary"),
        ),
    )
    def test_the_suffix_of_the_output_picks_its_format(self, workspace, profile, options, start):
        run_profile_dump(*options.split(), profile, cwd=workspace.directory)
        assert (workspace.directory / options.split()[1]).read_text()[: len(start)] == start

    def test_an_unreadable_or_damaged_input_gives_1(self, workspace, profile):
        missing = workspace.directory / "missing.prof"
        assert "No such file" in run_profile_dump(missing, status=1).stderr
        assert "No such file" in run_profile_dump(f"--diff={missing}", profile, status=1).stderr
        assert read_view(missing, "summary", profile, status=1)[0]["count"] == 3000
        cut = workspace.directory / "cut.prof"
        cut.write_bytes(profile.read_bytes()[:-5000])
        assert read_view(cut, "summary", status=1)[0]["count"] == 3000
        assert read_view(cut, "info", status=1)[0]["damaged"] is True

    def test_the_manual_and_the_completion_know_every_option_and_word(self):
        help_text = read_text("-h")
        assert max(map(len, help_text.splitlines())) <= 80
        options = usage.find_options(help_text)
        words = set(re.findall(r"^ {6}([a-z]+) ", help_text, re.MULTILINE))
        assert {"--fail-above", "summary", "prof"} <= options | words
        for page, manual in usage.read_manuals(harness.PROFILE_DUMP):
            assert options - usage.find_options(manual) == set(), page
            assert [word for word in words if word not in manual] == [], page
        assert {each.rstrip("=") for each in complete_words("--")} == options
        offered = complete_words("--view", "=") + complete_words("--export", "=")
        assert set(offered) == words
        assert complete_words("--view", "=", "t") == ["tree", "tail", "threads"]
        assert complete_words("-t", "u") == ["usec"]


class TestOutputFiles:
    def test_a_file_and_standard_output_get_the_same(self, workspace, profile):
        for options in (["--export=prof"], ["--view=log", "--format=csv"]):
            run_profile_dump(*options, "-o", workspace.directory / "out", profile)
            piped = run_profile_dump(*options, "-o", "-", profile, text=False).stdout
            assert (workspace.directory / "out").read_bytes() == piped
            assert len(piped) > 10_000
        assert "not text" in terminal.run("--export=prof", "-o", "-", profile, status=2)

    def test_an_input_is_never_replaced(self, workspace, profile):
        before = profile.read_bytes()
        (workspace.directory / "soft").symlink_to(profile)
        os.link(profile, workspace.directory / "hard")
        (workspace.directory / "copy").write_bytes(before)
        name = profile.name
        for command in (
            f"--export=prof -o {name} {name}",
            f"--export=prof -o soft {name}",
            f"--view=tree -o hard {name}",
            f"--view=summary --diff={name} -o {name} copy",
        ):
            result = run_profile_dump(*command.split(), status=1, cwd=workspace.directory)
            assert "is one of the inputs" in result.stderr
        assert profile.read_bytes() == before

    def test_a_failure_leaves_no_part_and_keeps_the_old_file(self, workspace, profile):
        def limit_size() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        (workspace.directory / "old").write_text("old")
        before = set(workspace.directory.iterdir())
        for option in ("--export=prof", "--view=log"):
            for name in ("old", "new"):
                command = (option, "-o", workspace.directory / name, profile)
                assert (
                    "too large"
                    in run_profile_dump(*command, status=1, preexec_fn=limit_size).stderr
                )
            result = run_profile_dump(
                option, "-o", workspace.directory / "none/new", profile, status=1
            )
            assert "No such file or directory" in result.stderr
            assert (
                "No space" in run_profile_dump(option, "-o", "/dev/full", profile, status=1).stderr
            )
        assert set(workspace.directory.iterdir()) == before
        assert (workspace.directory / "old").read_text() == "old"

    def test_a_link_is_followed_and_permissions_are_kept(self, workspace, profile):
        target, link = workspace.directory / "target", workspace.directory / "link"
        target.touch(0o600)
        link.symlink_to(target)
        run_profile_dump("--export=prof", "-o", link, profile)
        assert link.is_symlink()
        assert stat.S_IMODE(target.stat().st_mode) == 0o600
        assert read_view(target, "summary") == read_view(profile, "summary")
