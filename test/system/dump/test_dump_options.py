"""Every option of profile_dump with every output: it has an effect, or it is an error."""

import harness
import pytest
import scenario
import usage
from harness import MS, US, Workspace, run_profile_dump
from scenario import Script, run_script

VIEWS = usage.list_choices("--view")
EXPORTS = usage.list_choices("--export")
OUTPUTS = [
    "--last=100000",  # the default output, long enough to reach the outliers
    "--format=csv",
    "--trace=slow",
    "--diff=base",
    # A scripted clock has no stalls, so stalls/test_explanations.py tests that view's options.
    # Nor has a script messages: see mpi/test_messages_view.py.
    *(f"--view={name}" for name in VIEWS if name not in ("stalls", "messages")),
    *(f"--export={name}" for name in EXPORTS),
]
# Each has a value that differs from the default in the profiles of record_job().
MODIFIERS = [
    "--include-command-line",
    "--name=slow,depth1,query",
    "--threads=2",
    "--tid={tid}",
    "--pid={pid}",
    "--rank=0",
    "--from=-10ms",
    "--to={to}",
    "--interval=3s",
    "--last=3",
    "--outliers",
    "--by=name",
    "--by=thread",
    "--by=process",
    "--by=size",
    "--by=request",
    "--sort={sort_column}",
    "--reverse",
    "--top=1",
    "--time-unit=sec",
    "--width=30",
    "--format=json",
]
# For the outputs that have no names, or that are in the order of their names by default.
SORT_COLUMNS = {
    "--diff=base": "p99",
    "--view=counters": "max",
    "--view=info": "rank",
    "--view=threads": "number",
}
# These choose the output, apply to every output, or are tested on a terminal.
OTHER_OPTIONS = """--view --trace --diff --base-from --base-to --fail-above --export --host --output
    --raw --version --help"""
# These need a run of several seconds.
HISTORY_OUTPUTS = ("--view=history", "--view=changepoints")
# The output always does what the option asks for.
ALREADY_SATISFIED = {
    ("--trace=slow", "--outliers"),
    ("--export=html", "--outliers"),
    ("--export=prof", "--outliers"),
    ("--export=prof", "--include-command-line"),
}


def create_script(rank: int) -> Script:
    """Two threads with every kind of record. The first wraps its ring after an outlier."""
    script = Script()
    script.call("early", (9 + rank) * MS)
    script.call("filler", 1, times=20_000)
    for round_number in range(40):
        script.thread = round_number % 2
        script.call(
            "slow",
            ((9 + rank) * MS if round_number == 20 else 2 * MS) + round_number * US,
            line=1 + round_number % 3,
        )
        with script.scope(f"omp parallel {2 - round_number % 3}"):
            script.call(f"omp implicit task {2 - round_number % 3}", (3 - round_number % 3) * 100)
        script.request("query", {"sent": 5 * US * round_number, "free": US}, 1 << round_number % 3)
        script.thread = round_number % 2
        script.request("answer", {"free": US}, line=1 + round_number % 2)
        script.step("int", round_number, scenario.COUNTER, f"depth{round_number % 3}")
        script.record(scenario.NEW, ("query", "unfreed")[round_number % 2], 0, 64 + round_number)
    return script


def create_long_script(rank: int) -> Script:
    """12 s on two threads, in which two names become slower, each at its own time."""
    script = Script()
    for second in range(12):
        script.thread = second % 2
        script.call("slow", (5 - 2 * rank if second >= 4 else 1) * MS, times=10)
        script.call("other", (4 if second >= 8 else 2) * MS, times=10)
        script.wait((second + 1) * 1000 * MS - script.now)
    return script


def record_job(workspace: Workspace, name: str, create=create_script) -> None:
    (workspace.directory / name).mkdir()
    for rank in (0, 1):
        file = f"{name}/{rank}.prof"
        run_script(workspace, create(rank), file=file, log_size="64k", rank=rank)


@pytest.fixture(scope="module")
def jobs():
    with Workspace() as workspace:
        record_job(workspace, "base")
        record_job(workspace, "new")
        record_job(workspace, "long", create_long_script)
        yield workspace.directory


def test_the_matrix_covers_every_option():
    options = {modifier.partition("=")[0] for modifier in MODIFIERS} | set(OTHER_OPTIONS.split())
    assert options == usage.find_options(run_profile_dump("--help").stdout)


@pytest.mark.parametrize("output", OUTPUTS)
def test_each_option_changes_the_output_or_is_rejected(workspace, jobs, output):
    job, to = ("long", "-5s") if output in HISTORY_OUTPUTS else ("new", "-60ms")

    def run(*options: str) -> tuple[int, str, list[bytes]]:
        workspace.use_new_directory()
        command = (*output.split(), *options, "-o", workspace.directory / "out", job)
        result = run_profile_dump(*command, status=None, cwd=jobs)
        # The anchor file of an OTF2 archive has a random id.
        paths = [path for path in workspace.directory.rglob("*") if path.suffix != ".otf2"]
        files = [path.read_bytes() for path in sorted(paths) if path.is_file()]
        return result.returncode, result.stderr, files

    if output in ("--export=perfetto", "--export=pprof"):
        harness.require_feature("protobuf-c")
    if output == "--export=otf2":
        harness.require_feature("libotf2")
    thread = harness.find_row(harness.read_view(jobs / job, "threads", "--rank=0"), number=2)
    sort_column = SORT_COLUMNS.get(output, "name")
    status, _, default_files = run()
    assert status == 0
    ignored = []
    for modifier in MODIFIERS:
        status, message, files = run(modifier.format(sort_column=sort_column, to=to, **thread))
        if status != 0:
            assert (status, files) == (2, []), message
            assert "does not apply" in message
        elif files == default_files and (output, modifier) not in ALREADY_SATISFIED:
            ignored.append(modifier)
    assert ignored == []
