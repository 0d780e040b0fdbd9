"""What libucsprof brings into the programs that link it."""

import re

import cases
import harness
import pytest

SHARED = harness.LIBDIR / "libucsprof.so"
STATIC = harness.LIBDIR / "libucsprof.a"


def read_global_symbols(*arguments: harness.Arg) -> set[str]:
    listing = harness.execute("nm", "--defined-only", "--extern-only", *arguments).stdout
    names = re.findall(r"^\w+ [^A] ([A-Za-z]\w*)(?:@.*)?$", listing, re.MULTILINE)
    return set(names)


def test_exports_all_and_only_what_its_headers_declare():
    headers = "".join(path.read_text() for path in harness.SOURCE.glob("include/ucsprof/**/*.h*"))
    exported = read_global_symbols("--dynamic", SHARED)
    assert harness.get_public_names()[1] - exported == set()
    assert exported - set(re.findall(r"\bucsprof_\w+", headers)) == set()


def test_static_library_defines_no_name_that_a_host_could_use():
    names = read_global_symbols(harness.require_file("a build with the static library", STATIC))
    assert "ucsprof_dump" in names
    assert {name for name in names if not name.startswith("ucsp")} == set()


def test_needs_only_libc_and_libbsd_and_is_never_unloaded():
    dynamic = harness.execute("readelf", "--dynamic", SHARED).stdout
    needed = set(re.findall(r"\(NEEDED\).*\[(lib\w+)\.", dynamic))
    assert "libc" in needed
    sanitizers = {"libasan", "libubsan", "libtsan"} if harness.SANITIZERS else set()
    assert needed - {"libc", "libpthread", "libbsd"} - sanitizers == set()
    assert "NODELETE" in dynamic


@pytest.mark.plain_build
def test_program_built_on_another_abi_fails_to_load(workspace):
    flags = ["-Ducsprof_abi_v2=ucsprof_abi_v1", "-Wl,--unresolved-symbols=ignore-all,-z,now"]
    program = cases.build("control.c", flags=[*flags, "-fPIC", "-Wl,--export-dynamic"])
    result = workspace.run_program(program, "paused", status=127)
    assert "undefined symbol: ucsprof_abi_v1" in result.stderr
