"""An outside project builds against each kind of installation, and profiles itself.

Each kind builds the project anew, so `make check` leaves these to an explicit `test/run`.
"""

import json
import os
import re
import shlex
import sys
import tempfile
import time
from pathlib import Path

import harness
import pytest
from harness import Workspace, execute

OUTSIDE = Path(__file__).resolve().parent / "outside"


def make_install(source: Path, prefix: Path, *options: str) -> None:
    execute("./configure", f"--prefix={prefix}", "CFLAGS=-O0", *options, cwd=source)
    execute("make", f"-j{len(os.sched_getaffinity(0))}", "install", cwd=source, timeout=600)


class Installation:
    """The tests of each kind of installation. A subclass defines install()."""

    prefix: Path

    libdir: Path

    dump: Path

    @classmethod
    def install(cls, work_directory: Path) -> None:
        raise NotImplementedError

    @pytest.fixture(scope="class", autouse=True)
    def installation(self):
        cls = type(self)
        with tempfile.TemporaryDirectory(prefix="ucsprof-install-") as work_directory:
            cls.prefix = Path(work_directory, "root/usr")
            cls.libdir = cls.prefix / "lib"
            cls.dump = cls.prefix / "bin/profile_dump"
            cls.install(Path(work_directory))
            yield

    def run_pkg_config(self, *options: str) -> list[str]:
        env = harness.make_environment({"PKG_CONFIG_PATH": self.libdir / "pkgconfig"})
        moved = f"--define-variable=prefix={self.prefix}"
        return shlex.split(execute("pkg-config", moved, *options, "ucsprof", env=env).stdout)

    def assert_profiles_itself(self, workspace: Workspace, program: Path, shared: bool) -> None:
        assert ("libucsprof.so" in execute("readelf", "-d", program).stdout) == shared
        start = time.monotonic_ns()
        profile = workspace.record(program, env={"LD_LIBRARY_PATH": self.libdir} if shared else {})
        elapsed = time.monotonic_ns() - start
        summary = execute(self.dump, "--view=summary", "--format=json", profile).stdout
        sleep_row = harness.find_row(json.loads(summary), "sleep")
        assert sleep_row["count"] == 5
        assert 9_900_000 <= sleep_row["total_ns"] <= elapsed

    def test_pkg_config_links_shared(self, workspace):
        flags = self.run_pkg_config("--cflags", "--libs")
        execute("cc", OUTSIDE / "outside.c", *flags, "-o", workspace.directory / "shared")
        self.assert_profiles_itself(workspace, workspace.directory / "shared", shared=True)

    def test_pkg_config_links_a_wholly_static_program(self, workspace):
        flags = self.run_pkg_config("--static", "--cflags", "--libs")
        flags = [*flags, "-Wl,--fatal-warnings"]
        execute(
            "cc", "-static", OUTSIDE / "outside.c", *flags, "-o", workspace.directory / "static"
        )
        self.assert_profiles_itself(workspace, workspace.directory / "static", shared=False)

    def test_fortran_module(self, workspace):
        source = harness.PROGRAMS / "bindings/solver.f90"
        (module,) = self.run_pkg_config("--variable=fortran_module")
        compiler = harness.require_program("gfortran")
        execute(compiler, module, source, *self.run_pkg_config("--libs"), cwd=workspace.directory)
        profile = workspace.record("./a.out", env={"LD_LIBRARY_PATH": self.libdir})
        assert harness.read_counts(profile)["relax"] == 1000

    def test_python_module_finds_the_library_without_a_library_path(self, workspace):
        (module,) = self.prefix.glob("lib/python3*/*-packages/ucsprof.py")
        script = "import ucsprof; ucsprof.sample('imported')"
        profile = workspace.record(sys.executable, "-c", script, env={"PYTHONPATH": module.parent})
        assert harness.read_counts(profile) == {"imported": 1}

    def test_has_the_manual_and_no_libtool_archives(self):
        pages = {path.name for path in self.prefix.glob("share/doc/ucsprof/docs/*")}
        assert {"macros.md", "report.png"} <= pages
        assert list(self.prefix.rglob("*.la")) == []

    def test_cmake_links_shared_and_static(self, workspace):
        cmake = harness.require_program("cmake")
        execute(
            cmake, "-S", OUTSIDE, "-B", workspace.directory, f"-DCMAKE_PREFIX_PATH={self.prefix}"
        )
        execute(cmake, "--build", workspace.directory)
        self.assert_profiles_itself(workspace, workspace.directory / "shared", shared=True)
        self.assert_profiles_itself(workspace, workspace.directory / "static", shared=False)


class TestTarball(Installation):
    @classmethod
    def install(cls, work_directory: Path) -> None:
        name = f"ucsprof-{harness.CONFIG['version']}"
        execute("make", "-C", harness.BUILD, "dist")
        execute("tar", "-C", work_directory, "-xf", harness.BUILD / f"{name}.tar.gz")
        # The tarball contains the man pages, so its build must not run lowdown.
        make_install(work_directory / name, cls.prefix, "LOWDOWN=false")

    def test_installs_the_man_pages(self):
        pages = {path.name for path in self.prefix.glob("share/man/man?/*")}
        assert pages == {"profile_ctl.1", "profile_dump.1", "ucsprof.3"}

    def test_profile_ctl_finds_its_adapters_without_a_library_path(self, workspace):
        execute(
            "cc",
            "-finstrument-functions",
            "-DUCS_PROFILE_DISABLE",
            OUTSIDE / "outside.c",
            *self.run_pkg_config("--cflags"),
            cwd=workspace.directory,
        )
        run = (self.prefix / "bin/profile_ctl", "run", "--functions", "--malloc", "-o", "a.prof")
        execute(*run, "./a.out", cwd=workspace.directory)
        assert re.search(
            r"\nmain +(scope +)?1 ", execute(self.dump, workspace.directory / "a.prof").stdout
        )


class TestGitCloneWithoutTools(Installation):
    @classmethod
    def install(cls, work_directory: Path) -> None:
        harness.require_file("a git checkout", harness.SOURCE / ".git")
        execute(harness.require_program("git"), "clone", harness.SOURCE, work_directory / "clone")
        execute("autoreconf", "-i", cwd=work_directory / "clone")
        make_install(work_directory / "clone", cls.prefix, "--disable-tools")
        cls.dump = harness.PROFILE_DUMP

    def test_installs_no_tools(self):
        assert list(self.prefix.glob("bin/*")) == []


class TestDebianPackage(Installation):
    @classmethod
    def install(cls, work_directory: Path) -> None:
        harness.require_program("dh")
        env = harness.make_environment({"DEB_BUILD_OPTIONS": "noopt"})
        execute(harness.SOURCE / "contrib/build-deb", work_directory, env=env, timeout=600)
        # Unpacked into a private directory, because the test must not change the system.
        execute("dpkg-deb", "--extract", *work_directory.glob("*.deb"), cls.prefix.parent)
        cls.libdir = next(cls.prefix.glob("lib/*/libucsprof.so")).parent
