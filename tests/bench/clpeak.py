# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""clpeak under Intel's driver, timed by the cycle model, beside real GPUs."""

import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import suite

from .figures import Figure, Findings, Measurement, Work

REALISM = Figure("clpeak under NEO, modelled / on real GPUs")

# The test of halves has no option, and always runs.
TESTS = ("--global-bandwidth", "--compute-sp", "--compute-dp", "--compute-integer")

# What clpeak credits a work-item with: operations, or bytes for each element
# of its vector type.
WORK = {
    "compute_sp": ("float", 4096),
    "compute_hp": ("half", 4096),
    "compute_dp": ("double", 4096),
    "compute_integer": ("integer", 2048),
    "global_bandwidth": ("bandwidth", 16 * 4),
}


@dataclass(frozen=True)
class Part:
    name: str
    gpu: str
    mhz: int

    # In GFLOPS, GIOPS and GB/s: the best of the five vector widths.
    figures: dict[str, float]

    # Its EUs over those of the simulated GPU.
    share: float = 1


def published(*figures: float) -> dict[str, float]:
    kinds = ("float", "half", "double", "integer", "bandwidth")
    return dict(zip(kinds, figures, strict=True))


PARTS = (
    # results/Intel_Graphics_Compute_Runtime/ in clpeak's repository. All three
    # are Gen9 GT2, which the model does not tell apart.
    Part("UHD 620", "skl", 1150, published(436.49, 738.24, 109.50, 145.92, 29.73)),
    Part(
        "Core i7-10875H", "skl", 1200, published(451.13, 887.42, 113.61, 151.24, 35.17)
    ),
    Part(
        "HD 530", "skl", 950, published(327.47, 645.09, 82.26, 109.20, 15.17), 23 / 24
    ),
    # FLOPs a clock in the Configurations volumes of Intel's PRMs, p.9. On
    # Broadwell, Intel's compiler computes halves as floats.
    Part("Broadwell GT2 peak", "bdw", 1000, {"float": 384, "double": 96}),
    Part("Broxton peak", "bxt", 1000, {"float": 288, "half": 576, "double": 36}),
)


def shrinker() -> Path:
    tools = Path(shutil.which("cruller-run") or "").parent
    return tools.parents[1] / "sim/model/libclpeak_shrink.so"


def rates(gpu: str) -> dict[str, float]:
    """Operations or bytes in a modelled clock."""
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats")
        *launcher, dashes = suite.Setting("neo", gpu).launcher()
        subprocess.run(
            [*launcher, "--stats", stats, dashes, "clpeak", *TESTS],
            env=os.environ | {"LD_PRELOAD": str(shrinker())},
            stdout=subprocess.PIPE,
            check=True,
        )
        lines = [json.loads(line) for line in stats.read_text().splitlines()]

    best: dict[str, float] = {}
    for launch, dispatch in itertools.pairwise(lines):
        if name := re.match(r"(\w+)_v(\d+)", launch.get("launch", "")):
            kind, work = WORK[name[1]]
            work *= int(name[2]) if kind == "bandwidth" else 1
            rate = launch["items"] * work / dispatch["cycles"]
            best[kind] = max(best.get(kind, 0), rate)
    return best


def against_real_gpus(_: Work) -> Findings:
    """the cycle model itself: clpeak under NEO, against real GPUs"""
    for gpu, parts in itertools.groupby(PARTS, lambda part: part.gpu):
        modelled = rates(gpu)
        for part in parts:
            for kind, real in part.figures.items():
                share = 1 if kind == "bandwidth" else part.share
                yield Measurement(
                    REALISM,
                    f"{part.name} {kind}",
                    modelled[kind] * share * part.mhz / 1e3,
                    real,
                )
