"""Judges measured rows, and formats them as a table with one number to a cell."""

from typing import Iterator, NamedTuple

from bench import Row, Target

MET, MISSED = "met", "MISSED"


class Line(NamedTuple):
    """The cells of one target of a row."""

    name: str
    ours: str
    floor: str
    label: str
    reference: str
    result: str
    target: str
    verdict: str


HEADER = Line(
    "Row", "ucsprof", "Floor", "Compared with", "Reference", "Result", "Target", "Verdict"
)
LEFT_ALIGNED = ("name", "label", "verdict")


def format_number(value: float) -> str:
    """Three significant digits, without an exponent."""
    size = abs(value)
    return f"{value:,.{0 if size >= 99.95 else 1 if size >= 9.995 else 2 if size >= 0.1 else 3}f}"


def get_verdict(target: Target, result: float) -> str:
    if target.at_most is None and target.at_least is None:
        return ""
    is_low_enough = target.at_most is None or result <= target.at_most
    is_high_enough = target.at_least is None or result >= target.at_least
    return MET if is_low_enough and is_high_enough else MISSED


def format_bound(target: Target, unit: str) -> str:
    if target.at_most is not None and target.at_least is not None:
        return f"within {target.at_most - 1:.0%}"
    if target.at_most is not None:
        return target.template.format(f"<= {target.at_most}", unit=unit)
    if target.at_least is not None:
        return target.template.format(f">= {target.at_least}", unit=unit)
    return ""


def judge_target(row: Row, target: Target) -> Line:
    ours = row.ours.get_value()
    reference = target.reference.get_value() if target.reference else 0
    result = target.compare(ours, reference)
    return Line(
        row.name,
        f"{format_number(ours)} {row.unit}",
        f"{format_number(row.floor.get_value())} {row.unit}" if row.floor else "",
        target.label,
        f"{format_number(reference)} {row.unit}" if target.reference else "",
        target.template.format(format_number(result), unit=row.unit) if target.reference else "",
        format_bound(target, row.unit),
        get_verdict(target, result),
    )


def make_lines(rows: list[Row]) -> Iterator[Line]:
    for row in rows:
        for index, target in enumerate(row.targets):
            line = judge_target(row, target)
            yield line._replace(name="", ours="", floor="") if index else line


def format_table(lines: list[Line], is_markdown: bool) -> str:
    """Omits the columns that are empty in every line."""
    columns = []
    for field, title, *cells in zip(Line._fields, HEADER, *lines):
        if any(cells):
            width = max(map(len, (title, *cells)))
            is_left = field in LEFT_ALIGNED
            rule = "-" * (width - 1) + (":" if is_markdown and not is_left else "-")
            pad = str.ljust if is_left else str.rjust
            columns.append([pad(cell, width) for cell in (title, rule, *cells)])
    if is_markdown:
        return "\n".join(f"| {' | '.join(texts)} |" for texts in zip(*columns))
    return "\n".join("  ".join(texts).rstrip() for texts in zip(*columns))
