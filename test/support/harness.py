"""What system tests share: build a program against the library, run it, read its profile."""

import configparser
import contextlib
import fcntl
import hashlib
import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import (
    IO,
    Any,
    Callable,
    Iterable,
    Mapping,
    NoReturn,
    Optional,
    Self,
    Sequence,
    TypeVar,
    Union,
)

T = TypeVar("T")
Arg = Union[str, int, float, Path]
Row = dict[str, Any]

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "test/system/programs"
BUILD = Path(os.environ["UCSPROF_BUILD"]).resolve()
LIBDIR = BUILD / ".libs"
CACHE = BUILD / "test/cache"
# A cross build uses the tools of a native one.
TOOLS = Path(os.environ.get("UCSPROF_TOOLS", BUILD)).resolve()
PROFILE_DUMP = TOOLS / "profile_dump"
PROFILE_CTL = TOOLS / "profile_ctl"
EMULATOR = shlex.split(os.environ.get("UCSPROF_EMULATOR", ""))
# Where contrib/install-deps puts conda-forge and npm packages.
DEPS = Path(
    os.environ.get("UCSPROF_DEPS")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ucsprof"
)
MODES = ("log", "accum", "log,accum")
TIMEOUT = 120
# Durations are in nanoseconds.
US = 1000
MS = 1000 * US
KIB = 1024
MIB = 1024 * KIB


def _read_config(build_dir: Path) -> Mapping[str, str]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string((build_dir / "test/build.ini").read_text())
    return parser["build"]


CONFIG = _read_config(BUILD)
SANITIZERS = {
    name
    for flag in CONFIG["cflags"].split()
    if flag.startswith("-fsanitize=")
    for name in flag.partition("=")[2].split(",")
}
# Under a sanitizer or an emulator: use a smaller load, and expect different memory usage.
SLOW = bool(SANITIZERS or EMULATOR)


def _skip_test(reason: str) -> NoReturn:
    # Imported late, so that the fuzzers' seed scripts can use this module without pytest.
    import pytest

    pytest.skip(reason)


class MissingRequirement(AssertionError):
    """What require() raises when CI=true."""


def require(name: str, found: Optional[T]) -> T:
    """Returns `found`. If `found` is false, skips the test, or fails it when CI=true."""
    if found:
        return found
    if os.environ.get("CI") == "true":
        raise MissingRequirement(f"needs {name}")
    _skip_test(f"needs {name}")


def require_configuration(name: str, is_met: bool) -> None:
    """Skips the test even in CI. Only for a property of the build that another CI stage has."""
    if not is_met:
        _skip_test(f"needs a build with {name}")


def require_plain_build() -> None:
    require_configuration("no sanitizer or emulator", not SLOW)


def require_no_sanitizer() -> None:
    require_configuration("no sanitizer", not SANITIZERS)


def require_no_emulator() -> None:
    require_configuration("no emulator", not EMULATOR)


def require_program(name: str) -> Path:
    return Path(require(name, shutil.which(name)))


def require_clang(driver: str = "clang") -> str:
    """The clang version that contrib/packages.txt names. `driver` may be "clang++"."""
    release = re.findall(r" clang(-\d+) ", (SOURCE / "contrib/packages.txt").read_text())[0]
    return str(require_program(driver + release))


def require_file(package: str, path: Union[str, Path]) -> Path:
    require(package, Path(path).exists())
    return Path(path)


def require_feature(name: str) -> None:
    """`name` is tools, protobuf-c, libdw, libmicrohttpd, libotf2 or mpi."""
    require(f"a build with {name}", name in _read_config(TOOLS)["features"].split())


def require_conda(package: str) -> Path:
    """The prefix of a conda-forge package from contrib/packages.txt."""
    prefix = DEPS / "conda" / package
    require(f"{package} from conda-forge", any(prefix.glob(f"conda-meta/{package}-*.json")))
    return prefix


def require_npm(package: str) -> Path:
    """The directory of an npm package from contrib/package.json."""
    return require_file(f"{package} from npm", DEPS / "npm/node_modules" / package)


def require_switches(stderr: str) -> None:
    """`stderr` is that of a run with PROFILE_EXTRA=switches."""
    require("a kernel that reports context switches", "no context switches" not in stderr)


def wait_until(condition: Callable[[], Any], description: str, timeout: float = 30) -> Any:
    """Polls `condition` for up to `timeout` seconds, and returns its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout} s waiting for {description}"
        time.sleep(0.01)
    return value


def assert_same_items(actual: Iterable[Any], expected: Iterable[Any]) -> None:
    """`actual` and `expected` have equal items, equally often, in any order."""
    missing, unexpected = list(expected), []
    for item in actual:
        if item in missing:
            missing.remove(item)
        else:
            unexpected.append(item)
    assert not missing and not unexpected, f"missing: {missing}, unexpected: {unexpected}"


def get_public_names() -> tuple[set[str], set[str]]:
    """The macros and the functions that the headers offer to users."""
    directory = SOURCE / "include/ucsprof"
    text = "".join((directory / name).read_text() for name in ("api.h", "profile.h", "span.hpp"))
    macros = set(re.findall(r"^#define (UCS_PROFILE\w*)\(", text, re.MULTILINE))
    functions = set(re.findall(r"^UCSPROF_API .*?(\w+)\(", text, re.MULTILINE))
    assert "UCS_PROFILE_SCOPE" in macros and "ucsprof_dump" in functions
    return macros, functions


def get_mpirun_command(ranks: int) -> list[Arg]:
    """A command prefix that runs a program under Open MPI, on shared memory and loopback only."""
    arguments = f"-n {ranks} --oversubscribe --mca pml ob1 --mca btl self,vader"
    arguments += " --mca oob_tcp_if_include lo" + (
        " --allow-run-as-root" if os.geteuid() == 0 else ""
    )
    return [shutil.which("mpirun.openmpi") or require_program("mpirun"), *arguments.split()]


def _get_link_flags(link: Optional[str]) -> list[str]:
    flags: dict[Optional[str], list[str]] = {
        # With the old tag, the build directory would come before LD_LIBRARY_PATH.
        "shared": [f"-L{LIBDIR}", f"-Wl,--enable-new-dtags,-rpath,{LIBDIR}", "-lucsprof"],
        "static": [str(LIBDIR / "libucsprof.a"), *shlex.split(CONFIG["runtime_libs"])],
        None: [],
    }
    return flags[link]


def _get_newest_input_time(command: Sequence[str]) -> int:
    """The newest mtime of the files in `command` and of the headers that they may include."""
    inputs = [Path(arg) for arg in command if arg.startswith("/") and os.path.isfile(arg)]
    directories = {path.parent for path in inputs} | set(SOURCE.glob("include/**"))
    directories |= {Path(arg[2:]) for arg in command if arg.startswith(f"-I{SOURCE}")}
    inputs += [header for directory in directories for header in directory.glob("*.h*")]
    return max(path.stat().st_mtime_ns for path in inputs)


def build(
    *sources: Union[str, Path],
    flags: Sequence[Arg] = (),
    link: Optional[str] = "shared",
    plugin: bool = False,
    cxx: bool = False,
    compiler: Optional[str] = None,
) -> Path:
    """Compiles sources from programs/ with the build's compiler and flags, once per build.

    `link` is "shared", "static" or None. `plugin` makes a shared object. `cxx` compiles C sources
    as C++. `flags` come last, so they can name libraries and override the defaults.
    """
    paths = [PROGRAMS / source for source in sources]
    cxx = cxx or any(path.suffix in (".cc", ".cpp") for path in paths)
    command = shlex.split(compiler or CONFIG["cxx" if cxx else "cc"])
    command += ["-std=gnu++23" if cxx else "-std=gnu23", "-D_GNU_SOURCE", "-pthread"]
    command += ["-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{SOURCE}/include", f"-I{PROGRAMS}"]
    command += shlex.split(CONFIG["cflags"]) + (["-shared", "-fPIC"] if plugin else [])
    command += (["-x", "c++"] if cxx else []) + [str(path) for path in paths]
    rest = shlex.split(CONFIG["ldflags"]) + _get_link_flags(link) + [str(flag) for flag in flags]
    # Archives and objects among the rest are not C++. With none, clang refuses this option.
    command += (["-x", "none"] if cxx and any(map(os.path.isfile, rest)) else []) + rest

    directory = CACHE / hashlib.sha256(repr(command).encode()).hexdigest()[:16]
    directory.mkdir(parents=True, exist_ok=True)
    output = directory / (paths[0].stem + (".so" if plugin else ""))
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists() or output.stat().st_mtime_ns < _get_newest_input_time(command):
            execute(*command, "-o", output, timeout=5 * TIMEOUT)
    return output


def write_source(name: str, text: str) -> Path:
    """A source file for build(). Its mtime changes only when `text` does."""
    path = CACHE / "generated" / name
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path


def make_environment(env: Optional[Mapping[str, Arg]] = None, **settings: Optional[Arg]) -> dict:
    """This process's environment with `env`, and `mode="log"` as PROFILE_MODE=log and so on."""
    result = {key: value for key, value in os.environ.items() if not key.startswith("PROFILE_")}
    for key, value in settings.items():
        if value is not None:
            result[f"PROFILE_{key.upper()}"] = str(value)
    result.update({key: str(value) for key, value in (env or {}).items()})
    return result


def execute(*command: Arg, status: Optional[int] = 0, **options: Any) -> Any:
    """subprocess.run with captured text. Fails unless the exit status is `status` (None: any)."""
    arguments = [str(argument) for argument in command]
    defaults: dict[str, Any] = {"timeout": TIMEOUT, "env": make_environment()}
    defaults.update(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    if options.get("text", True):
        defaults["errors"] = "backslashreplace"
    result = subprocess.run(arguments, **{**defaults, **options})
    if status is not None and result.returncode != status:
        raise AssertionError(
            f"{shlex.join(arguments)}\nexited with {result.returncode}, expected {status}:\n"
            f"{result.stderr}"
        )
    return result


def run_profile_dump(*args: Arg, status: Optional[int] = 0, **options: Any) -> Any:
    """Runs profile_dump."""
    require_feature("tools")
    return execute(PROFILE_DUMP, *args, status=status, **options)


def read_view(path: Arg, name: str, *args: Arg, status: Optional[int] = 0) -> list[Row]:
    """The rows of one profile_dump view. `args` are further options and files."""
    return json.loads(
        run_profile_dump(f"--view={name}", "--format=json", *args, path, status=status).stdout
    )


def find_row(rows: Sequence[Row], name: Optional[str] = None, **columns: Any) -> Row:
    """The only row that has `name` and the values in `columns`."""
    expected = columns if name is None else {"name": name, **columns}
    found = [each for each in rows if all(each[key] == expected[key] for key in expected)]
    if len(found) != 1:
        raise AssertionError(f"{len(found)} rows match {expected} in {list(rows[:20])}")
    return found[0]


def sum_counts(rows: Sequence[Row], key: str) -> dict[str, int]:
    """The rows' counts, summed by one column. Omits sums of 0."""
    sums: Counter[str] = Counter()
    for each in rows:
        sums[each[key]] += each["count"]
    return dict(+sums)


def read_counts(path: Arg) -> dict[str, int]:
    """A profile's calls by name."""
    return sum_counts(read_view(path, "summary"), "name")


def read_path_counts(path: Arg) -> dict[str, int]:
    """A profile's calls by call path."""
    return sum_counts(read_view(path, "tree"), "path")


def make_memory_limiter(mib: int) -> Callable[[], None]:
    """A `preexec_fn` under which a command cannot allocate more than `mib` MiB."""
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (mib << 20, mib << 20))


@dataclass
class RunResult:
    """A finished program. `profile` is its PROFILE_FILE, or its directory if that was unset."""

    returncode: int
    stdout: str
    stderr: str
    profile: Path


class Process(subprocess.Popen):
    """A running program with text pipes, in a process group of its own."""

    stdin: Any
    stdout: IO[str]
    stderr: IO[str]

    def __init__(self, command: Sequence[str], profile: Path, **options: Any) -> None:
        options.update(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        super().__init__(command, text=True, start_new_session=True, **options)
        self.profile = profile
        # The lines of stdout that CaseRunner.await_case() has consumed.
        self.consumed_output = ""
        self._live_directory = options["env"].get("PROFILE_LIVE_DIR", options["cwd"])

    def find_live_file(self) -> Path:
        """The live file, in `live_dir` or else in the working directory."""
        (path,) = Path(self._live_directory).glob(f".ucsprof-{self.pid}-*.live")
        return path

    def kill_group(self) -> None:
        # After the process has been waited for, its id may belong to another process.
        if self.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
        with self:
            pass


class Workspace:
    """The `workspace` fixture: a temporary `directory`, and the programs that run in it."""

    def __init__(self) -> None:
        self._cleanups = contextlib.ExitStack()
        self.use_new_directory()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanups.close()

    def add_cleanup(self, function: Callable[..., Any], *args: Any) -> None:
        """Calls function(*args) when the test ends. The newest cleanup runs first."""
        self._cleanups.callback(function, *args)

    def use_new_directory(self) -> None:
        # Not pytest's tmp_path, which other users cannot reach and which outlives the test.
        directory = tempfile.TemporaryDirectory(prefix="ucsprof-test-")
        self.directory = Path(self._cleanups.enter_context(directory))
        self._run_count = 0

    def list_files(self) -> list[str]:
        return sorted(str(path.relative_to(self.directory)) for path in self.directory.rglob("*"))

    def get_file_system(self) -> str:
        return execute("stat", "--file-system", "--format=%T", self.directory).stdout.strip()

    def run_program(
        self,
        *command: Arg,
        status: Optional[int] = 0,
        env: Optional[Mapping[str, Arg]] = None,
        timeout: float = TIMEOUT,
        **settings: Optional[Arg],
    ) -> RunResult:
        """Runs a built program until it exits. A `status` of -N expects termination by signal N.

        Each run gets a new PROFILE_FILE unless `file` is given. `file=None` leaves it unset.
        """
        profile, options = self._prepare_run(env, settings)
        result = execute(*EMULATOR, *command, status=status, timeout=timeout, **options)
        return RunResult(result.returncode, result.stdout, result.stderr, profile)

    def record(self, *command: Arg, mode: str = "log,accum", **options: Any) -> Path:
        """Runs a built program as run_program does, and returns the path of its profile."""
        return self.run_program(*command, mode=mode, **options).profile

    def start_program(
        self, *command: Arg, env: Optional[Mapping[str, Arg]] = None, **settings: Optional[Arg]
    ) -> Process:
        """Starts a built program. Its process group is killed when the test ends."""
        profile, options = self._prepare_run(env, settings)
        process = Process([*EMULATOR, *map(str, command)], profile, **options)
        self.add_cleanup(process.kill_group)
        return process

    def _prepare_run(self, env: Optional[Mapping[str, Arg]], settings: dict) -> tuple[Path, dict]:
        """Returns the path of the profile, and the options for subprocess."""
        self._run_count += 1
        file = settings.setdefault("file", self.directory / f"run{self._run_count}.prof")
        options = {"cwd": self.directory, "env": make_environment(env, **settings)}
        return self.directory / (file or "."), options
