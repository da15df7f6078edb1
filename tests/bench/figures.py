# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""What a run measures, and the figures that it makes of that."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from .record import Program

T = TypeVar("T")


@dataclass(frozen=True)
class Figure:
    """A row of the table."""

    title: str

    # The target: limits of the ratios' geometric mean, and of every ratio.
    mean: float | None = None
    each: float | None = None
    more_is_better: bool = False

    # Each measurement is of a thing that must not happen: 1 if it does.
    counts_cases: bool = False

    # The chart's label, if it is shown there.
    label: str = ""


@dataclass(frozen=True)
class Measurement:
    figure: Figure
    name: str
    ours: float
    peer: float
    group: str = "corpus"

    @property
    def ratio(self) -> float:
        return self.ours / self.peer


@dataclass(frozen=True)
class Failure:
    driver: str
    name: str
    reason: str


Findings = Iterator[Measurement | Failure]


@dataclass(frozen=True)
class Work:
    programs: list[Program]
    jobs: int

    def each(self, measure: Callable[[Program], Iterable[T]]) -> Iterator[T]:
        with ThreadPoolExecutor(self.jobs) as pool:
            for found in pool.map(lambda each: list(measure(each)), self.programs):
                yield from found


def mean_ratio(measurements: Iterable[Measurement]) -> float:
    return statistics.geometric_mean(each.ratio for each in measurements)
