# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Measures Cruller beside its peers, in one run, and checks every result.

A figure is a geometric mean of Cruller's value over the peer's. A run of
everything also draws the README's chart.
"""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import suite

from . import chart, clpeak, compiler, corpus, drivers, host, kernels, record, report
from .figures import Failure, Findings, Measurement, Work

PARTS: dict[str, Callable[[Work], Findings]] = {
    "compile": compiler.cold_builds,
    "cache": compiler.cache_hits,
    "scaling": compiler.scaling,
    "igc": kernels.against_igc,
    "beignet": kernels.against_beignet,
    "hsw": kernels.on_haswell,
    "spills": kernels.spills,
    "enqueue": host.enqueue,
    "simulate": kernels.simulator,
    "clpeak": clpeak.against_real_gpus,
}
WITHOUT_CORPUS = {"scaling", "enqueue", "clpeak"}
CHART = suite.ROOT / "docs/performance.svg"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bin/bench",
        description=__doc__,
        epilog="parts:\n"
        + "\n".join(f"  {name:10}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="default: all")
    add("--filter", default="", metavar="REGEX", help="only CLIENT/NAME that match")
    add("--group", help="only corpus, outside or another group of kernels")
    add("--reuse", action="store_true", help="keep the peers' last measurements")
    add("--kernels", action="store_true", help="print each kernel beside IGC's")
    add("--json", type=Path, metavar="FILE", help="save every measurement")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("-v", "--verbose", action="store_true", help="print every measurement")
    add("--folder", type=Path, required=True, help=argparse.SUPPRESS)

    args = parser.parse_intermixed_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part '{unknown.pop()}'")
    return args


def choose_programs(args: argparse.Namespace) -> list[record.Program]:
    def matches(name: str) -> bool:
        return bool(re.search(args.filter, name))

    chosen = []
    for scene in corpus.SCENES:
        names = [*scene.launches]
        names += (
            [path.name for path in scene.sources.iterdir()] if scene.sources else []
        )
        wanted = any(matches(f"{scene.name}/{name}") for name in names)
        if not wanted or args.group not in (None, scene.group):
            continue
        for program in record.programs_of(scene, args.folder):
            program.launches = [each for each in program.launches if matches(each.name)]
            if program.launches or matches(program.name):
                chosen.append(program)
    return chosen


def main() -> int:
    args = parse_arguments()
    needs_corpus = not args.parts or set(args.parts) - WITHOUT_CORPUS
    work = Work(choose_programs(args) if needs_corpus else [], args.jobs)
    if needs_corpus and not work.programs:
        sys.exit("no kernel matches")

    for program in work.programs:
        for driver in drivers.ALL:
            if driver.name == "cruller" or not args.reuse:
                driver.forget(program)

    measurements: list[Measurement] = []
    failures: list[Failure] = []
    for name in args.parts or PARTS:
        print(f"== {name}: {PARTS[name].__doc__}", file=sys.stderr)
        for found in PARTS[name](work):
            if isinstance(found, Failure):
                failures.append(found)
                continue
            measurements.append(found)
            if args.verbose:
                values = f"{found.ours:10.4g} {found.peer:10.4g} {found.ratio:6.3f}"
                print(values, found.figure.title, found.name, sep="  ", flush=True)

    if args.json:
        args.json.write_text(json.dumps([asdict(each) for each in measurements]))
    if args.kernels:
        kernels.print_kernels(work)

    rows = report.rows_of(measurements)
    report.print_table(rows)
    report.print_losses(
        rows, (kernels.CYCLES_IGC, kernels.CYCLES_BEIGNET, kernels.CYCLES_HSW)
    )
    report.print_failures(failures)
    if not (args.parts or args.filter or args.group or args.reuse):
        CHART.write_text(chart.draw(rows))
    return any(each.driver.startswith("cruller") for each in failures)


if __name__ == "__main__":
    sys.exit(main())
