"""Random programs of records, seeded, against a simple model: through wrap, snapshot and kill."""

import copy
import random
import signal
from collections import Counter
from dataclasses import dataclass, field
from typing import Iterator, Optional

import harness
import pytest
from cases import CaseRunner, Profile, assert_no_loss, assert_time, each_clock
from harness import US, assert_same_items


@dataclass
class Scope:
    name: str
    is_block: bool
    # Finished paths below it, which count from the root once its own name is known.
    below: Counter = field(default_factory=Counter)


@dataclass
class Model:
    """What a profile must say after the steps so far."""

    log: list[tuple] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    stack: list[Scope] = field(default_factory=lambda: [Scope("", True)])
    inflight_requests: dict[int, tuple[str, str]] = field(default_factory=dict)
    finished: Counter = field(default_factory=Counter)

    def record(self, kind: str, name: Optional[str], param32: int, param64: int) -> None:
        self.log.append((kind, name, len(self.stack) - 1, param32, param64))
        if kind != "scope_begin":
            self.counts[name] += 1

    def open(self, name: str, is_block: bool, param32: int, param64: int) -> None:
        self.record("scope_begin", None, param32, param64)
        self.stack.append(Scope(name, is_block))

    def close(self, param32: int, param64: int) -> None:
        scope = self.stack.pop()
        self.record("scope_end", scope.name, param32, param64)
        self.stack[-1].below[scope.name] += 1
        for path, count in scope.below.items():
            self.stack[-1].below[f"{scope.name};{path}"] += count


class Script:
    """Writes random steps, and applies each to the model."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.model = Model()
        self.lines: list[str] = []
        self.max_depth = self.rng.choice((3, 8, 100))

    def emit(self, operation: str, name: str = "-", param32: int = 0, param64: int = 0) -> None:
        self.lines.append(f"{operation} {name} {param32} {param64}\n")

    def choose_parameters(self) -> tuple[int, int]:
        bits = self.rng.getrandbits
        return bits(1) * bits(32), bits(1) * bits(64)

    def open(self) -> None:
        is_block = self.rng.random() < 0.6
        name = f"{'block' if is_block else 'pair'}{self.rng.randrange(4)}"
        parameters = (0, 0) if is_block else self.choose_parameters()
        self.emit("{" if is_block else "begin", name if is_block else "-", *parameters)
        self.model.open(name, is_block, *parameters)

    def close(self) -> None:
        scope = self.model.stack[-1]
        parameters = (0, 0) if scope.is_block else self.choose_parameters()
        self.emit("}" if scope.is_block else "end", scope.name, *parameters)
        self.model.close(*parameters)

    def add_request_record(self) -> None:
        address, param32 = 8 * self.rng.randrange(1, 40), self.choose_parameters()[0]
        inflight_requests, pick = self.model.inflight_requests, self.rng.randrange
        if address not in inflight_requests:
            kind, name = "request_new", f"new{pick(3)}"
            inflight_requests[address] = name, name
        elif pick(3):
            kind, name = "request_event", f"stage{pick(8)}"
            inflight_requests[address] = inflight_requests[address][0], name
        else:
            kind, name = "request_free", "free"
            self.model.finished[inflight_requests.pop(address)[0]] += 1
        self.emit(kind, name, param32, address)
        self.model.record(kind, name, param32, address)

    def step(self) -> None:
        roll, depth = self.rng.random(), len(self.model.stack) - 1
        if roll < 0.32 and depth < self.max_depth:
            self.open()
        elif roll < 0.6 and depth > 0:
            self.close()
        elif roll < 0.8:
            self.add_request_record()
        elif roll < 0.99:
            record = ("sample", f"sample{self.rng.randrange(50)}", *self.choose_parameters())
            self.emit(*record)
            self.model.record(*record)
        else:
            self.emit("wait", param64=self.rng.randrange(60 * US))

    def advance(self, ending: str, name: str) -> Model:
        for _ in range(self.rng.choice((1, 50, 2000, 5000))):
            self.step()
        if self.rng.random() < 0.5:
            while len(self.model.stack) > 1:
                self.close()
        self.emit(ending, name)
        model = copy.copy(self.model)
        model.log, model.stack = list(model.log), copy.deepcopy(model.stack)
        model.counts, model.finished = model.counts.copy(), model.finished.copy()
        model.inflight_requests = dict(model.inflight_requests)
        return model


def check_log(profile: Profile, model: Model) -> None:
    rows, lost = profile.read_view("log"), profile.info["overwritten"]
    assert len(rows) + lost == len(model.log)
    for row, expected in zip(rows, model.log[lost:]):
        name = None if row["kind"] == "scope_begin" else row["name"]
        found = row["kind"], name, row["depth"], row["param32"] or 0, row["param64"] or 0
        # A chunk names the outermost 64 of the scopes that began before it.
        if lost and name == "(other)" and row["depth"] >= 64:
            expected = (expected[0], name, *expected[2:])
        assert found == expected
    times = [row["time_ns"] for row in rows]
    assert times == sorted(times)


def check_totals(runner: CaseRunner, profile: Profile, model: Model) -> None:
    assert profile.counts == dict(model.counts)
    if runner.clock == "fast":
        return
    if len(model.stack) == 1:
        assert profile.paths == dict(model.stack[0].below)
        roots = sum(row["total_ns"] for row in profile.read_view("tree") if ";" not in row["path"])
        selves = sum(row["self_ns"] or 0 for row in profile.read_view("summary"))
        assert_time(selves, roots, roots, "the sum of self times")
    finished = {row["name"]: row["count"] for row in profile.read_view("requests") if row["count"]}
    assert finished == dict(model.finished)
    inflight = profile.read_view("inflight")
    inflight_requests = [
        (row["name"], row["last_stage"]) for row in inflight if row["kind"] != "scope"
    ]
    assert_same_items(inflight_requests, model.inflight_requests.values())
    assert len(inflight) - len(inflight_requests) == len(model.stack) - 1


def check_times_agree(profile: Profile) -> None:
    """The accumulators against the durations in a complete log, with recursion counted once."""
    totals: Counter = Counter()
    enclosed: list[Counter] = [Counter()]
    for row in profile.read_view("log"):
        if row["kind"] == "scope_begin":
            enclosed.append(Counter())
        elif row["kind"] == "scope_end":
            inside = enclosed.pop()
            inside[row["name"]] = row["duration_ns"]
            enclosed[-1].update(inside)
    for each in enclosed:
        totals.update(each)
    for name, total in totals.items():
        assert_time(profile.find_row(name)["total_ns"], total, total, name)


def check_seed(runner: CaseRunner, seed: int) -> bool:
    """Returns True if the ring has wrapped."""
    script = Script(seed)
    mode, ending = harness.MODES[seed % 3], ("exit", "kill")[seed % 2]
    models = {f"dump{i}": script.advance("dump", f"dump{i}") for i in range(2)}
    models["final"] = script.advance(ending, "-")
    (runner.directory / "script").write_text("".join(script.lines))
    status = -signal.SIGKILL if ending == "kill" else 0
    runner.run_case("run", mode=mode, file="final", log_size="48k", status=status)
    for name, model in models.items():
        profile = Profile(runner.directory / name)
        assert_no_loss(profile)
        has_complete_log = "log" in mode and not profile.info["overwritten"]
        if "log" in mode and runner.clock != "fast":
            check_log(profile, model)
        if "accum" in mode or has_complete_log:
            check_totals(runner, profile, model)
        if has_complete_log and len(model.stack) == 1 and runner.clock != "fast":
            check_times_agree(profile)
    profile.path.unlink()
    return bool(profile.info["overwritten"])


@pytest.mark.runtime
@pytest.mark.cases(source="script.c")
class TestRandomPrograms:
    @each_clock
    def test_profile_equals_the_model(self, runner):
        has_wrapped = [check_seed(runner, seed) for seed in range(6 if harness.SLOW else 24)]
        assert any(has_wrapped)


def generate_steps(rng: random.Random, extras: list[str], depth: int) -> Iterator[str]:
    for _ in range(rng.randrange(40 if depth == 0 else 0, 60 if depth == 0 else 7)):
        kind = rng.choice(["block", "pair"] * (2 if depth < 5 else 0) + extras)
        name = f"{kind}{rng.randrange(3)}"
        if kind in ("block", "pair"):
            yield f"{{ {name} 0 0" if kind == "block" else "begin - 0 0"
            yield from generate_steps(rng, extras, depth + 1)
            yield "} - 0 0" if kind == "block" else f"end {name} 0 0"
        elif kind == "filter":
            state = rng.choice(("on", "off", "off-tree", "alone"))
            sites = rng.choices(("block0", "block1", "pair0", "phase0", "sample*"), k=2)
            yield f"filter {sites[0]}={state},{sites[1]}=force 0 0"
        elif kind == "pause":
            yield f"pause - {int(rng.random() < 0.2)} 0"
        else:
            yield f"{kind} {name} {rng.randrange(4)} {rng.randrange(3000)}"


def check_view(profile: Profile, view: str, key: str, columns: str) -> None:
    sums: list[Counter] = [Counter(), Counter()]
    for total, rows in zip(sums, (profile.read_view(view), profile.read_view(view, "--from=1ns"))):
        for row in rows:
            total.update({(row[key], each): row[each] or 0 for each in columns.split()})
    for name, column in {*sums[0], *sums[1]}:
        tolerance = 100 if column.endswith("_ns") else 0
        accumulated, logged = (total[name, column] for total in sums)
        assert accumulated == pytest.approx(logged, abs=tolerance), f"{column} of {name}"


@pytest.mark.cases(source="script.c")
class TestAgreement:
    """The runtime's accumulators and the reader's totals from a log share no code, so on programs
    too irregular for a simple model they check each other."""

    @pytest.mark.parametrize("seed", range(30))
    def test_totals_from_the_log_equal_the_accumulators(self, runner, seed):
        rng = random.Random(seed)
        kinds = "phase volume span frame filter pause end begin".split()
        extras = ["sample", "wait", *rng.sample(kinds, k=1 + seed % 5)]
        steps = ["{ all 0 0", *generate_steps(rng, extras, 0), "} - 0 0"]
        (runner.directory / "script").write_text("\n".join(steps))
        profile = runner.run_case("run", clock="monotonic" if seed % 3 == 0 else None)
        assert "from the log" in harness.run_profile_dump("--from=1ns", profile.path).stdout
        check_view(profile, "summary", "name", "count total_ns self_ns max_ns volume")
        check_view(profile, "tree", "path", "count total_ns self_ns")
