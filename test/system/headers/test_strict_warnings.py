"""The headers add no warning to a strict build, in any standard of either compiler."""

from pathlib import Path

import harness
import pytest

SOURCE = harness.PROGRAMS / "headers/strict.c"

GCC_WARNINGS = """all extra shadow conversion sign-conversion cast-qual cast-align=strict undef
    double-promotion float-equal format=2 null-dereference duplicated-cond duplicated-branches
    logical-op redundant-decls missing-declarations switch-default switch-enum vla alloca padded
    unused-macros pointer-arith write-strings strict-overflow=5 trampolines"""
GCC_C_WARNINGS = """strict-prototypes missing-prototypes old-style-definition nested-externs
    bad-function-cast jump-misses-init declaration-after-statement c++-compat"""
GCC_CXX_WARNINGS = """old-style-cast useless-cast zero-as-null-pointer-constant effc++ extra-semi
    non-virtual-dtor ctor-dtor-privacy noexcept sign-promo conditionally-supported comma-subscript
    suggest-override"""
# These are about older standards, about strict.c's own code, or (the last) about glibc's
# macros as much as about __func__.
CLANG_EXCEPTIONS = """c++98-compat c++98-compat-pedantic pre-c11-compat pre-c23-compat
    pre-c2y-compat unsafe-buffer-usage disabled-macro-expansion"""

C_YEARS = ("11", "17", "23", "2y")
CXX_YEARS = ("11", "14", "17", "20", "23", "26")
STANDARDS = [f"{dialect}{year}" for dialect in ("c", "gnu") for year in C_YEARS]
STANDARDS += [f"{dialect}++{year}" for dialect in ("c", "gnu") for year in CXX_YEARS]
# Other configurations, and the optimizer's warnings, vary with these standards only.
DISTINCT_STANDARDS = ("c11", "c++11", "c++17", "c++23")


def compile_strictly(compiler, standard, *flags):
    is_cxx = "++" in standard
    if compiler == "gcc":
        names = f"{GCC_WARNINGS} {GCC_CXX_WARNINGS if is_cxx else GCC_C_WARNINGS}".split()
        command = [str(harness.require_program("gcc")), *(f"-W{name}" for name in names)]
    else:
        command = [harness.require_clang(), "-Weverything"]
        command += [f"-Wno-{name}" for name in CLANG_EXCEPTIONS.split()]
    command += ["-x", "c++" if is_cxx else "c", f"-std={standard}", "-pedantic-errors", "-Werror"]
    result = harness.execute(*command, f"-I{harness.SOURCE}/include", *flags, SOURCE)
    assert result.stderr == ""


@pytest.mark.plain_build
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
class TestStrictWarnings:
    @pytest.mark.parametrize("standard", STANDARDS)
    def test_each_standard(self, compiler, standard):
        compile_strictly(compiler, standard, "-fsyntax-only")

    @pytest.mark.parametrize("standard", DISTINCT_STANDARDS)
    @pytest.mark.parametrize("flag", ["-O2", "-DUCS_PROFILE_DISABLE", "-DUCS_PROFILE_USDT"])
    def test_each_configuration(self, compiler, standard, flag):
        if "USDT" in flag:
            harness.require("systemtap-sdt-dev", list(Path("/usr/include").glob("**/sys/sdt.h")))
        compile_strictly(compiler, standard, flag, "-S", "-o", "/dev/null")
