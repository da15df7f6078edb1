# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The figures of what compiling costs."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from . import generated, process
from .drivers import BEIGNET_SKL, NEO, OURS
from .figures import Failure, Figure, Findings, Measurement, Work
from .record import Program

TIME_IGC = Figure("Compile time / IGC", 0.2, label="Compile time, to IGC")
TIME_BEIGNET = Figure("Compile time / Beignet", 0.5, label="Compile time, to Beignet")
MEMORY = Figure("Peak memory / IGC", each=1, label="Compiler's memory, to IGC")
CACHE_HIT = Figure("Cache hit / IGC's cold build", 0.02)
SCALED_TIME = Figure("Time for a kernel ten times as long", each=13)
SCALED_MEMORY = Figure("Memory for a kernel ten times as long", each=13)


def cold_builds(work: Work) -> Findings:
    """compile time and peak memory, against ocloc and Beignet's compiler"""

    def measure(program: Program) -> Findings:
        name, group = program.name, program.group
        builds = {each: each.compile(program) for each in (OURS, NEO, BEIGNET_SKL)}
        for driver, build in builds.items():
            if build.failed:
                yield Failure(str(driver), name, "cannot build it")

        ours, igc, beignet = builds.values()
        if not ours.failed and not igc.failed:
            yield Measurement(TIME_IGC, name, ours.seconds, igc.seconds, group)
            yield Measurement(MEMORY, name, ours.kib, igc.kib, group)
        if not ours.failed and not beignet.failed:
            yield Measurement(TIME_BEIGNET, name, ours.seconds, beignet.seconds, group)

    return work.each(measure)


def cache_hits(work: Work) -> Findings:
    """a build that hits the disk cache, against IGC's cold build"""

    def measure(program: Program) -> Findings:
        igc = NEO.compile(program)
        if igc.failed or OURS.compile(program).failed:
            return

        tool = (process.built("host_time"), "build", program.source, program.options)
        command = process.on_driver("cruller", "skl", tool)
        with tempfile.TemporaryDirectory() as cache:
            variables = {"MESA_SHADER_CACHE_DIR": cache, "CRULLER_DEBUG": ""}
            process.run(command, variables).checked()
            hit = float(process.run(command, variables).checked().output)
        yield Measurement(CACHE_HIT, program.name, hit, igc.seconds, program.group)

    return work.each(measure)


def cost_of(shape: Callable[[int], str], length: int) -> tuple[float, int]:
    """The least time and memory of three compiles."""
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as source:
        Path(source.name).write_text(shape(length))
        command = ("cruller-cc", "--stats", source.name)
        outcomes = [process.run(command).checked() for _ in range(3)]
    return min(each.seconds for each in outcomes), min(each.kib for each in outcomes)


def scaling(_: Work) -> Findings:
    """time and memory for generated kernels, at two lengths"""
    for shape, length in generated.SHAPES.items():
        costs = [cost_of(shape, each) for each in (4, length, 10 * length)]

        # Start-up would hide the growth.
        for figure, start, short, long in zip(
            (SCALED_TIME, SCALED_MEMORY), *costs, strict=True
        ):
            yield Measurement(figure, shape.__name__, long - start, short - start)
