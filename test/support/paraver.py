"""A strict reader of Paraver's three files. No build of Paraver is packaged to test against."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple, Optional

HEADER = r"#Paraver \([^)]*\):(\d+)_ns:(\d+)\(([\d,]+)\):1:(\d+)\((\d+:\d+(?:,\d+:\d+)*)\)"
Thread = tuple[int, int]


class Event(NamedTuple):
    thread: Thread
    cpu: int
    time: int
    value: int


class Interval(NamedTuple):
    thread: Thread
    path: str
    begin: int
    duration: int


class EventType(NamedTuple):
    number: int
    name: str
    labels: dict[int, str]


def _match_line(pattern: str, line: str) -> tuple[str, ...]:
    found = re.fullmatch(pattern, line)
    assert found, f"{line!r} does not match {pattern}"
    return found.groups()


class Trace:
    """Fails on anything outside the grammar, the header's model or the labels, and on records
    that are out of time order."""

    def __init__(self, base: Path) -> None:
        header, *records = base.with_suffix(".prv").read_text().splitlines()
        end, nodes, cpus, tasks, threads = _match_line(HEADER, header)
        self.end, self.cpus = int(end), [int(each) for each in cpus.split(",")]
        self.tasks = [tuple(map(int, each.split(":"))) for each in threads.split(",")]
        assert (len(self.cpus), len(self.tasks)) == (int(nodes), int(tasks))
        assert all(count > 0 and 0 < node <= len(self.cpus) for count, node in self.tasks)
        self._read_pcf(base.with_suffix(".pcf").read_text())
        self._read_row(base.with_suffix(".row").read_text())
        self.states: list[Interval] = []
        self.messages: list[tuple[Thread, Thread, int, int]] = []
        self._events: dict[int, list[Event]] = defaultdict(list)
        parsed = [[int(field) for field in record.split(":")] for record in records]
        times = [fields[5] for fields in parsed]
        assert times == sorted(times), "the records are not in time order"
        for fields in parsed:
            self._read_record(fields)

    def _read_pcf(self, text: str) -> None:
        self.state_names: dict[int, str] = {}
        self.colors: dict[int, str] = {}
        self.types: dict[int, EventType] = {}
        sections = {"STATES": self.state_names, "STATES_COLOR": self.colors}
        table: Optional[dict[int, str]] = None
        lines = filter(None, text.split("\n"))
        for line in lines:
            if line == "EVENT_TYPE":
                number, name = _match_line(r"0 (\d+) (\S.*)", next(lines))
                assert int(number) not in self.types and 0 < int(number) < 2**32
                self.types[int(number)] = EventType(int(number), name, {})
                sections["VALUES"], table = self.types[int(number)].labels, None
            elif line in sections:
                table = sections.pop(line)
            elif not re.fullmatch("DEFAULT_OPTIONS|LEVEL THREAD|UNITS NANOSEC", line):
                value, label = _match_line(r"(-?\d+) (\S.*)", line)
                assert table is not None and int(value) not in table, line
                table[int(value)] = label

    def _read_row(self, text: str) -> None:
        self.names: dict[str, list[str]] = {}
        for block in text.rstrip("\n").split("\n\n"):
            heading, *names = block.split("\n")
            level, size = _match_line(r"LEVEL (\w+) SIZE (\d+)", heading)
            assert len(names) == int(size)
            self.names[level] = names
        sizes = {"CPU": sum(self.cpus), "NODE": len(self.cpus), "TASK": len(self.tasks)}
        sizes["THREAD"] = sum(count for count, _ in self.tasks)
        assert {level: len(names) for level, names in self.names.items()} == sizes

    def _check_thread(
        self, cpu: int, application: int, task: int, thread: int, time: int
    ) -> Thread:
        assert application == 1 and 0 < task <= len(self.tasks) and 0 <= time <= self.end
        count, node = self.tasks[task - 1]
        assert 0 < thread <= count
        assert cpu == 0 or sum(self.cpus[: node - 1]) < cpu <= sum(self.cpus[:node])
        return task, thread

    def _read_record(self, fields: list[int]) -> None:
        kind, cpu, time, rest = fields[0], fields[1], fields[5], fields[6:]
        thread = self._check_thread(*fields[1:6])
        assert len(rest) in {1: [2], 2: [2, 4], 3: [9]}[kind]
        if kind == 1:
            assert time < rest[0] <= self.end
            self.states.append(Interval(thread, self.state_names[rest[1]], time, rest[0] - time))
        elif kind == 2:
            for number, value in zip(rest[::2], rest[1::2]):
                assert number in self.types and -(2**63) <= value < 2**63
                self._events[number].append(Event(thread, cpu, time, value))
        else:
            assert time == rest[0] <= rest[5] == rest[6]
            self.messages.append((thread, self._check_thread(*rest[1:6]), rest[5] - time, rest[7]))

    def get_thread_name(self, thread: Thread) -> str:
        before = sum(count for count, _ in self.tasks[: thread[0] - 1])
        return self.names["THREAD"][before + thread[1] - 1]

    def get_type(self, name: str) -> EventType:
        (found,) = [each for each in self.types.values() if each.name == name]
        return found

    def get_events(self, name: str) -> list[Event]:
        return self._events[self.get_type(name).number]

    def get_values(self, name: str) -> list[int]:
        return [event.value for event in self.get_events(name)]

    def get_labels(self, name: str) -> list[str]:
        return [self.get_type(name).labels[event.value] for event in self.get_events(name)]

    def get_intervals(self, name: str) -> list[Interval]:
        """Pairs each value with the 0 that leaves it."""
        stacks: dict[Thread, list[tuple[str, int]]] = defaultdict(list)
        labels, result = self.get_type(name).labels, []
        for event in self.get_events(name):
            stack = stacks[event.thread]
            if event.value != 0:
                stack.append((labels[event.value] if labels else str(event.value), event.time))
            else:
                path, begin = ";".join(label for label, _ in stack), stack.pop()[1]
                result.append(Interval(event.thread, path, begin, event.time - begin))
        assert not any(stacks.values()), f"{name} is not left"
        return result
