"""The Python module."""

import sys
import textwrap

import cases
import harness
import pytest
from adapters import read_slice_arguments
from bindings import PYTHON_ENV
from harness import MS

pytestmark = pytest.mark.plain_build

IMPORTS = "import asyncio, contextlib, errno, inspect, threading, time, pytest, ucsprof\n"


def run_script(workspace, script, mode="log,accum", **settings):
    path = workspace.directory / "app.py"
    path.write_text(IMPORTS + textwrap.dedent(script).lstrip("\n"))
    result = workspace.run_program(sys.executable, path, env=PYTHON_ENV, mode=mode, **settings)
    assert result.stderr == ""
    profile = cases.Profile(result.profile, result.stdout)
    if mode is not None:
        cases.assert_no_loss(profile)
    return profile


NESTED_SCOPES = """
    class Solver:
        @ucsprof.profile
        def relax(self, value):
            "Sleeps."
            with ucsprof.scope("sleep") as sleep:
                sleep.volume(10)
                time.sleep(0.002)
            return value

        @ucsprof.scope("named")
        @staticmethod
        def fail():
            raise KeyError

    start = time.monotonic_ns()
    with ucsprof.scope("solve"):
        assert [Solver().relax(value=index) for index in range(3)] == [0, 1, 2]
        pytest.raises(KeyError, Solver().fail)
        ucsprof.profile(lambda: None)()
    print("solve", time.monotonic_ns() - start)
    assert (Solver.relax.__name__, Solver.relax.__doc__) == ("relax", "Sleeps.")
"""


def test_scopes_nest_and_have_their_source_location(workspace):
    profile = run_script(workspace, NESTED_SCOPES)
    assert profile.paths == {
        "solve": 1,
        "solve;Solver.relax": 3,
        "solve;Solver.relax;sleep": 3,
        "solve;named": 1,
        "solve;lambda@20": 1,
    }
    cases.assert_total_time(profile, "solve", 6 * MS)
    sleep = profile.find_row("sleep")
    assert sleep["file"].endswith("/app.py")
    assert (sleep["line"], sleep["function"], sleep["volume"]) == (6, "relax", 30)


def test_records_nothing_while_off(workspace):
    run_script(workspace, NESTED_SCOPES, mode=None)
    assert workspace.list_files() == ["app.py"]


def test_a_module_is_a_domain(workspace):
    script = "with ucsprof.scope('a'), ucsprof.scope('b'): pass"
    assert run_script(workspace, script, filter="-__main__,+b").counts == {"b": 1}


# The blocks end in the order of their begins, which a stack would get wrong. Each task takes 30 ms,
# and the next begins 20 ms into it. Each prints its duration, as an upper bound.
TASKS = """
    shared = ucsprof.scope("job")

    @ucsprof.scope("job")
    async def run_decorated():
        await asyncio.sleep(0.03)

    async def run_with():
        with ucsprof.scope("job"):
            await asyncio.sleep(0.03)

    async def run_async_with():
        async with ucsprof.scope("job"):
            await asyncio.sleep(0.03)

    async def run_shared():
        with shared:
            await asyncio.sleep(0.03)

    async def run_exit_stack():
        with contextlib.ExitStack() as stack:
            stack.enter_context(ucsprof.scope("job"))
            await asyncio.sleep(0.03)

    async def run_task(delay):
        await asyncio.sleep(delay)
        start = time.monotonic_ns()
        await run_FORM()
        print("job", time.monotonic_ns() - start)
        parse()

    @ucsprof.profile
    def parse():
        with ucsprof.scope("inner"):
            pass

    async def main():
        await asyncio.gather(*(run_task(0.02 * index) for index in range(3)))

    asyncio.run(main())
"""


@pytest.mark.parametrize("form", ["decorated", "with", "async_with", "shared", "exit_stack"])
def test_interleaved_tasks_get_their_own_durations(workspace, form):
    profile = run_script(workspace, TASKS.replace("FORM", form))
    job = profile.find_row("job", count=3)
    cases.assert_time(job["min_ns"], 30 * MS, min(profile.reference_lists["job"]))
    cases.assert_time(job["max_ns"], 30 * MS, max(profile.reference_lists["job"]))
    assert (profile.paths["parse"], profile.paths["parse;inner"]) == (3, 3)


def test_a_cancelled_task_closes_its_scopes(workspace):
    script = """
        @ucsprof.profile
        async def wait():
            with ucsprof.scope("inner"):
                await asyncio.Event().wait()

        assert inspect.iscoroutinefunction(wait)
        pytest.raises(asyncio.TimeoutError, asyncio.run, asyncio.wait_for(wait(), 0.05))
    """
    profile = run_script(workspace, script)
    assert profile.counts == {"wait": 1, "inner": 1}
    assert profile.read_view("inflight") == []


def test_generators_are_timed_until_they_finish(workspace):
    script = """
        @ucsprof.profile
        def echo():
            return (yield 1)

        @ucsprof.profile
        async def echo_async():
            try:
                yield (yield 1)
            except KeyError:
                yield "caught"

        async def main():
            plain, generator = echo(), echo_async()
            assert (next(plain), await generator.asend(None)) == (1, 1)
            time.sleep(0.005)
            assert pytest.raises(StopIteration, plain.send, 2).value.value == 2
            assert await generator.asend(2) == 2
            assert await generator.athrow(KeyError()) == "caught"
            await generator.aclose()
            assert [item async for item in echo_async()] == [1, None]

        start = time.monotonic_ns()
        asyncio.run(main())
        for name in ("echo", "echo_async"):
            print(name, time.monotonic_ns() - start)
    """
    profile = run_script(workspace, script)
    assert profile.counts == {"echo": 1, "echo_async": 2}
    for name in profile.counts:
        cases.assert_total_time(profile, name, 5 * MS)


def test_threads_may_share_a_scope_object(workspace):
    script = """
        shared = ucsprof.scope("work")

        def work(name):
            ucsprof.thread_name(name)
            for _ in range(200):
                with shared:
                    time.sleep(0)

        threads = [threading.Thread(target=work, args=(name,)) for name in ("left", "right")]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    """
    rows = run_script(workspace, script).read_view("summary", "--by=thread")
    assert harness.sum_counts(rows, "thread") == {"left": 200, "right": 200}


def test_counters_and_arguments_are_exact(workspace):
    script = r"""
        with ucsprof.scope("scope"):
            for key, value in dict(low=-2**63, high=2**64 - 1, wide=2**70, ratio=0.5).items():
                ucsprof.arg(key, value)
                ucsprof.counter(key, value)
            ucsprof.arg("text", "caf\xe9")
            ucsprof.arg("other", [1])
    """
    profile = run_script(workspace, script)
    numbers: dict = {"low": -(2**63), "high": 2**64 - 1, "ratio": 0.5}
    arguments = {
        row["name"]: row["value"] for row in profile.read_view("log") if row["kind"] == "arg"
    }
    assert arguments == {**numbers, "wide": str(2**70), "text": "caf\xe9", "other": "[1]"}
    counters = {row["name"]: row["last"] for row in profile.read_view("counters")}
    assert counters == {**numbers, "wide": float(2**70)}


def test_arguments_and_volume_go_to_their_own_task(workspace):
    script = """
        async def send(name, size):
            with ucsprof.scope(name) as scope:
                await asyncio.sleep(0)
                scope.arg("peer", name.upper())
                scope.arg("offset", -size)
                scope.arg("ratio", size / 4)
                scope.volume(size)

        async def main():
            await asyncio.gather(send("a", 1), send("b", 2))

        asyncio.run(main())
    """
    profile = run_script(workspace, script)
    arguments = read_slice_arguments(profile.path)
    for name, size in (("a", 1), ("b", 2)):
        found = [arguments[name][key] for key in ("peer", "offset", "ratio")]
        assert found == [name.upper(), -size, size / 4]
        assert profile.find_row(name)["volume"] == size


def test_control_functions(workspace):
    script = """
        ucsprof.sample("discarded")
        ucsprof.reset()
        ucsprof.pause()
        assert not ucsprof.is_on()
        ucsprof.sample("paused")
        ucsprof.resume()
        assert ucsprof.is_on()
        ucsprof.sample("resumed")
        ucsprof.dump("snapshot.prof")
        assert pytest.raises(OSError, ucsprof.dump, "app.py/x").value.errno == errno.ENOTDIR
    """
    assert run_script(workspace, script).counts == {"resumed": 1}
    assert harness.read_counts(workspace.directory / "snapshot.prof") == {"resumed": 1}


def test_wrong_arguments_raise_errors_that_name_the_cause(workspace):
    script = """
        pytest.raises(TypeError, ucsprof.scope, len).match("name must be a str, not builtin")
        pytest.raises(TypeError, ucsprof.profile, "name").match("use @scope")
        pytest.raises(TypeError, ucsprof.counter, "depth", "3").match("'depth' must be a number")
        pytest.raises(ValueError, ucsprof.volume, -1).match("byte_count is -1")
        ucsprof.sample("done")
    """
    assert run_script(workspace, script).counts == {"done": 1}
