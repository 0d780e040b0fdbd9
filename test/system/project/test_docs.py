"""The manual's programs run, its links resolve, and it documents every public name."""

import re
import sys
from pathlib import Path

import bindings
import harness
import pytest
from harness import Workspace

DOCS = harness.SOURCE / "docs"
PAGES = [harness.SOURCE / "README.md", *sorted(DOCS.glob("*.md"))]


def find_anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def get_first_code_block(page: Path, language: str) -> str:
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)[0]


def record_tree(workspace: Workspace, *command: harness.Arg, env: dict) -> dict[str, int]:
    rows = harness.read_view(workspace.record(*command, env=env), "tree")
    return {row["path"]: row["count"] for row in rows}


class TestPrograms:
    @pytest.mark.parametrize(
        "page, expected",
        (
            (PAGES[0], {"step": 100, "step;usleep": 100}),
            (DOCS / "getting-started.md", {"lookup": 1000, "lookup;fetch": 1000}),
        ),
    )
    def test_in_c(self, workspace, page, expected):
        source = harness.write_source(f"{page.stem}.c", get_first_code_block(page, "c"))
        assert record_tree(workspace, harness.build(source), env={}) == expected

    @pytest.mark.plain_build
    def test_in_python(self, workspace):
        command = sys.executable, "-c", get_first_code_block(DOCS / "bindings.md", "python")
        counts = harness.read_counts(workspace.record(*command, env=bindings.PYTHON_ENV))
        assert counts == {"download": 2, "parse": 2, "split": 2}

    @pytest.mark.plain_build
    def test_in_fortran(self, workspace):
        source = workspace.directory / "heat.f90"
        source.write_text(get_first_code_block(DOCS / "bindings.md", "fortran"))
        program = bindings.build_fortran(source, workspace.directory, "-Wno-conversion")
        assert record_tree(workspace, program, env={}) == {"solve": 1, "solve;relax": 100}


class TestText:
    def test_links(self):
        linked = set()
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
                target = (page.parent / file).resolve() if file else page
                assert target.exists(), f"{page.name} links to {file}"
                if anchor:
                    assert anchor in find_anchors(target), page.name
                if page == PAGES[0]:
                    linked.add(target)
        assert set(PAGES[1:]) - linked == set()

    def test_every_macro_and_function(self):
        macros, functions = harness.get_public_names()
        # One sentence covers these.
        macros = {name.removesuffix("_ALWAYS") for name in macros}
        words = set(re.findall(r"\w+", (DOCS / "macros.md").read_text()))
        assert (macros | functions) - words == set()

    def test_every_setting(self):
        library = (harness.LIBDIR / "libucsprof.so").read_bytes()
        settings = {name.decode() for name in re.findall(rb"\0(PROFILE_[A-Z_]+)(?=\0)", library)}
        documented, in_man_page = (
            set(re.findall(r"\bPROFILE_[A-Z_]+", (DOCS / page).read_text()))
            for page in ("settings.md", "ucsprof.3")
        )
        assert documented == settings
        assert in_man_page <= settings
