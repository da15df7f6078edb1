# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The table of a run, in Markdown."""

from collections.abc import Iterable

from .figures import Failure, Figure, Measurement, mean_ratio

Rows = dict[tuple[str, Figure], list[Measurement]]


def rows_of(measurements: Iterable[Measurement]) -> Rows:
    """By group and figure, the corpus first."""
    rows: Rows = {}
    for each in sorted(
        measurements, key=lambda each: (each.group != "corpus", each.group)
    ):
        rows.setdefault((each.group, each.figure), []).append(each)
    return rows


def number(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


def describe(figure: Figure, row: list[Measurement]) -> tuple[str, str, str, bool]:
    """The value, the worst case, the target, and whether that is met."""
    if figure.counts_cases:
        cases = [f"`{each.name}`" for each in row if each.ours]
        return str(len(cases)), ", ".join(cases), "0", not cases

    sign, relation = (-1, "≥") if figure.more_is_better else (1, "≤")
    mean, worst = mean_ratio(row), max(row, key=lambda each: sign * each.ratio)
    limits = [("", mean, figure.mean), ("each ", worst.ratio, figure.each)]
    return (
        number(mean),
        f"{number(worst.ratio)} `{worst.name}`" if len(row) > 1 else "",
        ", ".join(f"{word}{relation} {limit}" for word, _, limit in limits if limit),
        all(sign * value <= sign * limit for _, value, limit in limits if limit),
    )


def print_table(rows: Rows) -> None:
    print("| Figure | Value | Over | Worst | Target | Met |\n|---|---|---|---|---|---|")
    for (group, figure), row in rows.items():
        value, worst, target, met = describe(figure, row)
        title, verdict = figure.title, "yes" if met else "**no**"
        if group != "corpus":
            title, target = f"{title} (group `{group}`)", ""
        verdict = verdict if target else ""
        print(f"| {title} | {value} | {len(row)} | {worst} | {target} | {verdict} |")


def print_losses(rows: Rows, figures: Iterable[Figure], margin: float = 1.05) -> None:
    lines = []
    for figure in figures:
        row = sorted(rows.get(("corpus", figure), []), key=lambda each: -each.ratio)
        if lost := [each for each in row if each.ratio > margin]:
            names = ", ".join(f"`{each.name}` {each.ratio:.2f}" for each in lost)
            lines.append(f"| {figure.title} | {names} |")
    if lines:
        print(f"\n| Figure | Above {margin} |\n|---|---|", *lines, sep="\n")


def print_failures(failures: Iterable[Failure]) -> None:
    names: dict[tuple[str, str], list[str]] = {}
    for each in dict.fromkeys(failures):
        names.setdefault((each.driver, each.reason), []).append(f"`{each.name}`")
    if names:
        print("\n| Driver | Fault | Where |\n|---|---|---|")
    for (driver, reason), listed in sorted(names.items()):
        print(f"| {driver} | {reason} | {', '.join(listed)} |")
