"""What the build generates and checks: man pages, the CMake version file, library versions."""

import re

import harness
import pytest

VERSION = harness.CONFIG["version"]


@pytest.mark.parametrize("tool", ("profile_ctl", "profile_dump"))
def test_man_page_has_the_text_of_the_markdown_page(workspace, tool):
    harness.require_program("lowdown")
    markdown, page = harness.SOURCE / f"docs/{tool}.md", workspace.directory / f"{tool}.1"
    generator = harness.SOURCE / "contrib/make-man-page"
    page.write_text(harness.execute(generator, markdown, VERSION).stdout)
    env = harness.make_environment({"MANWIDTH": 80, "LC_ALL": "C.UTF-8"})
    man = (harness.require_program("man"), "--warnings=w", "-l", page)
    result = harness.execute(*man, env=env)
    assert result.stderr == ""
    assert f"ucsprof {VERSION}" in result.stdout
    assert re.search(r"^SYNOPSIS\n(.*\n)+^DESCRIPTION\n", result.stdout, re.MULTILINE)
    assert "](" not in result.stdout
    options = set(re.findall(r"(?<!-)--[a-z][a-z-]*", markdown.read_text()))
    assert len(options) > 5
    assert {option for option in options if option not in result.stdout} == set()
    assert re.search(rf'"{tool} - \w+', harness.execute("lexgrog", page).stdout)


@pytest.mark.parametrize(
    "request_text, is_found",
    [
        ("", True),
        ("1", True),
        ("1.2.3 EXACT", True),
        ("1.2 EXACT", False),
        ("1.3", False),
        ("0.9", False),
        ("1.0...2.0", True),
        ("0.1...2.0", True),
        ("1.2.3...1.2.3", True),
        ("1.0...1.2.3", True),
        ("1.0...<1.2.3", False),
        ("1.0...1.1", False),
        ("1.3...2.0", False),
    ],
)
def test_cmake_finds_version_1_2_3(workspace, request_text, is_found):
    directory = workspace.directory
    template = harness.SOURCE / "contrib/packaging/ucsprof-config-version.cmake.in"
    version_file = directory / "ucsprof-config-version.cmake"
    version_file.write_text(template.read_text().replace("@VERSION@", "1.2.3"))
    (directory / "ucsprof-config.cmake").touch()
    (directory / "find.cmake").write_text(
        f"find_package(ucsprof {request_text} QUIET PATHS {directory} NO_DEFAULT_PATH)\n"
        'message("${ucsprof_FOUND}")\n'
    )
    result = harness.execute(harness.require_program("cmake"), "-P", directory / "find.cmake")
    assert result.stderr == f"{is_found:d}\n"


@pytest.mark.plain_build
@pytest.mark.parametrize("version, status", [("0.9.73", 1), ("0.9.74", 0)])
def test_configure_checks_the_version_of_libmicrohttpd(workspace, version, status):
    harness.require_feature("tools")
    harness.require_configuration(
        "a separate build directory", not (harness.SOURCE / "config.status").exists()
    )
    directory = workspace.directory
    (directory / "libmicrohttpd.pc").write_text(f"Name: mock\nDescription:\nVersion: {version}\n")
    options = ("--with-libmicrohttpd", f"CC={harness.CONFIG['cc']}", f"PKG_CONFIG_PATH={directory}")
    result = harness.execute(harness.SOURCE / "configure", *options, cwd=directory, status=status)
    assert ("libmicrohttpd is not available" in result.stderr) == bool(status)
