# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The figures of the kernels' machine code, and of the simulator that runs it."""

import functools
from collections.abc import Iterator

from . import drivers, process
from .check import fault_of
from .drivers import BEIGNET_HSW, BEIGNET_SKL, NEO, OURS, OURS_HSW, Driver, Run
from .figures import Failure, Figure, Findings, Measurement, Work
from .record import Launch, Program

CYCLES_IGC = Figure("Modelled cycles / IGC", 0.95, 1.3, label="Modelled cycles, to IGC")
CYCLES_BEIGNET = Figure(
    "Modelled cycles / Beignet", 0.75, label="Modelled cycles, to Beignet"
)
CYCLES_HSW = Figure(
    "Modelled cycles / Beignet, on `hsw`",
    0.75,
    label="Modelled cycles on Haswell, to Beignet",
)
LANES = Figure("Lane-instructions / IGC", 1)
BYTES = Figure("Bytes that messages move / IGC", 1)
SPILLS = Figure("Kernels that spill at a width where IGC does not", counts_cases=True)
FLOAT_PEAK = Figure("clpeak's floats / modelled peak", each=0.9, more_is_better=True)
COPY_PEAK = Figure("Streaming copy / modelled peak", each=0.9, more_is_better=True)
SGEMM = Figure("CLBlast's SGEMM, modelled cycles / IGC", 0.9)
SIMULATOR = Figure("Simulator's time / PoCL", 2)

# Of the model's skl, in a clock: 24 EUs that each do 8 multiply-adds, and the
# memory of sim/model/timing.c.
PEAK_FLOPS = 24 * 8 * 2
PEAK_BYTES = 24.5

# clpeak credits each item with 4096 operations. The copy moves 8 MiB each way.
CLPEAK_FLOPS = 84 * 256 * 4096
COPY_BYTES = 2 * (8 << 20)


def pairs(
    program: Program, ours: Driver, peer: Driver
) -> Iterator[tuple[Launch, Run, Run] | Failure]:
    """A wrong result is a failure, but its launch still counts."""
    if not program.launches:
        return
    runs = {driver: driver.launch(program) for driver in (ours, peer)}
    for launch in program.launches:
        a, b = runs[ours][launch], runs[peer][launch]
        if isinstance(a, Run) and isinstance(b, Run):
            yield launch, a, b
        for driver, run in ((ours, a), (peer, b)):
            if fault := fault_of(run, program, launch):
                yield Failure(str(driver), launch.name, fault)


def against(
    work: Work, ours: Driver, peer: Driver, figures: dict[str, Figure]
) -> Findings:
    """The keys are of --stats."""

    def measure(program: Program) -> Findings:
        for pair in pairs(program, ours, peer):
            if isinstance(pair, Failure):
                yield pair
                continue
            launch, a, b = pair
            for key, figure in figures.items():
                values = (a.counts[key], b.counts[key])
                yield Measurement(figure, launch.name, *values, program.group)

    return work.each(measure)


def against_igc(work: Work) -> Findings:
    """modelled cycles and counts against IGC, and against the modelled peak"""
    figures = {"cycles": CYCLES_IGC, "lane_instructions": LANES, "message_bytes": BYTES}
    for found in against(work, OURS, NEO, figures):
        yield found
        if isinstance(found, Failure) or found.figure != CYCLES_IGC:
            continue
        name, cycles = found.name, found.ours
        if name == "clblast/Xgemm":
            yield Measurement(SGEMM, name, cycles, found.peer)
        elif name.startswith("clpeak/compute_sp"):
            yield Measurement(FLOAT_PEAK, name, CLPEAK_FLOPS / cycles, PEAK_FLOPS)
        elif name == "copy/copy":
            yield Measurement(COPY_PEAK, name, COPY_BYTES / cycles, PEAK_BYTES)


def against_beignet(work: Work) -> Findings:
    """modelled cycles against Beignet"""
    return against(work, OURS, BEIGNET_SKL, {"cycles": CYCLES_BEIGNET})


def on_haswell(work: Work) -> Findings:
    """the same on hsw"""
    return against(work, OURS_HSW, BEIGNET_HSW, {"cycles": CYCLES_HSW})


def spills(work: Work) -> Findings:
    """spilling, with each kernel compiled at the width that IGC chose"""

    def measure(program: Program) -> Findings:
        @functools.cache
        def compile_at(simd: int) -> str:
            command = ("cruller-cc", "--stats", program.source, "--", program.options)
            forced = {"CRULLER_DEBUG": f"simd{simd}"}
            return process.run(command, forced).checked().output

        for pair in pairs(program, OURS, NEO):
            if isinstance(pair, Failure) or pair[2].spills():
                continue
            launch, ours, igc = pair
            same = ours.simd == igc.simd
            output = OURS.compile(program).output if same else compile_at(igc.simd)
            count = drivers.kernel_stats(output)[launch.kernel]["spills"]
            yield Measurement(SPILLS, launch.name, int(count > 0), 1, program.group)

    return work.each(measure)


def simulator(work: Work) -> Findings:
    """the simulator's CPU time, with the cycle model off, against PoCL"""
    # One at a time, since both use every core.
    for program in work.programs:
        for pair in pairs(program, drivers.OURS_TIMED, drivers.POCL):
            if isinstance(pair, Failure):
                yield pair
                continue
            launch, a, b = pair
            values = (a.seconds, b.seconds)
            yield Measurement(SIMULATOR, launch.name, *values, program.group)


def print_kernels(work: Work) -> None:
    """For tuning. Each pair is ours, then IGC's."""
    keys = ("cycles", "lane_instructions", "message_bytes")
    print(f"{'':44}{'SIMD':>6}", *(f"{key:>26}" for key in keys), f"{'spills':>10}")
    for program in work.programs:
        for pair in pairs(program, OURS, NEO):
            if isinstance(pair, Failure):
                continue
            launch, a, b = pair
            cells = (
                f"{a.counts[key]:10} {b.counts[key]:10} "
                f"{a.counts[key] / b.counts[key]:4.2f}"
                for key in keys
            )
            widths, spilled = f"{a.simd:3}{b.simd:3}", f"{a.spills():5}{b.spills():5}"
            print(f"{launch.name:44}{widths}", *cells, spilled)
    print()
