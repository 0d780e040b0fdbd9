"""The macros compile wherever the plain code does, and the program behaves the same."""

import re

import harness
import pytest
from adapters import find_compiler
from harness import read_counts, read_path_counts, read_view

pytestmark = pytest.mark.plain_build
each_compiler = pytest.mark.parametrize("compiler", ["gcc", "clang"])

PROGRAMS = harness.PROGRAMS / "headers"
INCLUDE = f"-I{harness.SOURCE}/include"


def build_program(source, compiler, standard, *flags, **options):
    is_cxx = "++" in standard
    return harness.build(
        PROGRAMS / source,
        compiler=find_compiler(compiler, is_cxx),
        cxx=is_cxx,
        flags=[f"-std={standard}", "-g0", *flags],
        **options,
    )


SHARED_SITES = """add_one check_own_name construct attribute_in_type attribute_before pragma_in_code
    in_parallel_loop parallel_sample parallel_call parallel_block not_skipped""".split()


@each_compiler
@pytest.mark.parametrize("standard", ["c11", "gnu23", "c++11", "c++23"])
def test_contexts_of_both_languages(workspace, compiler, standard):
    flags = ["-O2" if "23" in standard else "-O0", *(["-fopenmp"] if compiler == "gcc" else [])]
    program = build_program("contexts.c", compiler, standard, *flags)
    assert read_counts(workspace.record(program)) == dict.fromkeys(SHARED_SITES, 1)
    assert read_counts(workspace.record(program, filter="first_file")) == {"add_one": 1}
    assert "add_one" not in read_counts(workspace.record(program, filter="second_file"))


CXX11_SITES = """namespace_scope default_argument member_initializer member_span add dereference
    pass
    constructor_initializer with_c_linkage get_rows reference reference_to_temporary move_only range
    before_consume after_call lambda_argument in_lambda negate static_member""".split()
# use_name() has this many scopes, spans and samples.
NAME_COUNT = 5


@each_compiler
@pytest.mark.parametrize("year", [11, 14, 17, 23])
def test_contexts_of_cxx(workspace, compiler, year):
    expected = {**dict.fromkeys(CXX11_SITES, 1), "string": NAME_COUNT}
    if year >= 14:
        expected.update(get_square=1, constexpr_sample=1, constexpr_block=1)
    if year >= 17:
        expected.update(immovable=1, view=NAME_COUNT)
    program = build_program("contexts.cc", compiler, f"c++{year}", "-O2" if year == 23 else "-O0")
    profile = workspace.record(program)
    assert read_counts(profile) == expected
    # A call ends when its function returns, not with the full expression.
    assert read_path_counts(profile)["after_call"] == 1
    thread_name = harness.find_row(read_view(profile, "summary", "--by=thread"), "add")["thread"]
    assert thread_name == ("view" if year >= 17 else "string")
    # A site that is initialized at run time could be hit before that, or in a signal handler.
    assert not re.search(r"_ZGV\w*ucsprof_storage", harness.execute("nm", program).stdout)


@pytest.mark.parametrize("source, standard", [("contexts.c", "c11"), ("contexts.cc", "c++17")])
def test_the_same_checks_hold_when_compiled_out(workspace, source, standard):
    flags = ("-O0", "-DUCS_PROFILE_DISABLE")
    workspace.run_program(build_program(source, "gcc", standard, *flags, link=None), mode="accum")
    assert workspace.list_files() == []


@each_compiler
def test_module_exports(workspace, compiler):
    module, main = PROGRAMS / "solver.cppm", workspace.directory / "main.cc"
    main.write_text("import solver;\nint main() { return finish(solve(0) + relax(0)); }\n")
    command = [find_compiler(compiler, is_cxx=True), "-std=c++23", "-Wall", "-Werror", INCLUDE]
    options = {"cwd": workspace.directory, "env": harness.make_environment({"CCACHE_DISABLE": 1})}
    if compiler == "gcc":
        command += ["-fmodules"]
        harness.execute(*command, "-c", "-x", "c++", module, **options)
    else:
        harness.execute(*command, "-c", "-fmodule-output", module, **options)
        command += ["-fprebuilt-module-path=.", "-Wno-reference-tu-local-entity-in-other-tu"]
    harness.execute(*command, main, "solver.o", f"-L{harness.LIBDIR}", "-lucsprof", **options)
    profile = workspace.record("./a.out", env={"LD_LIBRARY_PATH": harness.LIBDIR}, filter="solver")
    once = ("solve", "sample", "span", "block", "call", "finish")
    assert read_counts(profile) == {**dict.fromkeys(once, 1), "relax": 2, "value": 2}


@each_compiler
def test_function_names_have_their_class_and_tell_lambdas_apart(workspace, compiler):
    lines = (PROGRAMS / "function_names.cc").read_text().splitlines()
    expected = {
        line.split("// ")[1].replace("LINE", str(number)): 1
        for number, line in enumerate(lines, 1)
        if "UCS_PROFILE_FUNCTION();" in line
    }
    program = build_program("function_names.cc", compiler, "c++17", "-O0")
    assert read_counts(workspace.record(program)) == expected


@each_compiler
@pytest.mark.parametrize("standard", ["gnu23", "c++11"])
def test_every_integer_type_keeps_its_value(workspace, compiler, standard):
    result = workspace.run_program(
        build_program("integers.c", compiler, standard), mode="log,accum"
    )
    expected = {name: int(value) for name, value in map(str.split, result.stdout.splitlines())}
    log = read_view(result.profile, "log")
    assert {row["name"]: row["value"] for row in log if row["kind"] == "arg"} == expected
    assert {row["name"]: row["last"] for row in read_view(result.profile, "counters")} == expected


@each_compiler
@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize(
    "body",
    [
        'if (value) goto out; UCS_PROFILE_SCOPE("work"); out: return 0;',
        'switch (value) { case 0:; UCS_PROFILE_SCOPE("work"); case 1: break; } return 0;',
    ],
    ids=["goto", "switch"],
)
def test_a_jump_past_a_scope_is_a_compile_error(compiler, language, body):
    source = f"#include <ucsprof/profile.h>\nint run(int value) {{ {body} }}"
    command = (find_compiler(compiler, is_cxx=False), "-x", language, "-fsyntax-only", INCLUDE, "-")
    assert re.search("error: .*jump", harness.execute(*command, input=source, status=1).stderr)
