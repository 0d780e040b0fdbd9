"""The fixtures of all tests, the scheduling of `timing` tests, and the summary line."""

import fcntl
import os
from typing import Any, Generator, Iterator

import pytest

pytest.register_assert_rewrite("harness", "cases", "ctl", "exporting", "paraver", "scenario")

import browsers  # noqa: E402
import cases  # noqa: E402
import exporting  # noqa: E402
import harness  # noqa: E402

MAX_WORKERS = 4


@pytest.fixture
def workspace() -> Iterator[harness.Workspace]:
    with harness.Workspace() as result:
        yield result


@pytest.fixture
def mode(request: pytest.FixtureRequest) -> str:
    """The PROFILE_MODE of `runner`. cases.each_mode overrides this fixture."""
    marker = request.node.get_closest_marker("cases", pytest.mark.cases.mark)
    return marker.kwargs.get("mode", "log,accum")


@pytest.fixture
def clock() -> str | None:
    """The PROFILE_CLOCK of `runner`. cases.each_clock overrides this fixture."""
    return None


@pytest.fixture
def extra() -> str | None:
    """The PROFILE_EXTRA of `runner`. cases.with_and_without_stalls overrides this fixture."""
    return None


@pytest.fixture
def runner(
    request: pytest.FixtureRequest, mode: str, clock: str, extra: str
) -> Iterator[cases.CaseRunner]:
    """A workspace that runs the program which the closest `cases` marker names."""
    options = request.node.get_closest_marker("cases", pytest.mark.cases.mark).kwargs
    with cases.CaseRunner(options.get("source", ""), mode, clock, options.get("env", {})) as result:
        result.extra = extra
        yield result


@pytest.fixture
def exporter(export_format: str) -> Iterator[exporting.Exporter]:
    """A workspace that exports. The test's module or class defines the fixture export_format."""
    with exporting.Exporter(export_format) as result:
        yield result


@pytest.fixture(scope="module")
def browser() -> Iterator[browsers.Chromium]:
    with browsers.Chromium() as result:
        yield result


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int:
    """A single file runs in this process, which starts faster and shares its module's fixtures."""
    if len(config.args) == 1 and not os.path.isdir(config.args[0]):
        return 0
    return min(MAX_WORKERS, len(os.sched_getaffinity(0)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker("viewer")
    items.sort(key=lambda item: item.get_closest_marker("timing") is not None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    """Each test holds a lock: exclusively if it is marked `timing`, and otherwise shared."""
    is_timing = item.get_closest_marker("timing") is not None
    harness.CACHE.mkdir(parents=True, exist_ok=True)
    with open(harness.CACHE / "timing.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if is_timing else fcntl.LOCK_SH)
        yield


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("plain_build"):
        harness.require_plain_build()
    if item.get_closest_marker("no_sanitizer"):
        harness.require_no_sanitizer()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Reports a skip with the name of its test, not with the location of harness.require()."""
    report = (yield).get_result()
    if report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        name = item.name.partition("[")[0]
        report.longrepr = (str(item.path), (item.location[1] or 0) + 1, f"{name} {reason}")


def count_reports(config: pytest.Config, *outcomes: str) -> int:
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    return sum(len(stats.get(outcome, ())) for outcome in outcomes)


def is_reporting(config: pytest.Config) -> bool:
    """False in an xdist worker, and for commands that run no test, such as --help."""
    options = config.option
    is_listing = options.collectonly or options.help or options.markers or options.showfixtures
    return not (hasattr(config, "workerinput") or is_listing)


def pytest_sessionfinish(session: pytest.Session) -> None:
    """A run in which every test was skipped has checked nothing, so it fails."""
    if is_reporting(session.config) and not count_reports(session.config, "passed"):
        session.exitstatus = session.exitstatus or pytest.ExitCode.NO_TESTS_COLLECTED


def pytest_unconfigure(config: pytest.Config) -> None:
    if is_reporting(config):
        passed, failed = count_reports(config, "passed"), count_reports(config, "failed", "error")
        print(f"{passed} passed, {failed} failed")
